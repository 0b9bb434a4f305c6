"""`fronda parse`: files in, one stream of trees out."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from tqdm import tqdm

from fronda.cli.reading import Kind, Pieces, chunks, detect_kind, read
from fronda.errors import FrondaError, InputError, reading
from fronda.pipeline.streaming import Submit, stream
from fronda.ud.document import Document, Format
from fronda.ud.formats import json, svg
from fronda.ud.sentence import Sentence


def parse(
    files: list[Path], kind: Kind | None, format: Format, options: dict[str, Any], submit: Submit
) -> None:
    size = sum(file.stat().st_size for file in files) if all(file.is_file() for file in files) else None
    is_shown = sys.stderr.isatty() and not sys.stdout.isatty()
    with tqdm(total=size, unit="B", unit_scale=True, disable=not is_shown) as progress:
        documents = (
            (file, document) for file in files for document in _read(file, kind, options, submit, progress)
        )
        for piece in _json(documents, len(files) > 1) if format == "json" else _text(documents, format):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()


def _read(
    path: Path, kind: Kind | None, options: dict[str, Any], submit: Submit, progress: tqdm
) -> Iterator[Document]:
    is_piped = path == Path("-")
    with (
        reading("standard input" if is_piped else str(path)),
        open(sys.stdin.fileno() if is_piped else path, "rb", buffering=0, closefd=not is_piped) as file,
    ):
        pieces: Pieces = read(file)
        if kind is None and path.suffix.lower() in (".conllu", ".conll"):
            kind = "conllu"
        elif kind is None:
            kind, pieces = detect_kind(iter(pieces))
        try:
            for chunk, document in stream(chunks(pieces, kind), options, submit):
                for sentence in document.sentences if kind == "text" else ():
                    sentence.shift(chunk.before)
                (data,) = chunk.fields.values()
                progress.update(len((data if isinstance(data, str) else "\n".join([*data, ""])).encode()))
                yield document
        except InputError as error:
            raise error if error.item is None else error.at(item=None, line=error.item + 1) from None


def _text(documents: Iterable[tuple[Path, Document]], format: Format) -> Iterator[bytes]:
    if format == "svg":  # A picture begins with its size, so it cannot be streamed.
        sentences = list[Sentence]()
        try:
            for _, document in documents:
                sentences += document.sentences
        except FrondaError:
            yield from [svg.write(sentences).encode()] * bool(sentences)
            raise
        yield svg.write(sentences).encode()
        return
    written = 0
    for _, document in documents:
        if format == "conllu":
            document = document._replace(
                sentences=[sentence for sentence in document.sentences if sentence.words]
            )
        yield document.write(format, written + 1)
        written += len(document.sentences)


def _json(documents: Iterable[tuple[Path, Document]], several: bool) -> Iterator[bytes]:
    """One document, as from `POST /parse`, with a sentence on each line. It is closed after a fault too."""
    head, separator = None, b'{"sentences":[\n'

    def end() -> bytes:
        opening = b"" if separator == b",\n" else b'{"sentences":['
        return opening + b"\n]," + to_json(head or {"model": None, "lang": None})[1:] + b"\n"

    try:
        for file, document in documents:
            if head is None and any(sentence.words for sentence in document.sentences):
                head = {"model": document.model, "lang": document.lang}
            source = {"file": str(file), "model": document.model, "lang": document.lang} if several else {}
            for sentence in document.sentences:
                yield separator + to_json({**source, **json.write_sentence(sentence)})
                separator = b",\n"
    except FrondaError:
        yield from [end()] * (separator == b",\n")
        raise
    yield end()

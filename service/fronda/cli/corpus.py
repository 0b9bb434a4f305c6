"""`fronda parse`: files in, one stream of trees out."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from tqdm import tqdm

from fronda.cli.reading import chunks
from fronda.errors import InputError, reading
from fronda.request import Request
from fronda.streaming import Pending, stream
from fronda.ud import formats, svg
from fronda.ud.document import Document, as_dict

Submit = Callable[[Request], Pending]
_ITEM = re.compile(r"sentences\[(\d+)\]")


def parse(
    files: list[Path], kind: str | None, format: formats.Format, options: dict[str, Any], submit: Submit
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
    path: Path, kind: str | None, options: dict[str, Any], submit: Submit, progress: tqdm
) -> Iterator[Document]:
    is_piped = path == Path("-")
    kind = kind or ("conllu" if path.suffix.lower() == ".conllu" else "text")
    source = sys.stdin.fileno() if is_piped else path
    with (
        reading("standard input" if is_piped else str(path)),
        open(source, encoding="utf-8-sig", closefd=not is_piped) as file,
    ):
        try:
            for chunk, document in stream(chunks(file, kind), options, submit):
                for sentence in document.sentences if kind == "text" else ():
                    sentence.shift(chunk.before)
                (data,) = chunk.fields.values()
                progress.update(len((data if isinstance(data, str) else "\n".join([*data, ""])).encode()))
                yield document
        except InputError as error:
            raise InputError(_ITEM.sub(lambda item: f"line {int(item[1]) + 1}", str(error))) from None


def _text(documents: Iterable[tuple[Path, Document]], format: formats.Format) -> Iterator[bytes]:
    if format == "svg":  # A picture begins with its size, so it cannot be streamed.
        yield svg.write([sentence for _, document in documents for sentence in document.sentences]).encode()
        return
    written = 0
    for _, document in documents:
        if format == "conllu":
            document = document._replace(
                sentences=[sentence for sentence in document.sentences if sentence.words]
            )
        yield formats.write(format, document, written + 1)
        written += len(document.sentences)


def _json(documents: Iterable[tuple[Path, Document]], several: bool) -> Iterator[bytes]:
    """One document, as from `POST /parse`, with a sentence on each line."""
    head, separator = None, b"\n"
    for file, document in documents:
        if head is None and any(sentence.words for sentence in document.sentences):
            head = {"model": document.model, "lang": document.lang}
        source = {"file": str(file), "model": document.model, "lang": document.lang} if several else {}
        for sentence in document.sentences:
            yield b'{"sentences":[' * (separator == b"\n") + separator + to_json(source | as_dict(sentence))
            separator = b",\n"
    yield (
        b'{"sentences":[' * (separator == b"\n")
        + b"\n],"
        + to_json(head or {"model": None, "lang": None})[1:]
        + b"\n"
    )

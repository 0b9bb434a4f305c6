"""`fronda parse`: files in, one stream of trees out."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fronda.cli.reading import JsonLines, Kind, detect_kind, read, sentence_chunks
from fronda.cli.writing import OutputFormat, Part, write
from fronda.errors import InputError, reading
from fronda.pipeline.chunks import document_chunks
from fronda.pipeline.streaming import Backend, stream
from fronda.pipeline.text_chunks import Pieces, stream_text
from fronda.ud.document import Answer


def parse(
    files: list[Path], kind: Kind | None, format: OutputFormat, options: dict[str, Any], backend: Backend
) -> None:
    size = sum(file.stat().st_size for file in files) if all(file.is_file() for file in files) else None
    is_shown = sys.stderr.isatty() and not sys.stdout.isatty()
    kind = kind or ("jsonl" if all(file.suffix.lower() == ".jsonl" for file in files) else None)
    taken, foreign = Counter[str | None](), Counter[str | None]()

    def parts(progress: tqdm) -> Iterator[Part]:
        for place, file in enumerate(files):
            for answer in _read(file, kind, options, backend, progress):
                for sentence in answer.sentences:
                    taken[sentence.lang] += bool(sentence.words)
                    foreign[sentence.foreign] += bool(sentence.words and sentence.foreign)
                yield Part(place, os.fsencode(file).decode(errors="replace"), answer)

    with tqdm(total=size, unit="B", unit_scale=True, disable=not is_shown) as progress:
        for piece in write(parts(progress), format, kind == "jsonl", len(files) > 1):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
    if options["lang"] is None and taken.total():
        names = f" ({_listed(foreign)})" if foreign.total() else ""
        print(f"sentences by language: {_listed(taken)}; {foreign.total():,} foreign{names}", file=sys.stderr)


def _listed(counts: Counter[str | None]) -> str:
    return ", ".join(f"{lang} {count:,}" for lang, count in counts.most_common() if count)


def _read(
    path: Path, kind: Kind | None, options: dict[str, Any], backend: Backend, progress: tqdm
) -> Iterator[Answer]:
    is_piped, json_lines = path == Path("-"), JsonLines()
    with (
        reading("standard input" if is_piped else str(path)),
        open(sys.stdin.fileno() if is_piped else path, "rb", buffering=0, closefd=not is_piped) as file,
    ):
        pieces: Pieces = read(file)
        if kind is None and path.suffix.lower() in (".conllu", ".conll"):
            kind = "conllu"
        elif kind is None:
            kind, pieces = detect_kind(iter(pieces))
        if kind == "text":
            answers: Iterable[Any] = stream_text(pieces, options, backend)
        elif kind == "jsonl":
            answers = stream(partial(document_chunks, json_lines.read(pieces)), options, backend)
        else:
            answers = stream(partial(sentence_chunks, pieces, kind), options, backend)
        try:
            for chunk, answer in answers:
                progress.update(chunk.size)
                yield answer
        except InputError as error:
            if error.document is not None:
                raise error.at(document=None, line=json_lines.line_of(error.document)) from None
            raise error if error.item is None else error.at(item=None, line=error.item + 1) from None

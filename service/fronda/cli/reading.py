"""Reading a file or a pipe, and cutting it into chunks at places where nothing is torn apart."""

import codecs
import io
import os
import select
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic_core import from_json

from fronda.errors import InputError, reading
from fronda.pipeline.chunks import PAUSE, Chunk, ChunkSize, Pause, ends_conllu_sentence, item_chunks
from fronda.pipeline.request import Request
from fronda.pipeline.text_chunks import Pieces
from fronda.text.atoms import is_blank
from fronda.text.patterns import Pattern
from fronda.text.utf16 import refuse_utf16

Kind = Literal["text", "lines", "conllu", "jsonl"]

_BLOCK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.05
_NOT_UTF8 = Pattern("[\udc80-\udcff]")
_LINE = Pattern(r"[^\n]*\n")
# A row with tabs that begins like a sentence's first, or a comment that only CoNLL-U has.
_CONLLU = Pattern(
    r"\s*+(?:#[^\n]*\n\s*+)*?(?:1(?:-\d+)?(?:\t[^\t\n]*){7}|# ?(?:sent_id|newdoc|global\.columns)\b)"
)
_COMMENTS = Pattern(r"\s*+(?:#[^\n]*+\s*+)*+")


def read(file: BinaryIO) -> Iterator[str | Pause]:
    """The file's text as it arrives, with line ends as \\n. It stops with an error before a line that is not UTF-8."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), True)
    line, is_last = 1, False
    while not is_last:
        # On Windows, select takes only sockets.
        if os.name == "posix" and not select.select([file], [], [], _PAUSE_SECONDS)[0]:
            yield PAUSE
        data = os.read(file.fileno(), _BLOCK_BYTES)
        text = decoder.decode(data, is_last := not data)
        refuse_utf16(text)
        if fault := _NOT_UTF8.search(text):
            yield text[: text.rfind("\n", 0, fault.start()) + 1]
            raise InputError("it is not UTF-8; save it in that encoding").at(
                line=line + text.count("\n", 0, fault.start())
            )
        line += text.count("\n")
        yield text


def read_keep_whole(path: Path) -> list[str]:
    """The strings of a file for `keep_whole`: its lines that are not blank."""
    with reading(str(path)), path.open("rb", buffering=0) as file:
        lines = "".join(piece for piece in read(file) if isinstance(piece, str)).split("\n")
        return Request.read(
            {"text": "", "keep_whole": [s.strip() for s in lines if not is_blank(s)]}
        ).keep_whole


def detect_kind(pieces: Iterator[str | Pause]) -> tuple[Kind, Pieces]:
    """Whether the text is CoNLL-U, by its first line that is no comment; and all the pieces again."""
    start = ""
    for piece in pieces:
        start += piece if isinstance(piece, str) else ""
        comments = _COMMENTS.match(start)
        if len(start) > _BLOCK_BYTES or (comments and "\n" in start[comments.end() :]):
            break
    return "conllu" if _CONLLU.match(start) else "text", chain([start], pieces)


def sentence_chunks(
    pieces: Pieces, kind: Literal["lines", "conllu"], size: ChunkSize
) -> Iterator[Chunk | Pause]:
    """What came before a fault in the file is still given out, as far as it is whole sentences."""
    if kind == "lines":
        return item_chunks(
            (line.removesuffix("\n") if isinstance(line, str) else line for line in _lines(pieces)), size
        )
    return _conllu_chunks(_lines(pieces), size)


class JsonLines:
    """Reads a document from each line that is not blank."""

    def __init__(self) -> None:
        self._blank = list[int]()
        """For each blank line, the documents before it."""

    def read(self, pieces: Pieces) -> Iterator[Any]:
        count = 0
        for line in _lines(pieces):
            if isinstance(line, Pause):
                yield line
            elif is_blank(line):
                self._blank.append(count)
            else:
                try:
                    document = from_json(line.strip().lstrip("\ufeff"))
                except ValueError as error:
                    why = str(error).replace("line 1 ", "")
                    raise InputError(f"each line must be one document in JSON ({why})").at(
                        document=count
                    ) from None
                count += 1
                yield document

    def line_of(self, document: int) -> int:
        return 1 + document + bisect_right(self._blank, document)


def _lines(pieces: Pieces) -> Iterator[str | Pause]:
    unfinished = list[str]()
    for piece in pieces:
        if isinstance(piece, Pause):
            yield PAUSE
            continue
        if end := piece.rfind("\n") + 1:
            yield from _LINE.findall("".join([*unfinished, piece[:end]]))
            unfinished.clear()
        unfinished.append(piece[end:])
    if last := "".join(unfinished):
        yield last


def _conllu_chunks(source: Pieces, size: ChunkSize) -> Iterator[Chunk | Pause]:
    lines, before, whole = list[str](), 0, 0  # `whole` counts the lines up to the last sentence's end.
    try:
        for line in source:
            if isinstance(line, str):
                lines.append(line)
                whole = len(lines) if len(lines) > 1 and ends_conllu_sentence(*lines[-2:]) else whole
            if whole > (0 if line is PAUSE else size.characters // 5):
                yield Chunk({"conllu": "".join(lines[:whole])}, before)
                lines, before, whole = lines[whole:], before + whole, 0
            if line is PAUSE:
                yield PAUSE
    except InputError:
        yield Chunk({"conllu": "".join(lines[:whole])}, before)
        raise
    yield Chunk({"conllu": "".join(lines)}, before)

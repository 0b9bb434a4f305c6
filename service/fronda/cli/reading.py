"""Reading a file or a pipe, and cutting it into chunks at places where nothing is torn apart."""

import codecs
import io
import os
import select
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO, Literal

import regex

from fronda.errors import InputError
from fronda.pipeline.streaming import CHUNK_CHARACTERS, Chunk, ends_conllu_sentence, item_chunks
from fronda.segment.protocol import PARAGRAPH_BREAK
from fronda.text.utf16 import refuse_utf16

Kind = Literal["text", "lines", "conllu"]
Pieces = Iterable[str | None]
"""Consecutive parts of a text. A None says that a pipe has no more for now."""

_BLOCK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.05
_NOT_UTF8 = regex.compile("[\udc80-\udcff]")
_LINE = regex.compile(r"[^\n]*\n")
# A row with tabs that begins like a sentence's first, or a comment that only CoNLL-U has.
_CONLLU = regex.compile(
    r"\s*+(?:#[^\n]*\n\s*+)*?(?:1(?:-\d+)?(?:\t[^\t\n]*){7}|# ?(?:sent_id|newdoc|global\.columns)\b)"
)
_COMMENTS = regex.compile(r"\s*+(?:#[^\n]*+\s*+)*+")

_LAST_PARAGRAPH = regex.compile(PARAGRAPH_BREAK.pattern, regex.REVERSE)
# Between a long word in lower case and a capital, a full stop is not an abbreviation's.
_LAST_SENTENCE = regex.compile(r"\b\p{Ll}{6,30}[.!?]\s{1,9}(?=[^\P{L}\p{Ll}])|[。！？]", regex.REVERSE)
_LAST_RESORTS = [regex.compile(pattern, regex.REVERSE) for pattern in (r"[.!?]\s", r"\n", r"\s")]
_PATIENCE = 4 * CHUNK_CHARACTERS  # How far to look for a sentence's end.


def read(file: BinaryIO) -> Iterator[str | None]:
    """The file's text as it arrives, with line ends as \\n. It stops with an error before a line that is not UTF-8."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), True)
    line, is_last = 1, False
    while not is_last:
        # On Windows, select takes only sockets.
        if os.name == "posix" and not select.select([file], [], [], _PAUSE_SECONDS)[0]:
            yield None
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


def detect_kind(pieces: Iterator[str | None]) -> tuple[Kind, Pieces]:
    """Whether the text is CoNLL-U, by its first line that is no comment; and all the pieces again."""
    start = ""
    for piece in pieces:
        start += piece or ""
        comments = _COMMENTS.match(start)
        if len(start) > _BLOCK_BYTES or (comments and "\n" in start[comments.end() :]):
            break
    return "conllu" if _CONLLU.match(start) else "text", chain([start], pieces)


def chunks(pieces: Pieces, kind: Kind) -> Iterator[Chunk | None]:
    """What came before a fault in the file is still given out, as far as it is whole sentences."""
    if kind == "lines":
        return item_chunks((line and line.removesuffix("\n") for line in _lines(pieces)), pauses=True)
    return _conllu_chunks(_lines(pieces)) if kind == "conllu" else _text_chunks(pieces)


def _lines(pieces: Pieces) -> Iterator[str | None]:
    unfinished = list[str]()
    for piece in pieces:
        if piece is None:
            yield None
            continue
        if end := piece.rfind("\n") + 1:
            yield from _LINE.findall("".join([*unfinished, piece[:end]]))
            unfinished.clear()
        unfinished.append(piece[end:])
    if last := "".join(unfinished):
        yield last


def _text_chunks(pieces: Pieces) -> Iterator[Chunk | None]:
    text, before, size = "", 0, CHUNK_CHARACTERS
    try:
        for piece in pieces:
            if piece is None:
                if match := _LAST_PARAGRAPH.search(text):
                    yield Chunk({"text": text[: match.end()]}, before)
                    text, before = text[match.end() :], before + match.end()
                yield None
            text += piece or ""
            while len(text) >= size:
                places = [_LAST_PARAGRAPH, _LAST_SENTENCE] + _LAST_RESORTS * (size > _PATIENCE)
                if cut := next(
                    (m.end() for place in places if (m := place.search(text, size // 2, size))), 0
                ):
                    yield Chunk({"text": text[:cut]}, before)
                    text, before, size = text[cut:], before + cut, CHUNK_CHARACTERS
                else:
                    size += size // 4
    except InputError:
        yield Chunk({"text": text[: text.rfind("\n") + 1]}, before)
        raise
    yield Chunk({"text": text}, before)


def _conllu_chunks(source: Pieces) -> Iterator[Chunk | None]:
    lines, before, whole = list[str](), 0, 0  # `whole` counts the lines up to the last sentence's end.
    try:
        for line in source:
            if line is not None:
                lines.append(line)
                whole = len(lines) if len(lines) > 1 and ends_conllu_sentence(*lines[-2:]) else whole
            if whole > (0 if line is None else CHUNK_CHARACTERS // 5):
                yield Chunk({"conllu": "".join(lines[:whole])}, before)
                lines, before, whole = lines[whole:], before + whole, 0
            if line is None:
                yield None
    except InputError:
        yield Chunk({"conllu": "".join(lines[:whole])}, before)
        raise
    yield Chunk({"conllu": "".join(lines)}, before)

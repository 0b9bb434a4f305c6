"""Cutting a file into chunks at places where nothing is torn apart."""

from collections.abc import Iterator
from typing import TextIO

import regex

from fronda.streaming import CHUNK_CHARACTERS, Chunk, item_chunks
from fronda.text.segmenter import PARAGRAPH_BREAK

_LAST_PARAGRAPH = regex.compile(PARAGRAPH_BREAK.pattern, regex.REVERSE)
# Between a long word in lower case and a capital, a full stop is not an abbreviation's.
_LAST_SENTENCE = regex.compile(r"\b\p{Ll}{6,30}[.!?]\s{1,9}(?=[^\P{L}\p{Ll}])|[。！？]", regex.REVERSE)
_LAST_RESORTS = [regex.compile(pattern, regex.REVERSE) for pattern in (r"[.!?]\s", r"\n", r"\s")]
_PATIENCE = 4 * CHUNK_CHARACTERS  # How far to look for a sentence's end.


def chunks(file: TextIO, kind: str) -> Iterator[Chunk]:
    if kind == "lines":
        return item_chunks(line.removesuffix("\n") for line in file)
    return _conllu_chunks(file) if kind == "conllu" else _text_chunks(file)


def _text_chunks(file: TextIO) -> Iterator[Chunk]:
    text, before = "", 0
    while more := file.read(max(CHUNK_CHARACTERS - len(text), len(text) // 4, 1)):
        text += more
        if len(text) < CHUNK_CHARACTERS:
            continue
        places = [_LAST_PARAGRAPH, _LAST_SENTENCE] + _LAST_RESORTS * (len(text) > _PATIENCE)
        if cut := next((match.end() for place in places if (match := place.search(text, len(text) // 2))), 0):
            yield Chunk({"text": text[:cut]}, before)
            text, before = text[cut:], before + cut
    yield Chunk({"text": text}, before)


def _conllu_chunks(file: TextIO) -> Iterator[Chunk]:
    lines, before = list[str](), 0
    for line in file:
        if len(lines) > CHUNK_CHARACTERS // 5 and not line.strip() and lines[-1].lstrip()[:1].isdigit():
            yield Chunk({"conllu": "".join(lines)}, before)
            lines, before = [], before + len(lines)
        lines.append(line)
    yield Chunk({"conllu": "".join(lines)}, before)

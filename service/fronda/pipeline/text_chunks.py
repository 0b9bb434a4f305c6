"""Running text of any length as requests, whose sentences are those that one request would give.

Only a run of words that is too long to be one sentence may be cut at other places.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import regex

from fronda.errors import InputError
from fronda.pipeline.chunks import Chunk, ChunkSize, Pause
from fronda.pipeline.request import Request
from fronda.pipeline.streaming import Backend, stream
from fronda.text.atoms import UNSPACED, is_blank
from fronda.text.detection import CONTEXT
from fronda.text.lines import PARAGRAPH_BREAK
from fronda.text.patterns import Pattern
from fronda.text.spacing import number_paragraphs, record_spacing
from fronda.ud.document import Answer
from fronda.ud.sentence import Sentence

Pieces = Iterable[str | Pause]
"""Consecutive parts of a text."""

_LAST_PARAGRAPH = Pattern(PARAGRAPH_BREAK.pattern, regex.REVERSE)
_WORD_START = Pattern(rf"(?<=\s)(?=\S)|(?<=[,;])(?=\p{{L}})|(?=[[{UNSPACED}]&&\p{{L}}])", regex.V1)
_OVERRUN = 8000  # characters that a chunk may go on for, to reach the end of its paragraph


def stream_text(pieces: Pieces, options: dict[str, Any], backend: Backend) -> Iterator[tuple[Chunk, Answer]]:
    """The answers in order, with offsets into the whole text."""
    done, paragraph = 0, -1
    for chunk, answer in stream(partial(text_chunks, pieces), options, backend):
        (document,), text = answer.documents, chunk.fields["text"]
        start, stop = done - chunk.before, chunk.fields["range"][1]
        sentences = [sentence for sentence in document.sentences if sentence.tokens[0].start >= start]
        # Two chunks can cut a run of words differently, if it is too long to be one sentence.
        if not is_blank(missed := text[start : sentences[0].tokens[0].start if sentences else stop]):
            fields = options | {"text": missed, "model": document.model, "lang": document.lang}
            sentences[:0] = _shifted(backend.submit(Request.read(fields)).result().sentences, start)
            record_spacing(sentences, text)
        paragraph = number_paragraphs(_shifted(sentences, chunk.before), paragraph)
        done = max(done, chunk.before + stop, *(sentence.tokens[-1].end for sentence in sentences[-1:]))
        yield chunk, Answer([document._replace(sentences=sentences)])


def text_chunks(pieces: Pieces, size: ChunkSize) -> Iterator[Chunk | Pause]:
    """Whole paragraphs, or else parts of one, each with the text around it as context.

    What came before a fault in the pieces is still given out, up to the end of its line.
    """
    text, before, start = "", 0, 0  # `text` begins at `before`, and its first `start` characters are context.

    def take(stop: int, end: int) -> Chunk:
        """The sentences that begin before `stop`, with the text up to `end`."""
        nonlocal text, before, start
        chunk, dropped = (
            Chunk({"text": text[:end], "range": (start, stop)}, before),
            max(0, len(text[:stop].rstrip()) - CONTEXT),
        )
        text, before, start = text[dropped:], before + dropped, stop - dropped
        return chunk

    needed = size.characters + CONTEXT
    try:
        for piece in _in_blocks(pieces):
            if isinstance(piece, Pause):
                if match := _LAST_PARAGRAPH.search(text, start):
                    yield take(match.end(), len(text))
                    needed = start + size.characters + CONTEXT
                yield piece
                continue
            text += piece
            while len(text) > needed:
                if cut := _cut(text, start, size.characters):
                    yield take(*cut)
                # Searching again only when the text has grown by half keeps the time linear.
                needed = start + size.characters + CONTEXT if cut else len(text) * 3 // 2
    except InputError:
        if (end := text.rfind("\n") + 1) > start:
            yield take(end, end)
        raise
    yield take(len(text), len(text))


def _in_blocks(pieces: Pieces, size: int = 1 << 16) -> Iterator[str | Pause]:
    """The pieces, with long ones cut up, since each chunk copies all the text that has been read."""
    for piece in pieces:
        if isinstance(piece, str):
            yield from (piece[start : start + size] for start in range(0, len(piece), size))
        elif isinstance(piece, Pause):
            yield piece
        else:
            raise InputError(f"the parts of a text are strings, not {type(piece).__name__}")


def _cut(text: str, start: int, size: int) -> tuple[int, int] | None:
    """Where a chunk stops, and where its context ends; None if that takes more text. Neither is inside a gap."""
    usual, most = start + size, start + size + _OVERRUN
    blank_line = _LAST_PARAGRAPH.search(text, start + size // 2, usual) or PARAGRAPH_BREAK.search(
        text, usual - 2, most
    )
    stop = _WORD_START.search(text, blank_line.end() if blank_line else most)
    end = stop and _WORD_START.search(text, stop.end() + CONTEXT)
    return (stop.end(), end.end()) if stop and end else None


def _shifted(sentences: list[Sentence], offset: int) -> list[Sentence]:
    for sentence in sentences if offset else ():
        sentence.shift(offset)
    return sentences

"""Input of any length as a row of small requests, a few of which are in flight at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from fronda.errors import InputError
from fronda.request import Request
from fronda.ud.document import Document

CHUNK_CHARACTERS = 4000
_AHEAD = 8
_PLACE = re.compile(r"(?<=sentences\[)\d+|(?<=\bline )\d+")


@dataclass(frozen=True)
class Chunk:
    fields: dict[str, Any]
    """The input, as the field of a request."""
    before: int
    """How many characters, items or lines came before it."""


class Pending(Protocol):
    def result(self) -> Document: ...

    def cancel(self) -> object: ...


def item_chunks(items: Iterable[str | Sequence[str]]) -> Iterator[Chunk]:
    chunk, size, before = list[str | Sequence[str]](), 0, 0
    for item in items:
        chunk.append(item)
        size += 5 + (5 * len(item) if isinstance(item, list | tuple) else len(str(item)))
        if size >= CHUNK_CHARACTERS:
            yield Chunk({"sentences": chunk}, before)
            chunk, size, before = [], 0, before + len(chunk)
    if chunk:
        yield Chunk({"sentences": chunk}, before)


def stream(
    chunks: Iterable[Chunk], options: dict[str, Any], submit: Callable[[Request], Pending]
) -> Iterator[tuple[Chunk, Document]]:
    """Answers in order. The first words settle the model and the language for all the rest."""
    ahead = deque[tuple[Chunk, Pending]]()
    is_settled = False
    try:
        try:
            for chunk in chunks:
                with _placing(chunk):
                    ahead.append((chunk, submit(Request.read(chunk.fields | options))))
                if not is_settled or len(ahead) > _AHEAD:
                    chunk, answer = _next(ahead)
                    if not is_settled and any(sentence.words for sentence in answer.sentences):
                        options, is_settled = options | {"model": answer.model, "lang": answer.lang}, True
                    yield chunk, answer
        except Exception:
            while ahead:  # What came before the fault is not lost.
                yield _next(ahead)
            raise
        while ahead:
            yield _next(ahead)
    finally:
        for _, pending in ahead:
            pending.cancel()


def _next(ahead: deque[tuple[Chunk, Pending]]) -> tuple[Chunk, Document]:
    chunk, pending = ahead.popleft()
    try:
        with _placing(chunk):
            return chunk, pending.result()
    except Exception:
        while ahead:  # What comes after it would leave a gap.
            ahead.pop()[1].cancel()
        raise


@contextmanager
def _placing(chunk: Chunk) -> Iterator[None]:
    """Make an error count items and lines from the start of the whole input."""
    try:
        yield
    except InputError as error:
        raise type(error)(_PLACE.sub(lambda place: str(int(place[0]) + chunk.before), str(error))) from None

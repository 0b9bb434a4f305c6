"""Input of any length as a series of small requests, a few of which are in flight at a time."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Protocol

from fronda.errors import InputError
from fronda.pipeline.chunks import Chunk, ChunkSize, Pause
from fronda.pipeline.request import Request
from fronda.ud.document import Answer

_AHEAD = 8
_SETTLING_WORDS = 30  # Fewer do not tell the language reliably.
_MOST_FOREIGN_WORDS = 6000  # An input that begins with more, in a language that no model has, is refused.


class Pending(Protocol):
    """A request that has been submitted, here or to a service."""

    def result(self) -> Answer: ...

    def cancel(self) -> object: ...


class Backend(Protocol):
    """The models of this process, or a service."""

    chunk_characters: int
    """The most that a chunk should have."""

    def submit(self, request: Request) -> Pending: ...


Chunker = Callable[[ChunkSize], Iterable[Chunk | Pause]]


def stream(chunks: Chunker, options: dict[str, Any], backend: Backend) -> Iterator[tuple[Chunk, Answer]]:
    """The answers in order, up to the first fault."""
    size = ChunkSize(backend.chunk_characters)
    return _Stream(options, backend, size).answers(chunks(size))


class _Stream:
    """The requests of one input. It sends one at a time until the first words have decided the model."""

    def __init__(self, options: dict[str, Any], backend: Backend, size: ChunkSize) -> None:
        self._options, self._submit, self._size = options, backend.submit, size
        self._in_flight = deque[tuple[Chunk, Pending, float]]()
        self._held = list[tuple[Chunk, Answer]]()
        """The answers at the start that are all foreign, which may yet be refused."""
        self._first_foreign: Chunk | None = None
        self._known_words, self._foreign_words, self._is_settled = 0, 0, False

    def answers(self, chunks: Iterable[Chunk | Pause]) -> Iterator[tuple[Chunk, Answer]]:
        try:
            for is_flowing in self._submit_all(chunks):
                while len(self._in_flight) > _AHEAD * (is_flowing and self._is_settled):
                    yield from self._finish(*self._in_flight.popleft())
                if not is_flowing:
                    yield from self._release()
            while self._in_flight:
                yield from self._finish(*self._in_flight.popleft())
            self._refuse_if_foreign()
            yield from self._release()
        finally:
            for _, pending, _ in self._in_flight:
                pending.cancel()

    def _submit_all(self, chunks: Iterable[Chunk | Pause]) -> Iterator[bool]:
        """After each step, whether more is about to come. An error waits in its turn, as a request that failed."""
        try:
            for chunk in chunks:
                if isinstance(chunk, Chunk):
                    self._in_flight.append((chunk, self._start(chunk), time.monotonic()))
                yield isinstance(chunk, Chunk)
        except Exception as error:
            self._in_flight.append((Chunk({}), _failed(error), 0))

    def _start(self, chunk: Chunk) -> Pending:
        try:
            return self._submit(Request.read(chunk.fields | self._options))
        except Exception as error:
            return _failed(error)

    def _finish(self, chunk: Chunk, pending: Pending, began: float) -> Iterator[tuple[Chunk, Answer]]:
        try:
            answer = pending.result()
        except InputError as error:
            if good := chunk.up_to(error):
                yield from self._finish(good, self._start(good), began)
            yield from self._release()
            raise chunk.place(error) from None
        self._size.observe(time.monotonic() - began)
        self._held.append((chunk, answer))
        if not self._is_settled:
            self._count(chunk, answer)
        if self._foreign_words > _MOST_FOREIGN_WORDS:
            self._refuse_if_foreign()
        if self._known_words or not self._first_foreign:
            yield from self._release()

    def _count(self, chunk: Chunk, answer: Answer) -> None:
        """Count the first words, and fix the model once there are enough. CoNLL-U also has one language throughout."""
        for sentence in answer.sentences:
            if sentence.foreign and not answer.is_list:
                self._foreign_words += len(sentence.words)
                self._first_foreign = self._first_foreign or chunk
            else:
                self._known_words += len(sentence.words)
        self._is_settled = answer.is_list or self._known_words >= _SETTLING_WORDS
        if self._is_settled and not answer.is_list:
            (document,) = answer.documents
            self._options = self._options | {"model": document.model}
            self._options |= {"lang": document.lang} if "conllu" in chunk.fields else {}

    def _refuse_if_foreign(self) -> None:
        """If all so far is foreign, send a chunk as a whole input, to be refused with the languages that there are."""
        if self._first_foreign and not self._known_words:
            chunk, self._first_foreign = self._first_foreign, None
            self._start(Chunk(chunk.fields | {"range": None})).result()

    def _release(self) -> list[tuple[Chunk, Answer]]:
        held, self._held = self._held, []
        return held


def _failed(error: Exception) -> Pending:
    future = Future[Answer]()
    future.set_exception(error)
    return future

"""Input of any length as a series of small requests, a few of which are in flight at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from fronda.errors import InputError
from fronda.pipeline.request import Request
from fronda.ud.document import Document

CHUNK_CHARACTERS = 4000
_AHEAD = 8
_SETTLING_WORDS = 30  # Fewer do not tell the language reliably.


@dataclass(frozen=True)
class Chunk:
    """A part of the input that makes one request."""

    fields: dict[str, Any]
    """The input, as the field of a request."""
    before: int
    """How many characters, items or lines came before it."""

    def up_to(self, error: InputError) -> "Chunk | None":
        """The whole sentences before the place of an error that this chunk caused, if there are any."""
        if error.item:
            return Chunk({"sentences": self.fields["sentences"][: error.item]}, self.before)
        lines = self.fields["conllu"].split("\n")[: error.line] if error.line else []
        ends = [i for i in range(1, len(lines)) if ends_conllu_sentence(lines[i - 1], lines[i])]
        return Chunk({"conllu": "\n".join(lines[: ends[-1]])}, self.before) if ends else None

    def place(self, error: InputError) -> InputError:
        """The error, with its item or line counted from the start of the whole input."""
        item, line = (None if index is None else index + self.before for index in (error.item, error.line))
        return error.at(item=item, line=line)


class Pending(Protocol):
    """A request that has been submitted, here or to a service."""

    def result(self) -> Document: ...

    def cancel(self) -> object: ...


Submit = Callable[[Request], Pending]


def ends_conllu_sentence(previous: str, line: str) -> bool:
    return not line.strip() and previous.lstrip()[:1].isdigit()


def item_chunks(items: Iterable[str | Sequence[str] | None], pauses: bool = False) -> Iterator[Chunk | None]:
    """With `pauses`, a None among the items ends its chunk and is passed on. So does an error of the iterable."""
    chunk, size, before = list[Any](), 0, 0
    try:
        for item in items:
            if not (is_pause := pauses and item is None):
                chunk.append(item)
                size += 5 + (5 * len(item) if isinstance(item, list | tuple) else len(str(item)))
            if chunk and (is_pause or size >= CHUNK_CHARACTERS):
                yield Chunk({"sentences": chunk}, before)
                chunk, size, before = [], 0, before + len(chunk)
            if is_pause:
                yield None
    except Exception:
        yield from [Chunk({"sentences": chunk}, before)] * bool(chunk)
        raise
    yield from [Chunk({"sentences": chunk}, before)] * bool(chunk)


def stream(
    chunks: Iterable[Chunk | None], options: dict[str, Any], submit: Submit
) -> Iterator[tuple[Chunk, Document]]:
    """The answers in order, up to the first fault. The first words settle the model and the language for the rest.

    A None among the chunks says that the input has paused, so every answer so far is waited for.
    """
    ahead = deque[tuple[Chunk, Pending | Exception]]()
    words = 0

    def start(chunk: Chunk) -> Pending | Exception:
        try:
            return submit(Request.read(chunk.fields | options))
        except Exception as error:  # It is raised in its turn, after the answers before it.
            return error

    def finish(chunk: Chunk, pending: Pending | Exception) -> Iterator[tuple[Chunk, Document]]:
        nonlocal options, words
        try:
            if isinstance(pending, Exception):
                raise pending
            answer = pending.result()
        except InputError as error:
            if good := chunk.up_to(error):
                yield from finish(good, start(good))
            raise chunk.place(error) from None
        if words < _SETTLING_WORDS:
            words += sum(len(sentence.words) for sentence in answer.sentences)
            if words >= _SETTLING_WORDS:
                options = options | {"model": answer.model, "lang": answer.lang}
        yield chunk, answer

    try:
        for chunk in _or_error(chunks):
            if isinstance(chunk, Chunk):
                ahead.append((chunk, start(chunk)))
            is_flowing = (
                isinstance(chunk, Chunk)
                and words >= _SETTLING_WORDS
                and not isinstance(ahead[-1][1], Exception)
            )
            while len(ahead) > _AHEAD * is_flowing:
                yield from finish(*ahead.popleft())
            if isinstance(chunk, Exception):
                raise chunk
    finally:
        for _, pending in ahead:
            if not isinstance(pending, Exception):
                pending.cancel()


def _or_error(chunks: Iterable[Chunk | None]) -> Iterator[Chunk | Exception | None]:
    """The chunks, and then the error that ended their reading, or else a pause."""
    try:
        yield from chunks
        yield None
    except Exception as error:
        yield error

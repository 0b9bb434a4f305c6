"""Chunks: the parts of a long input that make one request each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fronda.errors import InputError
from fronda.text.detection import ITEM_CONTEXT

CHUNK_CHARACTERS = 4000
_QUICK_SECONDS, _SLOW_SECONDS = 1, 15


@dataclass
class ChunkSize:
    """The size of the next chunk. It grows while answers come quickly, since each request has a cost of its own."""

    most: int = CHUNK_CHARACTERS
    characters: int = CHUNK_CHARACTERS

    def observe(self, seconds: float) -> None:
        if seconds < _QUICK_SECONDS:
            self.characters = min(2 * self.characters, self.most)
        elif seconds > _SLOW_SECONDS:
            self.characters = max(self.characters // 2, CHUNK_CHARACTERS)


class Pause:
    """Stands among the parts of an input where a pipe has no more for now, so all before it should be answered."""


PAUSE = Pause()


@dataclass(frozen=True)
class Chunk:
    """A part of the input, perhaps with some of what is around it as context."""

    fields: dict[str, Any]
    """The input, as the fields of a request."""
    before: int = 0
    """How many characters, items, documents or lines came before those."""

    @property
    def size(self) -> int:
        """About its bytes in a file, less any context."""
        data = next(iter(self.fields.values()))[slice(*self.fields.get("range", [None]))]
        return len((data if isinstance(data, str) else "\n".join([*map(str, data), ""])).encode())

    def up_to(self, error: InputError) -> "Chunk | None":
        """The whole sentences or documents before the place of an error that this chunk caused, if there are any."""
        if error.document and "documents" in self.fields:
            return Chunk({"documents": self.fields["documents"][: error.document]}, self.before)
        if error.item and "sentences" in self.fields and error.item > (first := self.fields["range"][0]):
            return Chunk(
                {"sentences": self.fields["sentences"][: error.item], "range": (first, error.item)},
                self.before,
            )
        lines = self.fields.get("conllu", "").split("\n")[: error.line] if error.line else []
        ends = [i for i in range(1, len(lines)) if ends_conllu_sentence(lines[i - 1], lines[i])]
        return Chunk({"conllu": "\n".join(lines[: ends[-1]])}, self.before) if ends else None

    def place(self, error: InputError) -> InputError:
        """The error, with its place counted from the start of the whole input."""
        places = {name: getattr(error, name) for name in ("item", "document", "line")}
        return error.at(**{name: index + self.before for name, index in places.items() if index is not None})


def ends_conllu_sentence(previous: str, line: str) -> bool:
    return not line.strip() and previous.lstrip()[:1].isdigit()


def item_chunks(items: Iterable[Any], size: ChunkSize) -> Iterator[Chunk | Pause]:
    """Each chunk has the items around it as context, since a short one takes its language from those."""
    context, before = list[Any](), 0
    for batch in _batches(items, ITEM_CONTEXT, size):
        if isinstance(batch, Pause):
            yield batch
            continue
        own, ahead = batch
        wanted = len(context), len(context) + len(own)
        yield Chunk({"sentences": [*context, *own, *ahead], "range": wanted}, before)
        context += own
        dropped = len(context) - len(_last(context, ITEM_CONTEXT))
        context, before = context[dropped:], before + dropped


def document_chunks(items: Iterable[Any], size: ChunkSize) -> Iterator[Chunk | Pause]:
    before = 0
    for batch in _batches((dict(item) if isinstance(item, Mapping) else item for item in items), 0, size):
        yield batch if isinstance(batch, Pause) else Chunk({"documents": batch[0]}, before)
        before += 0 if isinstance(batch, Pause) else len(batch[0])


def _batches(
    items: Iterable[Any], context: int, wanted: ChunkSize
) -> Iterator[tuple[list[Any], list[Any]] | Pause]:
    """Items in batches, each with those of the next `context` characters. What came before an error is given out."""
    waiting, size = list[Any](), 0
    try:
        for item in items:
            if isinstance(item, Pause):
                yield from [(waiting, [])] * bool(waiting)
                yield item
                waiting, size = [], 0
                continue
            waiting.append(item)
            if (size := size + _work(item)) >= wanted.characters + context:
                ahead = _last(waiting, context)
                if len(ahead) < len(waiting):
                    yield waiting[: len(waiting) - len(ahead)], ahead
                    waiting, size = ahead, min(context, sum(map(_work, ahead)))
    except Exception:
        yield from [(waiting, [])] * bool(waiting)
        raise
    yield from [(waiting, [])] * bool(waiting)


def _last(items: list[Any], characters: int) -> list[Any]:
    """The last items that together have so many characters."""
    count = 0
    while characters > 0 and count < len(items):
        count += 1
        characters -= _characters(items[-count])
    return items[len(items) - count :]


def _characters(item: Any) -> int:
    """With its line's end. It may be of any type, since only its request is validated."""
    return 1 + len(" ".join(map(str, item)) if isinstance(item, list | tuple) else str(item))


def _work(item: Any) -> int:
    return 4 + _characters(item)

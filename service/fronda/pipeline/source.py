"""A request's input, as sources: each gets one model and one document in the answer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, islice

from fronda.pipeline.request import DocumentItem, Request
from fronda.text.atoms import least_words
from fronda.text.detection import Passage, passages
from fronda.text.utf16 import refuse_utf16
from fronda.ud.sentence import Sentence

CONTEXT_WORDS = 12_000
"""How many words around a range do not count against the limit."""
_SAMPLE_SENTENCES = 30  # of CoNLL-U, which tell the language of all


@dataclass
class Source:
    """Running text, items or CoNLL-U."""

    lang: str | None
    text: str | None = None
    items: list[str | list[str]] | None = None
    conllu: Iterator[Sentence] | None = None
    """It is read lazily, and only once."""
    range: tuple[int, int] | None = None
    """What is to be parsed, if the rest is only context."""
    id: str | None = None
    place: dict[str, int] = field(default_factory=dict)
    """Which document it is, for errors."""

    @property
    def wanted(self) -> slice:
        return slice(*self.range or (0, len(self.text or self.items or ())))

    @property
    def is_whole(self) -> bool:
        """Whether it is all that the user has sent, and so is refused if no model has its language."""
        return not (self.range or self.place)

    @cached_property
    def letters(self) -> str:
        """The text to tell its languages by. Items are its lines."""
        if self.conllu is not None:
            first = list(islice(self.conllu, _SAMPLE_SENTENCES))
            self.conllu = chain(first, self.conllu)
            return " ".join(sentence.text for sentence in first)
        return "\n".join(map(_joined, self.items or ())) if self.text is None else self.text

    @cached_property
    def passages(self) -> list[Passage]:
        """The parts of `letters` that have a language each. All the CoNLL-U is one."""
        if self.items is not None:
            sizes = [len(_joined(item)) for item in self.items]
            starts = accumulate((size + 1 for size in sizes), initial=0)
            return [Passage(start, start + size) for start, size in zip(starts, sizes)]
        is_one = self.text is None or self.lang is not None
        return [Passage(0, len(self.letters))] if is_one else passages(self.letters)

    def sizes(self, languages: Iterable[str | None]) -> Counter[str]:
        """The characters of each language in the wanted part, given one for each passage. None is not counted."""
        pairs, (low, high) = list(zip(self.passages, languages)), (0, len(self.letters))
        if self.items is not None:
            pairs = pairs[self.wanted]
        elif self.range:
            low, high = self.range
        found = Counter[str]()
        for (start, end, _), lang in pairs:
            if lang and (size := min(end, high) - max(start, low)) > 0:
                found[lang] += size
        return found

    @cached_property
    def least_words(self) -> int:
        """A quick count. A blank item or document counts as a word, and so does context beyond what is ever needed."""
        if self.text is not None:
            parts = self.text[: self.wanted.start], self.text[self.wanted], self.text[self.wanted.stop :]
            before, own, after = map(least_words, parts)
        else:
            counts = [
                (least_words(item) if isinstance(item, str) else len(item)) or 1 for item in self.items or ()
            ]
            before, own, after = (
                sum(counts[: self.wanted.start]),
                sum(counts[self.wanted]),
                sum(counts[self.wanted.stop :]),
            )
        return max(own, bool(self.place)) + max(0, before + after - CONTEXT_WORDS)


def sources(request: Request) -> list[Source]:
    refuse_utf16(request.text or request.conllu or "")
    for i, item in enumerate(request.sentences or ()):
        refuse_utf16(item if isinstance(item, str) else "", item=i)
    if request.documents is None:
        rows = None if request.conllu is None else Sentence.from_conllu(request.conllu)
        return [Source(request.lang, request.text, request.sentences, rows, request.range)]
    found = []
    for i, document in enumerate(request.documents):
        fields = DocumentItem.model_construct(text=document) if isinstance(document, str) else document
        refuse_utf16(fields.text, document=i)
        lang = request.lang if fields.lang is None else fields.lang
        found.append(Source(lang, fields.text, id=fields.id, place={"document": i}))
    return found


def _joined(item: str | list[str]) -> str:
    return item if isinstance(item, str) else " ".join(item)

"""From a request's input to sentences with words, within the limits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from fronda.errors import RequestTooLarge, SentenceTooLong
from fronda.pipeline.request import Request
from fronda.segment.protocol import Segment, Segmenter
from fronda.text.atoms import count_chunks, is_blank
from fronda.text.language import SAMPLE
from fronda.text.splitting import split
from fronda.text.utf16 import refuse_utf16
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Span, mark_spaces

_SAMPLE_PARTS = 10
_SAMPLE_SENTENCES = 30  # of CoNLL-U


class Limits(NamedTuple):
    """What a model takes in one request."""

    sentence_words: int
    trees: int
    """How many trees are searched for each sentence."""
    work: int | None
    """The most words times trees, if there is a limit."""

    def check_request(self, words: int) -> None:
        if self.work is not None and words * self.trees > self.work:
            raise RequestTooLarge(
                f"the request has at least {words} words, times {self.trees} trees searched for each sentence; "
                f"the limit is {self.work} (max_request_words), so send it in parts"
            )

    def check_sentence(self, words: int, place: dict[str, int]) -> None:
        if words > self.sentence_words:
            raise SentenceTooLong(
                f"the sentence has more than {self.sentence_words} words, the model's max_words; "
                "split it, or send it as text"
            ).at(**place)


class InputSentence(NamedTuple):
    """A sentence of the request, before it is parsed."""

    sentence: Sentence
    place: dict[str, int]
    """Its item or line, for errors. A sentence of running text has neither, and may be split if it is too long."""
    has_given_words: bool


class Input:
    """A request's text, items or CoNLL-U. The CoNLL-U is read lazily, and only once."""

    def __init__(self, request: Request) -> None:
        self.text, self.items = request.text, request.sentences or []
        refuse_utf16(request.text or request.conllu or "")
        for i, item in enumerate(self.items):
            refuse_utf16(item if isinstance(item, str) else "", item=i)
        rest = Sentence.from_conllu(request.conllu or "")
        self._first = list(islice(rest, _SAMPLE_SENTENCES))
        self.conllu = chain(self._first, rest)

    def sample(self) -> str:
        """Some of the input, to tell its language by. It is from all over, since a preface may be in another."""
        items = self.items or [sentence.text for sentence in self._first]
        text = (self.text or " ".join(i if isinstance(i, str) else " ".join(i) for i in items)).strip()
        if len(text) <= SAMPLE:
            return text
        return " ".join(
            text[len(text) * i // _SAMPLE_PARTS :][: SAMPLE // _SAMPLE_PARTS] for i in range(_SAMPLE_PARTS)
        )

    def least_words(self) -> int:
        """A quick count that is never over the true one. A blank item counts as a word."""
        if self.text is not None:
            return count_chunks(self.text)
        return sum((count_chunks(item) if isinstance(item, str) else len(item)) or 1 for item in self.items)


@dataclass
class Intake:
    """Segments one request's input, counting its words against the limits as it goes."""

    segmenter: Callable[[], Segmenter]
    """Called only for text that needs one, since it raises where the language has none."""
    limits: Limits
    check_cancelled: Callable[[], None]
    _words: int = 0

    def sentences(self, input: Input) -> Iterator[InputSentence]:
        if input.text is not None:
            found = list(self._running_text(input.text))
            mark_spaces(token for sentence in found for token in sentence.tokens)
            yield from (InputSentence(sentence, {}, False) for sentence in found)
        for i, item in enumerate(input.items):
            place = {"item": i}
            if isinstance(item, str):
                yield InputSentence(self._one_sentence(item, place), place, False)
            else:
                self._count(len(item), len(item), place)
                yield InputSentence(Sentence.from_words(item), place, True)
        for sentence in input.conllu:
            place = {"line": conllu.line_of(sentence, 1)}
            self._count(len(sentence.words), len(sentence.words), place)
            yield InputSentence(sentence, place, True)

    def _running_text(self, text: str) -> Iterator[Sentence]:
        pending, most = list[Span](), self.limits.sentence_words
        for spans, ends_sentence in self._segment(text):
            self._count(_words(spans), 0, {})
            pending += spans
            if ends_sentence:
                sentence, pending = Sentence.from_spans(text, pending), []
                yield from split(sentence, most) if len(sentence.words) > most else [sentence]
        if pending:
            yield from split(Sentence.from_spans(text, pending), most)

    def _one_sentence(self, text: str, place: dict[str, int]) -> Sentence:
        found = list[Span]()
        for spans, _ in self._segment(text):
            found += spans
            self._count(_words(spans), _words(found), place)
        return replace(Sentence.from_spans(text, found), text=text)

    def _segment(self, text: str) -> Iterator[Segment]:
        return iter(()) if is_blank(text) else self.segmenter().segment(text)

    def _count(self, more: int, in_sentence: int, place: dict[str, int]) -> None:
        self.check_cancelled()
        self.limits.check_sentence(in_sentence, place)
        self._words += more
        self.limits.check_request(self._words)


def _words(spans: list[Span]) -> int:
    return sum(len(parts) or 1 for *_, parts in spans)

"""From a request's input to sentences with words, within the limits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from fronda.errors import InputError, RequestTooLarge, SentenceTooLong
from fronda.request import Request
from fronda.text.language import SAMPLE
from fronda.text.pieces import count_chunks, is_blank
from fronda.text.segmenter import Segmenter
from fronda.text.splitting import split
from fronda.ud import conllu
from fronda.ud.sentence import Sentence, Span, mark_spaces

_PLACES = 10


def sample(request: Request) -> str:
    """Some of the input, to tell its language by. It is from all over, since a preface may be in another."""
    items = request.sentences or [sentence.text for sentence in islice(conllu.read(request.conllu or ""), 30)]
    text = (request.text or " ".join(i if isinstance(i, str) else " ".join(i) for i in items)).strip()
    if len(text) <= SAMPLE:
        return text
    return " ".join(text[len(text) * i // _PLACES :][: SAMPLE // _PLACES] for i in range(_PLACES))


def least_words(request: Request) -> int:
    """A quick count that is never over the true one. A blank item counts as a word."""
    if request.text is not None:
        return count_chunks(request.text)
    return sum(
        (count_chunks(item) if isinstance(item, str) else len(item)) or 1 for item in request.sentences or ()
    )


class Intake:
    def __init__(self, segmenter: Segmenter | str, max_words: int, trees: int, max_work: int | None) -> None:
        """`segmenter` is what to tell the user, where there is none."""
        self._segmenter, self._max_words = segmenter, max_words
        self._trees, self._max_work = trees, max_work
        self._words = 0

    def check_size(self, words: int) -> None:
        if self._max_work is not None and words * self._trees > self._max_work:
            raise RequestTooLarge(
                f"the request has at least {words} words, times {self._trees} trees searched for each sentence; "
                f"the limit is {self._max_work} (max_request_words), so send it in parts"
            )

    def sentences(self, request: Request) -> Iterator[tuple[Sentence, str | None, bool]]:
        """Each sentence, what errors call it (nothing in running text), and whether its words were given."""
        if request.text is not None:
            found = list(self._running(request.text))
            mark_spaces(token for sentence in found for token in sentence.tokens)
            yield from ((sentence, None, False) for sentence in found)
        for i, item in enumerate(request.sentences or ()):
            name = f"sentences[{i}]"
            if isinstance(item, str):
                yield self._single(item, name), name, False
            else:
                self._count(len(item), len(item), name)
                yield Sentence.from_words(item), name, True
        for sentence in conllu.read(request.conllu or ""):
            name = f"the sentence at line {conllu.line_of(sentence, 1)}"
            self._count(len(sentence.words), len(sentence.words), name)
            yield sentence, name, True

    def _running(self, text: str) -> Iterator[Sentence]:
        pending = list[Span]()
        for spans, is_end in self._stretches(text):
            self._count(_words(spans))
            pending += spans
            if is_end:
                sentence, pending = Sentence.from_spans(text, pending), []
                yield from (
                    split(sentence, self._max_words) if len(sentence.words) > self._max_words else [sentence]
                )
        if pending:
            yield from split(Sentence.from_spans(text, pending), self._max_words)

    def _single(self, text: str, name: str) -> Sentence:
        found = list[Span]()
        for spans, _ in self._stretches(text):
            found += spans
            self._count(_words(spans), _words(found), name)
        return replace(Sentence.from_spans(text, found), text=text)

    def _stretches(self, text: str) -> Iterator[tuple[list[Span], bool]]:
        if is_blank(text):
            return iter(())
        if isinstance(self._segmenter, str):
            raise InputError(self._segmenter)
        return self._segmenter.stretches(text)

    def _count(self, more: int, in_sentence: int = 0, name: str = "") -> None:
        if in_sentence > self._max_words:
            raise SentenceTooLong(
                f"{name} has more than {self._max_words} words, the model's max_words; "
                "split it, or send it as text"
            )
        self._words += more
        self.check_size(self._words)


def _words(spans: list[Span]) -> int:
    return sum(len(parts) or 1 for *_, parts in spans)

"""All that the pipeline knows of a segmenter."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from fronda.text.lines import LineBreaks
from fronda.ud.word import Span


class Segment(NamedTuple):
    """Consecutive tokens of one sentence. A very long sentence comes as several segments."""

    spans: list[Span]
    ends_sentence: bool


class Segmenter(Protocol):
    """Finds the sentences, the tokens and the words of multiword tokens in raw text, in one language."""

    def segment(self, text: str, line_breaks: LineBreaks = "auto") -> Iterator[Segment]:
        """The tokens of `text` in order. The work is done lazily, so that a caller can stop at a limit.

        A paragraph's tokens and sentences do not depend on the other paragraphs.
        """


def sentence_spans(segments: Iterable[Segment]) -> Iterator[list[Span]]:
    """The tokens of each whole sentence."""
    pending = list[Span]()
    for spans, ends_sentence in segments:
        pending += spans
        if ends_sentence:
            yield pending
            pending = []
    if pending:
        yield pending


def shifted(spans: list[Span], offset: int) -> list[Span]:
    return [(start + offset, end + offset, words) for start, end, words in spans] if offset else spans

"""All that the pipeline knows of a segmenter."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from fronda.ud.word import Span

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n|\r[^\S\r\n]*+\r|\u2029")
"""A blank line, which ends a sentence for every segmenter."""


class Segment(NamedTuple):
    """Consecutive tokens of one sentence. A very long sentence comes as several segments."""

    spans: list[Span]
    ends_sentence: bool


class Segmenter(Protocol):
    """Finds the sentences, the tokens and the words of multiword tokens in raw text."""

    def segment(self, text: str) -> Iterator[Segment]:
        """The tokens of `text` in order. The work is done lazily, so that a caller can stop at a limit."""

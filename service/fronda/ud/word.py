"""The parts of a sentence: words, tokens, alternative trees, and the CoNLL-U lines that pass through."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

Arc = tuple[int, str]
"""A word's head (0 for the root) and its relation."""

UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905


@dataclass(slots=True)
class Word:
    """A syntactic word: one node of the tree. Columns that are not known are None."""

    id: int
    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = None
    deprel: str | None = None
    deps: str | None = None
    misc: str | None = None
    confidence: float | None = None
    start: int = 0
    end: int = 0
    """As its token's, or its own part of a multiword token that its words spell."""

    @property
    def features(self) -> dict[str, str] | None:
        """`feats` by name. It is empty where a model found none, and None where they are not known."""
        if self.feats is None:
            return None
        return dict(item.partition("=")[::2] for item in self.feats.split("|") if item != "_")


@dataclass(slots=True)
class Token:
    """A span of the source text, and the ids of the one or more words that it stands for."""

    text: str
    start: int
    end: int
    words: list[int]
    space_after: bool = True
    misc: str | None = None
    """For its MISC column, besides SpaceAfter."""


@dataclass(slots=True)
class Verbatim:
    """The lines of a CoNLL-U sentence that are not words, kept to be written back as they came."""

    line: int
    """Where the sentence's first row stood in its file."""
    comments: list[str] = field(default_factory=list)
    rows: dict[int, list[str]] = field(default_factory=dict)
    """Multiword ranges and empty nodes, by the number of words before them."""


@dataclass(slots=True)
class Alternative:
    """A tree that scored below the best one."""

    score: float
    words: list[Word]
    tokens: list[Token] | None = None
    """Its own, where the model also found the words."""


Span = tuple[int, int, Sequence[str]]
"""A token's start and end, and its words if it is a multiword token (otherwise none)."""


class SentenceLike(Protocol):
    """What the writers in `formats` read of a `Sentence`, whose methods call them."""

    text: str
    tokens: list[Token]
    words: list[Word]
    score: float | None
    alternatives: list[Alternative]
    verbatim: Verbatim | None
    lang: str | None
    foreign: str | None
    paragraph: int | None
    begins_paragraph: bool

    @property
    def forms(self) -> list[str]: ...

    @property
    def arcs(self) -> list[Arc]: ...


def place_words(token: Token, words: Sequence[Word]) -> None:
    """Give a token's words their offsets."""
    if len(words) == 1:
        words[0].start, words[0].end = token.start, token.end
        return
    is_spelt, start = "".join(word.form for word in words) == token.text, token.start
    for word in words:
        word.start, word.end = (start, start + len(word.form)) if is_spelt else (token.start, token.end)
        start = word.end


def mark_spaces(tokens: Iterable[Token]) -> None:
    """Note where tokens of one source touch, whether in one sentence or across two."""
    for token, following in pairwise(tokens):
        token.space_after = token.end < following.start

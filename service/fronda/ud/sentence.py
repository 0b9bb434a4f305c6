"""The one data model, from input to output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conllu import TokenList

Arc = tuple[int, str]
"""A word's head (0 for the root) and its relation."""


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

    @property
    def features(self) -> dict[str, str] | None:
        """`feats` by name. It is empty where a model found none, and None where they are not known."""
        if self.feats is None:
            return None
        return dict(item.partition("=")[::2] for item in self.feats.split("|") if item != "_")


@dataclass(slots=True)
class Token:
    """A stretch of the source text, and the ids of the one or more words that it stands for."""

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


@dataclass(slots=True)
class Sentence:
    """A sentence, with its tree once it is parsed."""

    text: str
    tokens: list[Token] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    score: float | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    verbatim: Verbatim | None = None

    @classmethod
    def from_spans(cls, source: str, spans: Iterable[Span], offset: int = 0) -> "Sentence":
        """Cut a sentence out of `source`, which itself begins at `offset` of the user's text."""
        tokens, words = list[Token](), list[Word]()
        for start, end, parts in spans:
            text = source[start - offset : end - offset]
            first = len(words) + 1
            words += [Word(i, form) for i, form in enumerate(parts or (text,), first)]
            tokens.append(Token(text, start, end, list(range(first, len(words) + 1))))
        mark_spaces(tokens)
        text = source[tokens[0].start - offset : tokens[-1].end - offset] if tokens else ""
        return cls(text, tokens, words)

    @classmethod
    def from_words(cls, forms: Sequence[str]) -> "Sentence":
        spans, start = list[Span](), 0
        for form in forms:
            spans.append((start, start + len(form), ()))
            start += len(form) + 1
        return cls.from_spans(" ".join(forms), spans)

    @property
    def forms(self) -> list[str]:
        return [word.form for word in self.words]

    @property
    def arcs(self) -> list[Arc]:
        return [(word.head or 0, word.deprel or "dep") for word in self.words]

    def with_arcs(self, arcs: Sequence[Arc], score: float | None = None) -> "Sentence":
        words = [
            replace(word, head=head, deprel=deprel)
            for word, (head, deprel) in zip(self.words, arcs, strict=True)
        ]
        return replace(self, words=words, score=score)

    def parts(self, token: Token) -> tuple[str, ...]:
        """The words of a multiword token; nothing for an ordinary one."""
        return tuple(self.words[i - 1].form for i in token.words) if len(token.words) > 1 else ()

    def shift(self, offset: int) -> None:
        """Count the tokens' offsets in a longer source, in which the present one begins at `offset`."""
        for token in {id(token): token for tree in self.trees() for token in tree.tokens}.values():
            token.start += offset
            token.end += offset

    def trees(self) -> list["Sentence"]:
        """The best tree and each alternative, as a sentence of its own."""
        return [self] + [
            replace(
                self,
                tokens=other.tokens or self.tokens,
                words=other.words,
                score=other.score,
                alternatives=[],
            )
            for other in self.alternatives
        ]

    def head(self, word: Word) -> Word | None:
        """The word that `word` depends on; None for the root."""
        return self.words[word.head - 1] if word.head else None

    def children(self, word: Word) -> list[Word]:
        return [child for child in self.words if child.head == word.id]

    # The writers import this module, so these import them when they are called.

    def to_conllu(self, sent_id: int = 1) -> str:
        from fronda.ud import conllu

        return conllu.write([self], sent_id)

    def to_brackets(self) -> str:
        from fronda.ud import brackets

        return brackets.line(self)

    def to_tokenlist(self) -> "TokenList":
        from fronda.ud import conllu

        return conllu.token_list(self)

    def to_svg(self) -> str:
        from fronda.ud import svg

        return svg.write([self])

    _repr_svg_ = to_svg  # for Jupyter


def mark_spaces(tokens: Iterable[Token]) -> None:
    """Note where tokens of one source touch, whether in one sentence or across two."""
    for token, following in pairwise(tokens):
        token.space_after = token.end < following.start

"""The one data model, from input to output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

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


@dataclass(slots=True)
class Token:
    """A stretch of the source text, and the ids of the one or more words that it stands for."""

    text: str
    start: int
    end: int
    words: list[int]
    space_after: bool = True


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
            if tokens and tokens[-1].end == start:
                tokens[-1].space_after = False
            tokens.append(Token(text, start, end, list(range(first, len(words) + 1))))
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

"""The one data model, from input to output."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from conllu import TokenList

from fronda.ud import tree
from fronda.ud.formats import brackets, conllu, svg
from fronda.ud.noun_phrases import NounPhrase, noun_phrases
from fronda.ud.word import Alternative, Arc, Span, Token, Verbatim, Word, mark_spaces, place_words


@dataclass(slots=True)
class Sentence:
    """A sentence, with its tree once it is parsed."""

    text: str
    tokens: list[Token] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    score: float | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    verbatim: Verbatim | None = None
    lang: str | None = None
    """The language that it was parsed as."""
    foreign: str | None = None
    """The language that it is clearly in, if the model lacks that one."""
    paragraph: int | None = None
    """Counted from 0 in running text."""
    begins_paragraph: bool = False

    @classmethod
    def from_spans(cls, source: str, spans: Iterable[Span], offset: int = 0) -> "Sentence":
        """Cut a sentence out of `source`, which itself begins at `offset` of the user's text."""
        tokens, words = list[Token](), list[Word]()
        for start, end, parts in spans:
            text, first = source[start - offset : end - offset], len(words) + 1
            if parts:
                words += [Word(i, form) for i, form in enumerate(parts, first)]
                tokens.append(Token(text, start, end, list(range(first, len(words) + 1))))
                place_words(tokens[-1], words[first - 1 :])
            else:
                words.append(word := Word(first, text))  # Keywords would take twice as long.
                word.start, word.end = start, end
                tokens.append(Token(text, start, end, [first]))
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

    @classmethod
    def from_conllu(cls, source: str | Iterable[str]) -> Iterator["Sentence"]:
        """The sentences of a CoNLL-U text, or of its lines."""
        return (cls(b.text, b.tokens, b.words, verbatim=b.verbatim) for b in conllu.read(source))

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
        """Count the offsets in a longer source, in which the present one begins at `offset`."""
        parts = list[Token | Word]()
        for one in self.trees():
            parts += one.tokens
            parts += one.words
        for part in {id(part): part for part in parts}.values() if self.alternatives else parts:
            part.start += offset
            part.end += offset

    def with_words_of(self, other: "Sentence") -> "Sentence":
        """Another tokenization of the sentence, or a part of it."""
        return replace(self, text=other.text, tokens=other.tokens, words=other.words)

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

    def subtree(self, word: Word) -> list[Word]:
        """The word and all below it, in order."""
        return [self.words[i - 1] for i in tree.subtree([head for head, _ in self.arcs], word.id)]

    def noun_phrases(self) -> list[NounPhrase]:
        """Each noun or pronoun with the words that modify it directly. They never overlap."""
        return noun_phrases(self)

    def to_conllu(self, sent_id: int | str = 1) -> str:
        """The sentence in CoNLL-U. One that was read from CoNLL-U keeps its own comments, and so its own id."""
        return conllu.write_sentence(self, sent_id)

    def to_brackets(self) -> str:
        return brackets.line(self)

    def to_tokenlist(self) -> TokenList:
        return conllu.token_list(self)

    def to_svg(self) -> str:
        return svg.write([self])

    _repr_svg_ = to_svg  # for Jupyter

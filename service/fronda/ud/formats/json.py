"""The JSON answer of `POST /parse`. These types are its one definition, and OpenAPI's schemas are made from them."""

from collections.abc import Sequence
from typing import NotRequired

from pydantic import with_config
from typing_extensions import TypedDict

from fronda.ud import word as ud
from fronda.ud.formats import brackets

_documented = with_config(use_attribute_docstrings=True)


@_documented
class Token(TypedDict):
    """A span of the source text."""

    text: str
    start: int
    """In code points of `text`, of the item of `sentences`, or else of the sentence."""
    end: int
    words: list[int]
    """The ids of its words: several for a multiword token."""


@_documented
class Word(TypedDict):
    """A node of the tree. What the model does not predict is null."""

    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    """The followed treebank's own tag, where the model has one."""
    feats: dict[str, str] | None
    head: int
    """0 for the root."""
    deprel: str
    confidence: float | None
    """The probability that head and relation are both right."""
    start: int
    """As its token's, or its own part of a multiword token that its words spell."""
    end: int


@_documented
class Alternative(TypedDict):
    """A tree that scored below the best one."""

    score: float
    words: list[Word]
    tokens: NotRequired[list[Token]]
    """Its own, where the model also found the words."""


@_documented
class Sentence(TypedDict):
    """A sentence and its best tree."""

    text: str
    lang: str | None
    """The language that it was parsed as."""
    foreign: str | None
    """The language that it is clearly in, if the model lacks that one."""
    paragraph: int | None
    """Counted from 0 in each running text."""
    tokens: list[Token]
    words: list[Word]
    bracket: str
    score: float | None
    """The tree's log-score, comparable within one sentence."""
    alternatives: list[Alternative]
    """The next best trees, up to `n_best - 1`."""


class Document(TypedDict):
    """The sentences of a request, with the model that parsed them and their main language."""

    model: str
    lang: str | None
    sentences: list[Sentence]


class NamedDocument(Document):
    """The answer for one item of `documents`."""

    id: str | None


class Documents(TypedDict):
    """The answer to `documents`."""

    documents: list[NamedDocument]


def write_sentence(sentence: ud.SentenceLike) -> Sentence:
    return {
        "text": sentence.text,
        "lang": sentence.lang,
        "foreign": sentence.foreign,
        "paragraph": sentence.paragraph,
        "tokens": _write_tokens(sentence.tokens),
        "words": _write_words(sentence.words),
        "bracket": brackets.line(sentence),
        "score": sentence.score,
        "alternatives": list(map(_write_alternative, sentence.alternatives)),
    }


def read_word(fields: Word) -> ud.Word:
    feats = fields["feats"]
    column = None if feats is None else "|".join(f"{name}={value}" for name, value in feats.items()) or "_"
    return ud.Word(**{**fields, "feats": column})  # type: ignore[arg-type]


def _write_alternative(tree: ud.Alternative) -> Alternative:
    fields: Alternative = {"score": tree.score, "words": _write_words(tree.words)}
    if tree.tokens:
        fields["tokens"] = _write_tokens(tree.tokens)
    return fields


def _write_tokens(tokens: Sequence[ud.Token]) -> list[Token]:
    return [{"text": t.text, "start": t.start, "end": t.end, "words": t.words} for t in tokens]


def _write_words(words: Sequence[ud.Word]) -> list[Word]:
    return [
        {
            "id": word.id,
            "form": word.form,
            "lemma": word.lemma,
            "upos": word.upos,
            "xpos": word.xpos,
            "feats": word.features,
            "head": word.head or 0,
            "deprel": word.deprel or "dep",
            "confidence": word.confidence,
            "start": word.start,
            "end": word.end,
        }
        for word in words
    ]

"""Sentences as the JSON document that `POST /parse` answers with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fronda.ud import brackets
from fronda.ud.sentence import Alternative, Sentence, Token, Word, mark_spaces


class Document(NamedTuple):
    model: str
    lang: str | None
    sentences: list[Sentence]

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"sentences": [as_dict(sentence) for sentence in self.sentences]}


def as_dict(sentence: Sentence) -> dict[str, Any]:
    return {
        "text": sentence.text,
        "tokens": [
            {"text": t.text, "start": t.start, "end": t.end, "words": t.words} for t in sentence.tokens
        ],
        "words": _words(sentence.words),
        "bracket": brackets.line(sentence),
        "score": sentence.score,
        "alternatives": [
            {"score": tree.score, "words": _words(tree.words)} for tree in sentence.alternatives
        ],
    }


def from_dict(fields: dict[str, Any]) -> Sentence:
    tokens = [Token(**token) for token in fields["tokens"]]
    mark_spaces(tokens)
    others = [Alternative(tree["score"], list(map(_word, tree["words"]))) for tree in fields["alternatives"]]
    return Sentence(fields["text"], tokens, list(map(_word, fields["words"])), fields["score"], others)


def _word(fields: dict[str, Any]) -> Word:
    feats = fields["feats"]
    if feats is not None:
        feats = "|".join(f"{name}={value}" for name, value in feats.items()) or "_"
    return Word(**fields | {"feats": feats})


def _words(words: Sequence[Word]) -> list[dict[str, Any]]:
    return [
        {
            "id": word.id,
            "form": word.form,
            "lemma": word.lemma,
            "upos": word.upos,
            "feats": word.features,
            "head": word.head,
            "deprel": word.deprel,
            "confidence": word.confidence,
        }
        for word in words
    ]

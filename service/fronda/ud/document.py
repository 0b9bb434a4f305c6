"""The answer to one request, and its output formats by name."""

from typing import Literal, NamedTuple

from pydantic_core import to_json

from fronda.ud.formats import brackets, conllu, json, svg
from fronda.ud.sentence import Sentence
from fronda.ud.word import Alternative, Token, mark_spaces

Format = Literal["json", "conllu", "bracket", "svg"]

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "conllu": "text/plain; charset=utf-8",
    "bracket": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
}


class Document(NamedTuple):
    """The sentences of a request, with the model and the language that they were parsed by."""

    model: str
    lang: str | None
    sentences: list[Sentence]

    @classmethod
    def from_dict(cls, fields: json.Document) -> "Document":
        return cls(fields["model"], fields["lang"], list(map(_sentence, fields["sentences"])))

    def as_dict(self) -> json.Document:
        sentences = list(map(json.write_sentence, self.sentences))
        return {"model": self.model, "lang": self.lang, "sentences": sentences}

    def write(self, format: Format, first_id: int = 1) -> bytes:
        match format:
            case "json":
                return to_json(self.as_dict())
            case "conllu":
                return conllu.write(self.sentences, first_id).encode()
            case "bracket":
                return "".join(brackets.line(sentence) + "\n" for sentence in self.sentences).encode()
            case "svg":
                return svg.write(self.sentences).encode()


def _sentence(fields: json.Sentence) -> Sentence:
    tokens = [Token(**token) for token in fields["tokens"]]
    mark_spaces(tokens)
    others = [Alternative(t["score"], list(map(json.read_word, t["words"]))) for t in fields["alternatives"]]
    return Sentence(
        fields["text"], tokens, list(map(json.read_word, fields["words"])), fields["score"], others
    )

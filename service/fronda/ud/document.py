"""The answer to one request, and its output formats by name."""

from itertools import accumulate
from typing import Any, Literal, NamedTuple, cast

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
    """The sentences of one input, with the model that parsed them and their main language."""

    model: str
    lang: str | None
    sentences: list[Sentence]
    id: str | None = None

    @classmethod
    def from_dict(cls, fields: json.Document) -> "Document":
        sentences = list(map(_sentence, fields["sentences"]))
        return cls(fields["model"], fields["lang"], sentences, cast(str | None, fields.get("id")))

    def as_dict(self) -> json.Document:
        sentences = list(map(json.write_sentence, self.sentences))
        return {"model": self.model, "lang": self.lang, "sentences": sentences}

    def as_named_dict(self) -> json.NamedDocument:
        return {"id": self.id, **self.as_dict()}

    def to_conllu(self, first_id: int = 1) -> str:
        """With `# newdoc` before it, unless it has no words."""
        rows = conllu.write(self.sentences, first_id)
        return rows and conllu.newdoc(self.id) + rows


class Answer(NamedTuple):
    """The answer to a request: one document, or as many as its `documents` had."""

    documents: list[Document]
    is_list: bool = False

    @classmethod
    def from_dict(cls, fields: Any) -> "Answer":
        return cls(list(map(Document.from_dict, fields.get("documents", [fields]))), "documents" in fields)

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document.sentences]

    def as_dict(self) -> json.Document | json.Documents:
        if self.is_list:
            return {"documents": [document.as_named_dict() for document in self.documents]}
        return self.documents[0].as_dict()

    def write(self, format: Format, first_id: int = 1) -> bytes:
        match format:
            case "json":
                return to_json(self.as_dict())
            case "conllu" if self.is_list:
                firsts = accumulate(
                    (len(document.sentences) for document in self.documents), initial=first_id
                )
                return "".join(map(Document.to_conllu, self.documents, firsts)).encode()
            case "conllu":
                return conllu.write(self.sentences, first_id).encode()
            case "bracket":
                return "".join(brackets.line(sentence) + "\n" for sentence in self.sentences).encode()
            case "svg":
                return svg.write(self.sentences).encode()


def _sentence(fields: json.Sentence) -> Sentence:
    others = [
        Alternative(
            tree["score"], list(map(json.read_word, tree["words"])), _tokens(tree.get("tokens", [])) or None
        )
        for tree in fields["alternatives"]
    ]
    tokens, words = _tokens(fields["tokens"]), list(map(json.read_word, fields["words"]))
    return Sentence(
        fields["text"], tokens, words, fields["score"], others, None, fields["lang"], fields["foreign"]
    )


def _tokens(fields: list[json.Token]) -> list[Token]:
    tokens = [Token(**token) for token in fields]
    mark_spaces(tokens)
    return tokens

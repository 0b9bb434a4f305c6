"""The output formats, by name."""

from typing import Literal

from pydantic_core import to_json

from fronda.ud import brackets, conllu, svg
from fronda.ud.document import Document

Format = Literal["json", "conllu", "bracket", "svg"]

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "conllu": "text/plain; charset=utf-8",
    "bracket": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
}


def write(format: Format, document: Document, first_id: int = 1) -> bytes:
    sentences = document.sentences
    match format:
        case "json":
            return to_json(document.as_dict())
        case "conllu":
            return conllu.write(sentences, first_id).encode()
        case "bracket":
            return "".join(brackets.line(sentence) + "\n" for sentence in sentences).encode()
        case "svg":
            return svg.write(sentences).encode()

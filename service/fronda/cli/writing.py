"""The answers for any number of files, as one stream in one format. After a fault, what was begun is closed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from pydantic_core import to_json

from fronda.errors import FrondaError
from fronda.ud.document import Answer, Format
from fronda.ud.formats import conllu, json, svg
from fronda.ud.sentence import Sentence

OutputFormat = Literal["json", "jsonl", "conllu", "bracket", "svg"]


class Part(NamedTuple):
    """The answer for a chunk of a file."""

    file: int
    """Its place among the files."""
    name: str
    answer: Answer


def write(parts: Iterable[Part], format: OutputFormat, has_documents: bool, several: bool) -> Iterator[bytes]:
    if format == "svg":
        return _svg(parts)
    if format not in ("json", "jsonl"):
        return _text(parts, format)
    if has_documents:
        documents = (to_json(d.as_named_dict()) for part in parts for d in part.answer.documents)
        return (line + b"\n" for line in documents) if format == "jsonl" else _document_list(documents)
    if format == "json":
        return _one_document(parts, {}, b"\n", several)
    return (
        piece
        for (_, name), own in groupby(parts, lambda part: part[:2])
        for piece in _one_document(own, {"id": name}, b"", False)
    )


def _svg(parts: Iterable[Part]) -> Iterator[bytes]:
    """A picture begins with its size, so it cannot be streamed."""
    sentences = list[Sentence]()
    try:
        for part in parts:
            sentences += part.answer.sentences
    except FrondaError:
        yield from [svg.write(sentences).encode()] * bool(sentences)
        raise
    yield svg.write(sentences).encode()


def _text(parts: Iterable[Part], format: Format) -> Iterator[bytes]:
    written, begun = 0, -1
    for file, name, answer in parts:
        if format == "conllu":
            documents = [d._replace(sentences=[s for s in d.sentences if s.words]) for d in answer.documents]
            answer = answer._replace(documents=documents)
            if answer.sentences and file != begun and not (answer.is_list or answer.sentences[0].verbatim):
                begun = file
                yield conllu.newdoc(name).encode()
        yield answer.write(format, written + 1)
        written += len(answer.sentences)


def _document_list(documents: Iterable[bytes]) -> Iterator[bytes]:
    opening = separator = b'{"documents":[\n'
    try:
        for document in documents:
            yield separator + document
            separator = b",\n"
    except FrondaError:
        yield from [b"\n]}\n"] * (separator != opening)
        raise
    yield opening * (separator == opening) + b"\n]}\n"


def _one_document(
    parts: Iterable[Part], fields: dict[str, str], newline: bytes, names_files: bool
) -> Iterator[bytes]:
    """As from `POST /parse`. Its model and its main language come last, when they are known."""
    opening = separator = b'{"sentences":[' + newline
    model, sizes = None, Counter[str | None]()

    def end() -> bytes:
        rest = fields | {"model": model, "lang": sizes.most_common(1)[0][0] if model else None}
        return opening * (separator == opening) + newline + b"]," + to_json(rest)[1:] + b"\n"

    try:
        for _, name, answer in parts:
            (document,) = answer.documents
            source = {"file": name, "model": document.model} if names_files else {}
            for sentence in document.sentences:
                model = model or (document.model if sentence.words else None)
                sizes[sentence.lang] += 0 if sentence.foreign else len(sentence.text)
                yield separator + to_json({**source, **json.write_sentence(sentence)})
                separator = b"," + newline
    except FrondaError:
        yield from [end()] * (separator != opening)
        raise
    yield end()

"""What a caller can ask for, over HTTP or in Python, and the checks that need no model."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from fronda.errors import InputError
from fronda.settings import MAX_TREES, TokenizerName
from fronda.text.lines import LineBreaks


def _word(form: str) -> str:
    if not form.strip():
        raise PydanticCustomError("word", "a word is blank")
    if "\t" in form or form.splitlines() != [form]:
        raise PydanticCustomError("word", "a word holds a tab or a line break")
    return form


Text = Annotated[str, Field(strict=True, min_length=0)]  # A length makes pydantic refuse lone surrogates.
Words = Annotated[list[Annotated[Text, AfterValidator(_word)]], Field(fail_fast=True)]
Item = Annotated[
    Annotated[Text, Tag("")] | Annotated[Words, Tag(" ")],
    Discriminator(
        lambda item: "" if isinstance(item, str) else " " if isinstance(item, list | tuple) else None,
        custom_error_type="item",
        custom_error_message="an item is a string, or a list of words",
    ),
]
Phrase = Annotated[str, Field(strict=True, max_length=100, pattern=r"\S")]
Offset = Annotated[int, Field(strict=True, ge=0)]
Trees = Annotated[int, Field(strict=True, ge=1, le=MAX_TREES)]
Name = Annotated[str, Field(strict=True, max_length=200)]


class DocumentItem(BaseModel):
    """An item of `documents`."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    id: Annotated[str, Field(strict=True, max_length=1000)] | None = None
    lang: Name | None = None


AnyDocument = Annotated[
    Annotated[Text, Tag("")] | Annotated[DocumentItem, Tag(" ")],
    Discriminator(
        lambda item: "" if isinstance(item, str) else " " if isinstance(item, dict | DocumentItem) else None,
        custom_error_type="item",
        custom_error_message="a document is a string, or an object with text and perhaps id and lang",
    ),
]


class Request(BaseModel):
    """Exactly one of `text`, `sentences`, `conllu` and `documents`, and any of the options."""

    model_config = ConfigDict(extra="forbid")

    text: Text | None = Field(None, description="Running text, to be split into sentences, tokens and words.")
    sentences: Annotated[list[Item], Field(fail_fast=True)] | None = Field(
        None,
        description="One result for each item. A string is one sentence; a list is its words, kept exactly.",
    )
    conllu: Text | None = Field(
        None,
        description="CoNLL-U. HEAD and DEPREL are written anew, empty columns are filled, the rest is kept.",
    )
    documents: Annotated[list[AnyDocument], Field(fail_fast=True)] | None = Field(
        None, description="Running texts, each with an answer of its own. One may have an `id` and a `lang`."
    )
    model: Name | None = Field(None, description="A loaded model. By default, the first that can do the job.")
    lang: Name | None = Field(
        None, description="An ISO 639-1 code. By default it is detected for each paragraph and each item."
    )
    beam_size: Trees | None = Field(None, description="Beams of a bracket model. By default, the server's.")
    n_best: Trees = Field(1, description="How many distinct trees to give for each sentence.")
    tokenizer: TokenizerName = Field(
        "segmenter", description="With `model`, a bracket model finds the words of a raw sentence itself."
    )
    keep_heads: StrictBool = Field(
        False,
        description="With `conllu` and a pointer model: keep the heads and relations that are filled in.",
    )
    line_breaks: LineBreaks = Field(
        "auto",
        description="What a single line break is in `text`. With `auto`, a wrapped line goes on, and a heading, "
        "a list item or a line that stands by itself ends a sentence.",
    )
    keep_whole: list[Phrase] = Field(
        [],
        max_length=1000,
        fail_fast=True,
        description="Strings that are one token and one word wherever they stand between token boundaries. "
        "A full stop in one ends no sentence.",
    )
    range: tuple[Offset, Offset] | None = Field(
        None,
        description="Parse only the sentences that begin in this range of offsets of `text`, or only this range of "
        "`sentences`. The rest is context.",
    )

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if [self.text, self.sentences, self.conllu, self.documents].count(None) != 3:
            raise PydanticCustomError("input", "give exactly one of text, sentences, conllu and documents")
        if self.keep_heads and self.conllu is None:
            raise PydanticCustomError("input", "keep_heads needs conllu as the input")
        whole = self.sentences if self.text is None else self.text
        if self.range and (whole is None or not self.range[0] <= self.range[1] <= len(whole)):
            raise PydanticCustomError(
                "input", "range needs text or sentences, and a start and an end inside that"
            )
        return self

    @classmethod
    def read(cls, source: bytes | dict[str, Any]) -> "Request":
        """From JSON or from arguments. The error names the field and never repeats its value."""
        try:
            if isinstance(source, dict):
                return cls.model_validate(source)
            return cls.model_validate_json(source.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
        field, *inside = problem["loc"] or [""]
        message = problem["msg"]
        if problem["type"] == "extra_forbidden":
            message = (
                f"unknown field; the fields are {', '.join((DocumentItem if inside else cls).model_fields)}"
            )
        elif problem["type"] in ("json_invalid", "model_type"):
            message = f'the body must be a JSON object in UTF-8, such as {{"text": "Piove."}} ({message})'
        elif problem["type"] == "string_pattern_mismatch":
            message = "a string is blank"
        indexes = [part for part in inside if isinstance(part, int)]
        if indexes and field == "sentences":
            raise InputError(message).at(**dict(zip(("item", "word"), indexes)))
        if indexes and field == "documents":
            name = str(inside[-1])[:40].strip() if len(inside) > 2 else ""
            raise InputError(f"{name}: {message}" if name else message).at(document=indexes[0])
        place = str(field)[:40] + "".join(f"[{index}]" for index in indexes)
        raise InputError(f"{place}: {message}" if field else message)

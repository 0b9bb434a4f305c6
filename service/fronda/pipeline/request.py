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
Trees = Annotated[int, Field(strict=True, ge=1, le=MAX_TREES)]
Name = Annotated[str, Field(strict=True, max_length=200)]


class Request(BaseModel):
    """Exactly one of `text`, `sentences` and `conllu`, and any of the options."""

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
    model: Name | None = Field(None, description="A loaded model. By default, the first that can do the job.")
    lang: Name | None = Field(None, description="An ISO 639-1 code. By default it is detected.")
    beam_size: Trees | None = Field(None, description="Beams of a bracket model. By default, the server's.")
    n_best: Trees = Field(1, description="How many distinct trees to give for each sentence.")
    tokenizer: TokenizerName = Field(
        "segmenter", description="With `model`, a bracket model finds the words of a raw sentence itself."
    )
    keep_heads: StrictBool = Field(
        False,
        description="With `conllu` and a pointer model: keep the heads and relations that are filled in.",
    )

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if [self.text, self.sentences, self.conllu].count(None) != 2:
            raise PydanticCustomError("input", "give exactly one of text, sentences and conllu")
        if self.keep_heads and self.conllu is None:
            raise PydanticCustomError("input", "keep_heads needs conllu as the input")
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
            message = f"unknown field; the fields are {', '.join(cls.model_fields)}"
        elif problem["type"] in ("json_invalid", "model_type"):
            message = f'the body must be a JSON object in UTF-8, such as {{"text": "Piove."}} ({message})'
        if indexes := [part for part in inside if isinstance(part, int)]:
            raise InputError(message).at(**dict(zip(("item", "word"), indexes)))
        raise InputError(f"{str(field)[:40]}: {message}" if field else message)

"""`fronda.json`: what an adapter folder says about itself."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

FORMAT = 2
MethodName = Literal["bracket", "pointer"]


class Prompt(BaseModel):
    """How a bracket model is asked. `{sentence}` stands for the input, and the tree follows at once."""

    model_config = ConfigDict(extra="forbid")

    words: str
    """For given words, which are joined by spaces."""
    raw: str
    """For a raw sentence, whose words the model finds itself."""
    leaf_prefix: str = ""
    """Written before each word of the tree. A space gives a word the tokens that it has in the prompt."""
    verbatim: bool = Field(False, exclude_if=lambda value: not value)
    """As U-DepPLLaMA was trained: the prompt is the text as typed, and a word in the tree loses only its spaces."""


class Pointer(BaseModel):
    """The shape of a pointer model's heads, and what their rows stand for."""

    width: int
    units: dict[str, list[str]]
    """What the rows of each tag column's layer stand for. A column that the training data lacked has none."""
    treebanks: list[str]
    follows: dict[str, str]
    """For each language, the treebank whose conventions the answers follow."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and the shift that turn the log-odds of an arc into those of its being right."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """There, each column is a field of its own, and each of its classes is a unit."""
        if isinstance(fields, dict) and "units" not in fields:
            return fields | {"units": {name: fields.get(name, []) for name in ("upos", "feats", "rules")}}
        return fields


class BiLstmShape(BaseModel):
    """The sizes of the encoder of a pointer that has no base."""

    model_config = ConfigDict(extra="forbid")

    width: int = Field(gt=0, multiple_of=2)
    layers: PositiveInt
    buckets: PositiveInt
    bucket_size: PositiveInt
    """The rows and the columns of the table of hashed features."""


class BaseSpec(BaseModel):
    """The base model, and how it is used. A recipe settles this before training, and the manifest repeats it."""

    method: MethodName
    base: str = ""
    revision: str | None = None
    quantization: Literal["nf4", "none"] = "nf4"
    layers: PositiveInt | None = None
    """How many of the base's layers are used, if not all."""
    int8: bool = False
    """Whether an XLM-R base is known to keep its accuracy when a CPU multiplies in 8 bits."""
    prompt: Prompt | None = None
    bilstm: BiLstmShape | None = None

    @model_validator(mode="after")
    def _has_one_backbone(self) -> Self:
        if self.bilstm and (self.base or self.method != "pointer"):
            raise ValueError("bilstm is for a pointer with no base")
        if not self.bilstm and "base" not in self.model_fields_set:
            raise ValueError("base is missing")
        return self


class Manifest(BaseSpec):
    """All that the service needs to know of an adapter, besides its weights."""

    format: int = FORMAT
    pointer: Pointer | None = None
    labels: list[str]
    open_subtypes: bool = False
    """Whether any subtype may follow a relation, since those of the training data are not known."""
    languages: list[str]
    """Empty when they are not known, and then every language is accepted."""
    multiwords: dict[str, list[str]] = {}
    """The words of each multiword token of the training data, in lower case."""
    max_words: int = 400
    license: str = "unknown"

    @model_validator(mode="after")
    def _has_its_part(self) -> Self:
        part = "prompt" if self.method == "bracket" else "pointer"
        if getattr(self, part) is None:
            raise ValueError(f"a {self.method} model needs the field {part}")
        return self

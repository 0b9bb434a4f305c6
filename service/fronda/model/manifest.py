"""`fronda.json`: what an adapter folder says about itself."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

FORMAT = 1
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


class Pointer(BaseModel):
    """The shape of a pointer model's heads, and the classes that their rows stand for."""

    width: int
    upos: list[str]
    feats: list[str]
    rules: list[str]
    treebanks: list[str]
    follows: dict[str, str]
    """For each language, the treebank whose conventions the answers follow."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and the shift that turn the log-odds of an arc into those of its being right."""


class Foundation(BaseModel):
    """What a recipe settles before training, and the manifest repeats."""

    method: MethodName
    base: str
    revision: str | None = None
    quantization: Literal["nf4", "none"] = "nf4"
    layers: PositiveInt | None = None
    """How many of the base's layers are used, if not all."""
    int8: bool = False
    """Whether an XLM-R base is known to keep its accuracy when a CPU multiplies in 8 bits."""
    prompt: Prompt | None = None


class Manifest(Foundation):
    format: int = FORMAT
    pointer: Pointer | None = None
    labels: list[str]
    languages: list[str]
    """Empty when they are not known, and then every language is accepted."""
    multiwords: dict[str, list[str]] = {}
    """The words of each multiword token of the training data, in lower case."""
    max_words: int = 400
    license: str = "unknown"

    @property
    def tags(self) -> bool:
        """Whether the model predicts UPOS, features and lemmas."""
        return bool(self.pointer and self.pointer.upos)

    @model_validator(mode="after")
    def _has_its_part(self) -> Self:
        part = "prompt" if self.method == "bracket" else "pointer"
        if getattr(self, part) is None:
            raise ValueError(f"a {self.method} model needs the field {part}")
        return self

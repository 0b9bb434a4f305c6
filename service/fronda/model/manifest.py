"""`fronda.json`: what an adapter folder says about itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1
Quantization = Literal["nf4", "none"]


class Prompt(BaseModel):
    """How a bracket model is asked. `{sentence}` stands for the input, and the tree follows at once."""

    model_config = ConfigDict(extra="forbid")

    words: str
    """For given words, which are joined by spaces."""
    raw: str
    """For a raw sentence, whose words the model finds itself."""
    leaf_prefix: str = ""
    """Written before each word of the tree. A space gives a word the tokens that it has in the prompt."""


class Manifest(BaseModel):
    format: int = FORMAT
    method: Literal["bracket"]
    base: str
    revision: str | None = None
    quantization: Quantization = "nf4"
    prompt: Prompt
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
        return self.method != "bracket"

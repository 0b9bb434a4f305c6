"""A neural segmenter's file: safetensors, with a description of the network in its header."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from safetensors import safe_open

from fronda.errors import ModelError, first_problem
from fronda.store.manifest import FORMAT

HEADER = "segmenter"


class EditRule(NamedTuple):
    """Replaces a token's `prefix` by `before`, and its `suffix` by `after`. A tab in those parts two words.

    `darmelo` is `dar` + `me` + `lo` by ("", "melo", "", "\\tme\\tlo"), which serves any other verb too.
    """

    prefix: str
    suffix: str
    before: str
    after: str
    drops_accent: bool = False
    """Whether the rest loses its acute accent, as Spanish `dámelo` does."""
    is_exact: bool = False
    """Whether it fits only the token that is its `suffix`, as the rule of `della` does."""


class NetworkShape(BaseModel):
    """The sizes of a segmenter's network."""

    width: int = 96
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1)
    gates: tuple[int, ...] = (64, 48, 32, 32, 32, 48)
    """How many each layer has."""
    buckets: int = 1 << 17
    bucket_size: int = 16
    tags: int = 17


class LanguageSpec(BaseModel):
    """What a segmenter has for one language."""

    treebank: int
    """The row of the treebank embedding whose conventions it follows."""
    rules: list[int]


class SegmenterSpec(BaseModel):
    """All that is stored of a segmenter, besides its weights."""

    format: int = FORMAT
    shape: NetworkShape = NetworkShape()
    treebanks: list[str]
    rules: list[EditRule]
    languages: dict[str, LanguageSpec]

    @classmethod
    def read(cls, path: Path) -> "SegmenterSpec":
        with safe_open(path, "numpy") as file:
            header = (file.metadata() or {}).get(HEADER, "")
        try:
            spec = cls.model_validate_json(header)
        except ValidationError as error:
            raise ModelError(f"{path.name} is not a segmenter: {first_problem(error)}") from None
        if spec.format > FORMAT:
            raise ModelError(
                f"{path.name} has format {spec.format}, and this Fronda reads up to {FORMAT}; upgrade"
            )
        return spec

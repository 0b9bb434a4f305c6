"""Recipes: the settings of a training run, in TOML."""

import json
import tomllib
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from fronda.errors import InputError, first_problem
from fronda.store.folder import PEFT_CONFIG, Adapter
from fronda.store.manifest import BaseSpec

BUILT_IN = Path(__file__).parent / "recipes"
_USUAL_WORDS = 50_000  # A treebank of this size keeps its weight, whatever the sampling exponent.
_Model = TypeVar("_Model", bound=BaseModel)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Lora(_Section):
    """The section [lora]: the adapter's size, and the layers that it is put on."""

    rank: PositiveInt
    alpha: PositiveInt
    dropout: float = Field(0.0, ge=0, lt=1)
    modules: list[str] | str = Field(min_length=1)


class Heads(_Section):
    """The section [heads] of a pointer recipe."""

    width: PositiveInt = 384
    dropout: float = Field(0.2, ge=0, lt=1)
    base_dropout: float = Field(0.0, ge=0, lt=1)
    token_dropout: float = Field(0.0, ge=0, lt=1)
    style_dropout: float = Field(0.0, ge=0, le=1)
    typing_noise: float = Field(0.0, ge=0, le=1)
    follow: list[str] = []


class Training(_Section):
    """The section [training]: optimizer, schedule, batches and data weights."""

    epochs: PositiveInt
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat
    heads_learning_rate: PositiveFloat = 1e-3
    weight_decay: float = Field(0.0, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    batch_sentences: PositiveInt = 64
    batch_tokens: PositiveInt = 2048
    accumulation: PositiveInt = 1
    gradient_checkpointing: bool = False
    max_tokens: PositiveInt = 1024
    raw_share: float = Field(0.5, ge=0, le=1)
    softmax: Literal["vocabulary", "seen"] = "vocabulary"
    int8_matmul: bool = False
    store_in_8_bits: bool = False
    checkpoint_minutes: PositiveFloat = 10
    dev_sentences: PositiveInt = 200
    seed: int = Field(0, ge=0)
    sampling_exponent: float = Field(1.0, ge=0, le=1)
    weights: dict[str, NonNegativeFloat] = {}

    def weight(self, treebank: str, words: int) -> float:
        """How many times an epoch goes through a treebank."""
        return weight_of(treebank, self.weights) * (words / _USUAL_WORDS) ** (self.sampling_exponent - 1)


def read_toml(model: type[_Model], path: Path) -> _Model:
    try:
        return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except ValueError as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None


def weight_of(treebank: str, weights: dict[str, float]) -> float:
    """The first weight whose key begins the treebank's name."""
    return next((weight for name, weight in weights.items() if treebank.startswith(name)), 1.0)


class Recipe(BaseSpec, _Section):
    """A whole recipe. docs/training.md explains each field."""

    lora: Lora | None = None
    heads: Heads | None = None
    training: Training

    @model_validator(mode="after")
    def _has_its_section(self) -> Self:
        if (self.prompt is not None, self.heads is not None) != (
            self.method == "bracket",
            self.method == "pointer",
        ):
            raise ValueError("a bracket recipe has a [prompt] section, and a pointer recipe has [heads]")
        if (self.lora is None) == (self.bilstm is None):
            raise ValueError("a recipe has a [lora] section, or else no base and [bilstm]")
        return self

    @classmethod
    def load(cls, source: str) -> "Recipe":
        built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
        path = built_in.get(source, Path(source))
        if not path.is_file():
            raise InputError(f"the recipe {source} is neither a file nor one of {', '.join(built_in)}")
        return read_toml(cls, path)

    def on(self, base: str | None, start: Adapter | None) -> "Recipe":
        """The recipe with another base, or with all that a parent adapter has settled."""
        changes: dict[str, object] = {}
        if start:
            if start.manifest.method != self.method:
                raise InputError(f"{start.name} is a {start.manifest.method} model, and the recipe is not")
            if bool(start.manifest.bilstm) != bool(self.bilstm):
                needed = "pointer-fast" if start.manifest.bilstm else "pointer-small"
                raise InputError(f"the recipe is for another backbone than {start.name} has; try {needed}")
            changes = {name: getattr(start.manifest, name) for name in BaseSpec.model_fields}
        if self.bilstm:
            if base:
                raise InputError("the recipe has [bilstm], and so takes no --base")
            return self.model_copy(update=changes)
        if start:
            lora = json.loads((start.path / PEFT_CONFIG).read_bytes())
            modules = lora["target_modules"]
            changes["lora"] = Lora(
                rank=lora["r"],
                alpha=lora["lora_alpha"],
                dropout=lora.get("lora_dropout", 0),
                modules=modules if isinstance(modules, str) else sorted(modules),
            )
        if base and base != changes.get("base", self.base):
            changes |= {"base": base, "revision": None, "int8": False}
        if (folder := Path(str(changes.get("base", self.base)))).is_dir():
            changes["base"] = str(folder.resolve())
        return self.model_copy(update=changes)

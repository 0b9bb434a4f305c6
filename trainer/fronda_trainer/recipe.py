"""Recipes: the settings of a training run, in TOML."""

import json
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from fronda.errors import InputError, first_problem
from fronda.model.folder import PEFT_CONFIG, Adapter
from fronda.model.manifest import Prompt, Quantization

BUILT_IN = Path(__file__).parent / "recipes"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Lora(_Section):
    rank: PositiveInt
    alpha: PositiveInt
    dropout: float = Field(0.0, ge=0, lt=1)
    modules: list[str] = Field(min_length=1)


class Training(_Section):
    epochs: PositiveInt
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat
    weight_decay: float = Field(0.0, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    batch_sentences: PositiveInt = 64
    batch_tokens: PositiveInt = 2048
    accumulation: PositiveInt = 1
    gradient_checkpointing: bool = False
    max_tokens: PositiveInt = 1024
    raw_share: float = Field(0.5, ge=0, le=1)
    softmax: Literal["vocabulary", "seen"] = "vocabulary"
    checkpoint_minutes: PositiveFloat = 10
    dev_sentences: PositiveInt = 200
    seed: int = Field(0, ge=0)


class Recipe(_Section):
    method: Literal["bracket"]
    base: str
    revision: str | None = None
    quantization: Quantization = "nf4"
    prompt: Prompt
    lora: Lora
    training: Training

    @classmethod
    def load(cls, source: str) -> "Recipe":
        built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
        path = built_in.get(source, Path(source))
        if not path.is_file():
            raise InputError(f"the recipe {source} is neither a file nor one of {', '.join(built_in)}")
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise InputError(f"{path}: {first_problem(error)}") from None
        except ValueError as error:
            raise InputError(f"{path}: not TOML in UTF-8: {error}") from None

    def on(self, base: str | None, start: Adapter | None) -> "Recipe":
        """The recipe with another base, or with all that an adapter to go on from has settled."""
        changes: dict[str, object] = {}
        if start:
            if start.manifest.method != self.method:
                raise InputError(f"{start.name} is a {start.manifest.method} model, and the recipe is not")
            lora = json.loads((start.path / PEFT_CONFIG).read_bytes())
            changes = {
                name: getattr(start.manifest, name) for name in ("base", "revision", "quantization", "prompt")
            }
            modules = lora["target_modules"]
            changes["lora"] = Lora(
                rank=lora["r"],
                alpha=lora["lora_alpha"],
                dropout=lora.get("lora_dropout", 0),
                modules=[modules] if isinstance(modules, str) else sorted(modules),
            )
        if base and base != changes.get("base", self.base):
            changes |= {"base": str(Path(base).resolve()) if Path(base).is_dir() else base, "revision": None}
        return self.model_copy(update=changes)

"""The settings of a segmenter's training run."""

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

from fronda_trainer.recipe import weight_of


class SegmenterRecipe(BaseModel):
    """docs/training.md explains each field."""

    model_config = ConfigDict(extra="forbid")

    learning_rate: PositiveFloat = 2e-3
    batch_atoms: int = Field(3071, ge=64)
    feature_dropout: float = Field(0.15, ge=0, lt=1)
    style_dropout: float = Field(0.6, ge=0, le=1)
    word_noise: float = Field(0.2, ge=0, le=1)
    word_swap: float = Field(0.4, ge=0, le=1)
    shuffle: float = Field(0.4, ge=0, le=1)
    seed: int = Field(0, ge=0)
    follow: list[str] = []
    weights: dict[str, NonNegativeFloat] = {}

    def weight(self, source: str) -> float:
        return weight_of(source, self.weights)

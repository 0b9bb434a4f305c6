"""All that one training run is made from."""

import hashlib
from dataclasses import dataclass

from fronda.model.folder import Adapter
from fronda_trainer.recipe import Recipe
from fronda_trainer.treebank import Treebank


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    train: list[Treebank]
    dev: list[Treebank]
    start: Adapter | None = None
    max_minutes: float | None = None
    license: str | None = None

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can go on from the other's checkpoint."""
        start = self.start and self.start.path.resolve()
        digest = hashlib.sha256(repr((self.recipe, start, self.max_minutes, processes)).encode())
        for treebank in self.train:
            digest.update(treebank.path.read_bytes())
        return digest.hexdigest()

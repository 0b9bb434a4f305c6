"""All that one training run is made from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fronda.model.folder import Adapter
from fronda.model.manifest import Foundation, Manifest
from fronda.ud.sentence import Sentence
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

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for treebank in self.train for sentence in treebank.sentences]

    def manifest(self, labels: Iterable[str], **fields: Any) -> Manifest:
        """The labels and languages of an adapter to go on from stay, and stay first."""
        known = self.start.manifest if self.start else None
        return Manifest(
            **self.recipe.model_dump(include=set(Foundation.model_fields)),
            labels=list(dict.fromkeys([*(known.labels if known else ()), *sorted({"root", "dep", *labels})])),
            languages=list(
                dict.fromkeys([*(known.languages if known else ()), *(t.lang for t in self.train)])
            ),
            license=self.license or (known.license if known else "unknown"),
            **fields,
        )

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can go on from the other's checkpoint."""
        start = self.start and self.start.path.resolve()
        digest = hashlib.sha256(repr((self.recipe, start, self.max_minutes, processes)).encode())
        for treebank in self.train:
            digest.update(treebank.name.encode() + treebank.path.read_bytes())
        return digest.hexdigest()

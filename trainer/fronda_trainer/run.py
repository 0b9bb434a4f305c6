"""All that one training run is made from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fronda.store.folder import Adapter
from fronda.store.manifest import BaseSpec, Manifest
from fronda.ud.sentence import Sentence
from fronda_trainer import licenses
from fronda_trainer.recipe import Recipe
from fronda_trainer.treebank import Treebank


@dataclass(frozen=True)
class Run:
    """A recipe, its treebanks, and the parent adapter to `start` from, if there is one."""

    recipe: Recipe
    train: list[Treebank]
    dev: list[Treebank]
    start: Adapter | None = None
    max_minutes: float | None = None
    license: str | None = None
    teacher: Adapter | None = None
    """The model that has labelled some of the training files."""

    def __post_init__(self) -> None:
        self.final_license()

    @property
    def parent(self) -> Adapter | None:
        """The adapter whose licence and segmenters are passed on."""
        return self.start or self.teacher

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for treebank in self.train for sentence in treebank.sentences]

    def final_license(self) -> str:
        """Raises if the licence that is asked for is looser than the parent's."""
        if self.parent:
            return licenses.inherit(self.parent.manifest.license, self.license, self.parent.name)
        return self.license or "unknown"

    def manifest(self, labels: Iterable[str], **fields: Any) -> Manifest:
        """A parent's labels stay, and stay first. Its languages do not, since training spoils those that it lacks."""
        known = self.start.manifest if self.start else None
        return Manifest(
            **self.recipe.model_dump(include=set(BaseSpec.model_fields)),
            labels=list(dict.fromkeys([*(known.labels if known else ()), *sorted({"root", "dep", *labels})])),
            languages=list(dict.fromkeys(treebank.lang for treebank in self.train)),
            license=self.final_license(),
            **fields,
        )

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can go on from the other's checkpoint."""
        start = self.start and self.start.path.resolve()
        digest = hashlib.sha256(repr((self.recipe, start, self.max_minutes, processes)).encode())
        for treebank in self.train:
            digest.update(treebank.name.encode() + treebank.path.read_bytes())
        return digest.hexdigest()

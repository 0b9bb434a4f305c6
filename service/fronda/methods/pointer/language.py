"""One language of a pointer model, as arrays. Only its own classes are ever scored."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from fronda.methods.pointer.lemmas import Lemmatizer
from fronda.methods.pointer.tags import FEATS, NO_UPOS, RULES, TAG_COLUMNS, TagColumn
from fronda.nn.cpu.threads import one_thread
from fronda.store.language import LanguageData
from fronda.store.manifest import Manifest
from fronda.ud import features, tree

FORBIDDEN = -1e4
"""Added to a log-probability. It is finite, so that something is still chosen where all is forbidden."""


class Classes(NamedTuple):
    """A tag column's classes in one language."""

    names: list[str]
    weights: np.ndarray
    """[classes, width]: the sum of each one's units."""
    biases: np.ndarray
    penalties: np.ndarray
    """[UPOS, classes]"""


class Language:
    """Its tables are indexed by the rows of the heads: UPOS and relations."""

    def __init__(self, data: LanguageData, manifest: Manifest, layers: Mapping[str, nn.Linear]) -> None:
        assert manifest.pointer
        self.constraints = constraints = data.constraints
        self.upos, self.labels = manifest.pointer.units.get("upos") or [NO_UPOS], manifest.labels
        self.universal = np.array([label.partition(":")[0] for label in self.labels])
        self.label_names = np.array(self.labels, object)
        is_root = np.array(list(map(tree.is_root, self.labels)))
        self.root_penalties = np.where([~is_root, is_root], 0, -np.inf).astype(np.float32)
        """[2, relations]: for a word that is not the root, and for the root."""
        self.is_one_of = cache(lambda *relations: np.isin(self.universal, relations))
        """For each relation, whether it is one of these or a subtype."""
        self.is_nominal = np.isin(self.upos, ["NOUN", "PROPN", "PRON"])
        self.upos_penalties = _penalties(np.isin(self.upos, data.upos or [NO_UPOS]))
        self.label_penalties = _penalties(np.isin(self.labels, data.relations))
        self.agreement = _penalties(
            np.array([np.isin(self.upos, constraints.tags.get(r, self.upos)) for r in self.universal])
        )
        """[relations, UPOS]"""
        self.may_depend = np.ones((len(self.labels),) * 2, bool)
        """[the head's relation, the dependent's]"""
        for relation, dependents in constraints.dependents.items():
            self.may_depend[self.universal == relation] = np.isin(self.universal, dependents)
        self.is_head_first = np.isin(self.universal, constraints.head_first)
        self.unique = np.full(len(self.labels), -1)
        """For each relation, its group in `Constraints.unique`."""
        for group, relations in enumerate(constraints.unique):
            self.unique[np.isin(self.labels, relations)] = group
        self.classes = {
            column: self._classes(
                column, data.classes[column.name], manifest.pointer.units[column.name], layers[column.name]
            )
            for column in TAG_COLUMNS
            if column.name in data.classes and column.name in layers
        }
        bundles = self.classes[FEATS].names if FEATS in self.classes else []
        external = (bundle.partition("ExtPos=")[2].partition("|")[0] for bundle in bundles)
        self.external_tags = np.array([self.upos.index(tag) if tag in self.upos else -1 for tag in external])
        """For each bundle of features, the row of its ExtPos, or -1."""
        self.unusual_features = cache(self._unusual_features)
        places = (
            {rule: i for i, rule in enumerate(self.classes[RULES].names)} if RULES in self.classes else {}
        )
        rules = data.classes[RULES.name] if places else {}
        self.lemmatizer = Lemmatizer(
            data, {upos: {places[rule]: rule for rule in some} for upos, some in rules.items()}
        )

    def classes_of(self, label: str) -> np.ndarray:
        """Which relations a given one stands for. An unknown subtype counts as any subtype of its relation."""
        return (
            self.label_names == label if label in self.labels else self.universal == label.partition(":")[0]
        )

    def _unusual_features(self, upos: str) -> np.ndarray:
        """A penalty for each bundle that the universal guidelines do not expect with this UPOS."""
        return _penalties(np.array([features.is_usual(upos, name) for name in self.classes[FEATS].names])) / 4

    @one_thread()
    def _classes(
        self, column: TagColumn, by_upos: dict[str, list[str]], units: list[str], layer: nn.Linear
    ) -> Classes:
        places = {
            name: i
            for i, name in enumerate(dict.fromkeys(name for names in by_upos.values() for name in names))
        }
        row_of = {unit: row for row, unit in enumerate(units)}
        rows = [column.rows(name, row_of) for name in places]
        offsets = torch.tensor([0, *map(len, rows)]).cumsum(0)[:-1]
        table = torch.cat([layer.weight, layer.bias[:, None]], 1).detach().float().cpu()
        flat = torch.tensor([row for some in rows for row in some], dtype=torch.long)
        sums = nn.functional.embedding_bag(flat, table, offsets, mode="sum").numpy()
        allowed = np.zeros((len(self.upos), len(places)), bool)
        for row, upos in zip(allowed, self.upos):
            row[[places[name] for name in by_upos.get(upos, ())]] = True
        return Classes(list(places), np.ascontiguousarray(sums[:, :-1]), sums[:, -1], _penalties(allowed))


def _penalties(is_allowed: np.ndarray) -> np.ndarray:
    return np.where(is_allowed, 0, FORBIDDEN).astype(np.float32)

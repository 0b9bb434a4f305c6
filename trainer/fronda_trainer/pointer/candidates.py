"""The loss of the tag columns: a softmax over each word's own candidates, each scored as the sum of its units."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fronda.methods.pointer.edit_rules import RuleIndex
from fronda.methods.pointer.tags import RULES, TAG_COLUMNS, TagColumn
from fronda.store.manifest import Pointer
from fronda.text.normalize import normalize_word
from fronda_trainer.objective import IGNORE
from fronda_trainer.pointer.inventory import Classes


class _Table(NamedTuple):
    """A list of candidates, as a sparse matrix."""

    size: int
    candidates: np.ndarray
    units: np.ndarray
    """One entry for each unit of each candidate. Units are counted through all the columns."""


class Candidates:
    """A word's candidates are its language's classes for its UPOS. Of the lemma rules, only those that fit it are."""

    def __init__(self, shape: Pointer, classes: dict[str, Classes]) -> None:
        sizes = [len(shape.units[column.name]) for column in TAG_COLUMNS]
        self._row_of = {
            column: {unit: row for row, unit in enumerate(shape.units[column.name], first)}
            for column, first in zip(TAG_COLUMNS, accumulate(sizes, initial=0))
        }
        self._classes, self._tables = classes, list[_Table]()
        self._table, self._index, self._rows = (
            cache(self._new_table),
            cache(self._new_index),
            cache(self._rows_of),
        )
        self.target = cache(self._target)

    def _target(
        self, lang: str, column: TagColumn, upos: str, name: str | None, form: str
    ) -> tuple[int, int]:
        """The word's table, and the place of its class in it. `form` matters only to the lemma rules."""
        names = self._classes.get(lang, {}).get(column.name, {}).get(upos, [])
        if column is RULES and name:
            names = [names[i] for i, _ in self._index(lang, upos).fitting(normalize_word(form))]
        if len(names) < 2 or name not in names:
            return IGNORE, IGNORE
        return self._table(column, tuple(names)), names.index(name)

    def _new_index(self, lang: str, upos: str) -> RuleIndex:
        return RuleIndex(self._classes.get(lang, {}).get(RULES.name, {}).get(upos, []))

    def _rows_of(self, column: TagColumn, name: str) -> list[int]:
        return column.rows(name, self._row_of[column])

    def _new_table(self, column: TagColumn, names: tuple[str, ...]) -> int:
        rows = [self._rows(column, name) for name in names]
        candidates = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        self._tables.append(
            _Table(len(rows), candidates, np.array([r for some in rows for r in some], np.int32))
        )
        return len(self._tables) - 1

    def loss(self, unit_scores: Sequence[Tensor], targets: Tensor) -> Tensor:
        """The summed cross-entropy. `unit_scores` are [nodes, units] each, and `targets` is [nodes, columns, 2]."""
        logits = torch.cat(list(unit_scores), 1)
        nodes, columns = (targets[..., 0] != IGNORE).nonzero().T.numpy()
        if not len(nodes):
            return logits.new_zeros(())
        ids, places = targets.numpy()[nodes, columns].T
        tables = [self._tables[i] for i in ids]
        sizes, entries = np.array([table.size for table in tables]), [len(table.units) for table in tables]
        firsts = sizes.cumsum() - sizes
        arrays = (
            np.concatenate([table.units for table in tables]) + np.repeat(nodes * logits.shape[1], entries),
            np.concatenate([table.candidates for table in tables]) + np.repeat(firsts, entries),
            np.repeat(np.arange(len(tables)), sizes),
            firsts + places,
        )
        units, candidates, choices, gold = (torch.from_numpy(array).to(logits.device) for array in arrays)
        zeros = torch.zeros(len(choices), device=logits.device)
        scores = zeros.index_add(0, candidates, logits.float().flatten().index_select(0, units))
        most = zeros[: len(tables)].scatter_reduce(0, choices, scores.detach(), "amax", include_self=False)
        sums = zeros[: len(tables)].index_add(0, choices, (scores - most[choices]).exp())
        return (sums.log() + most - scores[gold]).sum()

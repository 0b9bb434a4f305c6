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
        return RuleIndex(dict(enumerate(self._classes.get(lang, {}).get(RULES.name, {}).get(upos, []))))

    def _rows_of(self, column: TagColumn, name: str) -> list[int]:
        return column.rows(name, self._row_of[column])

    def _new_table(self, column: TagColumn, names: tuple[str, ...]) -> int:
        rows = [self._rows(column, name) for name in names]
        candidates = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        self._tables.append(
            _Table(len(rows), candidates, np.array([r for some in rows for r in some], np.int32))
        )
        return len(self._tables) - 1

    def freeze(self, device: torch.device) -> None:
        """Join the tables on a device, once every word has its target."""
        self._sizes = np.array([table.size for table in self._tables])
        self._entries = np.array([len(table.units) for table in self._tables])
        self._starts = self._entries.cumsum() - self._entries
        pairs = [np.stack([table.units, table.candidates]) for table in self._tables]
        self._joined = torch.from_numpy(np.concatenate([np.zeros((2, 0), np.int32), *pairs], 1)).to(device)

    def loss(self, unit_scores: Sequence[Tensor], targets: np.ndarray) -> Tensor:
        """The summed cross-entropy. `unit_scores` are [nodes, units] each, and `targets` is [nodes, columns, 2]."""
        logits, device = torch.cat(list(unit_scores), 1), self._joined.device
        nodes, columns = (targets[..., 0] != IGNORE).nonzero()
        if not len(nodes):
            return logits.new_zeros(())
        ids, places = targets[nodes, columns].T
        sizes, entries = self._sizes[ids], self._entries[ids]
        size, total, firsts = int(sizes.sum()), int(entries.sum()), sizes.cumsum() - sizes
        by_choice = [self._starts[ids] - (entries.cumsum() - entries), nodes * logits.shape[1], firsts]
        moved = torch.from_numpy(np.stack([*by_choice, entries, sizes, firsts + places])).to(device)
        entry_shifts, unit_shifts, candidate_shifts = (
            row.repeat_interleave(moved[3], output_size=total) for row in moved[:3]
        )
        at = torch.arange(total, device=device) + entry_shifts
        units, candidates = (row.index_select(0, at) for row in self._joined)
        choices, zeros = torch.repeat_interleave(moved[4], output_size=size), torch.zeros(size, device=device)
        found = logits.float().flatten().index_select(0, units + unit_shifts)
        scores = zeros.index_add(0, candidates + candidate_shifts, found)
        most = zeros[: len(ids)].scatter_reduce(0, choices, scores.detach(), "amax", include_self=False)
        sums = zeros[: len(ids)].index_add(0, choices, (scores - most[choices]).exp())
        return (sums.log() + most).sum() - scores.index_select(0, moved[5]).sum()

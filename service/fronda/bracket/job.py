"""One sentence on its way through the bracket method: its search, and its slots in the cache."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from fronda.bracket.beams import Beam, Search
from fronda.bracket.grammar import Grammar
from fronda.bracket.habits import Habits
from fronda.bracket.lattice import Lattice
from fronda.engine.method import Task
from fronda.model.attention import View
from fronda.model.cache import Cache
from fronda.ud import brackets
from fronda.ud.sentence import Alternative, Sentence

MARGIN = 4.0
"""How far behind the best, in nats, a beam is still followed."""
_DIVERGENCE = 96  # Slots set aside for each further beam. If beams differ by more, the worst are dropped.


class BracketJob:
    def __init__(
        self, task: Task, lattice: Lattice, grammar: Grammar, habits: Habits, prompt: list[int], cache: Cache
    ) -> None:
        width, margin = max(task.beam_size, task.n_best), MARGIN if task.n_best == 1 else np.inf
        self._lattice, self._cache, self._wanted = lattice, cache, task.n_best
        self._search = Search(grammar, habits, prompt, width, task.n_best, margin)
        self._held = set[int]()
        self._paths = list[list[Beam]]()
        self.due = list[Beam]()
        """The beams that the next step reads: each path's first, and then its guesses."""
        self.tokens = 0
        self.memory = len(prompt) + grammar.most_tokens + (width - 1) * min(grammar.most_tokens, _DIVERGENCE)

    def start(self) -> None:
        self._plan()
        if not self.due:  # A sentence with only one tree has no choice to make, but every job takes a step.
            self._lodge([self._search.beams], set())

    def view(self) -> View:
        """The fresh tokens of each path see that path's own past. A shared prefix is gathered once."""
        keys = dict.fromkeys(chain.from_iterable(path[-1].slots for path in self._paths))
        columns, row = dict(zip(keys, count())), 0
        visible = np.zeros((self.tokens, len(keys)), bool)
        for path in self._paths:
            fresh, own = _fresh(path), [columns[slot] for slot in path[-1].slots]
            visible[row : row + fresh, own] = np.tri(fresh, len(own), len(own) - fresh, bool)
            row += fresh
        return View(np.fromiter(keys, np.int64), visible)

    def advance(self, output: Sequence[Sequence[float]]) -> Sentence | None:
        for beam, scores in zip(self.due, output, strict=True):
            beam.scores = scores
        self._plan()
        return None if self.due else self._result()

    def release(self) -> None:
        self._cache.give_back(self._held)
        self._held = set()

    def _plan(self) -> None:
        """Find what to read next, within the job's share of the cache."""
        while True:
            paths = [beam.path() for beam in self._search.advance()]
            live = [beam for beam in self._search.beams if beam.moves]
            needed = set[int]().union(*(beam.path()[-1].slots for beam in live))
            if len(needed) + sum(map(_fresh, paths)) <= self.memory:
                return self._lodge(paths, needed)
            self._search.beams.pop()

    def _lodge(self, paths: list[list[Beam]], needed: set[int]) -> None:
        """Return the slots that are not `needed` any more, and take some for the fresh tokens of `paths`."""
        self._cache.give_back(self._held - needed)
        self._held = needed
        for path in paths:
            slots = path[0].slots
            for beam in path:
                self._held.update(taken := self._cache.take(len(beam.fresh)))
                beam.slots = slots = slots + taken
        self._paths, self.due = paths, list(chain.from_iterable(paths))
        self.tokens = _fresh(self.due)

    def _result(self) -> Sentence:
        found: dict[object, Sentence] = {}  # Two ways to mark crossing arcs can be one tree.
        for score, text in self._search.trees():
            leaves, arcs = brackets.read(text)
            if (key := (*leaves, *arcs)) not in found:
                found[key] = self._lattice.sentence(leaves).with_arcs(arcs, score)
            if len(found) == self._wanted:
                break
        best, *others = found.values()
        best.alternatives = [Alternative(other.score or 0.0, other.words, other.tokens) for other in others]
        return best


def _fresh(beams: list[Beam]) -> int:
    return sum(len(beam.fresh) for beam in beams)

"""One sentence on its way through the bracket method: its search, and its slots in the cache."""

from collections.abc import Sequence

import numpy as np

from fronda.bracket.beams import Beam, Search
from fronda.bracket.grammar import Grammar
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
        self, task: Task, lattice: Lattice, grammar: Grammar, prompt: list[int], cache: Cache
    ) -> None:
        width = max(task.beam_size, task.n_best)
        self._lattice, self._cache, self._wanted = lattice, cache, task.n_best
        self._search = Search(grammar, prompt, width, task.n_best, MARGIN if task.n_best == 1 else np.inf)
        self._held = set[int]()
        self.due = self._search.beams
        """The beams that the next step reads."""
        self.memory = len(prompt) + grammar.most_tokens + (width - 1) * min(grammar.most_tokens, _DIVERGENCE)

    @property
    def tokens(self) -> int:
        return sum(len(beam.fresh) for beam in self.due)

    def start(self) -> None:
        self._lodge(self.due)

    def view(self) -> View:
        """The fresh tokens of each due beam see that beam's own past. A shared prefix is gathered once."""
        keys, columns = np.unique([slot for beam in self.due for slot in beam.slots], return_inverse=True)
        visible = np.zeros((self.tokens, len(keys)), bool)
        row = start = 0
        for beam in self.due:
            fresh, length = len(beam.fresh), len(beam.slots)
            visible[row : row + fresh, columns[start : start + length]] = np.tri(
                fresh, length, length - fresh, bool
            )
            row, start = row + fresh, start + length
        return View(keys, visible)

    def advance(self, output: Sequence[Sequence[float]]) -> Sentence | None:
        # A sentence with only one tree has no choice to make.
        if self._search.due:
            self._lodge(self._search.advance(output))
        self.due = self._search.due
        return None if self.due else self._result()

    def release(self) -> None:
        self._cache.give_back(self._held)
        self._held = set()

    def _lodge(self, new: list[Beam]) -> None:
        """Return the slots that no beam needs any more, and take some for the fresh tokens of `new`."""
        beams = self._search.beams
        while True:
            growing = [beam for beam in new if beam in beams and (beam.moves or not beam.slots)]
            needed = set[int]().union(*(beam.slots for beam in beams if beam.moves))
            if len(needed) + sum(len(beam.fresh) for beam in growing) <= self.memory:
                break
            beams.pop()
        self._cache.give_back(self._held - needed)
        self._held = needed
        for beam in growing:
            slots = self._cache.take(len(beam.fresh))
            self._held.update(slots)
            beam.slots = beam.slots + slots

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

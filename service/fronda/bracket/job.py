"""One sentence on its way through the bracket method: its search, and its slots in the cache."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

import numpy as np

from fronda.bracket.beams import Beam, Search
from fronda.bracket.grammar import Grammar
from fronda.bracket.habits import Habits
from fronda.bracket.lattice import Lattice
from fronda.engine.method import Task
from fronda.model.attention import View
from fronda.model.cache import PAGE, Cache
from fronda.model.shapes import rounded
from fronda.ud import brackets
from fronda.ud.sentence import Alternative, Sentence

MARGIN = 4.0
"""How far behind the best, in nats, a beam is still followed."""
HOPE = 0.77
"""See `Search`. Where the model finds the words too, anything below 1 costs too much accuracy."""
_DIVERGENCE = 96  # Slots set aside for each further beam. If beams differ by more, the worst are dropped.
_USUAL_COMPANY = 16


def width_for(beam_size: int, n_best: int) -> int:
    return max(beam_size, n_best)


class Output(NamedTuple):
    scores: Sequence[Sequence[float]]
    """For each due beam, the log-probability of each move."""
    company: int
    """How many sentences the step had."""


class BracketJob:
    def __init__(
        self, task: Task, lattice: Lattice, grammar: Grammar, habits: Habits, prompt: list[int], cache: Cache
    ) -> None:
        width, margin = width_for(task.beam_size, task.n_best), MARGIN if task.n_best == 1 else np.inf
        self._lattice, self._cache, self._wanted = lattice, cache, task.n_best
        self._search = Search(grammar, habits, prompt, width, task.n_best, margin, 1 if task.raw else HOPE)
        self._pages = list[int]()
        self._pasts = list[int]()
        self.due = list[Beam]()
        """The beams that the next step reads: each path's first, and then its guesses."""
        self.slots = list[int]()
        """Where the cache is to hold their fresh tokens."""
        most = len(prompt) + grammar.most_tokens + (width - 1) * min(grammar.most_tokens, _DIVERGENCE)
        self.memory = rounded(most, PAGE)

    @property
    def tokens(self) -> int:
        return len(self.slots)

    def start(self) -> None:
        self._plan(_USUAL_COMPANY)
        if not self.due:  # A sentence with only one tree has no choice to make, but every job takes a step.
            self._lodge([self._search.beams], 0)

    def view(self) -> View:
        """Each fresh token sees its own past. What beams share is gathered once."""
        data = b"".join(past.to_bytes(len(self._pages) * PAGE // 8, "little") for past in self._pasts)
        bits = np.frombuffer(data, np.uint8).reshape(self.tokens, len(self._pages), -1)
        seen = bits.any((0, 2))
        visible = np.unpackbits(bits[:, seen].reshape(self.tokens, -1), axis=1, bitorder="little")
        return View(np.array(self._pages)[seen], visible.view(bool))

    def advance(self, output: Output) -> Sentence | None:
        for beam, scores in zip(self.due, output.scores, strict=True):
            beam.scores = scores
        self._plan(output.company)
        return None if self.due else self._result()

    def release(self) -> None:
        self._cache.give_back(self._pages)
        self._pages = []

    def _plan(self, company: int) -> None:
        """Find what to read next, within the job's share of the cache."""
        # In a nearly empty step, a wrong guess costs little and one more step costs much.
        least_chance = 0.7 * (company + 1) / (company + 6)
        while True:
            paths = [beam.path() for beam in self._search.advance(least_chance)]
            held = reduce(or_, (beam.path()[-1].slots for beam in self._search.beams if beam.moves), 0)
            if held.bit_count() + sum(len(beam.fresh) for path in paths for beam in path) <= self.memory:
                return self._lodge(paths, held)
            if least_chance < np.inf:  # Guesses give way first, so that they change no tree.
                least_chance = np.inf
            else:
                self._search.drop_worst()

    def _lodge(self, paths: list[list[Beam]], held: int) -> None:
        """Give each fresh token of `paths` the first of the job's slots that is not `held`."""
        self.due, self.slots, self._pasts = list(chain.from_iterable(paths)), [], []
        for path in paths:
            past = path[0].slots
            for beam in path:
                for _ in beam.fresh:
                    bit = ~held & (held + 1)
                    held, past = held | bit, past | bit
                    page, offset = divmod(bit.bit_length() - 1, PAGE)
                    if page == len(self._pages):
                        self._pages.append(self._cache.take())
                    self.slots.append(self._pages[page] * PAGE + offset)
                    self._pasts.append(past)
                beam.slots = past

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

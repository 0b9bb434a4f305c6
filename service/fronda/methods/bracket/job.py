"""One sentence on its way through the bracket method: its search, and its slots in the cache."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

import numpy as np

from fronda.engine.method import Task
from fronda.methods.bracket.beam_search import Beam, BeamSearch
from fronda.methods.bracket.draft import DraftTable
from fronda.methods.bracket.grammar import Grammar
from fronda.methods.bracket.lattice import Lattice
from fronda.nn.attention import AttentionView
from fronda.nn.kv_cache import PAGE, KVCache
from fronda.nn.shapes import rounded
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from fronda.ud.word import Alternative

MARGIN = 4.0
"""How far behind the best, in nats, a beam is still followed."""
_DIVERGENCE = 96  # Slots set aside for each further beam. If beams differ by more, the worst are dropped.
_USUAL_BATCH_SIZE = 16


def width_for(beam_size: int, n_best: int) -> int:
    return max(beam_size, n_best)


class Output(NamedTuple):
    """One job's share of a step's output."""

    scores: Sequence[dict[int, float]]
    """For each due beam, the log-probability of each move."""
    batch_size: int
    """How many sentences the step had."""


class BracketJob:
    """A sentence's beam search and its pages of the KV cache. Beams share the slots of their common prefix."""

    def __init__(
        self,
        task: Task,
        lattice: Lattice,
        grammar: Grammar,
        drafts: DraftTable,
        prompt: list[int],
        cache: KVCache,
    ) -> None:
        width, margin = width_for(task.beam_size, task.n_best), MARGIN if task.n_best == 1 else np.inf
        self._lattice, self._cache, self._wanted = lattice, cache, task.n_best
        self._search = BeamSearch(grammar, drafts, prompt, width, task.n_best, margin)
        self._pages = list[int]()
        self._pasts = list[int]()
        self.due = list[Beam]()
        """The beams that the next step reads: each path's first, and then its drafts."""
        self.slots = list[int]()
        """Where the cache is to hold their fresh tokens."""
        most = len(prompt) + grammar.most_tokens + (width - 1) * min(grammar.most_tokens, _DIVERGENCE)
        self.memory = rounded(most, PAGE)

    @property
    def tokens(self) -> int:
        return len(self.slots)

    def start(self) -> None:
        self._plan(_USUAL_BATCH_SIZE)
        if not self.due:  # A sentence with only one tree has no choice to make, but every job takes a step.
            self._assign_slots([self._search.beams], 0)

    def view(self) -> AttentionView:
        """Tree attention: each fresh token sees its own beam's past, and what beams share is gathered once."""
        data = b"".join(past.to_bytes(len(self._pages) * PAGE // 8, "little") for past in self._pasts)
        bits = np.frombuffer(data, np.uint8).reshape(self.tokens, len(self._pages), -1)
        seen = bits.any((0, 2))
        visible = np.unpackbits(bits[:, seen].reshape(self.tokens, -1), axis=1, bitorder="little")
        return AttentionView(np.array(self._pages)[seen], visible.view(bool))

    def advance(self, output: Output) -> Sentence | None:
        for beam, scores in zip(self.due, output.scores, strict=True):
            beam.scores = scores
        self._plan(output.batch_size)
        return None if self.due else self._result()

    def release(self) -> None:
        self._cache.free(self._pages)
        self._pages = []

    def _plan(self, batch_size: int) -> None:
        """Find what to read next, within the job's share of the cache."""
        # In a nearly empty step, a rejected draft costs little and one more step costs much.
        min_acceptance = 0.7 * (batch_size + 1) / (batch_size + 6)
        while True:
            paths = [beam.path() for beam in self._search.advance(min_acceptance)]
            held = reduce(or_, (beam.path()[-1].slots for beam in self._search.beams if beam.moves), 0)
            if held.bit_count() + sum(len(beam.fresh) for path in paths for beam in path) <= self.memory:
                return self._assign_slots(paths, held)
            if min_acceptance < np.inf:  # Drafts give way first, so that they change no tree.
                min_acceptance = np.inf
            else:
                self._search.drop_worst()

    def _assign_slots(self, paths: list[list[Beam]], held: int) -> None:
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
                        self._pages.append(self._cache.allocate())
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

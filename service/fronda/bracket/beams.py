"""Beam search under the grammar, for one sentence.

Beams are compared at the same word: only those furthest behind are extended, while the others wait.
Where one token is allowed it is appended at once, unscored, and read with the next forward pass.

When one tree is wanted, a single beam goes first. The full search reuses what that has read, and drops
the beams that have little hope of overtaking it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from operator import itemgetter

from fronda.bracket import habits
from fronda.bracket.grammar import START, Grammar, State


@dataclass(slots=True, eq=False)
class Beam:
    text: bytes
    progress: int
    moves: dict[int, State]
    """The tokens to choose from. There are none once the tree is finished."""
    fresh: list[int]
    """The tokens that it has beyond its parent's."""
    recent: habits.Recent
    slots: int = 0
    """A bit for each of the job's slots that holds one of its tokens; its parent's only, until it is read."""
    score: float = 0.0
    scores: Sequence[float] | None = None
    """The log-probability of each move, once the model has read the beam."""
    guess: "Beam | None" = None
    """The child that it will probably have, which is read with it."""

    def path(self) -> list["Beam"]:
        path = [self]
        while path[-1].guess:
            path.append(path[-1].guess)
        return path


class Search:
    def __init__(
        self,
        grammar: Grammar,
        usual: habits.Habits,
        prompt: list[int],
        width: int,
        wanted: int,
        margin: float,
        hope: float,
    ) -> None:
        """Find the `wanted` best trees, and drop beams whose score is over `margin` behind the best.

        Of what the single beam loses n words further on, another may `hope` to avoid that share to the power of n.
        """
        self._grammar, self._habits = grammar, usual
        self._width, self._wanted, self._margin, self._hope = width, wanted, margin, hope
        self._root = self._follow(b"", START, [], ())
        self._root.fresh[:0] = prompt
        self._is_scouting = wanted == 1 < width
        self._trail: dict[int, float] = {}  # the single beam's score on coming to each word
        self._bars = list[tuple[int, float]]()  # the least score that a beam needs, up to each of those words
        self.beams = [self._root]
        """The best first."""

    def advance(self, least_chance: float) -> list[Beam]:
        """Go on as far as the known scores allow. Returns the beams to read next; none at the end.

        Each comes with the guesses that have `least_chance` of all being taken.
        """
        while any(beam.moves for beam in self.beams[: self._wanted]):
            behind = min(beam.progress for beam in self.beams if beam.moves)
            due = [beam for beam in self.beams if beam.moves and beam.progress == behind]
            if unread := [beam for beam in due if beam.scores is None]:
                for beam in unread:
                    self._guess(beam, least_chance)
                return unread
            if self._is_scouting:
                self._scout(due[0])
            else:
                self._extend(due, self._width)
        return []

    def drop_worst(self) -> None:
        """Of the beams that still hold slots."""
        self.beams.remove([beam for beam in self.beams if beam.moves][-1])

    def trees(self) -> Iterator[tuple[float, str]]:
        return ((beam.score, beam.text.decode()) for beam in self.beams if not beam.moves)

    def _scout(self, beam: Beam) -> None:
        self._trail.setdefault(beam.progress, beam.score)
        self._extend([beam], 1)
        beam.guess = self.beams[0]
        if not beam.guess.moves:
            on_leaving = [*self._trail.values(), beam.guess.score][:0:-1]  # the last word first
            bars = accumulate(on_leaving, lambda later, score: later + (1 - self._hope) * (score - later))
            self._bars = list(zip(self._trail, reversed(list(bars))))
            self._is_scouting, self.beams = False, [self._root]

    def _bar(self, progress: int) -> float:
        bars = self._bars
        return bars[bisect_left(bars, (progress,), hi=len(bars) - 1)][1] if bars else -inf

    def _extend(self, due: list[Beam], width: int) -> None:
        candidates: list[tuple[float, Beam, int | None]] = [
            (beam.score, beam, None) for beam in self.beams if beam not in due
        ]
        for beam in due:
            candidates += [(beam.score + s, beam, token) for token, s in zip(beam.moves, beam.scores or ())]
        candidates.sort(key=itemgetter(0), reverse=True)
        least = max(candidates[0][0] - self._margin, self._bar(due[0].progress))
        kept: dict[bytes, Beam] = {}  # Two splits of one text into tokens are one beam.
        for score, beam, token in candidates:
            if len(kept) == width or score < least:
                break
            if token is not None:
                beam = beam.guess if beam.guess and beam.guess.fresh[0] == token else self._child(beam, token)
                beam.score = score
            kept.setdefault(beam.text, beam)
        self.beams = list(kept.values()) or [self._root.path()[-1]]

    def _guess(self, beam: Beam, least_chance: float) -> None:
        chance, beam.guess = 1.0, None
        while True:
            token, share = habits.guess(self._habits, self._grammar, beam.progress, beam.moves, beam.recent)
            if (chance := chance * share) < least_chance or not (child := self._child(beam, token)).moves:
                return
            beam.guess = child
            beam = child

    def _child(self, beam: Beam, token: int) -> Beam:
        child = self._follow(
            beam.text, beam.moves[token], [token], habits.after(self._grammar, beam.recent, token)
        )
        child.slots = beam.slots
        return child

    def _follow(self, text: bytes, state: State, fresh: list[int], recent: habits.Recent) -> Beam:
        """The beam that stands at the next real choice."""
        grammar = self._grammar
        moves = grammar.moves(state)
        while len(moves) == 1 or (moves and grammar.is_decided(state)):
            token, state = next(iter(moves.items()))
            fresh.append(token)
            moves = grammar.moves(state)
        return Beam(text + grammar.vocabulary.spell(fresh), grammar.progress(state), moves, fresh, recent)

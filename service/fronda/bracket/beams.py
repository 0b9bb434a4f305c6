"""Beam search under the grammar, for one sentence.

Beams are compared at the same word: only those furthest behind are extended, while the others wait.
Where one token is allowed it is appended at once, unscored, and read with the next forward pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from fronda.bracket import habits
from fronda.bracket.grammar import START, Grammar, State

_WORTH_READING = 0.5  # the least chance that the search takes all the guesses up to a beam


@dataclass(slots=True, eq=False)
class Beam:
    text: bytes
    progress: int
    moves: dict[int, State]
    """The tokens to choose from. There are none once the tree is finished."""
    fresh: list[int]
    """The tokens that it has beyond its parent's."""
    recent: habits.Recent
    slots: list[int] = field(default_factory=list)
    """Where the cache holds its tokens, from the prompt on; its parent's only, until it is read."""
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
    ) -> None:
        """Find the `wanted` best trees, and drop beams whose score is over `margin` behind the best."""
        self._grammar, self._habits = grammar, usual
        self._width, self._wanted, self._margin = width, wanted, margin
        self.beams = [self._follow(b"", START, [], ())]
        """The best first."""
        self.beams[0].fresh[:0] = prompt

    def advance(self) -> list[Beam]:
        """Go on as far as the known scores allow. Returns the beams to read next; none at the end."""
        while any(beam.moves for beam in self.beams[: self._wanted]):  # Scores only ever fall.
            behind = min(beam.progress for beam in self.beams if beam.moves)
            due = [beam for beam in self.beams if beam.moves and beam.progress == behind]
            if unread := [beam for beam in due if beam.scores is None]:
                for beam in unread:
                    self._guess(beam)
                return unread
            self._extend(due)
        return []

    def trees(self) -> Iterator[tuple[float, str]]:
        return ((beam.score, beam.text.decode()) for beam in self.beams if not beam.moves)

    def _extend(self, due: list[Beam]) -> None:
        candidates: list[tuple[float, Beam, int | None]] = [
            (beam.score, beam, None) for beam in self.beams if beam not in due
        ]
        for beam in due:
            candidates += [(beam.score + s, beam, token) for token, s in zip(beam.moves, beam.scores or ())]
        candidates.sort(key=itemgetter(0), reverse=True)
        kept: dict[bytes, Beam] = {}  # Two splits of one text into tokens are one beam.
        for score, beam, token in candidates:
            if len(kept) == self._width or score < candidates[0][0] - self._margin:
                break
            if token is not None:
                beam = beam.guess if beam.guess and beam.guess.fresh[0] == token else self._child(beam, token)
                beam.score = score
            kept.setdefault(beam.text, beam)
        self.beams = list(kept.values())

    def _guess(self, beam: Beam) -> None:
        chance = 1.0
        while True:
            token, share = habits.guess(self._habits, self._grammar, beam.progress, beam.moves, beam.recent)
            if (chance := chance * share) < _WORTH_READING or not (child := self._child(beam, token)).moves:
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

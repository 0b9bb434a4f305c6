"""Beam search under the grammar, for one sentence.

Beams are compared at the same word: only those furthest behind are extended, while the others wait.
Where one token is allowed it is appended at once, unscored, and read with the next forward pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from fronda.bracket.grammar import START, Grammar, State


@dataclass(slots=True, eq=False)
class Beam:
    score: float
    text: bytes
    progress: int
    moves: dict[int, State]
    """The tokens to choose from. There are none once the tree is finished."""
    fresh: list[int]
    """The tokens that the model has not read yet."""
    slots: list[int] = field(default_factory=list)
    """Where the cache holds the beam's tokens, from the prompt on. Shared with its parent at first."""


class Search:
    def __init__(self, grammar: Grammar, prompt: list[int], width: int, wanted: int, margin: float) -> None:
        """Find the `wanted` best trees, and drop beams whose score is over `margin` behind the best."""
        self._grammar = grammar
        self._width, self._wanted, self._margin = width, wanted, margin
        self.beams = [self._follow(0.0, b"", START, [], [])]
        """The best first."""
        self.beams[0].fresh[:0] = prompt

    @property
    def due(self) -> list[Beam]:
        """The beams whose next token the model must score. None, when the search is over."""
        if not any(beam.moves for beam in self.beams[: self._wanted]):  # Scores only ever fall.
            return []
        behind = min(beam.progress for beam in self.beams if beam.moves)
        return [beam for beam in self.beams if beam.moves and beam.progress == behind]

    def advance(self, scores: Sequence[Sequence[float]]) -> list[Beam]:
        """Take the log-probability of each move of each due beam, and return the beams that are new."""
        due = self.due
        candidates: list[tuple[float, Beam, int | None]] = [
            (beam.score, beam, None) for beam in self.beams if beam not in due
        ]
        for beam, row in zip(due, scores, strict=True):
            candidates += [(beam.score + score, beam, token) for token, score in zip(beam.moves, row)]
        candidates.sort(key=itemgetter(0), reverse=True)
        kept: dict[bytes, Beam] = {}  # Two splits of one text into tokens are one beam.
        for score, beam, token in candidates:
            if len(kept) == self._width or score < candidates[0][0] - self._margin:
                break
            if token is not None:
                beam = self._follow(score, beam.text, beam.moves[token], [token], beam.slots)
            kept.setdefault(beam.text, beam)
        new = [beam for beam in kept.values() if beam not in self.beams]
        self.beams = list(kept.values())
        return new

    def trees(self) -> Iterator[tuple[float, str]]:
        return ((beam.score, beam.text.decode()) for beam in self.beams if not beam.moves)

    def _follow(self, score: float, text: bytes, state: State, fresh: list[int], slots: list[int]) -> Beam:
        """The beam that stands at the next real choice."""
        grammar = self._grammar
        moves = grammar.moves(state)
        while len(moves) == 1 or (moves and grammar.is_decided(state)):
            token, state = next(iter(moves.items()))
            fresh.append(token)
            moves = grammar.moves(state)
        return Beam(
            score, text + grammar.vocabulary.spell(fresh), grammar.progress(state), moves, fresh, slots
        )

"""Grammar-constrained beam search for one sentence, with speculative decoding.

The search is word-synchronous: only the beams that are furthest behind are extended, while the others wait.
Where one token is allowed it is appended at once, unscored, and read with the next pass (jump-forward decoding).

When one tree is wanted, a greedy pass goes first. The full search reuses what that has read, and drops each beam
that falls below the greedy tree's score, which it could never overtake.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from operator import itemgetter

from fronda.methods.bracket.draft import Choice, DraftTable, History
from fronda.methods.bracket.grammar import START, Grammar, State


@dataclass(slots=True, eq=False)
class Beam:
    """A partial tree that stands at a choice, or a finished one."""

    text: bytes
    progress: int
    """Its node of the lattice."""
    moves: dict[int, State]
    """The tokens to choose from. There are none once the tree is finished."""
    fresh: list[int]
    """The tokens that it has beyond its parent's."""
    history: History
    slots: int = 0
    """A bit for each of the job's slots that holds one of its tokens; its parent's only, until it is read."""
    score: float = 0.0
    scores: dict[int, float] | None = None
    """The log-probability of each move, once the model has read the beam."""
    draft: "Beam | None" = None
    """The child that it will probably have, which is read with it."""

    def path(self) -> list["Beam"]:
        """The beam and its chain of drafts."""
        path = [self]
        while path[-1].draft:
            path.append(path[-1].draft)
        return path


class BeamSearch:
    """Runs without the model: `advance` names the beams that need scores, and the caller fills those in."""

    def __init__(
        self, grammar: Grammar, drafts: DraftTable, prompt: list[int], width: int, wanted: int, margin: float
    ) -> None:
        """Find the `wanted` best trees, and drop beams whose score is over `margin` behind the best."""
        self._grammar, self._drafts = grammar, drafts
        self._width, self._wanted, self._margin = width, wanted, margin
        self._root = self._jump_forward(b"", START, [], ())
        self._root.fresh[:0] = prompt
        self._is_greedy_pass = wanted == 1 < width
        self._greedy_score = -inf
        self.beams = [self._root]
        """The best first."""

    def advance(self, min_acceptance: float) -> list[Beam]:
        """Go on as far as the known scores allow. Returns the beams to read next; none at the end.

        Each comes with as many drafts as have a chance of `min_acceptance` of all being accepted.
        """
        while any(beam.moves for beam in self.beams[: self._wanted]):
            behind = min(beam.progress for beam in self.beams if beam.moves)
            due = [beam for beam in self.beams if beam.moves and beam.progress == behind]
            if unread := [beam for beam in due if beam.scores is None]:
                for beam in unread:
                    self._add_drafts(beam, min_acceptance * self._drafts.threshold_scale)
                return unread
            if self._is_greedy_pass or self._greedy_score == -inf:
                self._observe(due[0])
            if self._is_greedy_pass:
                self._extend_greedily(due[0])
            else:
                self._extend(due, self._width)
        return []

    def drop_worst(self) -> None:
        """Drop the worst of the beams that still hold slots."""
        self.beams.remove([beam for beam in self.beams if beam.moves][-1])

    def trees(self) -> Iterator[tuple[float, str]]:
        return ((beam.score, beam.text.decode()) for beam in self.beams if not beam.moves)

    def _observe(self, beam: Beam) -> None:
        assert beam.scores
        self._drafts.observe(self._choice(beam), max(beam.scores, key=beam.scores.__getitem__))

    def _extend_greedily(self, beam: Beam) -> None:
        self._extend([beam], 1)
        beam.draft = self.beams[0]  # So the full search finds it again, with its scores.
        if not beam.draft.moves:
            self._greedy_score, self._is_greedy_pass, self.beams = beam.draft.score, False, [self._root]

    def _extend(self, due: list[Beam], width: int) -> None:
        candidates: list[tuple[float, Beam, int | None]] = [
            (beam.score, beam, None) for beam in self.beams if beam not in due
        ]
        for beam in due:
            candidates += [(beam.score + s, beam, token) for token, s in (beam.scores or {}).items()]
        candidates.sort(key=itemgetter(0), reverse=True)
        least = max(candidates[0][0] - self._margin, self._greedy_score)
        kept: dict[bytes, Beam] = {}  # Two splits of one text into tokens are one beam.
        for score, beam, token in candidates:
            if len(kept) == width or score < least:
                break
            if token is not None:
                beam = beam.draft if beam.draft and beam.draft.fresh[0] == token else self._child(beam, token)
                beam.score = score
            kept.setdefault(beam.text, beam)
        self.beams = list(kept.values()) or [self._root.path()[-1]]

    def _add_drafts(self, beam: Beam, min_acceptance: float) -> None:
        chance, beam.draft = 1.0, None
        while True:
            token, share = self._drafts.predict(self._choice(beam))
            if (chance := chance * share) < min_acceptance or not (child := self._child(beam, token)).moves:
                return
            beam.draft = child
            beam = child

    def _choice(self, beam: Beam) -> Choice:
        return Choice(self._grammar, beam.progress, beam.moves, beam.history)

    def _child(self, beam: Beam, token: int) -> Beam:
        child = self._jump_forward(
            beam.text, beam.moves[token], [token], self._choice(beam).history_after(token)
        )
        child.slots = beam.slots
        return child

    def _jump_forward(self, text: bytes, state: State, fresh: list[int], history: History) -> Beam:
        """The beam that stands at the next real choice, after the tokens that the grammar forces."""
        grammar = self._grammar
        moves = grammar.moves(state)
        while len(moves) == 1 or (moves and grammar.is_decided(state)):
            token, state = next(iter(moves.items()))
            fresh.append(token)
            moves = grammar.moves(state)
        return Beam(text + grammar.vocabulary.spell(fresh), grammar.progress(state), moves, fresh, history)

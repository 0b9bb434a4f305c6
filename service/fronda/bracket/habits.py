"""What the training trees usually do at a choice, so that a step can read on past it.

Most choices are easy: `case` is followed by a bracket, and then by the word. The usual tokens join the same
forward pass, and the search uses their scores only if it does take them. So habits save steps and change no tree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fronda.bracket.grammar import START, Grammar, State

Habits = dict[str, tuple[int, float]]
"""From a context to the usual choice there, and its share."""
Recent = tuple[int, ...]
"""The last three choices."""

_WORD = -1  # The choice of any token that is not a bracket or part of a label.
_LEAST_SEEN = 4


def after(grammar: Grammar, recent: Recent, token: int) -> Recent:
    return *recent[-2:], _choice(grammar, token)


def guess(
    habits: Habits, grammar: Grammar, node: int, moves: dict[int, State], recent: Recent
) -> tuple[int, float]:
    """The usual one of the moves and its share, which is 0 if there is none."""
    for context in _contexts(grammar, node, moves, recent):
        if context in habits:
            usual, share = habits[context]
            return next(((token, share) for token in moves if _choice(grammar, token) == usual), (0, 0.0))
    return 0, 0.0


def learn(trees: Iterable[tuple[Grammar, Sequence[int]]]) -> Habits:
    """From the tokens of gold trees."""
    seen = defaultdict[str, Counter[int]](Counter)
    for grammar, tokens in trees:
        state, recent = START, Recent()
        for token in tokens:
            if token not in (moves := grammar.moves(state)):
                break
            if len(moves) > 1:
                for context in _contexts(grammar, grammar.progress(state), moves, recent):
                    seen[context][_choice(grammar, token)] += 1
                recent = after(grammar, recent, token)
            state = moves[token]
    return {
        context: (usual, round(count / (choices.total() + 0.5), 2))
        for context, choices in sorted(seen.items())
        if choices.total() >= _LEAST_SEEN
        for usual, count in choices.most_common(1)
    }


def _choice(grammar: Grammar, token: int) -> int:
    return token if token in grammar.spelling.structure else _WORD


def _contexts(grammar: Grammar, node: int, moves: dict[int, State], recent: Recent) -> Iterator[str]:
    """The most telling first. The number of moves stands for what the grammar allows."""
    yield f"{len(moves)}{recent}{grammar.next_leaf(node).lower()}"
    yield f"{len(moves)}{recent}"
    yield f"{len(moves)}{recent[-1:]}"

"""Speculative decoding with an n-gram draft table in place of a draft model.

Most choices are easy: `case` is followed by a bracket, and then by the word. The table drafts the usual tokens, and
they join the same forward pass. The search uses their scores only if it does choose them, so drafts save steps and
change no tree.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fronda.methods.bracket.grammar import START, Grammar, State

Entries = dict[str, tuple[int, float]]
"""From a context to the usual choice there, and its share. A choice is a token, or -1 for any token of a word."""
History = tuple[int, ...]
"""The last three choices."""

_WORD = -1
_MAX_CONTEXTS = 200_000  # that are counted while serving


class Choice(NamedTuple):
    """A point of the output where the grammar allows several tokens."""

    grammar: Grammar
    node: int
    moves: dict[int, State]
    history: History

    def kind(self, token: int) -> int:
        return token if token in self.grammar.tries.structure else _WORD

    def history_after(self, token: int) -> History:
        return *self.history[-2:], self.kind(token)

    def contexts(self) -> Iterator[str]:
        """The most specific first. The number of moves stands for what the grammar allows."""
        moves, leaf = len(self.moves), self.grammar.next_leaf(self.node).lower()
        yield f"{moves}{self.history}{leaf}"
        yield f"{moves}{self.history}"
        yield f"{moves}{self.history[-1:]}"


class DraftTable:
    """Predicts a choice from the last three and the next word, and backs off to shorter contexts."""

    def __init__(self, entries: Entries | None = None, min_count: int = 1) -> None:
        """A table that is given no entries learns them from what it observes."""
        self.entries = {} if entries is None else entries
        self._counts: dict[str, Counter[int]] | None = {} if entries is None else None
        self._min_count = min_count
        self.threshold_scale = 0.6 if entries is None else 1.0
        """For the chance that a draft needs. A table with few counts takes more risk, to save as many steps."""

    def predict(self, choice: Choice) -> tuple[int, float]:
        """The usual one of the moves and its share, which is 0 if there is none."""
        for context in choice.contexts():
            if context in self.entries:
                usual, share = self.entries[context]
                tokens = (token for token in choice.moves if choice.kind(token) == _WORD)
                token = next(tokens, usual) if usual == _WORD else usual
                return (token, share) if token in choice.moves else (0, 0.0)
        return 0, 0.0

    def observe(self, choice: Choice, token: int) -> None:
        if self._counts is None:
            return
        shares: dict[int, float] = {}
        for context in reversed(list(choice.contexts())):
            if context not in self._counts and len(self._counts) >= _MAX_CONTEXTS:
                return
            counts = self._counts.setdefault(context, Counter())
            counts[choice.kind(token)] += 1
            # Each context's counts are smoothed with the shares in the shorter context before it.
            total = counts.total()
            shares = {kind: (counts[kind] + shares.get(kind, 0)) / (total + 1) for kind in counts}
            if total >= self._min_count:
                usual = max(shares, key=shares.__getitem__)
                self.entries[context] = usual, round(shares[usual], 2)

    def observe_tree(self, grammar: Grammar, tokens: Sequence[int]) -> None:
        """Learn from the tokens of a whole tree, as far as the grammar accepts them."""
        state, history = START, History()
        for token in tokens:
            if token not in (moves := grammar.moves(state)):
                return
            if len(moves) > 1:
                self.observe(choice := Choice(grammar, grammar.progress(state), moves, history), token)
                history = choice.history_after(token)
            state = moves[token]

"""The grammar: which tokens may come next, so that the model writes a tree over exactly the input.

It is a machine over the bytes of the output, and a token is allowed if the machine can read all of
its bytes. Inside a label or a word it reads whole tokens instead, those of the tokenizer's own split,
which is what makes the rest of a word forced. Near a bracket, where a token may straddle the
structure, it stays with bytes and the model chooses.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from fronda.bracket.lattice import Lattice
from fronda.bracket.vocabulary import Vocabulary
from fronda.ud.tree import is_root

_LEFT, _RIGHT = b"[]"
_TOKEN = 256  # A symbol is a byte, or this plus a token's id.


class _Place:
    """A node of a trie of symbols."""

    __slots__ = ("next",)

    def __init__(self) -> None:
        self.next: dict[int, _Place] = {}


_OPENED, _CLOSED = _Place(), _Place()  # just after a [, and just after a ]

Reading = tuple[_Place, int, int, int]
"""The place, the node of the lattice, the stack of open nodes, and how many of those lack their word.

The stack is a number: below a leading 1, one bit for each open node, set once it has its word.
"""
State = tuple[Reading, ...]
"""Every way to read the output so far. `[ca` may begin the word `casa` or the label `case`."""

START: State = ((_CLOSED, 0, 1, 0),)


class Spelling:
    """How one tokenizer writes one model's labels, and any word."""

    def __init__(self, vocabulary: Vocabulary, labels: Iterable[str]) -> None:
        self.vocabulary = vocabulary
        self.root, self.others = _Place(), _Place()
        self.longest_label = 0
        self.structure = {token for token, piece in vocabulary.pieces.items() if not piece.strip(b"[]")}
        """The tokens that are made of brackets or belong to a label."""
        for label in labels:
            symbols = self._symbols(label + "[")
            _insert(self.root if is_root(label) else self.others, symbols, _OPENED)
            self.longest_label = max(self.longest_label, len(symbols))
            self.structure.update(symbol - _TOKEN for symbol in symbols if symbol >= _TOKEN)
        self.leaf = lru_cache(maxsize=8192)(self._leaf)

    def _leaf(self, leaf: str) -> tuple[_Place, int]:
        """The path that reads a leaf and its ], and the most tokens that this can take."""
        symbols = self._symbols(leaf + "]")
        _insert(start := _Place(), symbols, _CLOSED)
        return start, len(symbols)

    def _symbols(self, item: str) -> list[int]:
        """`item`, which follows a [: tokens between the first and last sure cut, and bytes outside."""
        tokens = self.vocabulary.split("[" + item)
        data = self.vocabulary.spell(tokens)
        ends = list(accumulate(len(self.vocabulary.pieces[token]) for token in tokens))
        cuts = [
            i for i, end in enumerate(ends[:-1]) if (data[end - 1], data[end]) not in self.vocabulary.pairs
        ]
        if not cuts:
            return list(data[1:])
        first, last = cuts[0], cuts[-1]
        return [
            *data[1 : ends[first]],
            *(_TOKEN + t for t in tokens[first + 1 : last + 1]),
            *data[ends[last] :],
        ]


def _insert(place: _Place, symbols: list[int], end: _Place) -> None:
    for symbol in symbols[:-1]:
        place = place.next.setdefault(symbol, _Place())
    place.next[symbols[-1]] = end


class Grammar:
    """The trees over one lattice. It allows only what can still be completed."""

    def __init__(self, spelling: Spelling, lattice: Lattice) -> None:
        self.vocabulary = spelling.vocabulary
        self.spelling = spelling
        self._end = len(lattice.edges) - 1
        self._edges = lattice.edges
        self._words_left = [0] * len(lattice.edges)
        tokens_left = [0] * len(lattice.edges)
        for node in reversed(range(self._end)):
            edges = self._edges[node]
            self._words_left[node] = 1 + max(self._words_left[target] for _, target in edges)
            longest = max(spelling.leaf(leaf)[1] + tokens_left[target] for leaf, target in edges)
            tokens_left[node] = longest + spelling.longest_label + 2
        self.most_tokens = tokens_left[0]
        """No tree takes more."""

    def moves(self, state: State) -> dict[int, State]:
        """The allowed tokens, and the state after each. There are none after a whole tree."""
        moves: dict[int, State] = {}
        todo = [(b"", state)]
        while todo:
            piece, readings = todo.pop()
            after: dict[int, State] = {}
            for reading in readings:
                for symbol, result in self._read(reading):
                    if (symbol < _TOKEN or not piece) and result not in (known := after.get(symbol, ())):
                        after[symbol] = (*known, result)
            for symbol, results in after.items():
                token: int | None = symbol - _TOKEN
                if symbol < _TOKEN:
                    longer = piece + bytes((symbol,))
                    token = self.vocabulary.token(longer)
                    if longer in self.vocabulary.stems:
                        todo.append((longer, results))
                if token is not None:
                    moves[token] = moves.get(token, ()) + results
        return moves

    def progress(self, state: State) -> int:
        """How far the output has come in the input."""
        return min(node for _, node, _, _ in state)

    def next_leaf(self, node: int) -> str:
        return self._edges[node][0][0] if node < self._end else ""

    def is_decided(self, state: State) -> bool:
        """Whether the last word has begun, after which every way on spells the same text."""
        return len(state) == 1 and state[0][1] == self._end

    def _read(self, reading: Reading) -> Iterator[tuple[int, Reading]]:
        place, node, stack, wordless = reading
        needs_word = not stack & 1
        may_open = wordless < self._words_left[node]
        if place is _CLOSED:
            if needs_word or may_open:
                yield _LEFT, (_OPENED, node, stack, wordless)
            if not needs_word and stack > (1 if node == self._end else 3):  # The root closes last.
                yield _RIGHT, (_CLOSED, node, stack >> 1, wordless)
        elif place is _OPENED:
            if may_open:
                labels = self.spelling.root if stack == 1 else self.spelling.others
                yield from self._read((labels, node, stack << 1, wordless + 1))
            if needs_word:
                for leaf, target in self._edges[node]:
                    if wordless - 1 <= self._words_left[target]:
                        yield from self._read((self.spelling.leaf(leaf)[0], target, stack | 1, wordless - 1))
        else:
            for symbol, following in place.next.items():
                yield symbol, (following, node, stack, wordless)

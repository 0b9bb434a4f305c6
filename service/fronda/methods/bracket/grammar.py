"""The grammar for constrained decoding: which tokens may come next, so that the output is a tree over the input.

It is a pushdown automaton over the bytes of the output, and a token is allowed if the automaton can read all of
its bytes. Inside a label or a word it reads whole tokens instead, those of the tokenizer's own split,
which is what makes the rest of a word forced. Near a bracket, where a token may straddle the
structure, it stays with bytes and the model chooses.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from fronda.methods.bracket.lattice import Lattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.ud.tree import MARK, is_root

_LEFT, _RIGHT = b"[]"
_TOKEN = 256  # A symbol is a byte, or this plus a token's id.
_SUBTYPE_START = re.compile(rb":[a-z]*")
_SUBTYPE_TOKENS = 4  # at most, after the colon


class _TrieNode:
    """A node of a trie of symbols."""

    __slots__ = ("after_letters", "next")

    def __init__(self) -> None:
        self.next: dict[int, _TrieNode] = {}
        self.after_letters: _TrieNode | None = None
        """Inside an open subtype: where any token of lower-case letters leads."""


_OPENED, _CLOSED = _TrieNode(), _TrieNode()  # just after a [, and just after a ]

Reading = tuple[_TrieNode, int, int, int]
"""The place, the node of the lattice, the stack of open nodes, and how many of those lack their word.

The stack is a number: below a leading 1, one bit for each open node, set once it has its word.
"""
State = tuple[Reading, ...]
"""Every way to read the output so far. `[ca` may begin the word `casa` or the label `case`."""

START: State = ((_CLOSED, 0, 1, 0),)


class TokenTries:
    """Tries of the ways in which one tokenizer writes one model's labels, and any word."""

    def __init__(self, vocabulary: Vocabulary, labels: Iterable[str], open_subtypes: bool = False) -> None:
        """With `open_subtypes`, a colon and any letters may follow each label but the root."""
        self.vocabulary = vocabulary
        self.root, closed, opened = _TrieNode(), _TrieNode(), _TrieNode()
        self.longest_label = 0
        self.structure = {token for token, piece in vocabulary.pieces.items() if not piece.strip(b"[]")}
        """The tokens that are made of brackets or belong to a label."""
        self.letters = [
            token for token, piece in vocabulary.pieces.items() if piece.isalpha() and piece.islower()
        ]
        subtypes = self._subtypes() if open_subtypes else {}
        for label in labels:
            symbols = self._symbols(label + "[")
            if is_root(label):
                _insert(self.root, symbols, _OPENED)
            elif not open_subtypes or MARK in label:
                _insert(closed, symbols, _OPENED)
            elif ":" not in label:
                _insert(opened, symbols, _OPENED).next |= subtypes
            self.longest_label = max(self.longest_label, len(symbols) + open_subtypes * (1 + _SUBTYPE_TOKENS))
            self.structure.update(symbol - _TOKEN for symbol in symbols if symbol >= _TOKEN)
        self.others = [trie for trie in (closed, opened) if trie.next]
        self.structure.update(symbol - _TOKEN for symbol in subtypes)
        self.leaf = lru_cache(maxsize=8192)(self._leaf)

    def _subtypes(self) -> dict[int, _TrieNode]:
        """The tokens that begin with a subtype's colon. Each leads on through tokens of letters to a [."""
        colon, *after = places = [_TrieNode() for _ in range(1 + _SUBTYPE_TOKENS)]
        for place, following in pairwise(places):
            place.after_letters = following
        for place in after:
            place.next[_LEFT] = _OPENED
        return {
            _TOKEN + token: colon if piece == b":" else after[0]
            for token, piece in self.vocabulary.pieces.items()
            if _SUBTYPE_START.fullmatch(piece) and token == self.vocabulary.token(piece)
        }

    def _leaf(self, leaf: str) -> tuple[_TrieNode, int]:
        """The path that reads a leaf and its ], and the most tokens that this can take."""
        symbols = self._symbols(leaf + "]")
        _insert(start := _TrieNode(), symbols, _CLOSED)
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


def _insert(place: _TrieNode, symbols: list[int], end: _TrieNode) -> _TrieNode:
    """Returns the node before the last symbol."""
    for symbol in symbols[:-1]:
        place = place.next.setdefault(symbol, _TrieNode())
    place.next[symbols[-1]] = end
    return place


class Grammar:
    """The trees over one lattice. It allows only what can still be completed."""

    def __init__(self, tries: TokenTries, lattice: Lattice) -> None:
        self.vocabulary = tries.vocabulary
        self.tries = tries
        self._end = len(lattice.edges) - 1
        self._edges = lattice.edges
        self._words_left = [0] * len(lattice.edges)
        tokens_left = [0] * len(lattice.edges)
        for node in reversed(range(self._end)):
            edges = self._edges[node]
            self._words_left[node] = 1 + max(self._words_left[target] for _, target in edges)
            longest = max(tries.leaf(leaf)[1] + tokens_left[target] for leaf, target in edges)
            tokens_left[node] = longest + tries.longest_label + 2
        self.most_tokens = tokens_left[0]
        """No tree takes more."""

    def moves(self, state: State) -> dict[int, State]:
        """The allowed tokens, and the state after each. There are none after a whole tree."""
        in_subtype = tuple((place.after_letters, n, s, w) for place, n, s, w in state if place.after_letters)
        moves: dict[int, State] = dict.fromkeys(self.tries.letters, in_subtype) if in_subtype else {}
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
                for labels in [self.tries.root] if stack == 1 else self.tries.others:
                    yield from self._read((labels, node, stack << 1, wordless + 1))
            if needs_word:
                for leaf, target in self._edges[node]:
                    if wordless - 1 <= self._words_left[target]:
                        yield from self._read((self.tries.leaf(leaf)[0], target, stack | 1, wordless - 1))
        else:
            for symbol, following in place.next.items():
                yield symbol, (following, node, stack, wordless)

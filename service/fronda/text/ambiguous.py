"""Tokens that are several words in one place and one word in another, as French `des` is.

UDPipe splits such a token everywhere. The token before it usually tells which it is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fronda.text.standin import stand_in
from fronda.ud.sentence import Sentence, Span

Wholes = dict[str, dict[str, bool]]
"""For each such token, by context, whether it is one word."""

_LEAST_USES, _LEAST_SHARE = 10, 0.1  # of the rarer reading; below these it is a slip of the treebank
_LEAST_SEEN = 2  # of a context


def rejoin(spans: list[Span], text: str, wholes: Wholes) -> list[Span]:
    """One sentence's tokens, with those that are single words here made whole again."""
    found, before = list[Span](), ""
    for start, end, parts in spans:
        token = text[start:end]
        if parts and (known := wholes.get(token.lower())):
            parts = () if next((known[c] for c in _contexts(before) if c in known), False) else parts
        found.append((start, end, parts))
        before = token
    return found


def learn(sentences: Iterable[Sentence]) -> Wholes:
    uses = defaultdict[str, list[tuple[str, bool]]](list)
    for sentence in sentences:
        texts = [stand_in(token.text) for token in sentence.tokens]
        for before, text, token in zip(["", *texts], texts, sentence.tokens):
            uses[text.lower()].append((before, len(token.words) == 1))
    return {
        token: _majorities(found)
        for token, found in sorted(uses.items())
        for whole in [sum(is_whole for _, is_whole in found)]
        if min(whole, len(found) - whole) >= max(_LEAST_USES, _LEAST_SHARE * len(found))
    }


def _majorities(uses: list[tuple[str, bool]]) -> dict[str, bool]:
    votes = defaultdict[str, Counter[bool]](Counter)
    for before, is_whole in uses:
        for context in _contexts(before):
            votes[context][is_whole] += 1
    return {c: v[True] > v[False] for c, v in sorted(votes.items()) if v.total() >= _LEAST_SEEN}


def _contexts(before: str) -> Iterator[str]:
    """The most telling first."""
    yield (before := before.lower())
    yield from (f"…{before[-length:]}" for length in (4, 3, 2, 1))

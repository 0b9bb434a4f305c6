"""Tokens that are several words in one place and one word in another, as French `des` is.

UDPipe splits such a token everywhere. The two tokens before it usually tell which it is.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from fronda.text.normalize import normalize_word
from fronda.ud.sentence import Sentence
from fronda.ud.word import Span

Wholes = dict[str, dict[str, float]]
"""For each such token, by feature, the log-odds of its being one word."""

_LEAST_USES, _LEAST_SHARE = 10, 0.1  # of the rarer reading; below these it is a slip of the treebank


def rejoin(spans: list[Span], text: str, wholes: Wholes) -> list[Span]:
    """One sentence's tokens, with those that are single words here made whole again."""
    found = list(spans)
    for i, (start, end, parts) in enumerate(spans):
        if parts and (odds := wholes.get(text[start:end].lower())):
            before = [text[first:last] for first, last, _ in spans[max(0, i - 2) : i]]
            if sum(odds.get(feature, 0) for feature in _features(before)) > 0:
                found[i] = start, end, ()
    return found


def learn(sentences: Iterable[Sentence]) -> Wholes:
    uses = defaultdict[str, list[tuple[list[str], bool]]](list)
    for sentence in sentences:
        texts = [normalize_word(token.text) for token in sentence.tokens]
        for i, token in enumerate(sentence.tokens):
            uses[texts[i].lower()].append((texts[max(0, i - 2) : i], len(token.words) == 1))
    return {
        token: _odds(found)
        for token, found in sorted(uses.items())
        for whole in [sum(is_whole for _, is_whole in found)]
        if min(whole, len(found) - whole) >= max(_LEAST_USES, _LEAST_SHARE * len(found))
    }


def _odds(uses: list[tuple[list[str], bool]]) -> dict[str, float]:
    votes = defaultdict[str, Counter[bool]](Counter)
    for before, is_whole in uses:
        for feature in _features(before):
            votes[feature][is_whole] += 1
    return {
        feature: round(math.log((v[True] + 0.3) / (v[False] + 0.3)), 1)
        for feature, v in sorted(votes.items())
    }


def _features(before: list[str]) -> list[str]:
    *_, earlier, last = ["", "", *map(str.lower, before)]
    return [last, f"…{last[-3:]}", f"{last[-2:]}…", f"{earlier} …"]

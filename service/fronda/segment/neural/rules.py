"""Edit rules, which turn a multiword token into its words."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from fronda.store.segmenter import EditRule
from fronda.text.atoms import MARK
from fronda.text.normalize import STRAIGHT_QUOTES
from fronda.text.patterns import Pattern

MAX_LENGTH = 64
"""Of a token that can be split."""

_CHARACTER = Pattern(rf".{MARK}*+", regex.V1 | regex.DOTALL)
_INVISIBLE = Pattern(r"[\p{Cf}--[\u200c]]", regex.V1)


def lowered(text: str) -> str:
    """What rules are written in: lower case, NFC and straight quotes."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text).lower()).translate(STRAIGHT_QUOTES)


def without_acute(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).replace("\u0301", ""))


class Rules:
    """One language's edit rules."""

    def __init__(self, rules: Mapping[int, EditRule]) -> None:
        """By their rows in the network."""
        self._rules = rules
        self.fitting = lru_cache(maxsize=1 << 12)(self._fitting)

    def _fitting(self, token: str) -> dict[int, tuple[str, ...]]:
        """The row of each rule that fits the token, and the words that it gives."""
        text = lowered(token)
        likely = [(row, rule) for row, rule in self._rules.items() if text.endswith(rule.suffix)]
        return {row: words for row, rule in likely if (words := _apply(rule, text, token))}


def _apply(rule: EditRule, text: str, token: str) -> tuple[str, ...]:
    """The words, in the token's own case and with its own apostrophes; none if the rule does not fit."""
    end = len(text) - len(rule.suffix)
    stem = text[len(rule.prefix) : end]
    if not text.startswith(rule.prefix, 0, end) or (rule.is_exact and stem):
        return ()
    plain_stem = without_acute(stem) if rule.drops_accent else stem
    words = (rule.before + plain_stem + rule.after).split("\t")
    if not all(word.strip() for word in words) or (rule.drops_accent and plain_stem == stem):
        return ()
    characters = _CHARACTER.findall(token)
    plain = list(map(lowered, characters))
    places = {offset: i for i, offset in enumerate(accumulate(map(len, plain), initial=0))}
    cuts = list(accumulate(map(len, words), initial=0))
    if "".join(words) == text and all(cut in places for cut in cuts):
        return tuple("".join(characters[places[start] : places[end]]) for start, end in pairwise(cuts))
    if "'" in plain:
        words = [word.replace("'", characters[plain.index("'")]) for word in words]
    if token.isupper() and sum(map(str.isalpha, token)) > 1:
        return tuple(word.upper() for word in words)
    return (words[0].capitalize() if token[0].isupper() else words[0], *words[1:])

"""Edit rules, which turn a form into its lemma."""

import os
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache

from fronda.text.normalize import normalize_word

_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "title": str.capitalize}
_LONGEST_PREFIX = 4


@lru_cache(maxsize=1 << 18)
def induce(form: str, lemma: str, upos: str | None) -> str:
    """The case to put the form in, the ending to take off and the one to put on, with tabs between.

    Where the word's beginning changes, as in German `gesagt`, the prefix to take off and the one to put on follow.
    """
    form, lemma = normalize_word(form), normalize_word(lemma)
    shared = {name: len(os.path.commonprefix([case(form), lemma])) for name, case in _CASES.items()}
    name = max(shared, key=lambda name: (shared[name], name == ("same" if upos == "PROPN" else "lower")))
    form = _CASES[name](form)
    if shared[name] < 3 and form.lower() != lemma.lower():
        start, at, size = SequenceMatcher(None, form, lemma).find_longest_match()
        if size >= max(3, shared[name] + 2) and max(start, at) <= _LONGEST_PREFIX:
            return "\t".join([name, form[start + size :], lemma[at + size :], form[:start], lemma[:at]])
    return "\t".join([name, form[shared[name] :], lemma[shared[name] :]])


def parts(rule: str) -> list[str]:
    """What the rule has in common with others, so that a rare one needs no row of its own."""
    name, ending, replacement, *prefixes = rule.split("\t")
    found = [f"case {name}", f"cut {min(len(ending), 8)}", f"add {replacement}"]
    return [*found, f"prefix {' '.join(prefixes)}"] if prefixes else found


class RuleIndex:
    """Rules by their case, and by the ending that they take off."""

    def __init__(self, rules: Mapping[int, str]) -> None:
        """`rules` are by their place."""
        self._by_case: dict[str, dict[str, list[tuple[int, str, str, str]]]] = {name: {} for name in _CASES}
        self._longest = 0
        for place, rule in rules.items():
            name, ending, replacement, prefix, beginning = [*rule.split("\t"), "", ""][:5]
            self._by_case[name].setdefault(ending, []).append((place, replacement, prefix, beginning))
            self._longest = max(self._longest, len(ending))

    def fitting(self, form: str) -> list[tuple[int, str]]:
        """The place of each rule that fits a normalized form, and the lemma that it gives."""
        found = []
        for name, by_ending in self._by_case.items():
            text = _CASES[name](form)
            for cut in range(len(text), max(0, len(text) - self._longest) - 1, -1) if by_ending else ():
                for place, replacement, prefix, beginning in by_ending.get(text[cut:], ()):
                    fits = not prefix or text.startswith(prefix, 0, cut)
                    if fits and (lemma := (beginning + text[len(prefix) : cut] + replacement).strip()):
                        found.append((place, lemma))
        return found

"""Lemmas: a lexicon of the forms that seldom have another, and rules that edit the end of any other form."""

import os
from collections.abc import Callable, Iterable

from fronda.text.normalize import MAX_LENGTH, normalize_word
from fronda.ud.formats.conllu import clean

Lexicon = dict[str, str]
"""From `key` to the lemma."""

_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "title": str.capitalize}


def key(form: str, upos: str | None) -> str:
    form = normalize_word(form)
    return f"{form if upos in ('PROPN', 'SYM') else form.lower()}\t{upos}"


def common_words(lexicon: Lexicon) -> set[str]:
    """The forms that say something of a text's language."""
    entries = (entry.split("\t") for entry in lexicon)
    return {form for form, upos in entries if upos not in ("PROPN", "X", "SYM")}


def rule(form: str, lemma: str, upos: str | None) -> str:
    """The case to put the form in, the ending to take off and the one to put on, with tabs between."""
    form, lemma = normalize_word(form), normalize_word(lemma)
    shared = {name: len(os.path.commonprefix([case(form), lemma])) for name, case in _CASES.items()}
    name = max(shared, key=lambda name: (shared[name], name == ("same" if upos == "PROPN" else "lower")))
    return f"{name}\t{_CASES[name](form)[shared[name] :]}\t{lemma[shared[name] :]}"


class Lemmatizer:
    """Chooses a word's lemma for one language, from its lexicon and from the edit rules that the model proposes."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._known = {(lemma, entry.rpartition("\t")[2]) for entry, lemma in lexicon.items()}

    def lemma(self, form: str, upos: str | None, rules: Iterable[str]) -> str:
        """By the lexicon, or else by `rules`. A form that needs no change keeps its look."""
        normalized = normalize_word(form)
        found = self._lexicon.get(key(form, upos)) or self._by_rules(normalized, upos, rules)
        is_literal = len(form) > MAX_LENGTH or "<" in form or "://" in form  # as markup and addresses are
        return clean(form if found == normalized or is_literal else found)

    def _by_rules(self, form: str, upos: str | None, rules: Iterable[str]) -> str:
        """The first rule that gives the lemma of some other form, or else the first that fits."""
        fitting = list(filter(None, (_apply(rule, form) for rule in rules)))
        known = [lemma for lemma in fitting if upos != "PROPN" and (lemma, upos) in self._known]
        return (known or fitting or [form])[0]


def _apply(rule: str, form: str) -> str | None:
    name, ending, replacement = rule.split("\t")
    form = _CASES[name](form)
    return (form.removesuffix(ending) + replacement).strip() if form.endswith(ending) else None

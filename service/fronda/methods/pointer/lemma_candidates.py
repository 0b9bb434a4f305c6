"""The lemmas that a form may have: the treebanks' own, those of the edit rules, and a dictionary's."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from fronda.methods.pointer.dictionary import Dictionary, load_dictionary
from fronda.methods.pointer.edit_rules import RuleIndex
from fronda.methods.pointer.tags import NO_UPOS
from fronda.store.language import LanguageData
from fronda.text.normalize import normalize_word
from fronda.ud.formats.conllu import clean

# What is added to a candidate's log-probability.
_IN_LEXICON = 6.0
_KNOWN_LEMMA = 3.0
_PROPOSED = 3.0

_ENOUGH_USES = 3  # uses of a form with one lemma, after which nothing else is considered
_MOST_SLIPS = 5  # uses of a wrong lemma for one form
_INFLECTED = ("VERB", "AUX", "NOUN", "ADJ")
_INFINITIVES = {"it": ("re",), "fr": ("er", "ir", "ïr", "re"), "es": ("ar", "er", "ir", "ír")}
"""By dictionary, the endings of the verbs' lemmas."""


def key(form: str, upos: str | None) -> str:
    form = normalize_word(form)
    return f"{form if upos in ('PROPN', 'SYM') else form.lower()}\t{upos}"


def common_words(data: LanguageData) -> set[str]:
    """The forms that say something of a text's language."""
    entries = (entry.split("\t") for entry in data.lemmas)
    return {form for form, upos in entries if upos not in ("PROPN", "X", "SYM")}


class Candidates(NamedTuple):
    """The lemmas that a form may have, where it has several. One may be there more than once, by different rules."""

    lemmas: list[str]
    rules: np.ndarray
    """The place of the rule that gives each, or -1."""
    bonuses: np.ndarray


class CandidateFinder:
    """Finds one language's candidates, from a word's form and UPOS alone."""

    def __init__(self, data: LanguageData, rules: Mapping[str, dict[int, str]]) -> None:
        """`rules` has those that go with each UPOS, by their place in the language's list."""
        self._data, self._infinitives = data, _INFINITIVES.get(data.dictionary or "", ())
        self._index = cache(lambda upos: RuleIndex(rules.get(upos, {})))

    def dictionary(self, upos: str) -> Dictionary | None:
        return (
            load_dictionary(self._data.dictionary) if self._data.dictionary and upos in _INFLECTED else None
        )

    def find(self, typed: str, upos: str) -> str | Candidates:
        """The lemma itself, where there is no choice."""
        if "<" in typed or "://" in typed:  # as markup and addresses have
            return clean(typed)
        form = normalize_word(typed)
        seen = self._data.lemmas.get(key(form, None if upos == NO_UPOS else upos), {})
        uses = sum(seen.values())
        bonuses = {lemma: _IN_LEXICON for lemma, n in seen.items() if n > min(0.05 * uses, _MOST_SLIPS)}
        may_be_a_slip = uses <= _MOST_SLIPS and not any(self._fits(lemma, upos) for lemma in bonuses)
        proposed = self._proposed(form, upos) if uses < _ENOUGH_USES or may_be_a_slip else None
        is_open = may_be_a_slip or (uses < _ENOUGH_USES and (proposed or form) not in bonuses)
        fitting = self._index(upos).fitting(form) if is_open or len(bonuses) > 1 else []
        if is_open:
            known = () if upos == "PROPN" else self._known
            others = [lemma for _, lemma in fitting]
            others += [proposed] if proposed and proposed.lower() != form.lower() else []
            bonuses = {lemma: _KNOWN_LEMMA if (lemma, upos) in known else 0 for lemma in others} | bonuses
        if proposed and proposed in bonuses:
            bonuses[proposed] += _PROPOSED
        if len(allowed := self._allowed(list(bonuses), form, upos, bool(seen))) < 2:
            return as_typed(next(iter(allowed), form), typed)
        pairs = [(rule, lemma) for rule, lemma in fitting if lemma in allowed]
        by_rule = {lemma for _, lemma in pairs}
        rules, lemmas = zip(*pairs, *((-1, lemma) for lemma in allowed if lemma not in by_rule))
        return Candidates(list(lemmas), np.array(rules), np.array([bonuses[lemma] for lemma in lemmas]))

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        entries = self._data.lemmas.items()
        return {(lemma, entry.rpartition("\t")[2]) for entry, found in entries for lemma in found}

    def _fits(self, lemma: str, upos: str) -> bool:
        return upos != "VERB" or not self._infinitives or lemma.endswith(self._infinitives)

    def _allowed(self, lemmas: list[str], form: str, upos: str, is_seen: bool) -> list[str]:
        """Those that go with the UPOS. A treebank's own lemma for a verb gives way only to a real infinitive."""
        constraints = self._data.constraints
        if upos == "PROPN" and form[0].isupper() and constraints.has_capitalized_names:
            return [lemma for lemma in lemmas if not lemma.islower()]
        if upos == "AUX":
            return [lemma for lemma in lemmas if lemma in (constraints.auxiliaries or ())] or lemmas
        fitting = [lemma for lemma in lemmas if self._fits(lemma, upos)]
        if is_seen and len(fitting) < len(lemmas) and (dictionary := self.dictionary(upos)):
            fitting = list(filter(dictionary.is_word, fitting))
        return fitting or lemmas

    def _proposed(self, form: str, upos: str) -> str | None:
        if not (dictionary := self.dictionary(upos)):
            return None
        lemma = dictionary.lemma(form)
        if lemma and not self._fits(lemma, upos):  # as when a participle is an adjective too
            lemma = dictionary.lemma(lemma)
        if not lemma or not lemma.isalpha():
            return None
        is_verb = (lemma, "VERB") in self._known or lemma.endswith(self._infinitives)
        return None if is_verb and upos in ("NOUN", "ADJ") and (lemma, upos) not in self._known else lemma


def as_typed(lemma: str, form: str) -> str:
    """A form that needs no change keeps its look."""
    return clean(form if lemma == normalize_word(form) else lemma)

"""Lemmas, chosen among candidates: the treebanks' own, those of the edit rules, and a dictionary's."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fronda.methods.pointer.dictionary import load_dictionary
from fronda.methods.pointer.edit_rules import RuleIndex
from fronda.methods.pointer.tags import NO_UPOS
from fronda.store.language import LanguageData
from fronda.text.normalize import MAX_LENGTH, READ_LENGTH, normalize_word
from fronda.ud.formats.conllu import clean

# What is added to a candidate's log-probability.
_NO_RULE = -5.0
_IN_LEXICON = 8.0
_KNOWN_LEMMA = 2.0
_PROPOSED = 3.0
_IS_WORD = 4.0

_ENOUGH_USES = 3  # uses of a form with one lemma, after which nothing else is considered
_CHECKED = 4  # candidates that are looked up in the dictionary
_INFLECTED = ("VERB", "AUX", "NOUN", "ADJ")


def key(form: str, upos: str | None) -> str:
    form = normalize_word(form)
    return f"{form if upos in ('PROPN', 'SYM') else form.lower()}\t{upos}"


def common_words(data: LanguageData) -> set[str]:
    """The forms that say something of a text's language."""
    entries = (entry.split("\t") for entry in data.lemmas)
    return {form for form, upos in entries if upos not in ("PROPN", "X", "SYM")}


class Candidates(NamedTuple):
    """The lemmas that a form may have."""

    lemmas: list[str]
    bonuses: list[float]
    rules: list[int]
    """The place of each rule that fits."""
    results: list[int]
    """The place of the lemma that it gives."""


class Lemmatizer:
    """One language's lemmas. What depends on the form alone is cached."""

    def __init__(self, data: LanguageData, rules: Mapping[str, dict[int, str]]) -> None:
        """`rules` has those that go with each UPOS, by their place in the language's list."""
        self._data, self._places = data, {upos: list(some) for upos, some in rules.items()}
        self._indexes = {upos: RuleIndex(list(some.values())) for upos, some in rules.items()}
        self._known = {
            (lemma, entry.rpartition("\t")[2]) for entry, found in data.lemmas.items() for lemma in found
        }
        self.candidates = lru_cache(maxsize=1 << 13)(self._candidates)
        self._is_word = lru_cache(maxsize=1 << 13)(self._look_up)

    def lemma(self, form: str, upos: str, score: Callable[[list[int]], np.ndarray]) -> str:
        """`score` gives the logits of rules in this context. A form that needs no change keeps its look."""
        if len(form) > MAX_LENGTH or "<" in form or "://" in form:  # as markup and addresses are
            return clean(form)
        lemmas, bonuses, rules, results = self.candidates(form[:READ_LENGTH], upos)
        found = lemmas[0]
        if len(lemmas) > 1:
            logits = score(rules)
            shares = np.bincount(results, np.exp(logits - logits.max(initial=-np.inf)), len(lemmas))
            totals = np.where(shares > 0, np.log(shares / (shares.sum() or 1) + 1e-9), _NO_RULE) + bonuses
            best = np.argsort(-totals, kind="stable")[:_CHECKED].tolist()
            if self._data.dictionary and upos in _INFLECTED:
                best = [i for i in best if totals[i] + _IS_WORD > totals[best[0]]]
            found = lemmas[
                max(
                    best,
                    key=lambda i: totals[i] + _IS_WORD * (len(best) > 1 and self._is_word(lemmas[i], upos)),
                )
            ]
        return clean(form if found == normalize_word(form) else found)

    def _candidates(self, form: str, upos: str) -> Candidates:
        form, seen = (
            normalize_word(form),
            self._data.lemmas.get(key(form, None if upos == NO_UPOS else upos), {}),
        )
        uses = sum(seen.values())
        bonuses = {lemma: _IN_LEXICON for lemma, count in seen.items() if count > 0.05 * uses}
        fitting = list(self._indexes[upos].fitting(form)) if upos in self._indexes else []
        if uses >= _ENOUGH_USES:
            fitting = [(i, lemma) for i, lemma in fitting if lemma in bonuses]
        for _, lemma in fitting:
            bonuses.setdefault(lemma, _KNOWN_LEMMA * (upos != "PROPN" and (lemma, upos) in self._known))
        if uses < _ENOUGH_USES and self._data.dictionary and upos in _INFLECTED:
            proposed = load_dictionary(self._data.dictionary).lemma(form)
            if proposed and proposed.isalpha() and (proposed in bonuses or proposed.lower() != form.lower()):
                bonuses[proposed] = (
                    bonuses.get(proposed, _KNOWN_LEMMA * ((proposed, upos) in self._known)) + _PROPOSED
                )
        if upos == "PROPN" and form[0].isupper() and self._data.constraints.has_capitalized_names:
            bonuses = {lemma: bonus for lemma, bonus in bonuses.items() if not lemma.islower()}
        if upos == "AUX" and (auxiliaries := self._data.constraints.auxiliaries):
            bonuses = {lemma: bonus for lemma, bonus in bonuses.items() if lemma in auxiliaries} or bonuses
        places = {lemma: place for place, lemma in enumerate(bonuses)}
        kept = [(self._places[upos][i], places[lemma]) for i, lemma in fitting if lemma in places]
        return Candidates(
            list(bonuses) or [form], list(bonuses.values()), [i for i, _ in kept], [i for _, i in kept]
        )

    def _look_up(self, lemma: str, upos: str) -> bool:
        name = self._data.dictionary
        return bool(name and upos in _INFLECTED and load_dictionary(name).is_word(lemma))

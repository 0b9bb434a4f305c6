"""Lemmas, chosen among candidates: the treebanks' own, those of the edit rules, and a dictionary's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from fronda.methods.pointer.dictionary import load_dictionary
from fronda.methods.pointer.edit_rules import RuleIndex
from fronda.methods.pointer.tags import NO_UPOS
from fronda.store.language import LanguageData
from fronda.text.language import MAIN_LANGUAGES
from fronda.text.normalize import MAX_LENGTH, normalize_word
from fronda.ud.formats.conllu import clean

# What is added to a candidate's log-probability.
_NO_RULE = -5.0
_IN_LEXICON = 8.0
_KNOWN_LEMMA = 2.0
_PROPOSED = 3.0
_IS_WORD = 4.0

_LEAST = -20.0  # log-probability of a rule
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
    """The lemmas that a form may have, where it has several. One may be there more than once, by different rules."""

    lemmas: list[str]
    rules: np.ndarray
    """The place of the rule that gives each, or -1."""
    bonuses: np.ndarray


RuleScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From words and rules, by their places, to the logit of each pair."""


class Lemmatizer:
    """One language's lemmas. What depends on the form alone is cached."""

    def __init__(self, data: LanguageData, rules: Mapping[str, dict[int, str]]) -> None:
        """`rules` has those that go with each UPOS, by their place in the language's list."""
        self._data = data
        self._index = cache(lambda upos: RuleIndex(rules.get(upos, {})))
        self._options = lru_cache(1 << 16 if data.dictionary in MAIN_LANGUAGES else 1 << 12)(
            self._find_options
        )

    def lemmas(self, forms: Sequence[str], tags: Sequence[str], score: RuleScorer) -> list[str]:
        found: list[Any] = [
            self._options(form, upos) if len(form) <= MAX_LENGTH else clean(form)
            for form, upos in zip(forms, tags)
        ]
        if not (words := [word for word, options in enumerate(found) if type(options) is not str]):
            return found
        lemmas, rules, bonuses = zip(*(found[word] for word in words))
        sizes, all_rules = np.array(list(map(len, lemmas))), np.concatenate(rules)
        starts = sizes.cumsum() - sizes
        logits = np.where(all_rules < 0, -1e4, score(np.repeat(words, sizes), all_rules))
        log_probs = (logits - np.logaddexp.reduceat(logits, starts).repeat(sizes)).clip(min=_LEAST)
        totals = (np.where(all_rules < 0, _NO_RULE, log_probs) + np.concatenate(bonuses)).tolist()
        for word, own, start in zip(words, lemmas, starts.tolist()):
            best = self._best(own, totals[start : start + len(own)], tags[word])
            found[word] = _as_typed(best, forms[word])
        return found

    def may_be(self, form: str, upos: str, lemmas: Collection[str]) -> bool:
        """Whether one of these is among the word's candidates."""
        options = self._options(form[:MAX_LENGTH], upos)
        if isinstance(options, str):
            return normalize_word(options) in lemmas
        return any(lemma in lemmas for lemma in options.lemmas)

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        entries = self._data.lemmas.items()
        return {(lemma, entry.rpartition("\t")[2]) for entry, found in entries for lemma in found}

    def _best(self, lemmas: list[str], totals: list[float], upos: str) -> str:
        """The first real word among the best few, or else the best."""
        ranked = sorted(range(len(lemmas)), key=totals.__getitem__, reverse=True)[:_CHECKED]
        close = [lemmas[i] for i in ranked if totals[i] + _IS_WORD > totals[ranked[0]]]
        if len(close) > 1 and self._data.dictionary and upos in _INFLECTED:
            return next(filter(load_dictionary(self._data.dictionary).is_word, close), close[0])
        return close[0]

    def _find_options(self, typed: str, upos: str) -> str | Candidates:
        """The lemma itself, where there is no choice."""
        if "<" in typed or "://" in typed:  # as markup and addresses have
            return clean(typed)
        form, constraints = normalize_word(typed), self._data.constraints
        seen = self._data.lemmas.get(key(form, None if upos == NO_UPOS else upos), {})
        uses = sum(seen.values())
        bonuses = {lemma: _IN_LEXICON for lemma, count in seen.items() if count > 0.05 * uses}
        fitting = self._index(upos).fitting(form) if uses < _ENOUGH_USES or len(bonuses) > 1 else []
        if uses < _ENOUGH_USES:
            self._add_unseen(bonuses, [lemma for _, lemma in fitting], form, upos)
        if upos == "PROPN" and form[0].isupper() and constraints.has_capitalized_names:
            bonuses = {lemma: bonus for lemma, bonus in bonuses.items() if not lemma.islower()}
        if upos == "AUX" and (auxiliaries := constraints.auxiliaries):
            bonuses = {lemma: bonus for lemma, bonus in bonuses.items() if lemma in auxiliaries} or bonuses
        if len(bonuses) < 2:
            return _as_typed(next(iter(bonuses), form), typed)
        pairs = [(rule, lemma) for rule, lemma in fitting if lemma in bonuses]
        by_rule = {lemma for _, lemma in pairs}
        rules, lemmas = zip(*pairs, *((-1, lemma) for lemma in bonuses if lemma not in by_rule))
        return Candidates(list(lemmas), np.array(rules), np.array([bonuses[lemma] for lemma in lemmas]))

    def _add_unseen(self, bonuses: dict[str, float], by_rule: list[str], form: str, upos: str) -> None:
        """The lemmas that the rules give, and the one that the dictionary proposes."""
        known = () if upos == "PROPN" else self._known
        for lemma in by_rule:
            if lemma not in bonuses:
                bonuses[lemma] = _KNOWN_LEMMA if (lemma, upos) in known else 0.0
        if self._data.dictionary and upos in _INFLECTED:
            proposed = load_dictionary(self._data.dictionary).lemma(form)
            if proposed and proposed.isalpha() and (proposed in bonuses or proposed.lower() != form.lower()):
                bonuses[proposed] = (
                    bonuses.get(proposed, _KNOWN_LEMMA * ((proposed, upos) in known)) + _PROPOSED
                )


def _as_typed(lemma: str, form: str) -> str:
    """A form that needs no change keeps its look."""
    return clean(form if lemma == normalize_word(form) else lemma)

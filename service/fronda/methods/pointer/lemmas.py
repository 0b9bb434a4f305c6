"""Lemmas: the model's scores for the edit rules choose among each word's candidates."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fronda.methods.pointer.lemma_candidates import CandidateFinder, as_typed
from fronda.store.language import LanguageData
from fronda.text.language import MAIN_LANGUAGES
from fronda.text.normalize import MAX_LENGTH, normalize_word
from fronda.ud.formats.conllu import clean

_NO_RULE = -5.0  # the log-probability of a lemma that no rule gives
_LEAST = -20.0  # that of an unlikely rule
_IS_WORD = 7.0  # what a real word may lack, and still win
_CHECKED = 4  # candidates that are looked up in the dictionary

RuleScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From words and rules, by their places, to the logit of each pair."""


class Lemmatizer:
    """One language's lemmas. What depends on the form alone is cached."""

    def __init__(self, data: LanguageData, rules: Mapping[str, dict[int, str]]) -> None:
        """`rules` has those that go with each UPOS, by their place in the language's list."""
        self._finder = CandidateFinder(data, rules)
        self._options = lru_cache(1 << 16 if data.dictionary in MAIN_LANGUAGES else 1 << 12)(
            self._finder.find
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
        totals = np.where(all_rules < 0, _NO_RULE, log_probs) + np.concatenate(bonuses)
        # The candidates that being a real word could bring to the top, by word and then the best first
        (close,) = (totals + _IS_WORD > np.maximum.reduceat(totals, starts).repeat(sizes)).nonzero()
        owners = starts.searchsorted(close, "right") - 1
        order = np.lexsort((-totals[close], owners))
        ranked: dict[int, list[str]] = {}
        for owner, place in zip(owners[order].tolist(), (close - starts[owners])[order].tolist()):
            ranked.setdefault(words[owner], []).append(lemmas[owner][place])
        for word, own in ranked.items():
            found[word] = as_typed(
                own[0] if len(own) == 1 else self._first_word(own, tags[word]), forms[word]
            )
        return found

    def may_be(self, form: str, upos: str, lemmas: Collection[str]) -> bool:
        """Whether one of these is among the word's candidates."""
        options = self._options(form[:MAX_LENGTH], upos)
        if isinstance(options, str):
            return normalize_word(options) in lemmas
        return any(lemma in lemmas for lemma in options.lemmas)

    def _first_word(self, lemmas: list[str], upos: str) -> str:
        """The first real word among the first few, or else the first."""
        dictionary = self._finder.dictionary(upos)
        return next(filter(dictionary.is_word, lemmas[:_CHECKED]), lemmas[0]) if dictionary else lemmas[0]

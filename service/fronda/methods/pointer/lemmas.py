"""Lemmas, chosen among candidates: the treebanks' own, those of the edit rules, and a dictionary's."""

from collections import Counter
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
_IN_LEXICON = 6.0
_KNOWN_LEMMA = 3.0
_PROPOSED = 3.0
_IS_WORD = 7.0

_LEAST = -20.0  # log-probability of a rule
_ENOUGH_USES = 3  # uses of a form with one lemma, after which nothing else is considered
_MOST_SLIPS = 5  # uses of a wrong lemma for one form
_CHECKED = 4  # candidates that are looked up in the dictionary
_USUAL_ENDING, _COVERED, _MOST_ENDINGS, _ENOUGH_VERBS = 0.02, 0.9, 4, 300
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
        totals = np.where(all_rules < 0, _NO_RULE, log_probs) + np.concatenate(bonuses)
        # The candidates that being a real word could bring to the top, by word and then the best first
        (close,) = (totals + _IS_WORD > np.maximum.reduceat(totals, starts).repeat(sizes)).nonzero()
        owners = starts.searchsorted(close, "right") - 1
        order = np.lexsort((-totals[close], owners))
        ranked: dict[int, list[str]] = {}
        for owner, place in zip(owners[order].tolist(), (close - starts[owners])[order].tolist()):
            ranked.setdefault(words[owner], []).append(lemmas[owner][place])
        for word, own in ranked.items():
            found[word] = _as_typed(
                own[0] if len(own) == 1 else self._first_word(own, tags[word]), forms[word]
            )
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

    @cached_property
    def _infinitive_endings(self) -> tuple[str, ...]:
        """The last two letters of the verbs' lemmas, if a few such endings cover nearly all."""
        counts = Counter(lemma[-2:] for lemma, upos in self._known if upos == "VERB")
        usual = {ending: n for ending, n in counts.items() if n >= _USUAL_ENDING * counts.total()}
        is_covered = counts.total() >= _ENOUGH_VERBS and sum(usual.values()) >= _COVERED * counts.total()
        return tuple(usual) if is_covered and len(usual) <= _MOST_ENDINGS else ()

    def _fits(self, lemma: str, upos: str) -> bool:
        endings = self._infinitive_endings if upos == "VERB" else ()
        return not endings or lemma.replace("í", "i").replace("ï", "i").endswith(endings)

    def _first_word(self, lemmas: list[str], upos: str) -> str:
        """The first real word among the first few, or else the first."""
        if not self._data.dictionary or upos not in _INFLECTED:
            return lemmas[0]
        return next(filter(load_dictionary(self._data.dictionary).is_word, lemmas[:_CHECKED]), lemmas[0])

    def _find_options(self, typed: str, upos: str) -> str | Candidates:
        """The lemma itself, where there is no choice."""
        if "<" in typed or "://" in typed:  # as markup and addresses have
            return clean(typed)
        form, constraints = normalize_word(typed), self._data.constraints
        seen = self._data.lemmas.get(key(form, None if upos == NO_UPOS else upos), {})
        uses = sum(seen.values())
        bonuses = {
            lemma: _IN_LEXICON for lemma, count in seen.items() if count > min(0.05 * uses, _MOST_SLIPS)
        }
        proposed = self._proposed(form, upos) if uses < _ENOUGH_USES else None
        is_open = uses < _ENOUGH_USES and (proposed or form) not in bonuses
        is_open |= not any(self._fits(lemma, upos) for lemma in bonuses) and uses < 3 * _ENOUGH_USES
        fitting = self._index(upos).fitting(form) if is_open or len(bonuses) > 1 else []
        if is_open:
            known = () if upos == "PROPN" else self._known
            others = [lemma for _, lemma in fitting]
            others += [proposed] if proposed and proposed.lower() != form.lower() else []
            bonuses = {lemma: _KNOWN_LEMMA if (lemma, upos) in known else 0 for lemma in others} | bonuses
        if proposed and proposed in bonuses:
            bonuses[proposed] += _PROPOSED
        bonuses = {lemma: bonus for lemma, bonus in bonuses.items() if self._fits(lemma, upos)} or bonuses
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

    def _proposed(self, form: str, upos: str) -> str | None:
        if not self._data.dictionary or upos not in _INFLECTED:
            return None
        dictionary = load_dictionary(self._data.dictionary)
        lemma = dictionary.lemma(form)
        if lemma and not self._fits(lemma, upos):  # as when a participle is an adjective too
            lemma = dictionary.lemma(lemma)
        if not lemma or not lemma.isalpha():
            return None
        is_verb = (lemma, "VERB") in self._known or lemma.endswith(self._infinitive_endings)
        return None if is_verb and upos in ("NOUN", "ADJ") and (lemma, upos) not in self._known else lemma


def _as_typed(lemma: str, form: str) -> str:
    """A form that needs no change keeps its look."""
    return clean(form if lemma == normalize_word(form) else lemma)

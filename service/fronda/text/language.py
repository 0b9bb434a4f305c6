"""Language identification: naive Bayes over py3langid's character n-grams and over word frequencies."""

import unicodedata
from collections.abc import Callable, Collection
from copy import copy
from functools import lru_cache
from pathlib import Path

import numpy as np
import regex
from py3langid.langid import MODEL_FILE, RAW_FLOOR, LanguageIdentifier

from fronda.runtime import once
from fronda.text.atoms import WHOLE
from fronda.text.patterns import Pattern

MAIN_LANGUAGES = ("it", "en", "fr", "es")
WORD_FREQUENCIES = Path(__file__).parent.parent / "bundled/word_frequencies.npz"

# These were tuned on dev files.
_WORD_WEIGHT = 2.0  # of a word's log-odds, where the n-grams have 1
_UNLISTED = 0.7  # the share of the best word score that a language without a list is given
_OWN_WORD = 6.0  # the log-odds of a word that a model's own lexicon has
# Where one list has this share of the words and leads by this much, the n-grams, which take longer, are not needed.
_COVERAGE, _DECISIVE = 0.7, 60.0

_SAME = {"nn": "no", "nb": "no"}  # UD has one code for both.
_WORD = Pattern(r"[\p{L}\p{M}]+'?")
_MAY_BE_WHOLE = Pattern(r"[@#/]|www", regex.IGNORECASE)


def words_of(text: str) -> list[str]:
    text = WHOLE.sub(" ", text) if _MAY_BE_WHOLE.search(text) else text
    return _WORD.findall(unicodedata.normalize("NFC", text.lower()).replace("’", "'"))


@once
def ngram_model() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


class Identifier:
    """Scores a text for each language that has a two-letter code, and for any others that it is told of."""

    def __init__(self, wanted: Collection[str], lexicon: Callable[[str], Collection[str]]) -> None:
        """`lexicon` is asked for the words of each `wanted` language that it knows nothing of."""
        self._ngrams = copy(ngram_model())  # Choosing its languages changes only the copy.
        # Its other classes are dialects, old stages and "no language", which users cannot ask for.
        labels = [lang for lang in self._ngrams.labels if len(lang) == 2 or lang in wanted]
        self._ngrams.set_languages(labels)
        classes = [lang if lang in wanted else _SAME.get(lang, lang) for lang in labels]
        self.languages = list(dict.fromkeys([*classes, *wanted]))
        self._column_of = {label: self.languages.index(lang) for label, lang in zip(labels, classes)}
        with np.load(WORD_FREQUENCIES) as stored:
            words = stored["words"].tobytes().decode().split("\n")
            self._rows = {word: row for row, word in enumerate(words)}
            self._tenths = np.zeros((len(words), len(stored["languages"])), np.uint8)
            self._tenths[stored["rows"], stored["columns"]] = stored["tenths"]
            listed = [
                (i, lang) for i, lang in enumerate(stored["languages"].tolist()) if lang in self.languages
            ]
        self._listed = [place for place, _ in listed]
        self._columns = [self.languages.index(lang) for _, lang in listed]
        lists = {
            lang: {words[row] for row in self._tenths[:, i].nonzero()[0]}
            for i, lang in listed
            if lang not in classes
        }
        self._own = {
            self.languages.index(lang): lists.get(lang) or lexicon(lang)
            for lang in wanted
            if lang not in classes
        }
        """The words of each language that has no n-grams."""
        self.scores = lru_cache(maxsize=2048)(self._scores)  # A stream sends its context several times.
        self.unknown = {lang for lang in wanted if lang not in classes and lang not in lists}
        """The languages that no text can be shown not to be in."""

    def _scores(self, text: str) -> tuple[np.ndarray, int]:
        """Log-odds against the likeliest language, and the bytes of letters that they rest on."""
        words = list(dict.fromkeys(words_of(text)))  # A word says no more for being repeated.
        letters = " ".join(words)
        listed = self._tenths[[row for row in map(self._rows.get, words) if row is not None]]
        by_words = listed.sum(0)[self._listed] * (_WORD_WEIGHT / 10)
        second, best = np.sort(by_words)[-2:]
        found = np.full(len(self.languages), _UNLISTED * best)
        found[self._columns] = by_words
        coverage = np.count_nonzero(listed[:, self._listed[by_words.argmax()]])
        if best - second < _DECISIVE or coverage < _COVERAGE * len(words) or self.unknown:
            found = self._with_ngrams(found, words, letters)
        return found - found.max(), len(letters.encode()) - max(len(words) - 1, 0)

    def _with_ngrams(self, by_words: np.ndarray, words: list[str], letters: str) -> np.ndarray:
        ranked = self._ngrams.rank(f" {letters} ".replace("' ", "'"))
        ngrams = np.zeros(len(self.languages))
        if words and ranked[0][1] != RAW_FLOOR:  # Otherwise it has seen none of these letters together.
            scores = dict(ranked)
            scores["sr"] = max(
                scores["sr"], scores["hr"]
            )  # In Latin letters, only their words tell them apart.
            by_column = {self._column_of[label]: scores[label] for label, _ in reversed(ranked)}
            ngrams[:] = ranked[-1][1]
            ngrams[list(by_column)] = list(by_column.values())
        found = by_words + ngrams
        best, usual = found.max(), np.median(found) if self._own else 0
        for column, known in self._own.items():
            count = sum(word.rstrip("'") in known for word in words)
            found[column] = (best if 2 * count >= len(words) > 0 else usual) + _OWN_WORD * count
        return found

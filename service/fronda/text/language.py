"""Which language a request is in."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from py3langid.langid import MODEL_FILE, RAW_FLOOR, LanguageIdentifier

from fronda.text.atoms import WHOLE

SAMPLE = 2000
"""How many characters are looked at."""

# Another language must lead by this much, in log-odds over the root of the length, to be believed.
_MARGIN = 4.0
_LEAST_BYTES = 12  # of letters, to be believed at all
_WORD_WEIGHT = 6.0  # the log-odds that a known word is worth
_WORD = re.compile(r"[^\W\d_]+")


class Detector:
    """Language identification by py3langid's character n-grams, biased towards the languages of the loaded models."""

    def __init__(self, words: Mapping[str, Collection[str]]) -> None:
        """`words` has some languages' known words, in lower case. They decide where a text is short."""
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
        self._words = words

    def detect(self, text: str, preferred: Sequence[str]) -> str | None:
        """The likeliest of `preferred`, unless the text is clearly in another language."""
        text = " ".join(WHOLE.sub(" ", text[:SAMPLE]).lower().split())
        if not (words := set(_WORD.findall(text))):
            return next(iter(preferred), None)
        # The other classes are dialects, old stages and "no language", which users cannot ask for.
        scores = {
            lang: score for lang, score in self._identifier.rank(text) if len(lang) == 2 or lang in preferred
        }
        best = max(scores, key=scores.__getitem__)
        # If it has seen none of these letters together, every sum would be lost.
        if scores[best] == RAW_FLOOR:
            scores = dict.fromkeys(scores, 0.0)
        if not preferred:
            return best
        known = {lang: sum(word in self._words.get(lang, ()) for word in words) for lang in preferred}
        # A language that the identifier does not know can never be shown to be the wrong one.
        own = {lang: scores.get(lang, scores[best]) for lang in preferred}
        lead = (scores[best] - max(own.values())) / math.sqrt(len(text.encode()))
        if lead > _MARGIN and len("".join(_WORD.findall(text)).encode()) >= _LEAST_BYTES:
            return best
        return max(preferred, key=lambda lang: own[lang] + _WORD_WEIGHT * known[lang])

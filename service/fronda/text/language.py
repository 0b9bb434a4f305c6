"""Which language a request is in."""

import math
from collections.abc import Sequence

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from fronda.text.pieces import WHOLE

SAMPLE = 2000
"""How many characters are looked at."""

# Another language must lead by this much, in log-odds over the root of the length, to be believed.
_MARGIN = 4.0
_LEAST_LETTERS = 20


class Detector:
    def __init__(self) -> None:
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE)

    def detect(self, text: str, preferred: Sequence[str]) -> str | None:
        """The likeliest of `preferred`, unless the text is clearly in another language."""
        text = " ".join(WHOLE.sub(" ", text[:SAMPLE]).lower().split())
        letters = sum(map(str.isalpha, text))
        if not letters:
            return next(iter(preferred), None)
        # The other classes are dialects, old stages and "no language", which users cannot ask for.
        scores = {
            lang: score for lang, score in self._identifier.rank(text) if len(lang) == 2 or lang in preferred
        }
        best = max(scores, key=scores.__getitem__)
        if not preferred:
            return best
        ours = max(preferred, key=lambda lang: scores.get(lang, -math.inf))
        lead = (scores[best] - scores.get(ours, math.inf)) / math.sqrt(len(text.encode()))
        return best if letters >= _LEAST_LETTERS and lead > _MARGIN else ours

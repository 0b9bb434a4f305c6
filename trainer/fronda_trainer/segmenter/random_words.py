"""Random words, numbers and places in a sentence, for data augmentation."""

import random
import string
from collections.abc import Callable

from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.tokens import Tokens

CONTENT = ("NOUN", "PROPN", "ADJ")
Change = Callable[[Tokens], Tokens | None]
"""It gives None where the sentence has no place for it."""


class RandomWords:
    """Draws from one language's lexicon. The network then learns a kind of word, and not a list."""

    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        self._lexicon, self._rng = lexicon, rng

    def _place(self, tokens: Tokens, *tags: str, room: int = 1) -> int | None:
        """A word with one of these tags that stands between spaces or signs, with `room` tokens after it."""
        places = [
            i
            for i, token in enumerate(tokens[: len(tokens) - room])
            if token.tag in tags and token.text.isalpha() and not token.rule
            if (token.gap or tokens[i + 1].tag == "PUNCT") and (not i or tokens[i - 1].gap)
        ]
        return self._rng.choice(places) if places else None

    def _word(self, tag: str) -> str:
        return self._rng.choice(self._lexicon.words[tag])

    def _letters(self, *counts: int) -> str:
        return "".join(self._rng.choices(string.ascii_lowercase, k=self._rng.choice(counts)))

    def _number(self) -> str:
        return str(self._rng.randrange(1, self._rng.choice((10, 30, 100, 1000))))

"""Sentences as people also type them: in capitals, as a title, in lower case, and with no final punctuation."""

import random
from collections.abc import Callable, Sequence

_SHORT = 15  # words. Longer sentences are seldom in capitals.


def retyped(forms: Sequence[str], heads: Sequence[int], rng: random.Random) -> list[str]:
    """The same words with the same tree, but perhaps for a last one that is a sign."""
    cases: list[Callable[[str], str]] = [str, str.lower, str.lower]
    case = rng.choice(cases + [str.upper, str.upper, _as_in_a_title] * (len(forms) <= _SHORT))
    is_sign = not forms[-1].strip(".?!") and heads[-1] != 0 and len(forms) not in heads
    drops_last = is_sign and (case is str or rng.random() < 0.7)
    return list(map(case, forms[: len(forms) - drops_last]))


def _as_in_a_title(form: str) -> str:
    return form[0].upper() + form[1:] if len(form) > 3 else form

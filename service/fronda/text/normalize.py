"""Word normalization: what models read in place of a word. Answers always carry the form as it was typed."""

import unicodedata
from functools import lru_cache

from fronda.text.patterns import Pattern

MAX_LENGTH = 32
READ_LENGTH = 4 * MAX_LENGTH
"""Nothing past this many characters changes the normalized word."""
PLACEHOLDER = "_"

STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟«»", '"'))
_INVISIBLE = Pattern(r"[\p{C}\p{Variation_Selector}]")
_SPACES = Pattern(r"[\s▁]+")  # SentencePiece reads its own ▁ as a space.
_SPECIAL = Pattern(r"<(?=[/|]|[\w|]+>)")  # <s>, </s>, <unk>, <|endoftext|>, <0x0A>


def normalize_word(form: str, keep_quotes: bool = False) -> str:
    """NFC with straight quotes, short, never empty, and never one of a tokenizer's special tokens."""
    if form.isascii() and form.isalnum():
        return form[:MAX_LENGTH]
    return _normalize(form[:READ_LENGTH], keep_quotes)


def normalize_phrase(text: str) -> str:
    """NFC with straight quotes and single spaces, to compare strings by."""
    if text.isascii() and text.isalnum():
        return text
    return unicodedata.normalize("NFC", " ".join(text.split())).translate(STRAIGHT_QUOTES)


@lru_cache(maxsize=1 << 14)
def _normalize(form: str, keep_quotes: bool) -> str:
    form = unicodedata.normalize("NFC", _INVISIBLE.sub("", _SPACES.sub(" ", form)))
    form = " ".join((form if keep_quotes else form.translate(STRAIGHT_QUOTES))[:MAX_LENGTH].split())
    return _SPECIAL.sub("‹", form) or PLACEHOLDER

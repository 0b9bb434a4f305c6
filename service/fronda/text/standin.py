"""What models see in place of a word. Answers always carry the form as it was typed."""

import unicodedata
from functools import lru_cache

import regex

MAX_LENGTH = 32
READ_LENGTH = 4 * MAX_LENGTH
"""Nothing past this many characters changes a stand-in."""
PLACEHOLDER = "_"

PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟«»", '"'))
_INVISIBLE = regex.compile(r"[\p{C}\p{Variation_Selector}]")
_SPACES = regex.compile(r"[\s▁]+")  # SentencePiece reads its own ▁ as a space.
_SPECIAL = regex.compile(r"<(?=[/|]|[\w|]+>)")  # <s>, </s>, <unk>, <|endoftext|>, <0x0A>


def stand_in(form: str) -> str:
    """NFC with plain quotes, short, never empty, and never one of a tokenizer's special tokens."""
    if form.isascii() and form.isalnum():
        return form[:MAX_LENGTH]
    return _plain(form[:READ_LENGTH])


@lru_cache(maxsize=1 << 14)
def _plain(form: str) -> str:
    form = _INVISIBLE.sub("", _SPACES.sub(" ", form))
    form = " ".join(unicodedata.normalize("NFC", form).translate(PLAIN_QUOTES)[:MAX_LENGTH].split())
    return _SPECIAL.sub("‹", form) or PLACEHOLDER

"""Atoms, the smallest pieces that text is cut into, and the strings that stay whole: addresses, handles and emoji."""

from collections.abc import Iterator

import regex

from fronda.text.normalize import MAX_LENGTH
from fronda.text.patterns import Pattern

MOST_ATOMS = 8
"""In a token that a model finds by itself."""

SEPARATOR = r"\s\p{Cc}\u200b\ufeff"
"""The inside of a character class: what stands between words, and belongs to none."""
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The inside of a character class: the scripts that put no spaces between words."""
MARK = r"[\p{M}\p{Cf}--[\u200b\ufeff]]"
"""What belongs to the character before it."""

_PICTURE = (
    r"(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\p{M}\U000E0020-\U000E007F]*+)"
)
_SPACED = rf"[\w--[{UNSPACED}]]"
# In a script without spaces, the text goes on right after an address.
_IN_URL = (
    rf"(?:(?!(?<=[a-zA-Z0-9])[{UNSPACED}])"
    r"[^\s\p{Cc}\u200b<>\"“”«»()\[\]`—\u3001-\u3011\uff01-\uff0f\uff1a-\uff1f\p{Extended_Pictographic}])"
)

# Each branch either begins where a run of its characters begins, or is bounded, so the search is linear.
WHOLE = Pattern(
    rf"""
      (?<![{_SPACED}.+-]) [{_SPACED}.+-]{{1,64}}+ @ [{_SPACED}\-]{{1,63}}+ (?:\.[{_SPACED}\-]{{1,63}}+)+
    | (?<!{_SPACED}) (?i: (?:https?|ftp):// | www\. )
      (?: {_IN_URL} | \( {_IN_URL}{{0,200}}+ \) | \[ {_IN_URL}{{0,200}}+ \] )+ (?<![.,;:!?'’…*])
    | (?<![\w\#@&]) [\#@] (?=\d*+[^\W\d]) \w++
    | \p{{Regional_Indicator}}{{2}} | [\d\#*] \ufe0f? \u20e3 | {_PICTURE} (?: \u200d {_PICTURE}? )*+
    | (?<!{_SPACED}) {_SPACED}{{100,}}+
    """,
    regex.VERBOSE | regex.V1,
)

_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
_ATOM = Pattern(rf"{_LETTER}[{_LETTER}{MARK}]*+|\d++{MARK}*+|[^{SEPARATOR}\p{{Cf}}]{MARK}*+", regex.V1)
# The first two branches change no result. They spare most atoms the search for WHOLE, which halves the time.
ATOM_OR_WHOLE = Pattern(
    rf"""\x20?+\K (?: [a-zA-Zà-öø-ÿа-яА-Я]{{1,60}}+ (?=[\x20\n,;'’!?]) | [,;'’] (?!{MARK})
    | {WHOLE.pattern} | {_ATOM.pattern} )""",
    WHOLE.flags,
)
_UNSPACED_WORD = Pattern(rf"[{UNSPACED}]{{16}}")
_CHUNK = Pattern(rf"[^{SEPARATOR}]+")


def atoms(text: str) -> Iterator[tuple[int, int]]:
    """Runs of letters, runs of digits, and every other character by itself."""
    return (match.span() for match in _ATOM.finditer(text))


def is_unbreakable(token: str) -> bool:
    """Long tokens, codes of many pieces and tokens with a space in them count too."""
    if len(token) > MAX_LENGTH or len(_ATOM.findall(token)) > MOST_ATOMS:
        return True
    return not _CHUNK.fullmatch(token) or bool(WHOLE.fullmatch(token))


def is_blank(text: str) -> bool:
    return not _CHUNK.search(text)


def least_words(text: str) -> int:
    """A quick count that is hardly ever over the number of words: strings between spaces, long ones in parts."""
    return len(_CHUNK.findall(text)) + (0 if text.isascii() else len(_UNSPACED_WORD.findall(text)))

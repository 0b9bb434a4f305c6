"""Atoms, the smallest pieces that text is cut into, and the strings that stay whole: addresses, handles and emoji."""

from collections.abc import Iterator

import regex

from fronda.text.normalize import MAX_LENGTH

MOST_ATOMS = 8
"""In a token that a model finds by itself."""

_PICTURE = (
    r"(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\p{M}\U000E0020-\U000E007F]*+)"
)
_IN_URL = r"[^\s\p{Cc}\u200b<>\"“”«»()\[\]\p{Extended_Pictographic}]"

# Each branch either begins where a run of its characters begins, or is bounded, so the search is linear.
WHOLE = regex.compile(
    rf"""
      (?<![\w.+-]) [\w.+-]{{1,64}}+ @ [\w-]{{1,63}}+ (?:\.[\w-]{{1,63}}+)+
    | \b (?i: (?:https?|ftp):// | www\. )
      (?: {_IN_URL} | \( {_IN_URL}{{0,200}}+ \) | \[ {_IN_URL}{{0,200}}+ \] )+ (?<![.,;:!?'’…])
    | (?<![\w\#@&]) [\#@] (?=\d*+[^\W\d]) \w++
    | \p{{Regional_Indicator}}{{2}} | [\d\#*] \ufe0f? \u20e3 | {_PICTURE} (?: \u200d {_PICTURE}? )*+
    | (?<!\w) [\w--[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Thai}}]]{{100,}}+
    """,
    regex.VERBOSE | regex.V1,
)

SEPARATOR = r"\s\p{Cc}\u200b\ufeff"
"""The inside of a character class: what stands between words, and belongs to none."""

_ATOM = regex.compile(
    rf"(?:[\p{{L}}--[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]][\p{{M}}\xad]*)+|\d+\p{{M}}*|(?![{SEPARATOR}])\X",
    regex.V1,
)
_CHUNK = regex.compile(rf"[^{SEPARATOR}]+")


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


def count_chunks(text: str) -> int:
    """The number of space-separated strings, which is quick to find and never more than the number of words."""
    return len(_CHUNK.findall(text))

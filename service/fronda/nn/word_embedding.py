"""A word's vector from its spelling alone: hashed affixes and shape, and pretrained piece vectors."""

import struct
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import torch
from torch import Tensor, nn

from fronda.nn.pieces import WORD_START, bundled_pieces
from fronda.text.atoms import WHOLE
from fronda.text.normalize import STRAIGHT_QUOTES
from fronda.text.patterns import Pattern

HASHES, PIECES = 8, 3
"""How many of each a word has."""
SPECIFIC = 3
"""The first hashes, which few other words share."""
CONTEXT = "\0"
"""Stands on both sides of a character that is given with its neighbours, as in a script without spaces."""

_DOUBLE_QUOTES = set("“”„«»")
_pack = struct.Struct(f"={HASHES + PIECES}I").pack
_KEPT = 12  # characters at each end of a long word
_PLAIN = Pattern("[a-zA-Zà-öø-ÿа-яА-Я]+")
_INVISIBLE = Pattern(r"[\p{Cf}\p{Cs}\p{Variation_Selector}]")
_SHAPES = [
    (Pattern(pattern), name)
    for pattern, name in [
        (r"\p{Lu}{3,}", "AAA"),
        (r"\p{Lu}", "A"),
        (r"[\p{Ll}\p{Lo}\p{M}]+", "a"),
        (r"\d", "0"),
    ]
]


class WordEmbedding(nn.Module):
    """The hashing trick (Weinberger et al., 2009) over a word's features, joined with its pieces' vectors."""

    def __init__(self, buckets: int, bucket_size: int, size: int) -> None:
        super().__init__()
        self._pieces = bundled_pieces()
        self.hashed = nn.Parameter(torch.zeros(buckets, bucket_size))
        self.project = nn.Linear(HASHES * bucket_size + PIECES * self._pieces.size, size)

    def forward(self, features: Tensor, kept: Tensor | None = None) -> Tensor:
        """[words, size] from `word_features`. In training, `kept` has 0 for each feature that is dropped."""
        hashed = nn.functional.embedding(features[:, :HASHES] % len(self.hashed), self.hashed)
        pieces = self._pieces.vectors(features[:, HASHES:]).to(hashed.dtype)
        if kept is not None:
            hashed, pieces = hashed * kept[:, :HASHES, None], pieces * kept[:, HASHES:, None]
        return self.project(torch.cat([hashed.flatten(1), pieces.flatten(1)], 1))


def word_features(forms: Sequence[str]) -> Tensor:
    """[forms, HASHES + PIECES]."""
    rows = b"".join([_features(form if len(form) < 64 else _shortened(form)) for form in forms])
    return torch.frombuffer(bytearray(rows), dtype=torch.int32).view(len(forms), -1)


def _shortened(form: str) -> str:
    return _kind(form) or form[: 2 * _KEPT] + form[-2 * _KEPT :]


@lru_cache(maxsize=1 << 16)
def _features(form: str) -> bytes:
    texts, pieces = _of_character(*form.split(CONTEXT)) if form.count(CONTEXT) == 2 else _of_word(form)
    return _pack(*map(crc32, map(str.encode, texts), range(HASHES)), *pieces)


def _of_word(form: str) -> tuple[list[str], list[int]]:
    quote = form if form in _DOUBLE_QUOTES else ""  # Its shape tells whether it opens or closes.
    if not (form.isascii() and form.isalnum()) and not _PLAIN.fullmatch(form):
        form = _kind(form) or unicodedata.normalize("NFC", _INVISIBLE.sub("", form)).translate(
            STRAIGHT_QUOTES
        )
    if len(form) > 2 * _KEPT:
        form = form[:_KEPT] + form[-_KEPT:]
    if form.isdecimal() and len(form) > 2:
        form = form[0] + "0" * (len(form) - 1)
    word, pieces = form.lower(), bundled_pieces()
    first, length = pieces.first(WORD_START + word)
    rest = word[max(length - 1, 0) :]
    last = pieces.last(word if length < 2 else rest)[0] if rest else first
    as_typed = first if form == word else pieces.first(WORD_START + form.capitalize())[0]
    shape = f"{quote or _shape(form)} {min(len(form), 7)} {form.isascii()} {min(len(rest), 3)}"
    return [word, word[-6:], word[:3], word[-2:], word[-3:], word[-4:], rest, shape], [first, last, as_typed]


def _of_character(before: str, character: str, after: str) -> tuple[list[str], list[int]]:
    """The longest pieces that begin with it, end with it and follow it show where the known words are."""
    before, character, after = (unicodedata.normalize("NFC", part) for part in (before, character, after))
    pieces = bundled_pieces()
    found = [pieces.first(character + after), pieces.last(before + character), pieces.first(after)]
    begun, ended, following = (length for _, length in found)
    sizes = [f"{begun - len(character)} {ended - len(character)}", f"{following} {begun == len(character)}"]
    script = unicodedata.name(character[0], "").partition(" ")[0]
    left, right = before[-1:], after[:1]
    grams = [left + character + right, character + after[:2], left + character, character + right, character]
    return [*grams, *sizes, script], [row for row, _ in found]


def _shape(form: str) -> str:
    if form.isalpha() and (form.islower() or form.istitle()):
        return "a" if form.islower() else "A" + "a" * (len(form) > 1)
    for pattern, name in _SHAPES:
        form = pattern.sub(name, form)
    return form[:8]


def _kind(form: str) -> str | None:
    """One form for all addresses, one for all handles, one for all hashtags and one for all emoji."""
    if form.isalpha() or not WHOLE.fullmatch(form):
        return None
    if form[0] in "#@":
        return f"{form[0]}name"
    return "😀" if not form[0].isalnum() else "a@b.com" if "@" in form else "http://a.com"

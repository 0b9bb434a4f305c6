"""What the network reads of a text, in training and in use: each atom's form, and the gap after it."""

import unicodedata
from bisect import bisect
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from torch import Tensor

from fronda.nn.word_embedding import CONTEXT, word_features
from fronda.text.atoms import MARK, UNSPACED, WHOLE
from fronda.text.lines import LINE_BREAK, LineBreaks, certain_ends
from fronda.text.patterns import Pattern

NO_GAP, SPACE, END, LINE = range(4)
"""The kinds of gap. Those from LINE on are line breaks, by the line's length and by how full it is."""

_LENGTHS = (16, 30, 44, 58, 86, 125)  # in characters
_FULLNESS = (0.45, 0.7, 0.85, 0.95, 1.0)
GAPS = LINE + (len(_LENGTHS) + 1) * (len(_FULLNESS) + 1)
LINE_CONTEXT = 500
"""How many characters on each side of a line break are looked at."""

_UNSPACED_RUN = Pattern(rf"[{UNSPACED}][{UNSPACED}{MARK}]*+", regex.V1)
_NEIGHBOURS = 8  # characters on each side of one in a script without spaces


class Inputs(NamedTuple):
    """Consecutive atoms of a text."""

    starts: np.ndarray
    ends: np.ndarray
    gaps: np.ndarray
    """The kind of the gap after each. The last is END."""
    is_whole: np.ndarray
    """Whether it is an address, a handle or an emoji, which is a token by itself."""
    features: Tensor
    """Of each distinct form."""
    forms: np.ndarray
    """Each atom's row of `features`."""

    @classmethod
    def read(cls, text: str, spans: Sequence[tuple[int, int]], line_breaks: LineBreaks) -> "Inputs":
        starts, ends = np.fromiter(chain.from_iterable(spans), np.int64, 2 * len(spans)).reshape(-1, 2).T
        forms = [text[start:end] for start, end in spans]
        _add_neighbours(forms, text, starts, ends)
        rows = {form: row for row, form in enumerate(dict.fromkeys(forms))}
        is_whole = np.array([_is_whole(form) for form in rows])
        row_of = np.fromiter(map(rows.__getitem__, forms), np.int64, len(forms))
        gaps = _gaps(text, starts, ends, line_breaks)
        return cls(starts, ends, gaps, is_whole[row_of], word_features(list(rows)), row_of)


def _is_whole(form: str) -> bool:
    return len(form) >= 100 or not (form.isalpha() or form[0] == CONTEXT or not WHOLE.fullmatch(form))


def _add_neighbours(forms: list[str], text: str, starts: np.ndarray, ends: np.ndarray) -> None:
    first, last = max(0, int(starts[0]) - _NEIGHBOURS), int(ends[-1]) + _NEIGHBOURS
    if max(text[first:last]) < "\u0e00":
        return
    for run in _UNSPACED_RUN.finditer(text, first, last):
        low, high = run.span()
        inside = slice(*starts.searchsorted([low, high]))
        for i, (start, end) in enumerate(zip(starts[inside].tolist(), ends[inside].tolist()), inside.start):
            if end <= high and end - start <= _NEIGHBOURS:
                before, after = (
                    text[max(low, start - _NEIGHBOURS) : start],
                    text[end : min(high, end + _NEIGHBOURS)],
                )
                forms[i] = CONTEXT.join((before, forms[i], after))


def _gaps(text: str, starts: np.ndarray, ends: np.ndarray, line_breaks: LineBreaks) -> np.ndarray:
    gaps = np.append((starts[1:] > ends[:-1]) * SPACE, END)
    breaks = [match.start() for match in LINE_BREAK.finditer(text, starts[0], starts[-1])]
    is_end = certain_ends(line_breaks).search
    for atom in dict.fromkeys((ends.searchsorted(breaks, "right") - 1).tolist()):
        start, end = int(ends[atom]), int(starts[atom + 1])
        if is_end(text, start, end):
            gaps[atom] = END
        elif line_breaks == "auto":
            gaps[atom] = _line_break(text, start, end)
    return gaps


def _line_break(text: str, start: int, end: int) -> int:
    """A wrapped line is full: with the next line's first word, it would be longer than the lines around it."""
    before = LINE_BREAK.split(text[max(0, start - LINE_CONTEXT) : start])[-2:]
    after = LINE_BREAK.split(text[end : end + LINE_CONTEXT], 1)[0].split()
    lengths = [_length(line.split()) for line in before]
    width = min(max(*lengths, _length(after), 1), 2 * _LENGTHS[-1])
    fullness = (lengths[-1] + 1 + _length(after[:1])) / width
    return LINE + bisect(_LENGTHS, lengths[-1]) * (len(_FULLNESS) + 1) + bisect(_FULLNESS, fullness)


def _length(words: list[str]) -> int:
    return len(unicodedata.normalize("NFC", " ".join(words)))

"""The language of each paragraph or item, from its own letters and from those around it.

A decision depends only on the text within `CONTEXT` characters, so it is the same wherever a long text is cut.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from fronda.text.language import MAIN_LANGUAGES, Identifier
from fronda.text.lines import PARAGRAPH_BREAK
from fronda.text.patterns import Pattern

_SAMPLE = 250  # characters that are read at each end of a passage
_WINDOW = 1000  # characters on each side whose passages are its surroundings
_NEXT_TO = 40  # A passage within this many has more say.
_LONG = 2000  # A paragraph of more characters is decided piece by piece.
_BLOCK = 2048  # passages that are scored at a time
ITEM_CONTEXT = _WINDOW + _SAMPLE
CONTEXT = 2 * _LONG + ITEM_CONTEXT

# These were tuned on dev files. The first three are log-odds.
_PRIOR = 14.0  # for a main language
_CLEAR = 22.0  # for a passage's own language, over that of its surroundings
_FOREIGN = 4.0  # for a language that no model has, times the root of the length
_LEAST_BYTES = 12  # of letters, for such a language to be believed at all
_ENOUGH_BYTES = 200  # on one side, for that side to have a say by itself

_LETTER = Pattern(r"\p{L}")
# A language can change only here, so a full stop must follow a word that is too long for an abbreviation.
_PIECE_END = Pattern(
    r"""(?<=\p{Ll}{5}[.!?]) \s++ (?=\p{Lu}) | (?<=\p{Lo}{3}[.!?؟۔]) \s++ | (?<=\p{L}{3}[。！？])
    | (?<=\S) [^\S\r\n]*+ [\r\n] \s*+""",
    regex.VERBOSE,
)


class Choice(NamedTuple):
    """The language to parse a passage as."""

    lang: str | None
    foreign: str | None = None
    """The language that it is clearly in, if that is not among those to choose from."""


class Passage(NamedTuple):
    """A paragraph, a piece of a long one, or an item. `start` and `end` count through all of them."""

    start: int
    end: int
    is_piece: bool = False
    """A piece has no language of its own, since a paragraph may quote a sentence in another."""


def passages(text: str) -> list[Passage]:
    """The paragraphs, or the pieces of a long one. A paragraph without letters goes with the next."""
    found, start = list[Passage](), 0
    while start < len(text):
        letter = _LETTER.search(text, start)
        blank_line = letter and PARAGRAPH_BREAK.search(text, letter.end())
        end = blank_line.end() if blank_line else len(text)
        is_long = end - start > _LONG
        for cut in [
            *(match.end() for match in (_PIECE_END.finditer(text, start, end) if is_long else ())),
            end,
        ]:
            if cut > start:
                found.append(Passage(start, cut, is_long))
            start = cut
    return found


def detect(
    identifier: Identifier, text: str, parts: Sequence[Passage], known: Sequence[str]
) -> Iterator[Choice]:
    """For each passage in turn, one of the `known` languages, or of all if there are none."""
    for first in range(0, len(parts), _BLOCK):
        block = parts[first : first + _BLOCK]
        low = bisect_left(parts, block[0].start - _WINDOW, key=lambda part: part.end)
        high = max(
            first + len(block), bisect_left(parts, block[-1].end + _WINDOW, key=lambda part: part.start)
        )
        yield from _Evidence(identifier, text, parts[low:high]).choices(known)[first - low :][: len(block)]


class _Evidence:
    """The scores of some passages of a text, and of what stands before and after each."""

    def __init__(self, identifier: Identifier, text: str, parts: Sequence[Passage]) -> None:
        self._unknown = identifier.unknown
        self._languages, self._is_piece = (
            identifier.languages,
            np.array([part.is_piece for part in parts], bool),
        )
        heads, tails = np.zeros(
            (2, len(parts), len(self._languages) + 1), np.float32
        )  # The last column has the bytes.
        for head, tail, (start, end, _) in zip(heads, tails, parts):
            head[:-1], head[-1] = identifier.scores(text[start : min(end, start + _SAMPLE)])
            if end - start > _SAMPLE:
                tail[:-1], tail[-1] = identifier.scores(text[end - _SAMPLE : end])
        starts, ends = np.array([part[:2] for part in parts], int).reshape(-1, 2).T
        self._own = (heads + tails).round()  # Whole numbers add up alike in any order.
        tails = np.where((ends - starts > _SAMPLE)[:, None], tails, heads)
        places = np.arange(len(parts))
        self._before, self._after = np.zeros((2, *self._own.shape), np.float32)
        for reach, weight in ((_WINDOW, 1), (_NEXT_TO, 3)):
            self._before += weight * _sums(tails, ends.searchsorted(starts - reach), places)
            self._after += weight * _sums(heads, places + 1, starts.searchsorted(ends + reach))

    def choices(self, known: Sequence[str]) -> list[Choice]:
        """With no letters to go by, the first of the `known` is taken."""
        is_known, prior = _priors(tuple(self._languages), tuple(known))
        rows, whole = np.arange(len(self._own)), self._before + self._own + self._after

        def log_posterior(evidence: np.ndarray) -> np.ndarray:
            size = evidence[:, -1:] * self._unknown.isdisjoint(known)
            return (
                evidence[:, :-1]
                + prior
                - ~is_known * np.where(size < _LEAST_BYTES, 1e6, _FOREIGN * np.sqrt(size))
            )

        sides = [
            np.where(side[:, -1:] < _ENOUGH_BYTES, whole, side + self._own)
            for side in (self._before, self._after)
        ]
        before, after = (log_posterior(side).argmax(1) for side in sides)
        own = log_posterior(self._own)
        plain = self._own[:, :-1]
        goes_with_before = plain[rows, before] + prior[before] > plain[rows, after] + prior[after]
        around = np.where(goes_with_before, before, after)
        is_clear = (
            own.max(1) - np.maximum(own[rows, around], plain[rows, around]) > _CLEAR
        ) & ~self._is_piece
        best = np.where(is_clear, own.argmax(1), around)
        source = np.where(is_clear[:, None], self._own, np.where(goes_with_before[:, None], *sides))
        nearest = np.where(is_known, log_posterior(source), -np.inf).argmax(1)
        return [
            Choice(self._languages[near], None if is_known[found] else self._languages[found])
            if known or size
            else Choice(None)
            for found, near, size in zip(best.tolist(), nearest.tolist(), whole[:, -1].tolist())
        ]


@lru_cache(maxsize=64)
def _priors(languages: tuple[str, ...], known: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    is_known = np.isin(languages, known) if known else np.ones(len(languages), bool)
    return is_known, _PRIOR * np.isin(languages, MAIN_LANGUAGES) * is_known + 0.1 * np.isin(
        languages, known[:1]
    )


def _sums(rows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    totals = np.concatenate([np.zeros((1, rows.shape[1])), rows.round().cumsum(0, float)])
    return (totals[ends] - totals[starts]).astype(np.float32)

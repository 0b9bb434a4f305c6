"""The text that a UDPipe tokenizer was trained to read, and the way back to offsets in the original."""

import unicodedata
from bisect import bisect_right

from fronda.text.atoms import SEPARATOR, WHOLE
from fronda.text.normalize import STRAIGHT_QUOTES
from fronda.text.patterns import Pattern

PLACEHOLDER = "¤"

_ODD = Pattern(
    rf"""(?P<whole>{WHOLE.pattern})
    | (?P<gap> [{SEPARATOR}\p{{Cf}}]{{2,}} | [[{SEPARATOR}\p{{Cf}}]--[\x20]] )
    | [^{SEPARATOR}] [[\p{{M}}\p{{Cf}}]--[{SEPARATOR}]]+""",
    WHOLE.flags,
)


class NormalizedText:
    """Single spaces, plain quotes, one character for a letter and its marks, and one for a URL or an emoji."""

    def __init__(self, source: str) -> None:
        self._here, self._there = [0], [0]  # From each of these pairs on, the two texts run in step.
        pieces, length, done = [], 0, 0
        for match in _ODD.finditer(source):
            start, end = match.span()
            if match["whole"]:
                steps = [(" ", start), (PLACEHOLDER, end), (" ", end)]
            else:
                steps = [(" " if match["gap"] else unicodedata.normalize("NFC", match[0][:8])[0], end)]
            pieces.append(source[done:start])
            length, done = length + start - done, end
            for character, there in steps:
                pieces.append(character)
                length += 1
                self._here.append(length)
                self._there.append(there)
        self.text = "".join([*pieces, source[done:]]).translate(STRAIGHT_QUOTES)

    def source_offset(self, offset: int) -> int:
        i = bisect_right(self._here, offset) - 1
        return self._there[i] + offset - self._here[i]

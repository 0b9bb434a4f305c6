"""Where the words and arcs of an arc diagram go, so that no label touches another."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from fronda.ud import tree
from fronda.ud.word import SentenceLike

WORD_SIZE, LABEL_SIZE = 16, 11
_GAP = 18  # between words
_FOOT = 7  # between the arcs that meet one word
_LONGEST = 40  # characters of a word that are drawn


@dataclass(frozen=True)
class Arc:
    """Where the arc to one word is drawn."""

    word: int
    level: int
    """From 1. Two arcs that share any of their width are never on one level."""
    start: float
    """At the head. The root's arc comes straight down, so it starts where it ends."""
    end: float


def shown(text: str) -> str:
    """A text as it is drawn: cut short, and with nothing that XML forbids."""
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
    return "".join("\ufffd" if unicodedata.category(c) == "Cc" or c in "\ufffe\uffff" else c for c in text)


def width(text: str, size: int) -> float:
    """A generous guess, since the font is the reader's."""
    return size * sum(map(_ems, shown(text)))


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or unicodedata.category(character) == "So":
        return 1.25
    if character in "mwMW@%—…":
        return 1
    return 0.42 if character in "iljtfr.,:;!'()" else 0.8 if character.isupper() else 0.66


class Layout:
    """The positions of one sentence's words and arcs, in pixels."""

    def __init__(self, sentence: SentenceLike) -> None:
        heads = [head for head, _ in sentence.arcs]
        feet = _feet(heads)
        self.widths = [
            max(width(word.form, WORD_SIZE), width(word.upos or "", LABEL_SIZE), _FOOT * len(feet[word.id]))
            for word in sentence.words
        ]
        for token in sentence.tokens:
            for word in token.words:
                self.widths[word - 1] = max(
                    self.widths[word - 1], width(token.text, LABEL_SIZE) / len(token.words)
                )

        def foot(word: int, other: int) -> float:
            return _FOOT * (feet[word].index(other) - (len(feet[word]) - 1) / 2)

        # An arc's label fits between its ends: each word stands far enough from those that it is tied to.
        self.centres = [0.0]
        for word in range(1, len(heads) + 1):
            before = self.widths[word - 2] / 2 if word > 1 else 0
            room = max(self.widths[word - 1], width("root", LABEL_SIZE) * (heads[word - 1] == 0))
            x = self.centres[-1] + before + _GAP + room / 2
            for other in feet[word]:
                if 0 < other < word:
                    label = sentence.words[(word if heads[word - 1] == other else other) - 1].deprel or ""
                    apart = width(label, LABEL_SIZE) + _GAP + foot(other, word) - foot(word, other)
                    x = max(x, self.centres[other] + apart)
            self.centres.append(x)
        self.width = self.centres[-1] + self.widths[-1] / 2 + _GAP + LABEL_SIZE

        levels = _levels(heads)
        self.top = max(levels.values(), default=0) + 1
        self.arcs = []
        for word, head in enumerate(heads, 1):
            end = self.centres[word] + foot(word, head)
            start = self.centres[head] + foot(head, word) if head else end
            self.arcs.append(Arc(word, levels.get(word, self.top), start, end))
        if _is_right_to_left(sentence):
            self.centres = [self.width - x for x in self.centres]
            self.arcs = [Arc(a.word, a.level, self.width - a.start, self.width - a.end) for a in self.arcs]


def _feet(heads: list[int]) -> list[list[int]]:
    """For each word, the words that it is tied to, in the order in which their arcs meet it from the left."""
    feet = tree.dependents(heads)
    for word, head in enumerate(heads, 1):
        feet[word] = sorted([*feet[word], head], key=lambda other: (other > word, -other))
    return feet


def _levels(heads: list[int]) -> dict[int, int]:
    """Shorter arcs lie lower."""
    skyline, levels = [0] * len(heads), {}
    for word, head in sorted(enumerate(heads, 1), key=lambda arc: abs(arc[0] - arc[1])):
        if head:
            left, right = sorted((word, head))
            levels[word] = max(skyline[left:right]) + 1
            skyline[left:right] = [levels[word]] * (right - left)
    return levels


def _is_right_to_left(sentence: SentenceLike) -> bool:
    kinds = Counter(unicodedata.bidirectional(c) for word in sentence.words for c in word.form[:4])
    return kinds["R"] + kinds["AL"] > kinds["L"]

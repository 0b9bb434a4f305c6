"""The segmenter's training data: sentences as lists of labelled tokens."""

import random
from typing import NamedTuple

from fronda.store.segmenter import EditRule

CLOSED_CLASSES = {"ADP", "AUX", "CCONJ", "DET", "PRON", "SCONJ"}
NOMINAL = ("NOUN", "PROPN", "ADJ", "NUM")
FULL_STOPS = ".!?…。！？؟۔։"


class Token(NamedTuple):
    """A token and its labels. What is in doubt is left out of the loss."""

    text: str
    gap: str = " "
    """What follows it."""
    tag: str | None = None
    rule: EditRule | None = None
    is_doubtful: bool = False
    """It may be several tokens or several words."""
    may_end: bool = False
    """A sentence may or may not end after it."""


Tokens = list[Token]
"""A sentence. A gap of two line breaks after its last token ends a paragraph."""

PARAGRAPH = "\n\n"


def sign(text: str, gap: str = " ") -> Token:
    return Token(text, gap, "PUNCT")


def with_gap(tokens: Tokens, gap: str) -> Tokens:
    """The same tokens, with this gap after the last."""
    return tokens if tokens[-1].gap == gap else [*tokens[:-1], tokens[-1]._replace(gap=gap)]


def capitalized(tokens: Tokens) -> Tokens:
    first = tokens[0]
    return [first._replace(text=first.text[0].upper() + first.text[1:]), *tokens[1:]]


def without_stop(tokens: Tokens) -> Tokens:
    """The sentence without the sign that ends it."""
    if len(tokens) > 1 and tokens[-1].text in FULL_STOPS:
        return with_gap(tokens[:-1], tokens[-1].gap)
    return tokens


def phrase(tokens: Tokens, most: int, rng: random.Random) -> Tokens:
    """Some words that could stand alone: they begin a sentence or a noun phrase, and end in a noun or the like."""
    starts = [
        i
        for i in range(1, len(tokens))
        if tokens[i].tag in ("DET", "NOUN", "VERB") and tokens[i - 1].gap and tokens[i - 1].tag != "DET"
    ]
    rest = tokens[rng.choice(starts) if starts and rng.random() < 0.6 else 0 :]
    ends = [
        i + 1
        for i, token in enumerate(rest[: min(most, len(rest) - 1)])
        if token.tag in NOMINAL
        and rest[i + 1].tag not in NOMINAL
        and (token.gap or rest[i + 1].tag == "PUNCT")
    ]
    return with_gap(rest[: rng.choice(ends)] if ends else without_stop(tokens), " ")

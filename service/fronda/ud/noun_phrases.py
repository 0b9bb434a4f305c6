"""Flat noun phrases, also called noun chunks: a nominal and its own modifiers, without any phrase or clause inside."""

from collections import defaultdict
from typing import NamedTuple

from fronda.ud.word import SentenceLike, Word

_TAGS = ("NOUN", "PROPN", "PRON")
_UNTAGGED = ("nsubj", "obj", "iobj", "obl", "nmod", "appos", "vocative")  # for a model that gives no UPOS
_NO_PHRASE = ("expl", "fixed", "det", "case", "mark", "cc", "cop", "goeswith", "reparandum")
_INSIDE = ("det", "amod", "nummod", "compound", "flat", "fixed", "goeswith", "clf")
_BEFORE = ("nmod",)  # as a possessor is
_SIGNS = "-–/&'’"


class NounPhrase(NamedTuple):
    """Its offsets are those of its sentence's words."""

    text: str
    start: int
    end: int
    word: Word
    """Its head."""


def noun_phrases(sentence: SentenceLike) -> list[NounPhrase]:
    words, below = sentence.words, defaultdict[int, list[Word]](list)
    for word in words:
        below[word.head or 0].append(word)
    is_fused = {
        i
        for t in sentence.tokens
        for i in t.words
        if len(t.words) > 1 and words[i - 1].end - words[i - 1].start == t.end - t.start
    }
    found, taken, queue = list[NounPhrase](), set[int](), list(below[0])
    for word in queue:  # from the root down, so that a phrase takes in the smaller ones
        queue += below[word.id]
        is_nominal = word.upos in _TAGS if word.upos else _relation(word) in _UNTAGGED
        if not is_nominal or word.id in taken or word.id in is_fused or _relation(word) in _NO_PHRASE:
            continue
        inside = _modifiers(word, below) - taken - is_fused
        first = last = word.id
        while first - 1 in inside or (first - 2 in inside and words[first - 2].form in _SIGNS):
            first -= 1
        while last + 1 in inside or (last + 2 in inside and words[last].form in _SIGNS):
            last += 1
        while _relation(words[first - 1]) in ("cc", "punct", "case") and first < word.id:
            first += 1
        while _relation(words[last - 1]) in ("cc", "punct", "case") and last > word.id:
            last -= 1
        taken.update(range(first, last + 1))
        start, end = words[first - 1].start, words[last - 1].end
        offset = sentence.tokens[0].start - sentence.text.index(sentence.tokens[0].text)
        found.append(NounPhrase(sentence.text[start - offset : end - offset], start, end, word))
    return sorted(found, key=lambda phrase: phrase.start)


def _modifiers(head: Word, below: dict[int, list[Word]]) -> set[int]:
    """All below a modifier that comes before the head, and only the plain modifiers of one that follows it."""
    found = [
        word
        for word in below[head.id]
        if _relation(word) in _INSIDE or (word.id < head.id and _relation(word) in _BEFORE)
    ]
    for word in found:
        plain = (*_INSIDE, "advmod")
        found += [other for other in below[word.id] if word.id < head.id or _relation(other) in plain]
    return {word.id for word in found}


def _relation(word: Word) -> str:
    return (word.deprel or "").partition(":")[0]

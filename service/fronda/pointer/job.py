"""One sentence in the pointer method: what goes into the step, and the Sentence made of what comes out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fronda.engine.method import Task
from fronda.pointer.encoding import Encoded
from fronda.pointer.lemmas import Lemmatizer
from fronda.ud.sentence import Alternative, Sentence, Word


class Tags(NamedTuple):
    upos: str | None
    feats: str | None
    rules: list[str]
    """The likeliest lemma rules."""


class Tree(NamedTuple):
    score: float
    arcs: list[tuple[int, str, float]]
    """Head, relation and confidence."""


@dataclass(slots=True)
class PointerJob:
    task: Task
    encoded: Encoded
    style: int
    lemmatizer: Lemmatizer
    allowed: np.ndarray | None
    """With keep_heads, the arcs that are left open."""
    tokens: int
    memory: int = 0

    def start(self) -> None:
        """It holds nothing between steps, since it takes only one."""

    release = start

    def advance(self, output: tuple[list[Tags], list[Tree]]) -> Sentence:
        tags, trees = output
        columns = [self._columns(word, word_tags) for word, word_tags in zip(self.task.sentence.words, tags)]
        best, *others = (
            Alternative(
                tree.score,
                [
                    Word(w.id, w.form, lemma, upos, w.xpos, feats, head, deprel, w.deps, w.misc, confidence)
                    for w, (lemma, upos, feats), (head, deprel, confidence) in zip(
                        self.task.sentence.words, columns, tree.arcs
                    )
                ],
            )
            for tree in trees
        )
        return replace(self.task.sentence, words=best.words, score=best.score, alternatives=others)

    def _columns(self, word: Word, tags: Tags) -> tuple[str | None, str | None, str | None]:
        """What was sent stays, and what is empty is filled in."""
        upos = word.upos or tags.upos
        lemma = word.lemma or (self.lemmatizer.lemma(word.form, upos, tags.rules) if tags.rules else None)
        return lemma, upos, word.feats or tags.feats

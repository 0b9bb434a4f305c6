"""One sentence in the pointer method: what goes into the step, and the Sentence made of what comes out."""

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fronda.engine.method import Task
from fronda.methods.pointer.language import Language
from fronda.nn.backbones.protocol import EncoderInput
from fronda.ud.sentence import Sentence
from fronda.ud.word import Alternative, Word

Tags = dict[str, list[str | None]]
"""For each field of `Word` that the model predicts, each word's value."""


class Tree(NamedTuple):
    """One decoded tree and its log-score."""

    score: float
    heads: list[int]
    labels: list[str]
    confidences: list[float]


Output = tuple[Tags, list[Tree]]
"""One sentence's share of a step."""


@dataclass(slots=True)
class PointerJob:
    """A sentence that takes a single step, and so holds no memory between steps."""

    task: Task
    encoder_input: EncoderInput
    treebank: int
    """The row of the treebank embedding whose conventions the answer follows."""
    language: Language
    allowed: np.ndarray | None
    """With keep_heads, the arcs that are left open."""
    tokens: int
    memory: int = 0

    def start(self) -> None:
        """There is nothing to allocate or to free."""

    release = start

    def advance(self, output: Output) -> Sentence:
        """The task's own sentence is filled in. Of its tags, those that were sent stay."""
        tags, (best, *others) = output
        sentence = self.task.sentence
        columns = (tags.get(field, repeat(None)) for field in ("lemma", "upos", "xpos", "feats"))
        for word, lemma, upos, xpos, feats in zip(sentence.words, *columns):
            word.lemma, word.upos = word.lemma or lemma, word.upos or upos
            word.xpos, word.feats = word.xpos or xpos, word.feats or feats
        for word, head, label, confidence in zip(sentence.words, best.heads, best.labels, best.confidences):
            word.head, word.deprel, word.confidence = head, label, confidence
        sentence.score = best.score
        sentence.alternatives = [Alternative(tree.score, _with_arcs(sentence.words, tree)) for tree in others]
        return sentence


def _with_arcs(words: list[Word], tree: Tree) -> list[Word]:
    return [
        Word(w.id, w.form, w.lemma, w.upos, w.xpos, w.feats, head, label, w.deps, w.misc, p, w.start, w.end)
        for w, head, label, p in zip(words, tree.heads, tree.labels, tree.confidences)
    ]

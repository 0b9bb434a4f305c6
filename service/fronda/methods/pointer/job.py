"""One sentence in the pointer method: what goes into the step, and the Sentence made of what comes out."""

from dataclasses import dataclass, replace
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
    arcs: list[tuple[int, str, float]]
    """Head, relation and confidence."""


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

    def advance(self, output: tuple[Tags, list[Tree]]) -> Sentence:
        tags, (best, *others) = output
        words = _with_arcs(self.task.sentence.words, best)
        for field, values in tags.items():
            for word, value in zip(words, values):
                if not getattr(word, field):  # What was sent stays.
                    setattr(word, field, value)
        alternatives = [Alternative(tree.score, _with_arcs(words, tree)) for tree in others]
        return replace(self.task.sentence, words=words, score=best.score, alternatives=alternatives)


def _with_arcs(words: list[Word], tree: Tree) -> list[Word]:
    return [
        Word(
            w.id,
            w.form,
            w.lemma,
            w.upos,
            w.xpos,
            w.feats,
            head,
            deprel,
            w.deps,
            w.misc,
            confidence,
            w.start,
            w.end,
        )
        for w, (head, deprel, confidence) in zip(words, tree.arcs)
    ]

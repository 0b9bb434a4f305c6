"""`keep_heads`: the arcs that a half-annotated sentence leaves open."""

from collections.abc import Iterable, Sequence

import numpy as np

from fronda.errors import InputError
from fronda.ud import tree
from fronda.ud.word import Word


def allowed_arcs(words: Sequence[Word]) -> np.ndarray:
    """[words, 1 + words] of bool. Raises if no tree fits what the words say."""
    allowed = np.ones((len(words), len(words) + 1), bool)
    heads = [0 if word.head is None and tree.is_root(word.deprel or "") else word.head for word in words]
    for row, word, head in zip(allowed, words, heads):
        if head is not None:
            if why := tree.arc_fault(head, word.deprel, len(words)):
                raise _impossible([word], why)
            row[:] = np.arange(len(row)) == head
        elif word.deprel:
            row[0] = False
    if len(roots := [word for word, head in zip(words, heads) if head == 0]) > 1:
        raise _impossible(roots, "each is a root, and a tree has one")
    if cycle := tree.cycle([head or 0 for head in heads]):
        raise _impossible([words[i - 1] for i in cycle], "the heads form a cycle")
    if not allowed[:, 0].any():
        raise _impossible([w for w in words if w.head is None], "no word is left that can be the root")
    return allowed


def _impossible(words: Iterable[Word], why: str) -> InputError:
    named = ", ".join(f"word {word.id} ({word.form[:40]})" for word in words)
    return InputError(f"no tree keeps the heads of {named}: {why}")

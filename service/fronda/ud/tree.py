"""The shape of a tree: whether it is one, and how its crossing arcs are lifted (pseudo-projective parsing).

Brackets in word order can show only projective trees. `lift` moves each crossing arc up to an
ancestor and notes the old head's relation in the label, as in `nmod^obj`; `lower` looks for that
head again. This is the "head" scheme of Nivre and Nilsson (2005).
"""

from collections import deque
from collections.abc import Sequence

from fronda.ud.word import Arc, Word

MARK = "^"


def fault(words: Sequence[Word]) -> tuple[int, str] | None:
    """The first word that keeps `words` from being a UD tree, and why; None for a tree."""
    for word in words:
        if word.head is None or word.deprel is None:
            return word.id, "HEAD or DEPREL is missing"
        if why := arc_fault(word.head, word.deprel, len(words)):
            return word.id, why
    heads = [word.head or 0 for word in words]
    children = dependents(heads)
    if len(children[0]) > 1:
        return children[0][1], "the sentence has a second root"
    return next(((word, "the heads form a cycle") for word in cycle(heads)), None)


def arc_fault(head: int, deprel: str | None, words: int) -> str | None:
    """Why no tree over so many words has this arc, if none has."""
    if head > words:
        return f"HEAD {head} is not a word of the sentence"
    if deprel and (head == 0) != is_root(deprel):
        return "the relation root must go with HEAD 0, and only with it"
    return None


def is_root(deprel: str) -> bool:
    return deprel.partition(":")[0] == "root"


def cycle(heads: Sequence[int]) -> list[int]:
    """The words of one cycle, if there is any."""
    astray = set(range(1, len(heads) + 1)).difference(_below(dependents(heads), 0))
    path: dict[int, int] = {}
    word = min(astray, default=0)
    while word and word not in path:
        path[word], word = len(path), heads[word - 1]
    return sorted(list(path)[path[word] :]) if word else []


def dependents(heads: Sequence[int]) -> list[list[int]]:
    """For each id, from 0, the ids that depend on it, in order."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    return children


def crossing(heads: Sequence[int]) -> list[int]:
    """The words whose arc passes over a word that is not below their head."""
    children = dependents(heads)
    below = [1 << word for word in range(len(heads) + 1)]  # bit sets
    for word in reversed(_below(children, 0)):
        below[heads[word - 1]] |= below[word]
    return [word for word, head in enumerate(heads, 1) if abs((1 << word) - (1 << head)) & ~below[head]]


def lift(arcs: Sequence[Arc]) -> list[Arc]:
    """The nearest projective tree, with a mark on each arc that moved."""
    heads = [head for head, _ in arcs]
    while words := crossing(heads):
        word = min(words, key=lambda word: abs(word - heads[word - 1]))
        heads[word - 1] = heads[heads[word - 1] - 1]
    return [
        (new, label if new == old else label + MARK + arcs[old - 1][1].partition(":")[0])
        for new, (old, label) in zip(heads, arcs)
    ]


def lower(arcs: Sequence[Arc]) -> list[Arc]:
    """Undo `lift`. A marked arc that finds no head of the named relation stays where it is."""
    heads = [head for head, _ in arcs]
    labels, _, wanted = zip(*(label.partition(MARK) for _, label in arcs))
    for word in _below(dependents(heads), 0):
        if not wanted[word - 1]:
            continue
        children = dependents(heads)
        children[heads[word - 1]].remove(word)  # A head from the word's own subtree would make a cycle.
        level = children[heads[word - 1]]
        while level:
            if found := [head for head in level if labels[head - 1].partition(":")[0] == wanted[word - 1]]:
                # An arc was lifted because it crossed, so prefer a head from which it does again.
                heads[word - 1] = min(found, key=lambda h: (not _crosses(heads, word, h), abs(h - word)))
                break
            level = [child for head in level for child in children[head]]
    return list(zip(heads, labels))


def _crosses(heads: list[int], word: int, head: int) -> bool:
    return word in crossing([*heads[: word - 1], head, *heads[word:]])


def _below(children: Sequence[Sequence[int]], top: int) -> list[int]:
    """The descendants of `top`, breadth first."""
    found, queue = [], deque(children[top])
    while queue:
        found.append(word := queue.popleft())
        queue += children[word]
    return found


def subtree(heads: Sequence[int], word: int) -> list[int]:
    """The ids of a word and of all below it, in order."""
    dependents: dict[int, list[int]] = {}
    for dependent, head in enumerate(heads, 1):
        dependents.setdefault(head, []).append(dependent)
    found = [word]
    for head in found:
        found += dependents.pop(head, ())
    return sorted(set(found))

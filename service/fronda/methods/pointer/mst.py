"""Exact k-best maximum spanning trees with one root, crossing arcs included."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from fronda.methods.pointer.chu_liu_edmonds import chu_liu_edmonds
from fronda.methods.pointer.layout import Layout

BANNED = -1e10
"""The score of an arc that may not be used."""
LOWEST = -1e3
"""No other arc may score below this, or above 0."""
_ROOT_PENALTY = 1e7  # More than any tree can gain from a second root, and less than one banned arc.

_Class = tuple[tuple[np.ndarray, int], ...]
"""The trees that, for each of these trees and words, have its heads before that word and not at it."""


def best_heads(scores: np.ndarray, layout: Layout) -> np.ndarray:
    """The best tree of each sentence. Each word takes its best head, and only where that is no tree is one searched."""
    heads = scores.argmax(1)
    above = np.append(layout.head_rows(heads), -1)
    for _ in range(
        int(layout.sizes.max()).bit_length()
    ):  # Pointer jumping: all that are in no cycle reach -1.
        above = above[above]
    is_faulty = np.add.reduceat(heads == 0, layout.starts, dtype=int) != 1
    is_faulty[layout.sentences[above[:-1] >= 0]] = True
    for sentence in is_faulty.nonzero()[0].tolist():
        rows = layout.rows(sentence)
        heads[rows] = _best(scores[rows, : layout.sizes[sentence] + 1].astype(np.float64))
    return heads


def best_trees(scores: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Scores and heads, best first. `scores` is [words, 1 + words]: a word, and its head from the root on.

    After each tree, the remaining ones fall into classes by the first word whose head differs (Lawler 1972).
    A class is searched only once its upper bound has come to the top.
    """
    words, ties = np.arange(len(scores)), count()
    # Minus the class's bound, or minus the score of its best tree once that is known.
    queue: list[tuple[float, int, _Class, np.ndarray | None]] = [(-np.inf, next(ties), (), None)]
    while queue:
        cost, _, trees, heads = heapq.heappop(queue)
        if heads is None:
            narrowed = _narrow(scores, trees)
            heads = _best(narrowed)
            score = narrowed[words, heads].sum()
            if score > BANNED / 2 and np.count_nonzero(heads == 0) == 1:
                heapq.heappush(queue, (-score, next(ties), trees, heads))
        else:
            yield float(-cost), heads
            for word, bound in enumerate(_bounds(_narrow(scores, trees), heads).tolist()):
                if bound > BANNED / 2:
                    heapq.heappush(queue, (max(cost, -bound), next(ties), (*trees, (heads, word)), None))


def _narrow(scores: np.ndarray, trees: _Class) -> np.ndarray:
    """A copy of the scores in which the arcs that no tree of the class has are banned."""
    narrowed = scores.astype(np.float64)
    for heads, word in trees:
        before = np.arange(word), heads[:word]
        kept = narrowed[before]
        narrowed[:word] = narrowed[word, heads[word]] = BANNED
        narrowed[before] = kept
    return narrowed


def _best(scores: np.ndarray) -> np.ndarray:
    """The best tree with one root. A penalty on the root's arcs leaves the order of such trees as it is.

    It grows until the best of all trees has one root, since the search takes longer the larger it is.
    """
    penalty, is_root = _least_penalty(scores) * 1.001, np.eye(1, scores.shape[1])
    while True:
        heads = chu_liu_edmonds(scores - is_root * penalty)
        if np.count_nonzero(heads) == len(heads) - 1 or penalty == _ROOT_PENALTY:
            return heads
        penalty = 2 * penalty + 2 if penalty < 20 else _ROOT_PENALTY


def _least_penalty(scores: np.ndarray) -> float:
    """The penalty on the root's arcs that leaves one word that wants to be the root."""
    preferences = np.sort(scores[:, 0] - scores[:, 1:].max(axis=1))
    return min(max(float(preferences[-2:][0]), 0), -LOWEST)


def _bounds(scores: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """For each word, the most that a tree can score which first leaves `heads` there."""
    penalty = _least_penalty(scores)
    scores[:, 0] -= penalty
    words, most = np.arange(len(scores)), scores.max(axis=1)
    losses = most[:, None] - scores
    top = most.sum() + penalty - _open_cycles(losses)
    own = losses[words, heads]
    losses[words, heads] = -BANNED
    return top - (own.cumsum() - own) - losses.min(axis=1)


def _open_cycles(losses: np.ndarray) -> float:
    """What every tree must lose because the best heads form cycles. It is taken out of `losses`.

    Some arc enters each cycle, so the cheapest one's loss is certain. The cycle then counts as one node.
    """
    group, entering = np.arange(len(losses) + 1), [0, *losses.argmin(axis=1).tolist()]
    rooted, certain = {0}, 0.0
    for word in range(1, len(group)):
        path, node = list[int](), int(group[word])
        while node not in rooted:
            if node in path:
                inside = np.isin(group, path[path.index(node) :])
                group[inside], path = node, path[: path.index(node)]
                arcs = np.ix_(inside[1:], ~inside)
                cheapest = losses[arcs].min(axis=0)
                entering[node] = arcs[1][0, cheapest.argmin()]
                losses[arcs] -= cheapest.min()
                certain += cheapest.min()
            path.append(node)
            node = int(group[entering[node]])
        rooted.update(path)
    return certain

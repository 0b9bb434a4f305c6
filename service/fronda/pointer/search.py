"""The best trees with one root, found exactly, crossing arcs included."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np
from ufal.chu_liu_edmonds import chu_liu_edmonds

BANNED = -1e10
"""The score of an arc that may not be used."""
LOWEST = -1e3
"""No other arc may score below this, or above 0."""
_ROOT_PENALTY = 1e7  # More than any tree can gain from a second root, and less than one banned arc.


def best_trees(scores: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Scores and heads, best first. `scores` is [words, 1 + words]: a word, and its head from the root on.

    After each tree, the remaining ones fall into classes by the first word whose head differs (Lawler 1972).
    A class is searched only once its upper bound has come to the top.
    """
    words = np.arange(len(scores))
    ties = count()
    # Minus the score or its bound; the scores; a tree; and the word at which the class leaves that tree.
    queue: list[tuple[float, int, np.ndarray, np.ndarray, int | None]] = []

    def search(scores: np.ndarray) -> None:
        heads = _best(scores)
        score = scores[words, heads].sum()
        if score > BANNED / 2 and np.count_nonzero(heads == 0) == 1:
            heapq.heappush(queue, (-score, next(ties), scores, heads, None))

    search(scores.astype(np.float64))
    while queue:
        cost, _, scores, heads, word = heapq.heappop(queue)
        if word is not None:
            narrowed = scores.copy()
            narrowed[:word] = BANNED
            narrowed[words[:word], heads[:word]] = scores[words[:word], heads[:word]]
            narrowed[word, heads[word]] = BANNED
            search(narrowed)
            continue
        yield float(-cost), heads
        own, most = scores[words, heads], scores.max(axis=1)
        others = np.where(np.arange(len(scores) + 1) == heads[:, None], BANNED, scores).max(axis=1)
        bounds = (own.cumsum() - own) + others + (most.sum() - most.cumsum())
        for word in np.flatnonzero(others > BANNED / 2).tolist():
            heapq.heappush(queue, (max(cost, -bounds[word]), next(ties), scores, heads, word))


def _best(scores: np.ndarray) -> np.ndarray:
    square = np.zeros((len(scores) + 1,) * 2)
    square[1:] = scores
    square[1:, 0] -= _ROOT_PENALTY
    return np.array(chu_liu_edmonds(square)[0][1:])

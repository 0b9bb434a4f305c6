"""Padding, and rounding shapes, since oneDNN takes a millisecond to compile a kernel for each new one."""

from collections.abc import Iterator

import numpy as np

ROWS = 8
"""The tokens of a step come in multiples of this."""


def rounded(count: int, unit: int) -> int:
    return count + -count % unit


def padded_batches(sizes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Consecutive sequences of these sizes, in batches where none is twice as long as another.

    A batch is two arrays of [sequences, longest]: the place of each item, and whether it is one and not padding.
    """
    starts, kinds = sizes.cumsum() - sizes, np.ceil(np.log2(np.maximum(sizes, 16)))
    for kind in set(kinds.tolist()):
        (members,) = (kinds == kind).nonzero()
        steps = np.arange(sizes[members].max())
        is_item = steps < sizes[members, None]
        yield starts[members, None] + steps * is_item, is_item


def unpadding(batches: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """For each item in order, its place in the batches when they are flattened and joined."""
    places, is_item = (np.concatenate(arrays, axis=None) for arrays in zip(*batches))
    (found,) = is_item.nonzero()
    return found[places[found].argsort()]

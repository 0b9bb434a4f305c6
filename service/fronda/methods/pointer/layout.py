"""Where each sentence's words are in the arrays of a batch."""

from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    """The words of consecutive sentences, a row each."""

    sizes: np.ndarray
    starts: np.ndarray
    """[sentences] each."""
    sentences: np.ndarray
    """For each word, the place of its sentence."""
    ids: np.ndarray
    """For each word, its place in that sentence, from 1."""

    @classmethod
    def of(cls, sizes: np.ndarray) -> "Layout":
        starts, sentences = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        return cls(sizes, starts, sentences, np.arange(1, len(sentences) + 1) - starts[sentences])

    def rows(self, sentence: int) -> slice:
        start = int(self.starts[sentence])
        return slice(start, start + int(self.sizes[sentence]))

    def select(self, sentences: np.ndarray) -> tuple["Layout", np.ndarray]:
        """The layout of some of the sentences, which may repeat, and the rows here of its words."""
        part = Layout.of(self.sizes[sentences])
        return part, self.starts[sentences][part.sentences] + part.ids - 1

    def head_rows(self, heads: np.ndarray) -> np.ndarray:
        """The row of each word's head, or -1 for a root."""
        return np.where(heads == 0, -1, np.arange(len(heads)) - self.ids + heads)

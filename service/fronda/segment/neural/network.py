"""The segmenter's network: residual, gated, dilated convolutions over atoms."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fronda.nn.cpu.onednn_linear import round_rows
from fronda.nn.word_embedding import WordEmbedding
from fronda.segment.neural.inputs import END, GAPS
from fronda.store.segmenter import NetworkShape

TOKEN_END, SENTENCE_END, MULTIWORD = range(3)
"""The columns of `Network.decisions`, each a logit."""


class Batch(NamedTuple):
    """Atoms in one row, however many paragraphs they are from."""

    features: Tensor
    """[distinct forms, features]"""
    forms: Tensor
    gaps: Tensor
    treebanks: Tensor
    """[atoms] each. The last may also be [1]."""


class Network(nn.Module):
    """An atom's vector depends only on the atoms of its own paragraph that are within `reach` of it.

    So it is the same wherever the text is cut into windows, which a recurrent network could not promise.
    """

    def __init__(self, shape: NetworkShape, treebanks: int, rules: int) -> None:
        super().__init__()
        self._dilations, self.reach = np.array(shape.dilations)[:, None], sum(shape.dilations)
        self.words = WordEmbedding(shape.buckets, shape.bucket_size, shape.width)
        self.gaps = nn.Parameter(torch.zeros(GAPS, shape.width))
        self.treebanks = nn.Parameter(torch.zeros(treebanks, shape.width))
        self.outside = nn.Parameter(torch.zeros(1, shape.width))
        """What an atom sees beyond its paragraph."""
        self.layers = nn.ModuleList(_GatedConvolution(shape.width, gates) for gates in shape.gates)
        self.decisions = nn.Linear(shape.width, 3)
        self.rules = nn.Linear(shape.width, rules)
        self.tags = nn.Linear(shape.width, shape.tags)
        """UPOS, an auxiliary task in training."""

    def forward(self, batch: Batch, kept: Tensor | None = None) -> Tensor:
        """[atoms, width]"""
        hidden = F.embedding(batch.forms, self.words(batch.features, kept))
        hidden = hidden + F.embedding(batch.gaps, self.gaps) + F.embedding(batch.treebanks, self.treebanks)
        atoms, rows = len(hidden), round_rows(len(hidden) + 1)
        hidden = torch.cat([hidden, self.outside.expand(rows - atoms, -1)])
        return self.convolve(hidden, self._neighbours(batch.gaps.numpy() == END, rows))[:atoms]

    def convolve(self, hidden: Tensor, neighbours: Tensor) -> Tensor:
        hidden = F.layer_norm(hidden, hidden.shape[1:])
        for layer, rows in zip(self.layers, neighbours):
            hidden = layer(hidden, rows)
        return F.layer_norm(hidden, hidden.shape[1:])

    def _neighbours(self, is_end: np.ndarray, rows: int) -> Tensor:
        """[layers, 3 * rows]: those that each row reads. The rows after the atoms are `outside`, and read only that."""
        atoms = len(is_end)
        own, (ends,) = np.arange(atoms), is_end.nonzero()
        paragraph = ends.searchsorted(own)
        first, last = np.append(0, ends + 1)[paragraph], ends[paragraph]
        before, after = own - self._dilations, own + self._dilations
        read = np.full((len(self._dilations), rows, 3), atoms)
        read[:, :atoms, 0], read[:, :atoms, 1] = np.where(before >= first, before, atoms), own
        read[:, :atoms, 2] = np.where(after <= last, after, atoms)
        return torch.from_numpy(read).flatten(1)


class _GatedConvolution(nn.Module):
    """A convolution of width 3, as a gather and a matrix product, with a gated linear unit (Dauphin et al., 2017)."""

    def __init__(self, width: int, gates: int) -> None:
        super().__init__()
        self.kernel, self.out = nn.Linear(3 * width, 2 * gates), nn.Linear(gates, width)

    def forward(self, hidden: Tensor, neighbours: Tensor) -> Tensor:
        return hidden + self.out(
            F.glu(self.kernel(hidden.index_select(0, neighbours).view(hidden.shape[0], -1)))
        )

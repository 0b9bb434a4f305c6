"""The small encoder that needs no base: word vectors from spelling, and residual BiLSTM layers."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fronda.nn.cpu import onednn_linear
from fronda.nn.device import Placement
from fronda.nn.int8_weights import load_weights
from fronda.nn.shapes import rounded
from fronda.nn.word_embedding import WordEmbedding, word_features
from fronda.store.folder import ENCODER, Adapter
from fronda.store.manifest import BiLstmShape

_RESET = 1000.0  # An input that shuts every gate, and so clears the state.
_MOST_ROWS = {"cpu": 16, "cuda": 256}  # Fewer are longer, and so more evenly filled.


class Forms(NamedTuple):
    """A sentence as the BiLSTM reads it."""

    forms: Sequence[str]
    length: int
    """With its root."""


class BiLstmEncoder(nn.Module):
    """Sentences are packed into rows, with a reset between them, so a step has no padding to speak of."""

    is_small = True

    def __init__(self, shape: BiLstmShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.hidden_size = width = shape.width
        self.words = WordEmbedding(shape.buckets, shape.bucket_size, width)
        self.special = nn.Parameter(torch.zeros(2, width))
        """The vectors of a reset and of a root."""
        self.layers = nn.ModuleList(
            nn.LSTM(width + 1, width // 2, bidirectional=True) for _ in range(shape.layers)
        )
        self.dropout = nn.Dropout(dropout)

    @classmethod
    def load(cls, adapter: Adapter, placement: Placement) -> "BiLstmEncoder":
        assert adapter.manifest.bilstm
        encoder = cls(adapter.manifest.bilstm)
        encoder.load_state_dict(load_weights(adapter.path / ENCODER))
        dtype = (
            placement.dtype if placement.device.type == "cpu" else torch.float32
        )  # cuDNN's lacks bfloat16.
        encoder.to(placement.device, dtype).eval().wire_reset()
        if onednn_linear.works(placement):
            onednn_linear.speed_up(encoder.words)
        return encoder

    @torch.no_grad()
    def wire_reset(self) -> None:
        """Fix the weights of each layer's last input, which are not learnt."""
        for name, weight in self.layers.named_parameters():
            if "weight_ih" in name:
                weight[:, -1] = -1

    @staticmethod
    def tokenize(forms: Sequence[str]) -> Forms:
        return Forms(forms, 1 + len(forms))

    def encode(self, sentences: Sequence[Forms]) -> Tensor:
        rows: dict[str, int] = {}
        places = [rows.setdefault(form, len(rows)) for sentence in sentences for form in sentence.forms]
        return self(
            self.words(word_features(list(rows)).to(self.special.device)), np.array(places), sentences
        )

    def forward(self, vectors: Tensor, rows: np.ndarray, sentences: Sequence[Forms]) -> Tensor:
        """[nodes, width], from the row of `vectors` that each word has."""
        sizes = np.array([sentence.length for sentence in sentences])
        cells, shape = _packed(sizes, _MOST_ROWS[vectors.device.type])
        is_word = np.ones(len(cells), bool)
        is_word[sizes.cumsum() - sizes] = False
        grid = np.zeros(shape[0] * shape[1], np.int64)
        grid[cells] = 1
        grid[cells[is_word]] = rows + len(self.special)
        index = torch.from_numpy(grid).to(vectors.device)
        table = torch.cat(
            [self.special.to(vectors.dtype), nn.functional.layer_norm(vectors, vectors.shape[1:])]
        )
        hidden = table.index_select(0, index).view(*shape, -1)
        reset = (index == 0).view(*shape, 1).to(hidden.dtype) * _RESET
        with torch.autocast("cuda", enabled=False):  # It would take float16, whichever type was asked for.
            for layer in self.layers:
                inputs = torch.cat([self.dropout(hidden), reset], 2)
                hidden = hidden + layer(inputs.float() if inputs.is_cuda else inputs)[0]
        return hidden.flatten(0, 1).index_select(0, torch.from_numpy(cells).to(vectors.device))


def _packed(sizes: np.ndarray, most_rows: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Each node's cell in a grid of [steps, rows], and that shape. The longest sentence goes to the emptiest row."""
    count = min(1 << int(sizes.sum() // sizes.max()).bit_length() - 1, most_rows)
    lengths, loads, firsts = sizes.tolist(), [(0, row) for row in range(count)], [0] * len(sizes)
    for sentence in (-sizes).argsort().tolist():
        used, row = loads[0]
        firsts[sentence] = used * count + row
        heapq.heapreplace(loads, (used + lengths[sentence] + 1, row))
    steps = max(loads)[0] - 1
    places = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.repeat(firsts, sizes) + places * count, (rounded(steps, 4 if steps < 64 else 16), count)

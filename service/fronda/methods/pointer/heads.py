"""The pointer's heads: a biaffine arc scorer (Dozat and Manning, 2017), a relation scorer, and tag classifiers."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fronda.nn.shapes import padded_batches, rounded, unpadding
from fronda.store.manifest import Manifest

_DISTANCES = torch.tensor([1, 2, 3, 4, 5, 6, 8, 11, 15, 22, 32, 50])


class Scores(NamedTuple):
    """The heads' output for a batch. Rows go by node: each sentence's root, and then its words."""

    arcs: Tensor
    """[words, nodes of the longest sentence]: each word, and its head. The rest is -inf, and roots have no row."""
    as_dependent: Tensor
    as_head: Tensor
    """[nodes, width] each, for `Heads.relations`."""
    tags: Tensor
    """[nodes, width], for `Heads.tag_layers`."""


class Heads(nn.Module):
    """The small layers that turn an encoder's word vectors into scores. Their names are those in the weights file."""

    def __init__(self, manifest: Manifest, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        assert manifest.pointer
        shape, width = manifest.pointer, manifest.pointer.width
        self.norm = nn.LayerNorm(hidden)
        self.dropout = nn.Dropout(dropout)
        self.style = nn.Embedding(len(shape.treebanks), 5 * width)
        """The treebank embedding (Stymne et al., 2018), which sets one treebank's annotation style apart."""
        self.project = nn.Linear(hidden, 5 * width)
        self.query = nn.Linear(width, width)
        self.distance = nn.Linear(width, 2 * len(_DISTANCES) + 2)
        self.pair = nn.Linear(3 * width, width)
        self.labels = nn.Linear(width, len(manifest.labels))
        self.tag_layers = {name: nn.Linear(width, len(units)) for name, units in shape.units.items() if units}
        """For UPOS and for each tag column, a row for each unit."""
        for name, layer in self.tag_layers.items():
            self.add_module(name, layer)
        nn.init.zeros_(self.style.weight)

    def forward(self, nodes: Tensor, sizes: Sequence[int], treebanks: Sequence[int]) -> Scores:
        """`nodes` is [nodes, hidden size]. Each sentence has its number of nodes, and its treebank's row."""
        treebank = torch.from_numpy(np.repeat(treebanks, sizes)).to(nodes.device)
        projected = self.project(self.dropout(self.norm(nodes))) + self.style(treebank)
        dependent, head, *others = self.dropout(nn.functional.gelu(projected)).chunk(5, dim=1)
        dependent = dependent.contiguous()
        queries = self.query(dependent).float() * dependent.shape[1] ** -0.5
        distances = self.distance(dependent).float()
        with torch.autocast(nodes.device.type, enabled=False):
            return Scores(_biaffine(queries, head.float(), distances, np.array(sizes)), *others)

    def relations(self, scores: Scores, dependents: Tensor, heads: Tensor) -> Tensor:
        """[arcs, labels] for the arcs between these nodes."""
        dependent, head = _rows(scores.as_dependent, dependents), _rows(scores.as_head, heads)
        return self.labels(
            nn.functional.gelu(self.pair(torch.cat([dependent, head, dependent * head], dim=1)))
        )


def _biaffine(queries: Tensor, keys: Tensor, distances: Tensor, sizes: np.ndarray) -> Tensor:
    """Arc scores, plus what each word expects of the distance to its head. None is its own head."""
    batches, widest, found = list(padded_batches(sizes)), int(sizes.max()), []
    for batch in batches:
        rows, is_node = (torch.from_numpy(array).to(keys.device) for array in batch)
        count, nodes = rows.shape
        buckets, itself = (
            t[: nodes - 1, :nodes] for t in _distance_buckets(rounded(nodes, 512), keys.device)
        )
        expected = _rows(distances, rows[:, 1:]).gather(2, buckets.expand(count, -1, -1))
        logits = torch.baddbmm(expected, _rows(queries, rows[:, 1:]), _rows(keys, rows).mT)
        logits = logits.masked_fill(itself | ~is_node[:, None], -torch.inf)
        found.append(nn.functional.pad(logits.flatten(0, 1), (0, widest - nodes), value=-torch.inf))
    words = unpadding([(rows[:, 1:], is_node[:, 1:]) for rows, is_node in batches])
    return _rows(torch.cat(found), torch.from_numpy(words).to(keys.device))


def _rows(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, which is several times as slow."""
    return table.index_select(0, index.flatten()).view(*index.shape, -1)


@cache
@torch.inference_mode(False)  # Training may use what serving has cached.
def _distance_buckets(nodes: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """[words, nodes] each: the bucket of each signed distance, and where a word meets itself."""
    offsets = torch.arange(nodes) - torch.arange(1, nodes)[:, None]
    buckets = 2 * torch.bucketize(offsets.abs(), _DISTANCES, right=True) + (offsets > 0)
    buckets[:, 0] = 1  # The root is at no distance.
    return buckets.to(device), (offsets == 0).to(device)

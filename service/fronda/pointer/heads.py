"""The small layers that turn the base's word vectors into scores."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fronda.model.manifest import Manifest

_DISTANCES = torch.tensor([1, 2, 3, 4, 5, 6, 8, 11, 15, 22, 32, 50])


class Scores(NamedTuple):
    """Rows go by node: each sentence's root, and then its words."""

    arcs: list[Tensor]
    """For each sentence, [words, 1 + words]: a word, and its head."""
    as_dependent: Tensor
    as_head: Tensor
    upos: Tensor
    feats: Tensor
    rules: Tensor


class Heads(nn.Module):
    def __init__(self, manifest: Manifest, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        assert manifest.pointer
        classes, width = manifest.pointer, manifest.pointer.width
        self.norm = nn.LayerNorm(hidden)
        self.dropout = nn.Dropout(dropout)
        self.style = nn.Embedding(len(classes.treebanks), 5 * width)
        """What sets one treebank's conventions apart."""
        self.project = nn.Linear(hidden, 5 * width)
        self.query = nn.Linear(width, width)
        self.distance = nn.Linear(width, 2 * len(_DISTANCES) + 2)
        self.pair = nn.Linear(3 * width, width)
        self.labels = nn.Linear(width, len(manifest.labels))
        self.upos = nn.Linear(width, len(classes.upos))
        self.feats = nn.Linear(width, len(classes.feats))
        self.rules = nn.Linear(width, len(classes.rules))
        nn.init.zeros_(self.style.weight)

    def forward(self, hidden: Tensor, ends: Tensor, sizes: Sequence[int], styles: Sequence[int]) -> Scores:
        """`hidden` is [tokens, size], `ends` is [nodes, 2], and `sizes` counts each sentence's nodes."""
        nodes = self.dropout(self.norm(hidden[ends].mean(1)))
        style = torch.tensor(styles).repeat_interleave(torch.tensor(sizes)).to(hidden.device)
        roles = self.dropout(nn.functional.gelu(self.project(nodes) + self.style(style)))
        dependent, head, as_dependent, as_head, tags = roles.chunk(5, dim=1)
        queries = self.query(dependent).float() * dependent.shape[1] ** -0.5
        parts = (
            tensor.split(list(sizes)) for tensor in (queries, head.float(), self.distance(dependent).float())
        )
        with torch.autocast(hidden.device.type, enabled=False):
            arcs = [_arcs(*sentence) for sentence in zip(*parts)]
        return Scores(arcs, as_dependent, as_head, self.upos(tags), self.feats(tags), self.rules(tags))

    def relations(self, scores: Scores, dependents: Tensor, heads: Tensor) -> Tensor:
        """[arcs, labels] for the arcs between these nodes."""
        dependent, head = scores.as_dependent[dependents], scores.as_head[heads]
        return self.labels(
            nn.functional.gelu(self.pair(torch.cat([dependent, head, dependent * head], dim=1)))
        )


def _arcs(queries: Tensor, keys: Tensor, distances: Tensor) -> Tensor:
    """Biaffine scores, plus what each word expects of the distance to its head. None is its own head."""
    buckets, itself = _geometry(len(keys), keys.device)
    return torch.addmm(distances[1:].gather(1, buckets), queries[1:], keys.T).masked_fill(itself, -torch.inf)


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # Training may use what serving has cached.
def _geometry(nodes: int, device: torch.device) -> tuple[Tensor, Tensor]:
    offsets = torch.arange(nodes) - torch.arange(1, nodes)[:, None]
    buckets = 2 * torch.bucketize(offsets.abs(), _DISTANCES, right=True) + (offsets > 0)
    buckets[:, 0] = 1  # The root is at no distance.
    return buckets.to(device), (offsets == 0).to(device)

"""Packed attention, for many sentences in one row of tokens, with or without the paged KV cache.

Only here are the sentences told apart: each one's queries and keys are gathered into a padded batch with
others of its size, and the results are put back in the row.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from fronda.nn.kv_cache import PAGE, CacheShape, KVCache
from fronda.nn.shapes import ROWS, rounded

# In pairs of a query and a key: the cost of one more batch, and of gathering one key.
_BATCH_COST = {"cpu": 7000, "cuda": 60_000}
_KEY_COST = 4


@contextmanager
def without_cudnn() -> Iterator[None]:
    """Keep torch from cuDNN's attention, which would plan anew for each of our many shapes."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield


class AttentionView(NamedTuple):
    """What the tokens of one sentence see. They follow those of the view before it in the row."""

    keys: np.ndarray
    """Pages of the cache, or places in the row when there is no cache."""
    visible: np.ndarray
    """[tokens, keys] of bool. A page stands for all its slots."""


class PackedBatch:
    """One forward pass over a packed row: the indexes and masks that every layer's attention uses.

    Sentences are bucketed by size, and each bucket is one call of scaled dot-product attention.
    """

    def __init__(
        self,
        views: Sequence[AttentionView],
        model: Any,
        cache: KVCache | None = None,
        slots: Sequence[int] = (),
    ) -> None:
        """`slots` says where in the cache each token of the row is stored."""
        self._model = model
        heads, key_heads = model.config.num_attention_heads, CacheShape.of(model.config).key_heads
        self._device, self._cache, self._heads, self._key_heads = model.device, cache, heads, key_heads
        starts = np.cumsum([0, *(len(view.visible) for view in views)])
        # The number of each token's queries, and of its keys and values, among all the vectors of the row
        vectors = np.arange(starts[-1] * (heads + 2 * key_heads)).reshape(starts[-1], -1)
        queries, new_kv = vectors[:, :heads], vectors[:, heads:]
        if cache:
            self._new_kv_index, self._places = self._index([new_kv]), self._index([cache.places(slots)])

        out_index, done = np.zeros((rounded(starts[-1], ROWS), heads), np.int64), 0
        q_index, kv_index, self._masks = [], [], []
        shapes = np.array([(rounded(len(view.visible), 2), view.visible.shape[1]) for view in views])
        for members in _buckets(shapes, np.arange(len(views)), _BATCH_COST[self._device.type]):
            size, (height, width) = len(members), shapes[members].max(axis=0)
            width = rounded(width, PAGE)  # A CPU multiplies twice as fast with this and an even height.
            keys, visible = _padded([views[i] for i in members], height, width, PAGE if cache else 1)
            tokens = np.minimum(starts[members, None] + np.arange(height), starts[1:][members, None] - 1)
            # The heads that share a key head become more queries of it.
            q_index.append(queries[tokens].transpose(0, 2, 1))  # [sentences, heads, tokens]
            out_index[tokens] = done + np.arange(q_index[-1].size).reshape(size, heads, height).transpose(
                0, 2, 1
            )
            done += q_index[-1].size
            found = cache.parts(keys) if cache else new_kv[keys]
            kv_index.append(found.reshape(size, -1, 2, key_heads).transpose(2, 0, 3, 1))  # keys, then values
            hidden = torch.from_numpy(~visible).to(self._device).repeat(1, heads // key_heads, 1)[:, None]
            self._masks.append(torch.zeros_like(hidden, dtype=model.dtype).masked_fill_(hidden, -torch.inf))
        self._q_index, self._kv_index, self._out_index = (
            self._index(q_index),
            self._index(kv_index),
            self._index([out_index]),
        )
        self._sizes = [[index.size for index in indexes] for indexes in (q_index, kv_index)]

    def run(self, tokens: list[int], positions: list[int]) -> Tensor:
        """The model's last hidden states: [tokens, hidden size]."""
        filler = [0] * (rounded(len(tokens), ROWS) - len(tokens))  # Nothing attends to these.
        ids, places = torch.tensor([[tokens + filler], [positions + filler]], device=self._device)
        output = self._model(input_ids=ids, position_ids=places, use_cache=False, packed_batch=self)
        return output.last_hidden_state[0, : len(tokens)]

    def attend(self, layer: int, vectors: Tensor, scale: float) -> Tensor:
        """From each token's queries, keys and values, [tokens, all their heads, size], to [tokens, heads, size]."""
        size = vectors.shape[2]
        source = vectors = vectors.view(-1, size)
        if self._cache:
            source = self._cache.store(layer, self._places, vectors.index_select(0, self._new_kv_index))
        queries = vectors.index_select(0, self._q_index).split_with_sizes(self._sizes[0])
        keys_and_values = source.index_select(0, self._kv_index).split_with_sizes(self._sizes[1])
        results = []
        for q, kv, mask in zip(queries, keys_and_values, self._masks):
            shape = mask.shape[0], self._key_heads, -1, size
            k, v = kv.view(2, *shape).unbind()
            results.append(_sdpa(q.view(shape), k, v, mask, scale).reshape(-1, size))
        return torch.cat(results).index_select(0, self._out_index).view(-1, self._heads, size)

    def _index(self, arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays, axis=None)).to(self._device)


def _sdpa(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Each is [sentences, key heads, queries or keys, head size]."""
    if q.is_cpu and q.dtype != torch.float16:  # There the fused kernel takes over twice as long.
        return torch.add(mask, q @ k.mT, alpha=scale).softmax(-1).to(v.dtype) @ v
    with without_cudnn():
        return F.scaled_dot_product_attention(q, k, v, mask, scale=scale)


def _buckets(shapes: np.ndarray, members: np.ndarray, batch_cost: int) -> Iterator[np.ndarray]:
    """Cut the members in two, by tokens or by keys, while that saves more padding than one more bucket costs.

    `shapes` is [views, 2]: the tokens and the keys of each.
    """

    def padded(order: np.ndarray) -> np.ndarray:
        """The cost of a batch of the first one, of the first two, and so on."""
        tokens, keys = np.maximum.accumulate(shapes[order]).T
        return np.arange(1, len(order) + 1) * (tokens + _KEY_COST) * keys

    orders = members[shapes[members].argsort(axis=0)].T
    costs = np.array([padded(order)[:-1] + padded(order[::-1])[-2::-1] for order in orders])
    if costs.size and padded(members)[-1] - costs.min() > batch_cost:
        by, last = divmod(costs.argmin(), costs.shape[1])
        for part in np.split(orders[by], [last + 1]):
            yield from _buckets(shapes, part, batch_cost)
    else:
        yield members


def _padded(views: Sequence[AttentionView], height: int, width: int, page: int) -> AttentionView:
    """The views, stacked. Padding repeats the last token and key, so it stays finite."""
    keys = np.empty((len(views), width // page), np.int64)
    visible = np.zeros((len(views), height, width), bool)
    for i, view in enumerate(views):
        tokens, count = view.visible.shape
        keys[i, : len(view.keys)], keys[i, len(view.keys) :] = view.keys, view.keys[-1]
        visible[i, :tokens, :count], visible[i, tokens:, :count] = view.visible, view.visible[-1]
    return AttentionView(keys, visible)

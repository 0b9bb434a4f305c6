"""Attention for many sentences that are packed into one row of tokens.

Only here are the sentences told apart: each one's queries and keys are gathered into a padded batch with
others of its size, and the results are put back in the row.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AttentionInterface

from fronda.model.cache import PAGE, Cache
from fronda.model.shapes import ROWS, rounded

IMPLEMENTATION = "fronda_packed"

# In pairs of a query and a key: the cost of one more batch, and of gathering one key.
_BATCH_COST = 7000
_KEY_COST = 4


class View(NamedTuple):
    """What the tokens of one sentence see. They follow those of the view before it in the row."""

    keys: np.ndarray
    """Pages of the cache, or places in the row when there is no cache."""
    visible: np.ndarray
    """[tokens, keys] of bool. A page stands for all its slots."""


class Packing:
    def __init__(
        self, views: Sequence[View], model: Any, cache: Cache | None = None, slots: Sequence[int] = ()
    ) -> None:
        """`slots` says where in the cache each token of the row is stored."""
        heads = model.config.num_attention_heads
        key_heads = getattr(model.config, "num_key_value_heads", heads)
        self._device, self._cache, self._heads, self._key_heads = model.device, cache, heads, key_heads
        starts = np.cumsum([0, *(len(view.visible) for view in views)])
        # The number of each token's queries, and of its keys and values, among all the vectors of the row
        vectors = np.arange(starts[-1] * (heads + 2 * key_heads)).reshape(starts[-1], -1)
        queries, fresh = vectors[:, :heads], vectors[:, heads:]
        if cache:
            self._fresh, self._places = self._index([fresh]), self._index([cache.places(slots)])

        back, done = np.zeros((rounded(starts[-1], ROWS), heads), np.int64), 0
        asking, asked, self._masks = [], [], []
        shapes = np.array([(rounded(len(view.visible), 2), view.visible.shape[1]) for view in views])
        for members in _like_sized(shapes, np.arange(len(views))):
            size, (height, width) = len(members), shapes[members].max(axis=0)
            width = rounded(width, PAGE)  # A CPU's products are twice as fast on this and an even height.
            keys, visible = _padded([views[i] for i in members], height, width, PAGE if cache else 1)
            tokens = np.minimum(starts[members, None] + np.arange(height), starts[1:][members, None] - 1)
            # The heads that share a key head become more queries of it.
            asking.append(queries[tokens].transpose(0, 2, 1))  # [sentences, heads, tokens]
            back[tokens] = done + np.arange(asking[-1].size).reshape(size, heads, height).transpose(0, 2, 1)
            done += asking[-1].size
            found = cache.parts(keys) if cache else fresh[keys]
            asked.append(found.reshape(size, -1, 2, key_heads).transpose(2, 0, 3, 1))  # keys, then values
            hidden = torch.from_numpy(~visible).to(self._device).repeat(1, heads // key_heads, 1)[:, None]
            self._masks.append(torch.zeros_like(hidden, dtype=model.dtype).masked_fill_(hidden, -torch.inf))
        self._asking, self._asked, self._back = self._index(asking), self._index(asked), self._index([back])
        self._sizes = [[index.size for index in indexes] for indexes in (asking, asked)]

    def row(self, tokens: list[int], positions: list[int]) -> dict[str, Any]:
        """The arguments of a Hugging Face model. A few tokens that nothing sees may round the row off."""
        filler = [0] * (rounded(len(tokens), ROWS) - len(tokens))
        ids, places = torch.tensor([[tokens + filler], [positions + filler]], device=self._device)
        return {"input_ids": ids, "position_ids": places, "use_cache": False, "packing": self}

    def attend(self, layer: int, vectors: Tensor, scale: float) -> Tensor:
        """From each token's queries, keys and values, [tokens, all their heads, size], to [tokens, heads, size]."""
        size = vectors.shape[2]
        source = vectors = vectors.view(-1, size)
        if self._cache:
            source = self._cache.store(layer, self._places, vectors.index_select(0, self._fresh))
        asking = vectors.index_select(0, self._asking).split_with_sizes(self._sizes[0])
        asked = source.index_select(0, self._asked).split_with_sizes(self._sizes[1])
        results = []
        for q, kv, mask in zip(asking, asked, self._masks):
            shape = mask.shape[0], self._key_heads, -1, size
            k, v = kv.view(2, *shape).unbind()
            results.append(_product(q.view(shape), k, v, mask, scale).reshape(-1, size))
        return torch.cat(results).index_select(0, self._back).view(-1, self._heads, size)

    def _index(self, arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays, axis=None)).to(self._device)


def _product(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Each is [sentences, key heads, queries or keys, head size]."""
    if q.is_cpu and q.dtype != torch.float16:  # There the fused kernel takes over twice as long.
        return torch.add(mask, q @ k.mT, alpha=scale).softmax(-1).to(v.dtype) @ v
    return F.scaled_dot_product_attention(q, k, v, mask, scale=scale)


def _like_sized(shapes: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """Cut the members in two, by tokens or by keys, while a cut saves more padding than one more batch costs.

    `shapes` is [views, 2]: the tokens and the keys of each.
    """

    def padded(order: np.ndarray) -> np.ndarray:
        """The cost of a batch of the first one, of the first two, and so on."""
        tokens, keys = np.maximum.accumulate(shapes[order]).T
        return np.arange(1, len(order) + 1) * (tokens + _KEY_COST) * keys

    orders = members[shapes[members].argsort(axis=0)].T
    costs = np.array([padded(order)[:-1] + padded(order[::-1])[-2::-1] for order in orders])
    if costs.size and padded(members)[-1] - costs.min() > _BATCH_COST:
        by, last = divmod(costs.argmin(), costs.shape[1])
        for part in np.split(orders[by], [last + 1]):
            yield from _like_sized(shapes, part)
    else:
        yield members


def _padded(views: Sequence[View], height: int, width: int, page: int) -> View:
    """The views, stacked. Padding repeats the last token and key, so it stays finite."""
    keys = np.empty((len(views), width // page), np.int64)
    visible = np.zeros((len(views), height, width), bool)
    for i, view in enumerate(views):
        tokens, count = view.visible.shape
        keys[i, : len(view.keys)], keys[i, len(view.keys) :] = view.keys, view.keys[-1]
        visible[i, :tokens, :count], visible[i, tokens:, :count] = view.visible, view.visible[-1]
    return View(keys, visible)


@torch.compiler.disable
def _attention(
    module: Any, query: Any, key: Any, value: Any, _mask: None, *, scaling: float, packing: Packing, **_: Any
) -> tuple[Tensor, None]:
    vectors = torch.cat([tensor[0].transpose(0, 1) for tensor in (query, key, value)], dim=1)
    return packing.attend(module.layer_idx, vectors, scaling)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)

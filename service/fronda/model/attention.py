"""Attention for many sentences that are packed into one row of tokens, with no padding.

The rest of the model is Hugging Face's own. Only here are the sentences told apart: each one's queries
and keys are gathered into a padded batch with others of its size, and the results are put back in the row.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from transformers import AttentionInterface

from fronda.model.cache import Cache

IMPLEMENTATION = "fronda_packed"

# In pairs of a query and a key: the cost of one more batch, and of gathering one key.
_BATCH_COST = 5000
_KEY_COST = 4


class View(NamedTuple):
    """What the tokens of one sentence see. They follow those of the view before it in the row."""

    keys: np.ndarray
    """Slots of the cache, or places in the row when there is no cache."""
    visible: np.ndarray
    """[tokens, keys] of bool."""


class Packing:
    def __init__(
        self, views: Sequence[View], model: Any, cache: Cache | None = None, slots: Sequence[int] = ()
    ) -> None:
        """`slots` says where in the cache each token of the row is stored."""
        heads = model.config.num_attention_heads
        key_heads = getattr(model.config, "num_key_value_heads", heads)
        device, dtype = model.device, model.dtype
        self.device, self._cache = device, cache
        self._slots = torch.tensor(slots, device=device)
        self._batches = []
        starts = np.cumsum([0, *(len(view.visible) for view in views)])
        back, done = np.empty(starts[-1] * heads, np.int64), 0
        for members in _like_sized(views):
            height, width = np.max([views[i].visible.shape for i in members], axis=0)
            width += -width % 16  # A CPU's matrix products are twice as fast on these.
            keys = np.empty((len(members), width), np.int64)
            visible = np.zeros((len(members), height, width), bool)
            for at, i in enumerate(members):  # Padding repeats the last token and key, so it stays finite.
                tokens, count = views[i].visible.shape
                keys[at, :count], keys[at, count:] = views[i].keys, views[i].keys[-1]
                visible[at, :tokens, :count], visible[at, tokens:, :count] = (
                    views[i].visible,
                    views[i].visible[-1],
                )
            rows = np.minimum(starts[members, None] + np.arange(height), starts[1:][members, None] - 1)
            # The heads that share a key head become more queries of it: [sentences, key heads, queries].
            queries = (rows[:, None] * heads + np.arange(heads)[:, None]).reshape(len(members), key_heads, -1)
            back[queries.ravel()] = done + np.arange(queries.size)
            done += queries.size
            hidden = ~torch.from_numpy(visible).to(device).repeat(1, heads // key_heads, 1)[:, None]
            mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)
            keys = keys[:, None] * key_heads + np.arange(key_heads)[:, None]
            self._batches.append(
                (torch.from_numpy(queries).to(device), torch.from_numpy(keys).to(device), mask)
            )
        self._back = torch.from_numpy(back).to(device)

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """All three are [tokens, heads, head size], and so is the result."""
        if self._cache:
            stored_keys, stored_values = self._cache.layers[layer]
            key = stored_keys.index_copy_(0, self._slots, key)
            value = stored_values.index_copy_(0, self._slots, value)
        q, k, v = (tensor.flatten(0, 1) for tensor in (query, key, value))
        results = [
            _product(_gather(q, queries), _gather(k, keys), _gather(v, keys), mask, scale).flatten(0, 2)
            for queries, keys, mask in self._batches
        ]
        return torch.cat(results).index_select(0, self._back).view(query.shape)


def _gather(rows: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    return rows.index_select(0, index.view(-1)).view(*index.shape, -1)


def _product(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor, scale: float
) -> torch.Tensor:
    """Each is [sentences, key heads, queries or keys, head size]."""
    if q.is_cpu and q.requires_grad and q.dtype != torch.float16:  # There the fused kernel is slow backward.
        return torch.add(mask, q @ k.mT, alpha=scale).softmax(-1).to(v.dtype) @ v
    return F.scaled_dot_product_attention(q, k, v, mask, scale=scale)


def row(tokens: list[int], positions: list[int], packing: Packing) -> dict[str, Any]:
    """The arguments of a Hugging Face model for one packed row."""
    ids, places = torch.tensor([[tokens], [positions]], device=packing.device)
    return {"input_ids": ids, "position_ids": places, "use_cache": False, "packing": packing}


def _like_sized(views: Sequence[View]) -> Iterator[list[int]]:
    """The views in batches. A new batch begins when padding would cost more than it does."""
    members, height, width, needed = list[int](), 0, 0, 0
    shapes = [view.visible.shape for view in views]
    for i in sorted(range(len(views)), key=lambda i: (shapes[i][0] > 16, shapes[i][1])):
        tokens, keys = shapes[i]
        cost = (tokens + _KEY_COST) * keys
        padded = (len(members) + 1) * (max(height, tokens) + _KEY_COST) * max(width, keys)
        if members and padded - needed - cost > _BATCH_COST:
            yield members
            members, height, width, needed = [], 0, 0, 0
        members.append(i)
        height, width, needed = max(height, tokens), max(width, keys), needed + cost
    yield members


@torch.compiler.disable
def _attention(
    module: Any, query: Any, key: Any, value: Any, _mask: None, *, scaling: float, packing: Packing, **_: Any
) -> tuple[torch.Tensor, None]:
    q, k, v = (tensor[0].transpose(0, 1) for tensor in (query, key, value))  # from [1, heads, tokens, size]
    return packing.attend(module.layer_idx, q, k, v, scaling)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)

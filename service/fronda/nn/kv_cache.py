"""The paged KV cache: one block of memory for the keys and values of all sentences, allocated in pages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fronda.nn.device import Placement

PAGE = 16
"""The slots of a page. A slot holds one token."""
_CPU_BYTES = 3 << 29  # Only the part that is used becomes resident.
_GPU_SHARE = 0.8  # of the free memory, at most; the rest is for activations and for dequantising
_USEFUL_TOKENS = {"cpu": 49_152, "cuda": 98_304}  # They fill a step there, so a small model takes no more.


class CacheShape(NamedTuple):
    """What one token's keys, or its values, take."""

    layers: int
    key_heads: int
    head_size: int

    @classmethod
    def of(cls, config: Any) -> "CacheShape":
        """From a Hugging Face configuration."""
        heads = config.num_attention_heads
        key_heads = getattr(config, "num_key_value_heads", None) or heads
        return cls(
            config.num_hidden_layers,
            key_heads,
            getattr(config, "head_dim", None) or config.hidden_size // heads,
        )


def default_tokens(shape: CacheShape, placement: Placement, shared_by: int) -> int:
    """The size of a cache, where `shared_by` caches are yet to divide a GPU's free memory."""
    room = _CPU_BYTES
    if placement.device.type == "cuda":
        torch.cuda.empty_cache()
        room = int(torch.cuda.mem_get_info(placement.device)[0] * _GPU_SHARE / shared_by)
    per_token = 2 * shape.layers * shape.key_heads * shape.head_size * placement.dtype.itemsize
    return min(room // per_token, _USEFUL_TOKENS[placement.device.type])


class KVCache:
    """The keys and values of every layer. A job allocates pages as it grows, and frees them all when it ends."""

    def __init__(self, shape: CacheShape, placement: Placement, tokens: int) -> None:
        (layers, heads, size), pages = shape, tokens // PAGE
        self.capacity = pages * PAGE
        self._block = torch.empty(
            layers, pages, 2 * heads, PAGE, size, dtype=placement.dtype, device=placement.device
        )
        """A page has a part for each head's keys, and then one for each head's values."""
        self._layers = [(layer.flatten(0, 2), layer.flatten(0, 1)) for layer in self._block]
        self._free = list(reversed(range(pages)))

    @property
    def used(self) -> int:
        return self.capacity - len(self._free) * PAGE

    def allocate(self) -> int:
        """Allocate a page, reusing the most recently freed, whose memory is resident already."""
        self._block[:, self._free[-1]] = 0  # A mask cannot hide a NaN.
        return self._free.pop()

    def free(self, pages: list[int]) -> None:
        self._free += reversed(pages)

    def parts(self, pages: np.ndarray) -> np.ndarray:
        """The numbers of the pages' parts, on a new last axis."""
        count = self._block.shape[2]
        return pages[..., None] * count + np.arange(count)

    def places(self, slots: Sequence[int]) -> np.ndarray:
        """[slots, parts]: where their keys and values go."""
        pages, offsets = np.divmod(slots, PAGE)
        return self.parts(pages) * PAGE + offsets[:, None]

    def store(self, layer: int, places: Tensor, vectors: Tensor) -> Tensor:
        """Write keys and values, and return all that the layer holds: [parts, slots of a page, head size]."""
        by_place, by_part = self._layers[layer]
        by_place.index_copy_(0, places, vectors)
        return by_part

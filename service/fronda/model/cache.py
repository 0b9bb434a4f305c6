"""The key-value cache: one block of memory, allocated once and lent out in pages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fronda.model.device import Placement

PAGE = 16
"""The slots of a page. A slot holds one token."""
_CPU_BYTES = 3 << 29  # Only the part that is used becomes resident.
_CPU_TOKENS = 49_152  # They fill a CPU's step. More would only let a small model's resident part creep up.
_GPU_SHARE = 0.8  # of the free memory; the rest is for activations and for dequantising


class Cache:
    def __init__(self, config: Any, placement: Placement, tokens: int | None, shared_by: int = 1) -> None:
        """With no `tokens`, the size follows from the memory, which `shared_by` caches are yet to divide."""
        layers, heads, size = config.num_hidden_layers, config.num_key_value_heads, config.head_dim
        per_token = 2 * layers * heads * size * placement.dtype.itemsize
        if tokens is None and placement.device.type == "cuda":
            torch.cuda.empty_cache()
            tokens = int(torch.cuda.mem_get_info(placement.device)[0] * _GPU_SHARE / shared_by) // per_token
        pages = (min(_CPU_BYTES // per_token, _CPU_TOKENS) if tokens is None else tokens) // PAGE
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

    def take(self) -> int:
        """The page that came back last, so that memory already touched is used again."""
        self._block[:, self._free[-1]] = 0  # A mask hides any key but one that is not a number.
        return self._free.pop()

    def give_back(self, pages: list[int]) -> None:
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
        """Returns all that the layer holds: [parts, slots of a page, head size]."""
        by_place, by_part = self._layers[layer]
        by_place.index_copy_(0, places, vectors)
        return by_part

"""The key-value cache: one block of memory, allocated once and lent out a token at a time."""

from typing import Any

import torch

from fronda.model.device import Placement

_CPU_BYTES = 3 << 29  # Only the part that is used becomes resident.
_GPU_SHARE = 0.8  # of the free memory; the rest is for activations and for dequantising


class Cache:
    def __init__(self, config: Any, placement: Placement, tokens: int | None, shared_by: int = 1) -> None:
        """With no `tokens`, the size follows from the memory, which `shared_by` caches are yet to divide."""
        shape = (config.num_key_value_heads, config.head_dim)
        per_token = 2 * config.num_hidden_layers * torch.Size(shape).numel() * placement.dtype.itemsize
        if tokens is None and placement.device.type == "cuda":
            torch.cuda.empty_cache()
            tokens = int(torch.cuda.mem_get_info(placement.device)[0] * _GPU_SHARE / shared_by) // per_token
        self.capacity = _CPU_BYTES // per_token if tokens is None else tokens
        block = torch.empty(
            config.num_hidden_layers, 2, self.capacity, *shape, dtype=placement.dtype, device=placement.device
        )
        self.layers = [layer.unbind() for layer in block]
        """For each layer, the keys and the values: [slots, heads, head size]."""
        self._free = list(reversed(range(self.capacity)))

    @property
    def used(self) -> int:
        return self.capacity - len(self._free)

    def take(self, count: int) -> list[int]:
        """The slots that came back last, so that memory already touched is used again."""
        return [self._free.pop() for _ in range(count)]

    def give_back(self, slots: set[int]) -> None:
        self._free += slots

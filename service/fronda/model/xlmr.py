"""XLM-R's layers on a CPU's faster products, with one for queries, keys and values."""

from typing import Any

import torch
from torch import Tensor, nn

from fronda.model import products
from fronda.model.attention import Packing


def fuse(body: Any, in_8_bits: bool) -> None:
    for i, layer in enumerate(body.encoder.layer):
        body.encoder.layer[i] = _Layer(layer, in_8_bits)


class _Layer(nn.Module):
    def __init__(self, layer: Any, in_8_bits: bool) -> None:
        super().__init__()

        def product(*parts: nn.Linear) -> products.Product:
            weight, bias = (
                torch.cat([part.weight for part in parts]),
                torch.cat([part.bias for part in parts]),
            )
            return (products.in_8_bits if in_8_bits else products.exact)(weight, bias)

        attention, after = layer.attention.self, layer.attention.output
        self._scale, self._head_size = attention.scaling, attention.attention_head_size
        self._qkv, self._out = product(attention.query, attention.key, attention.value), product(after.dense)
        self._up, self._down = product(layer.intermediate.dense), product(layer.output.dense)
        self._activation = layer.intermediate.intermediate_act_fn
        self._first_norm, self._second_norm = after.LayerNorm, layer.output.LayerNorm

    def forward(self, hidden: Tensor, *_: Any, packing: Packing, **__: Any) -> Tensor:
        """`hidden` is [1, tokens, size]."""
        seen = packing.attend(0, self._qkv(hidden).view(hidden.shape[1], -1, self._head_size), self._scale)
        hidden = self._first_norm(self._out(seen.view(hidden.shape)).add_(hidden))
        return self._second_norm(self._down(self._activation(self._up(hidden))).add_(hidden))

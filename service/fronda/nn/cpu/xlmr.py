"""Fused XLM-R layers for a CPU: oneDNN's linear layers, with one for queries, keys and values together."""

from typing import Any

import torch
from torch import Tensor, nn

from fronda.nn.attention import PackedBatch
from fronda.nn.cpu import onednn_linear


def fuse(body: Any, in_8_bits: bool) -> None:
    for i, layer in enumerate(body.encoder.layer):
        body.encoder.layer[i] = _Layer(layer, in_8_bits)


class _Layer(nn.Module):
    def __init__(self, layer: Any, in_8_bits: bool) -> None:
        super().__init__()

        def linear(*parts: nn.Linear) -> onednn_linear.Linear:
            weight, bias = (
                torch.cat([part.weight for part in parts]),
                torch.cat([part.bias for part in parts]),
            )
            return (onednn_linear.in_8_bits if in_8_bits else onednn_linear.exact)(weight, bias)

        attention, after = layer.attention.self, layer.attention.output
        self._scale, self._head_size = attention.scaling, attention.attention_head_size
        self._qkv, self._out = linear(attention.query, attention.key, attention.value), linear(after.dense)
        self._up, self._down = linear(layer.intermediate.dense), linear(layer.output.dense)
        self._activation = layer.intermediate.intermediate_act_fn
        self._first_norm, self._second_norm = after.LayerNorm, layer.output.LayerNorm

    def forward(self, hidden: Tensor, *_: Any, packed_batch: PackedBatch, **__: Any) -> Tensor:
        """`hidden` is [1, tokens, size]."""
        attended = packed_batch.attend(
            0, self._qkv(hidden).view(hidden.shape[1], -1, self._head_size), self._scale
        )
        hidden = self._first_norm(self._out(attended.view(hidden.shape)).add_(hidden))
        return self._second_norm(self._down(self._activation(self._up(hidden))).add_(hidden))

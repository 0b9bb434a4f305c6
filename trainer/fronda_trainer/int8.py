"""Int8 matrix multiplication for a frozen base's linear layers on a CPU, forward and backward.

A block Hadamard rotation spreads outliers before activations and gradients are quantized, each row with its own scale.
The LoRA matrices and everything else keep their own type.
"""

from typing import Any

import torch
from torch import Tensor, nn

_BLOCK = 32
_LEVELS = 90  # Without VNNI, two products are added in 16 bits: 2 * (2 * 90) * 90 still fits.
_USUAL_ROWS = 640

_HADAMARD = torch.ones(1, 1)
while len(_HADAMARD) < _BLOCK:
    _HADAMARD = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, _HADAMARD)

_weights: list[tuple[Tensor, Tensor]] = []
"""Packed codes and their scales. torch.compile cannot trace oneDNN's tensors, so a layer holds an index."""


def quantize_frozen_layers(body: nn.Module) -> None:
    """Replace each frozen linear layer whose sizes allow it."""
    for name, layer in list(body.named_modules()):
        is_frozen = type(layer) is nn.Linear and not layer.weight.requires_grad
        if is_frozen and layer.in_features % _BLOCK == layer.out_features % _BLOCK == 0:
            body.set_submodule(name, Int8Linear(layer))


class Int8Linear(nn.Module):
    """A frozen linear layer that multiplies in int8 in training mode, and exactly otherwise."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.weight, self.bias, self.out_features = layer.weight, layer.bias, layer.out_features
        self._forward, self._backward = torch.tensor(_pack(layer.weight)), torch.tensor(_pack(layer.weight.T))

    def forward(self, hidden: Tensor) -> Tensor:
        if not self.training:
            return nn.functional.linear(hidden, self.weight, self.bias)
        result = _Int8Matmul.apply(hidden, self._forward, self._backward, self.out_features)
        return result if self.bias is None else result + self.bias


class _Int8Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, forward: Tensor, backward: Tensor, outputs: int) -> Tensor:
        ctx.save_for_backward(backward)
        ctx.inputs = hidden.shape[-1]
        return _multiply(hidden, forward, outputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return _multiply(gradient, ctx.saved_tensors[0], ctx.inputs), None, None, None


def _quantize(rows: Tensor) -> tuple[Tensor, Tensor]:
    rotated = (rows.reshape(-1, _BLOCK) @ _HADAMARD.to(rows.dtype)).view(-1, rows.shape[-1]).float()
    scale = rotated.abs().amax(1, keepdim=True).clamp(min=1e-30) / _LEVELS
    return (rotated * (1 / scale)).round(), scale


def _pack(weight: Tensor) -> int:
    codes, scale = _quantize(weight.float())
    packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), [_USUAL_ROWS, weight.shape[1]])
    _weights.append((packed, scale.flatten()))
    return len(_weights) - 1


def _multiply(rows: Tensor, index: Tensor, outputs: int) -> Tensor:
    codes, scale = _quantize(rows)
    result = _int8_mm((codes + _LEVELS).to(torch.uint8), index, outputs) * scale
    return result.to(rows.dtype).view(*rows.shape[:-1], outputs)


@torch.library.custom_op("fronda::int8_mm", mutates_args=())
def _int8_mm(codes: Tensor, index: Tensor, outputs: int) -> Tensor:
    packed, scales = _weights[index]
    zero = torch.zeros(1, dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise(
        codes, 1.0, _LEVELS, packed, scales, zero, None, 1.0, 0, torch.float32, "none", [], ""
    )


@_int8_mm.register_fake
def _(codes: Tensor, index: Tensor, outputs: int) -> Tensor:
    return codes.new_empty(codes.shape[0], outputs, dtype=torch.float32)

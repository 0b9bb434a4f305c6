"""Faster linear layers for a CPU. The model around them stays Hugging Face's.

Weights are stored in oneDNN's own layout, and the layers that read the same input become one product.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_SAME_INPUT = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"), ("query", "key", "value"))
_USUAL_ROWS = 256
_TOP = 126  # of an input in 8 bits. Rounding in bfloat16 can add one.

Product = Callable[[Tensor], Tensor]


def fuse(body: nn.Module, in_8_bits: bool) -> None:
    for parent in list(body.modules()):
        left = {name: layer for name, layer in parent.named_children() if isinstance(layer, nn.Linear)}
        for names in [*_SAME_INPUT, *((name,) for name in left)]:
            if left.keys() >= set(names):
                layers, ready = [left.pop(name) for name in names], list[Tensor]()
                weight = torch.cat([layer.weight for layer in layers])
                bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
                product = (_in_8_bits if in_8_bits else _exact)(weight, bias)
                setattr(parent, names[0], _First(product, [layer.out_features for layer in layers], ready))
                for name in names[1:]:
                    setattr(parent, name, _Later(ready))


def _exact(weight: Tensor, bias: Tensor | None) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    return lambda hidden: torch.ops.mkldnn._linear_pointwise(hidden, packed, bias, "none", [], "")


def _in_8_bits(weight: Tensor, bias: Tensor | None) -> Product:
    """Each row of the weights and each token has its own scale, so no token changes another's result."""
    scales = weight.abs().amax(1).float().clamp(min=1e-12) / 127
    codes = (weight / scales[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(codes, [_USUAL_ROWS, weight.shape[1]])
    zero = torch.zeros(1, dtype=torch.long)

    def product(hidden: Tensor) -> Tensor:
        scale = hidden.abs().amax(-1, keepdim=True).div_(_TOP).clamp_(min=1e-12)
        unsigned = (hidden / scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        result = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, packed, scales, zero, None, 1.0, 0, hidden.dtype, "none", [], ""
        )
        return result.mul_(scale) if bias is None else torch.addcmul(bias, result, scale, out=result)

    return product


class _First(nn.Module):
    """It computes the results of the layers after it too, which the model then calls in order."""

    def __init__(self, product: Product, widths: list[int], ready: list[Tensor]) -> None:
        super().__init__()
        self._product, self._widths, self._ready = product, widths, ready

    def forward(self, hidden: Tensor) -> Tensor:
        own, *self._ready[:] = self._product(hidden).split_with_sizes(self._widths, -1)
        return own


class _Later(nn.Module):
    def __init__(self, ready: list[Tensor]) -> None:
        super().__init__()
        self._ready = ready

    def forward(self, _hidden: Tensor) -> Tensor:
        return self._ready.pop(0)

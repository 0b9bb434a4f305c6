"""Faster linear layers for a CPU: oneDNN's matrix products, on weights that are stored in its own layout.

The operators are private to torch and may change with any version, so `works` tries them before they are used.
"""

import logging
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

from fronda.nn.device import Placement
from fronda.nn.shapes import rounded

logger = logging.getLogger(__name__)

_USUAL_ROWS = 256
_TOP = 126  # of an input in 8 bits. Rounding in bfloat16 can add one.

Linear = Callable[[Tensor], Tensor]


def works(placement: Placement, in_8_bits: bool = False) -> bool:
    """Whether the CPU has the instructions, and torch's operators still compute what a plain layer does."""
    return placement.has_onednn and _probe(placement.dtype, in_8_bits)


@cache
@torch.inference_mode()
def _probe(dtype: torch.dtype, is_quantized: bool) -> bool:
    weight, hidden = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0)).to(dtype)
    bias = weight[0] * 8
    expected = nn.functional.linear(hidden.float(), weight.float(), bias.float())
    try:
        if is_quantized:
            found = in_8_bits(weight, bias)(hidden)
        else:
            found, expected = exact(weight, bias, then="swish")(hidden), nn.functional.silu(expected)
        if (found - expected).norm() < 0.05 * expected.norm():
            return True
    except (AttributeError, RuntimeError, TypeError):
        pass
    logger.warning("torch %s has changed its oneDNN operators, so slower layers are used", torch.__version__)
    return False


def exact(weight: Tensor, bias: Tensor | None = None, then: str = "none") -> Linear:
    """`then` is oneDNN's name for a function that it applies to the result."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    return lambda hidden: torch.ops.mkldnn._linear_pointwise(hidden, packed, bias, then, [], "")


def speed_up(module: nn.Module) -> None:
    """Make every linear layer use oneDNN, for inference alone. A layer with no outputs has nothing to gain."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear) and layer.out_features:
            layer.forward = partial(_on_round_rows, exact(layer.weight, layer.bias))  # type: ignore[method-assign]


def _on_round_rows(linear: Linear, rows: Tensor) -> Tensor:
    if not (filler := round_rows(count := rows.shape[0]) - count):
        return linear(rows)
    return linear(nn.functional.pad(rows, (0, 0, 0, filler)))[:count]


def round_rows(rows: int) -> int:
    """As many as a layer of `speed_up` computes. Small layers take longer to compile than to run."""
    return rounded(rows, 32 if rows < 128 else max(128, 1 << rows.bit_length() >> 3))


def in_8_bits(weight: Tensor, bias: Tensor) -> Linear:
    """Each row of the weights and each token has its own scale, so no token changes another's result."""
    scales = weight.abs().amax(1).float().clamp(min=1e-12) / 127
    codes = (weight / scales[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(codes, [_USUAL_ROWS, weight.shape[1]])
    zero = torch.zeros(1, dtype=torch.long)
    bits = torch.int16 if weight.itemsize == 2 else torch.int32  # They compare like the numbers, and faster.

    def linear(hidden: Tensor) -> Tensor:
        most = hidden.abs().view(bits).amax(-1, keepdim=True).view(hidden.dtype)
        scale = most.div_(_TOP).clamp_(min=1e-12)
        unsigned = (hidden / scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        result = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, packed, scales, zero, None, 1.0, 0, hidden.dtype, "none", [], ""
        )
        return torch.addcmul(bias, result, scale, out=result)

    return linear

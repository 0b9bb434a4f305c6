"""Weights that are stored in 8 bits, each row with its own scale."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

_SCALE = ".scale"


def quantize(name: str, weight: Tensor) -> dict[str, Tensor]:
    """The entries of a weights file that stand for a matrix."""
    scale = (weight.float().abs().amax(1, keepdim=True) / 127).half().clamp(min=1e-7)
    return {name: (weight / scale).round().clamp(-127, 127).to(torch.int8), name + _SCALE: scale}


def load_weights(file: Path) -> dict[str, Tensor]:
    return dequantize(load_file(file))


def dequantize(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """A file's weights, with those in 8 bits as float32."""
    return {
        name: weight * stored[name + _SCALE].float() if weight.dtype == torch.int8 else weight
        for name, weight in stored.items()
        if not name.endswith(_SCALE)
    }

"""Weights as they are stored: in 16 bits, in safetensors."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save

from fronda.errors import InputError


def save_weights(weights: Mapping[str, torch.Tensor], file: Path) -> None:
    halves = {key: tensor.to("cpu", torch.float16).contiguous() for key, tensor in weights.items()}
    if not all(tensor.isfinite().all() for tensor in halves.values()):
        raise InputError("the training diverged: its weights are not finite; lower learning_rate")
    file.write_bytes(save(halves, {"format": "pt"}))

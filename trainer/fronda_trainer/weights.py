"""What a model has learnt, as it is stored: weights in safetensors, and tables in JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save

from fronda.errors import InputError
from fronda.nn.int8_weights import quantize

_LARGE = 30_000  # weights in a matrix


def save_weights(weights: Mapping[str, torch.Tensor], file: Path, in_8_bits: bool) -> None:
    file.write_bytes(save(as_stored(weights, in_8_bits), {"format": "pt"}))


def as_stored(weights: Mapping[str, torch.Tensor], in_8_bits: bool) -> dict[str, torch.Tensor]:
    """In 16 bits, or with the large matrices in 8."""
    stored = dict[str, torch.Tensor]()
    for name, weight in weights.items():
        half = weight.detach().to("cpu", torch.float16, copy=True).contiguous()
        if not half.isfinite().all():
            raise InputError("the training diverged: its weights are not finite; lower learning_rate")
        stored |= quantize(name, half.float()) if in_8_bits and half.numel() > _LARGE else {name: half}
    return stored


def save_table(table: Mapping[str, object], file: Path) -> None:
    file.write_text(json.dumps(table, ensure_ascii=False, separators=(",", ":")), "utf-8")

"""What a model has learnt, as it is stored: weights in 16-bit safetensors, and tables in JSON."""

import json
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


def save_table(table: Mapping[str, object], file: Path) -> None:
    file.write_text(json.dumps(table, ensure_ascii=False, separators=(",", ":")), "utf-8")

"""Packed attention as an implementation that a Hugging Face model can be set to."""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from fronda.errors import ModelError
from fronda.nn.attention import PackedBatch

IMPLEMENTATION = "fronda_packed"


@torch.compiler.disable
def _attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    _mask: None,
    *,
    packed_batch: PackedBatch,
    scaling: float | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """What transformers calls in each layer, with tensors of [1, heads, tokens, head size]."""
    if s_aux is not None:
        raise ModelError("unsupported base: it has attention sinks")
    vectors = torch.cat([tensor[0].transpose(0, 1) for tensor in (query, key, value)], dim=1)
    return packed_batch.attend(module.layer_idx, vectors, scaling or query.shape[-1] ** -0.5)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)

"""Fused LLaMA layers, which need fewer passes over memory on a CPU.

RMSNorm's weights are folded into the linear layers after it, queries, keys and values come from one
matrix product, and RoPE is one complex multiplication.
"""

from typing import Any

import torch
from torch import Tensor, nn

from fronda.nn.attention import PackedBatch
from fronda.nn.cpu import onednn_linear


def fuse(body: Any) -> None:
    config = body.config
    if config.attention_bias or config.mlp_bias or config.hidden_act != "silu":
        return
    body.rotary_emb.register_forward_hook(lambda _, __, cos_and_sin: _as_complex(*cos_and_sin))
    for i, layer in enumerate(body.layers):
        body.layers[i] = _Layer(layer)


def _as_complex(cos: Tensor, sin: Tensor) -> Tensor:
    """From [1, tokens, head size], whose halves are equal, to [tokens, 1, head size / 2]."""
    return torch.complex(cos.float(), sin.float()).chunk(2, -1)[0].transpose(0, 1)


class _Layer(nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention, mlp, config = layer.self_attn, layer.mlp, layer.mlp.config
        self._index, self._scale, self._head_size = attention.layer_idx, attention.scaling, attention.head_dim
        self._rotary_heads = config.num_attention_heads + config.num_key_value_heads
        root, dtype = config.hidden_size**0.5, mlp.up_proj.weight.dtype
        self._least = torch.tensor(config.rms_norm_eps**0.5 * root, dtype=dtype)

        def after(norm: Any, weight: Tensor) -> Tensor:
            return (weight * (norm.weight.float() * root)).to(dtype)

        # The two dimensions that RoPE rotates together become neighbours, and so one complex number.
        rotary = torch.cat([attention.q_proj.weight, attention.k_proj.weight])
        paired = rotary.unflatten(0, (self._rotary_heads, 2, -1)).transpose(1, 2).flatten(0, 2)
        self._qkv = onednn_linear.exact(
            after(layer.input_layernorm, torch.cat([paired, attention.v_proj.weight]))
        )
        self._out = onednn_linear.exact(attention.o_proj.weight)
        self._gate = onednn_linear.exact(
            after(layer.post_attention_layernorm, mlp.gate_proj.weight), then="swish"
        )
        self._up = onednn_linear.exact(after(layer.post_attention_layernorm, mlp.up_proj.weight))
        self._down = onednn_linear.exact(mlp.down_proj.weight)

    def forward(
        self, hidden: Tensor, position_embeddings: Tensor, packed_batch: PackedBatch, **_: Any
    ) -> Tensor:
        """`hidden` is [1, tokens, size]."""
        tokens = hidden.shape[1]
        vectors = self._qkv(self._normalize(hidden)).view(tokens, -1, self._head_size)
        rotary = vectors[:, : self._rotary_heads]
        rotated = rotary.float()
        rotated.view(torch.complex64).mul_(position_embeddings)
        rotary.copy_(rotated)
        hidden = self._out(packed_batch.attend(self._index, vectors, self._scale).view(1, tokens, -1)).add_(
            hidden
        )
        normalized = self._normalize(hidden)
        return self._down(self._gate(normalized).mul_(self._up(normalized))).add_(hidden)

    def _normalize(self, hidden: Tensor) -> Tensor:
        """RMSNorm, but for its weights and a constant."""
        return hidden / torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).hypot_(self._least)

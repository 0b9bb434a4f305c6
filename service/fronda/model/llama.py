"""A LLaMA's layers, rearranged to need fewer passes over memory on a CPU.

A norm's weights move into the products that follow it, and queries, keys and values come from one product.
"""

from typing import Any

import torch
from torch import Tensor, nn

from fronda.model import products
from fronda.model.attention import Packing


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
        self._turning = config.num_attention_heads + config.num_key_value_heads
        root, dtype = config.hidden_size**0.5, mlp.up_proj.weight.dtype
        self._least = torch.tensor(config.rms_norm_eps**0.5 * root, dtype=dtype)

        def after(norm: Any, weight: Tensor) -> Tensor:
            return (weight * (norm.weight.float() * root)).to(dtype)

        # Dimensions that turn together with the position become neighbours, and so one complex number.
        turning = torch.cat([attention.q_proj.weight, attention.k_proj.weight])
        paired = turning.unflatten(0, (self._turning, 2, -1)).transpose(1, 2).flatten(0, 2)
        self._qkv = products.exact(after(layer.input_layernorm, torch.cat([paired, attention.v_proj.weight])))
        self._out = products.exact(attention.o_proj.weight)
        self._gate = products.exact(after(layer.post_attention_layernorm, mlp.gate_proj.weight), then="swish")
        self._up = products.exact(after(layer.post_attention_layernorm, mlp.up_proj.weight))
        self._down = products.exact(mlp.down_proj.weight)

    def forward(self, hidden: Tensor, position_embeddings: Tensor, packing: Packing, **_: Any) -> Tensor:
        """`hidden` is [1, tokens, size]."""
        tokens = hidden.shape[1]
        vectors = self._qkv(self._unit(hidden)).view(tokens, -1, self._head_size)
        turning = vectors[:, : self._turning]
        turned = turning.float()
        turned.view(torch.complex64).mul_(position_embeddings)
        turning.copy_(turned)
        hidden = self._out(packing.attend(self._index, vectors, self._scale).view(1, tokens, -1)).add_(hidden)
        unit = self._unit(hidden)
        return self._down(self._gate(unit).mul_(self._up(unit))).add_(hidden)

    def _unit(self, hidden: Tensor) -> Tensor:
        """The norm, but for its weights and a constant."""
        return hidden / torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).hypot_(self._least)

"""A LLaMA's layers, rearranged to need fewer passes over memory on a CPU.

A norm's weights move into the products that follow it. In 8 bits the hidden state is also turned by a random
rotation, which changes no norm and spreads its few huge dimensions over all the others. Its normalised values
are then nearly Gaussian, and one fixed scale suits them all (Ashkboos et al. 2024, QuaRot).
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from fronda.model import products
from fronda.model.attention import Packing
from fronda.model.products import Product

_STEPS = 31  # to a standard deviation, so that 8 bits reach to four of them
_BLOCK = 32  # The MLP's activations have outliers too, and are turned in blocks of so many.


def fuse(body: Any, in_8_bits: bool) -> None:
    config = body.config
    if config.attention_bias or config.mlp_bias or config.hidden_act != "silu":
        return
    form = _Bytes(body) if in_8_bits else _Exact(config, body.dtype)
    body.rotary_emb.register_forward_hook(lambda _, __, cos_and_sin: _as_complex(*cos_and_sin))
    for i, layer in enumerate(body.layers):
        body.layers[i] = _Layer(layer, form)


def _as_complex(cos: Tensor, sin: Tensor) -> Tensor:
    """From [1, tokens, head size], whose halves are equal, to [tokens, 1, head size / 2]."""
    return torch.complex(cos.float(), sin.float()).chunk(2, -1)[0].transpose(0, 1)


class _Exact:
    """How layers read the hidden state and write to it."""

    def __init__(self, config: Any, dtype: torch.dtype) -> None:
        self._root = config.hidden_size**0.5
        self._least = torch.tensor(config.rms_norm_eps**0.5 * self._root, dtype=dtype)

    def normalised(self, hidden: Tensor) -> Tensor:
        return hidden / self._length(hidden)

    def reading(self, weight: Tensor, norm: Any, then: str = "none") -> Product:
        """A product of what `normalised` gives."""
        return products.exact((weight * (norm.weight.float() * self._root)).to(weight.dtype), then=then)

    def writing(self, weight: Tensor, has_outliers: bool = False) -> Product:
        return products.exact(weight)

    def _length(self, hidden: Tensor) -> Tensor:
        return torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).hypot_(self._least)


class _Bytes(_Exact):
    def __init__(self, body: Any) -> None:
        super().__init__(body.config, body.dtype)
        rotation = _rotation(body.config.hidden_size, body.dtype)
        self._turn, back = products.exact(rotation), products.exact(rotation.T.contiguous())
        body.embed_tokens.register_forward_hook(lambda _, __, hidden: self._turn(hidden))
        body.norm.register_forward_pre_hook(lambda _, inputs: back(*inputs))
        self._block = math.gcd(body.config.intermediate_size, _BLOCK)
        self._turn_block = products.exact(_rotation(self._block, body.dtype))

    def normalised(self, hidden: Tensor) -> Tensor:
        return products.to_bytes(hidden.div(self._length(hidden).div_(self._root * _STEPS)).clamp_(-128, 127))

    def reading(self, weight: Tensor, norm: Any, then: str = "none") -> Product:
        turned = self._turn((weight * (norm.weight.float() / _STEPS)).to(weight.dtype))
        return products.of_bytes(turned, weight.dtype, then)

    def writing(self, weight: Tensor, has_outliers: bool = False) -> Product:
        weight = self._turn(weight.T.contiguous()).T.contiguous()
        if not has_outliers:
            return products.scaled_by_token(weight)
        product = products.scaled_by_token(self._spread(weight))
        return lambda inputs: product(self._spread(inputs))

    def _spread(self, rows: Tensor) -> Tensor:
        return self._turn_block(rows.view(-1, self._block)).view(rows.shape)


def _rotation(size: int, dtype: torch.dtype) -> Tensor:
    noise = torch.randn(size, size, generator=torch.Generator().manual_seed(0))
    return torch.linalg.qr(noise).Q.to(dtype).contiguous()


class _Layer(nn.Module):
    def __init__(self, layer: Any, form: _Exact) -> None:
        super().__init__()
        attention, mlp, config = layer.self_attn, layer.mlp, layer.mlp.config
        self._index, self._scale, self._head_size = attention.layer_idx, attention.scaling, attention.head_dim
        self._turning = config.num_attention_heads + config.num_key_value_heads
        # Dimensions that turn together with the position become neighbours, and so one complex number.
        turning = torch.cat([attention.q_proj.weight, attention.k_proj.weight])
        paired = turning.unflatten(0, (self._turning, 2, -1)).transpose(1, 2).flatten(0, 2)
        self._normalised = form.normalised
        self._qkv = form.reading(torch.cat([paired, attention.v_proj.weight]), layer.input_layernorm)
        self._out = form.writing(attention.o_proj.weight)
        self._gate = form.reading(mlp.gate_proj.weight, layer.post_attention_layernorm, "swish")
        self._up = form.reading(mlp.up_proj.weight, layer.post_attention_layernorm)
        self._down = form.writing(mlp.down_proj.weight, has_outliers=True)

    def forward(self, hidden: Tensor, position_embeddings: Tensor, packing: Packing, **_: Any) -> Tensor:
        """`hidden` is [1, tokens, size]."""
        tokens = hidden.shape[1]
        vectors = self._qkv(self._normalised(hidden)).view(tokens, -1, self._head_size)
        turning = vectors[:, : self._turning]
        turned = turning.float()
        turned.view(torch.complex64).mul_(position_embeddings)
        turning.copy_(turned)
        seen = packing.attend(self._index, vectors, self._scale)
        hidden = self._out(seen.view(1, tokens, -1)).add_(hidden)
        normalised = self._normalised(hidden)
        return self._down(self._gate(normalised).mul_(self._up(normalised))).add_(hidden)

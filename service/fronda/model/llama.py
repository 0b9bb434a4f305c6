"""A LLaMA's layers, rearranged to need fewer passes over memory on a CPU.

A norm's weights move into the products that follow it. In 8 bits the hidden state is also turned by a random
rotation, which changes no norm and spreads its few huge dimensions over all the others. Its normalised values
are then nearly Gaussian, and one fixed scale suits them all (Ashkboos et al. 2024, QuaRot).
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from fronda.model import products
from fronda.model.attention import Packing

_STEPS = 31  # to a standard deviation, so that 8 bits reach to four of them


def fuse(body: Any, in_8_bits: bool) -> None:
    config, dtype = body.config, body.dtype
    if config.attention_bias or config.mlp_bias or config.hidden_act != "silu":
        return
    turn: Callable[[Tensor], Tensor] = nn.Identity()
    if in_8_bits:
        noise = torch.randn(
            config.hidden_size, config.hidden_size, generator=torch.Generator().manual_seed(0)
        )
        rotation = torch.linalg.qr(noise).Q.to(dtype).contiguous()
        turn, back = products.exact(rotation), products.exact(rotation.T.contiguous())
        body.embed_tokens.register_forward_hook(lambda _, __, hidden: turn(hidden))
        body.norm.register_forward_pre_hook(lambda _, inputs: back(*inputs))
    body.rotary_emb.register_forward_hook(lambda _, __, cos_and_sin: _as_complex(*cos_and_sin))
    for i, layer in enumerate(body.layers):
        body.layers[i] = _Layer(layer, turn, in_8_bits)


def _as_complex(cos: Tensor, sin: Tensor) -> Tensor:
    """From [1, tokens, head size], whose halves are equal, to [tokens, 1, head size / 2]."""
    return torch.complex(cos.float(), sin.float()).chunk(2, -1)[0].transpose(0, 1)


class _Layer(nn.Module):
    def __init__(self, layer: Any, turn: Callable[[Tensor], Tensor], in_8_bits: bool) -> None:
        super().__init__()
        attention, mlp, config = layer.self_attn, layer.mlp, layer.mlp.config
        self._index, self._scale, self._in_8_bits = attention.layer_idx, attention.scaling, in_8_bits
        self._head_size = attention.head_dim
        self._turning = config.num_attention_heads + config.num_key_value_heads
        dtype, root = mlp.up_proj.weight.dtype, config.hidden_size**0.5
        self._least = torch.tensor(config.rms_norm_eps**0.5 * root, dtype=dtype)
        self._length = root * _STEPS if in_8_bits else 1.0

        def reading(weight: Tensor, norm: Any, then: str = "none") -> products.Product:
            weight = turn((weight * (norm.weight.float() * root / self._length)).to(dtype))
            return products.of_bytes(weight, dtype, then) if in_8_bits else products.exact(weight, then=then)

        def writing(weight: Tensor) -> products.Product:
            return products.exact(turn(weight.T.contiguous()).T.contiguous())

        # Dimensions that turn together with the position become neighbours, and so one complex number.
        turning = torch.cat([attention.q_proj.weight, attention.k_proj.weight])
        paired = turning.unflatten(0, (self._turning, 2, -1)).transpose(1, 2).flatten(0, 2)
        self._qkv = reading(torch.cat([paired, attention.v_proj.weight]), layer.input_layernorm)
        self._gate = reading(mlp.gate_proj.weight, layer.post_attention_layernorm, "swish")
        self._up = reading(mlp.up_proj.weight, layer.post_attention_layernorm)
        self._out, self._down = writing(attention.o_proj.weight), writing(mlp.down_proj.weight)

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

    def _normalised(self, hidden: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).hypot_(self._least)
        if self._in_8_bits:
            return products.to_bytes(hidden.div(length.div_(self._length)).clamp_(-128, 127))
        return hidden / length

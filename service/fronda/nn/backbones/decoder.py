"""The decoder backbone: any Hugging Face causal language model with ordinary attention, on our paged KV cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fronda.errors import ModelError
from fronda.nn import cuda_graphs
from fronda.nn.attention import AttentionView, PackedBatch
from fronda.nn.backbones import families
from fronda.nn.backbones.loading import load_tokenizer
from fronda.nn.backbones.lora import LoraModel, SharedBases
from fronda.nn.backbones.packed import IMPLEMENTATION
from fronda.nn.device import Placement
from fronda.nn.kv_cache import CacheShape, KVCache
from fronda.store.folder import Adapter

_PROBE_TOKENS = 12
_PROBE_TOLERANCE = 0.1  # of the relative error. Rounding in bfloat16 stays far below it.


class TransformerDecoder:
    """A LLaMA, Mistral, Qwen 2 or similar base with its LoRA adapter."""

    def __init__(self, adapter: Adapter, placement: Placement, bases: SharedBases) -> None:
        self._model = LoraModel(adapter, placement, bases)
        self._body, config = self._model.base.base_model, self._model.base.config
        self.tokenizer = load_tokenizer(adapter.manifest)
        self.cache_shape = CacheShape.of(config)
        self.max_positions: int = config.max_position_embeddings
        self.exact_context = families.exact_context(config)
        self.logits = self._model.logits
        check_against_transformers(self._model.base)
        self._model.base.set_attn_implementation(IMPLEMENTATION)
        # Other families, and RoPE that scales with the length, may read from the device, which a capture forbids.
        can_capture = (
            placement.device.type == "cuda" and config.model_type == "llama" and not self.exact_context
        )
        self._graphs = cuda_graphs.PiecewiseGraphs(self._body) if can_capture else None

    def decode(
        self,
        tokens: list[int],
        positions: list[int],
        views: Sequence[AttentionView],
        cache: KVCache,
        slots: Sequence[int],
    ) -> Tensor:
        self._model.activate()
        batch = PackedBatch(views, self._body, cache, slots)
        return self._graphs.run(batch, tokens, positions) if self._graphs else batch.run(tokens, positions)


@torch.no_grad()
def check_against_transformers(base: Any) -> None:
    """Refuse a base whose configuration looks ordinary, but whose logits are not the ones that we would compute."""
    usual = base.config._attn_implementation
    if (
        base.config.model_type == "llama" or usual == IMPLEMENTATION
    ):  # The second was checked for another adapter.
        return
    places = np.arange(min(_PROBE_TOKENS, (families.exact_context(base.config) or [_PROBE_TOKENS])[0]))
    expected = base(input_ids=torch.from_numpy(places + 1).to(base.device)[None]).logits[0].float()
    base.set_attn_implementation(IMPLEMENTATION)
    batch = PackedBatch([AttentionView(places, places[:, None] >= places)], base.base_model)
    found = base.get_output_embeddings()(batch.run((places + 1).tolist(), places.tolist()))
    base.set_attn_implementation(usual)
    if not (found - expected).norm() <= _PROBE_TOLERANCE * expected.norm():
        raise ModelError(
            f"unsupported base: {base.config.model_type} scales its logits or has unusual attention"
        )

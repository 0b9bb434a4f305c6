"""A base with its adapter, ready to run packed rows."""

import warnings
from typing import Any

import torch

from fronda.model import llama, xlmr
from fronda.model.attention import IMPLEMENTATION
from fronda.model.device import Placement
from fronda.model.folder import Adapter
from fronda.model.loading import add_adapter, load_base

Bases = dict[object, Any]
"""The bases that are loaded on a GPU, for adapters to share."""


class Network:
    def __init__(self, adapter: Adapter, placement: Placement, bases: Bases) -> None:
        manifest = adapter.manifest
        key = manifest.base, manifest.revision, manifest.quantization, manifest.method, manifest.layers
        self.placement = placement
        self._name = f"adapter{len(bases[key].peft_config) if key in bases else 0}"
        model = add_adapter(bases.get(key) or load_base(manifest, placement), adapter.path, self._name)
        base = model.get_base_model()
        base.set_attn_implementation(IMPLEMENTATION)
        self.body, self._head = base.base_model, base.get_output_embeddings()
        self._head_layer: Any = getattr(self._head, "base_layer", self._head)
        self._shared = None
        if placement.packed and manifest.quantization == "nf4":
            self._shared = bases[key] = model
            for name, weight in model.named_parameters():
                if "lora_" in name:
                    weight.data = weight.data.to(placement.dtype)
        else:
            if self._head:  # A LoRA on it stays apart, since its weights may be the embeddings.
                base.set_output_embeddings(self._head_layer)
                if hasattr(base.get_input_embeddings(), "base_layer"):  # Nor may a LoRA on those reach it.
                    self._head_layer.weight = torch.nn.Parameter(self._head_layer.weight.clone(), False)
            with warnings.catch_warnings(action="ignore"):
                model.merge_and_unload()
            if placement.has_fast_products and base.config.model_type == "llama":
                llama.fuse(self.body)
            elif placement.has_fast_products:
                xlmr.fuse(self.body, placement.int8 and manifest.int8)
            for weight in base.parameters():  # One weight that is left in the file keeps all of it resident.
                weight.data = weight.data.clone()
        model.eval()

    def run(self, row: dict[str, Any]) -> torch.Tensor:
        """The last hidden state of each token of the row: [tokens, hidden size]."""
        if self._shared and self._shared.active_adapter != self._name:
            self._shared.set_adapter(self._name, inference_mode=True)
        return self.body(**row).last_hidden_state[0]

    def logits(self, hidden: torch.Tensor, tokens: list[int]) -> torch.Tensor:
        """[rows of `hidden`, tokens] in float32. The rest of the vocabulary is never multiplied."""
        ids = torch.tensor(tokens, device=hidden.device)
        rows = self._head_layer.weight[ids].float()
        if self._name in getattr(self._head, "lora_A", ()):
            a, b = self._head.lora_A[self._name].weight, self._head.lora_B[self._name].weight
            rows += self._head.scaling[self._name] * b[ids].float() @ a.float()
        return hidden.float() @ rows.T

    def probe(self) -> None:
        torch.ones(1, device=self.placement.device).item()

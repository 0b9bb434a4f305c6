"""A base with its adapter, ready to run packed rows."""

import warnings
from typing import Any

import torch

from fronda.model.attention import IMPLEMENTATION, Packing
from fronda.model.device import Placement
from fronda.model.folder import Adapter
from fronda.model.loading import add_adapter, load_base

Bases = dict[tuple[str, str | None, str], Any]
"""The 4-bit bases that are loaded, for adapters to share."""


class Network:
    def __init__(self, adapter: Adapter, placement: Placement, bases: Bases) -> None:
        manifest = adapter.manifest
        key = manifest.base, manifest.revision, manifest.quantization
        self.placement = placement
        self._name = f"adapter{len(bases[key].peft_config) if key in bases else 0}"
        model = add_adapter(bases.get(key) or load_base(*key, placement), adapter.path, self._name)
        llama = model.get_base_model()
        llama.set_attn_implementation(IMPLEMENTATION)
        self.body, self._head = llama.model, llama.lm_head
        self._shared = None
        if placement.packed:
            self._shared = bases[key] = model
            for name, weight in model.named_parameters():
                if "lora_" in name:
                    weight.data = weight.data.to(placement.dtype)
        else:
            llama.lm_head = self._head_layer  # A LoRA on it stays apart: its weights may be the embeddings.
            with warnings.catch_warnings(action="ignore"):
                model.merge_and_unload()
        model.eval()

    @property
    def _head_layer(self) -> torch.nn.Linear:
        return getattr(self._head, "base_layer", self._head)

    def run(self, tokens: list[int], positions: list[int], packing: Packing) -> torch.Tensor:
        """The last hidden state of each token of the row: [tokens, hidden size]."""
        if self._shared and self._shared.active_adapter != self._name:
            self._shared.set_adapter(self._name, inference_mode=True)
        ids, places = torch.tensor([[tokens], [positions]], device=self.placement.device)
        return self.body(
            input_ids=ids, position_ids=places, use_cache=False, packing=packing
        ).last_hidden_state[0]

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

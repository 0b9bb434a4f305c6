"""LoRA adapters on a base: merged into its weights, or kept beside a 4-bit base that several adapters share."""

import warnings
from pathlib import Path
from typing import Any

import torch

from fronda.errors import ModelError
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base
from fronda.nn.cpu.fusion import fuse_layers
from fronda.nn.device import Placement
from fronda.nn.int8_weights import dequantize
from fronda.store.folder import Adapter

SharedBases = dict[object, Any]
"""The 4-bit bases that are loaded, for further adapters to use."""


class LoraModel:
    """A Hugging Face base with one adapter, ready for inference."""

    def __init__(self, adapter: Adapter, placement: Placement, bases: SharedBases) -> None:
        manifest = adapter.manifest
        key = manifest.base, manifest.revision, manifest.quantization, manifest.method, manifest.layers
        self._name = f"adapter{len(bases[key].peft_config) if key in bases else 0}"
        model = add_adapter(bases.get(key) or load_base(manifest, placement), adapter.path, self._name)
        self.base = model.get_base_model()
        self._head = self.base.get_output_embeddings()
        self._head_layer: Any = getattr(self._head, "base_layer", self._head)
        self._shared = None
        if placement.keep_4bit and manifest.quantization == "nf4":
            self._shared = bases[key] = model
            for name, weight in model.named_parameters():
                if "lora_" in name:
                    weight.data = weight.data.to(placement.dtype)
        else:
            self._merge(model)
            fuse_layers(self.base.base_model, placement, manifest.int8)
            for (
                weight
            ) in self.base.parameters():  # One weight left in the mapped file keeps all of it resident.
                weight.data = weight.data.clone()
        model.eval()

    def activate(self) -> None:
        """Make a shared base compute with this adapter."""
        if self._shared and self._shared.active_adapter != self._name:
            self._shared.set_adapter(self._name, inference_mode=True)

    def logits(self, hidden: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        """[rows of `hidden`, tokens] in float32. The rest of the vocabulary is never multiplied."""
        ids, bias = tokens.to(hidden.device), self._head_layer.bias
        rows = self._head_layer.weight[ids].float()
        if self._name in getattr(self._head, "lora_A", ()):
            a, b = self._head.lora_A[self._name].weight, self._head.lora_B[self._name].weight
            rows += self._head.scaling[self._name] * b[ids].float() @ a.float()
        return torch.nn.functional.linear(hidden.float(), rows, None if bias is None else bias[ids].float())

    def _merge(self, model: Any) -> None:
        if self._head:  # A LoRA on it stays apart, since its weights may be the embeddings.
            self.base.set_output_embeddings(self._head_layer)
            if hasattr(self.base.get_input_embeddings(), "base_layer"):  # Nor may a LoRA on those reach it.
                self._head_layer.weight = torch.nn.Parameter(self._head_layer.weight.clone(), False)
        with warnings.catch_warnings(action="ignore"):
            model.merge_and_unload()


def add_adapter(model: torch.nn.Module, path: Path, name: str = "default") -> peft.PeftModel:
    """Put the LoRA weights in `path` on a base, or beside the adapters that it has, and check the fit."""
    config = peft.LoraConfig.from_pretrained(str(path))
    weights = dequantize(peft.load_peft_weights(str(path), device="cpu"))
    with warnings.catch_warnings(action="ignore"):  # about the base's name, and about ties to lm_head
        if isinstance(model, peft.PeftModel):
            model.add_adapter(name, config)
        else:
            model = peft.PeftModel(model, config, name)
        expected = peft.get_peft_model_state_dict(model, adapter_name=name, save_embedding_layers=False)
    # peft also saves the frozen lm_head beside a LoRA on it. The base has those weights already.
    weights = {key: tensor for key, tensor in weights.items() if ".base_layer." not in key}
    if {key: t.shape for key, t in weights.items()} != {key: t.shape for key, t in expected.items()}:
        raise ModelError("wrong base: the adapter's weights do not fit the layers of its base")
    peft.set_peft_model_state_dict(model, weights, name)
    return model

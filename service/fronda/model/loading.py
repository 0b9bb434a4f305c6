"""Loading a base in NF4 and putting an adapter on it."""

import logging
import warnings
from pathlib import Path

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from fronda.errors import ModelError
from fronda.model.device import Placement
from fronda.model.hub import fetch_base
from fronda.model.manifest import Manifest

# On import, bitsandbytes warns that it may not fetch a kernel from the hub. We do not want that kernel.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()  # It would list the layers of a base that a pointer leaves unused.

import bitsandbytes as bnb  # noqa: E402
import peft  # noqa: E402

_FAMILIES = {"bracket": ["llama"], "pointer": ["llama", "xlm-roberta"]}


def load_tokenizer(manifest: Manifest) -> transformers.PreTrainedTokenizerBase:
    return AutoTokenizer.from_pretrained(fetch_base(manifest.base, manifest.revision))


def load_config(manifest: Manifest) -> transformers.PreTrainedConfig:
    config = AutoConfig.from_pretrained(fetch_base(manifest.base, manifest.revision))
    if config.model_type not in (families := _FAMILIES[manifest.method]):
        raise ModelError(f"wrong base: {manifest.base} is {config.model_type}, not {' or '.join(families)}")
    config.num_hidden_layers = min(manifest.layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def in_4_bits(placement: Placement) -> BitsAndBytesConfig:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=placement.dtype,
    )


def load_base(manifest: Manifest, placement: Placement) -> transformers.PreTrainedModel:
    """A frozen base that computes the same function whether its NF4 weights are packed or not."""
    config, quantization = load_config(manifest), manifest.quantization
    model, report = (AutoModelForCausalLM if manifest.method == "bracket" else AutoModel).from_pretrained(
        fetch_base(manifest.base, manifest.revision),
        config=config,
        dtype=placement.dtype,
        device_map={"": placement.device},
        quantization_config=in_4_bits(placement) if quantization == "nf4" and placement.packed else None,
        output_loading_info=True,
        **({"add_pooling_layer": False} if config.model_type == "xlm-roberta" else {}),
    )
    if report["missing_keys"]:
        raise ModelError(f"wrong base: {manifest.base} lacks weights, such as {min(report['missing_keys'])}")
    for layer in model.base_model.modules():
        if isinstance(layer, bnb.nn.Linear4bit):
            # Otherwise an evaluation on a CPU repacks the weights, and gradients are zero ever after.
            layer.support_avx512bf16_for_cpu = False
        elif isinstance(layer, torch.nn.Linear) and quantization == "nf4":
            nf4 = bnb.functional.quantize_4bit(layer.weight.data, quant_type="nf4", compress_statistics=True)
            layer.weight.data = bnb.functional.dequantize_4bit(*nf4)
    return model.requires_grad_(False).eval()


def add_adapter(model: torch.nn.Module, path: Path, name: str = "default") -> peft.PeftModel:
    """Put the LoRA weights in `path` on a base, or beside the adapters that it has, and check the fit."""
    config = peft.LoraConfig.from_pretrained(str(path))
    weights = peft.load_peft_weights(str(path), device="cpu")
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

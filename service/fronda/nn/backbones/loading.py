"""Loading a Hugging Face base model and its tokenizer, with NF4 quantization. No code comes with them."""

import inspect
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer, BitsAndBytesConfig

from fronda.errors import ModelError
from fronda.nn.backbones import families
from fronda.nn.backbones.libraries import bnb, quietly
from fronda.nn.device import Placement
from fronda.store.hub import fetch_base
from fronda.store.manifest import BaseSpec


def load_tokenizer(spec: BaseSpec) -> Any:
    return AutoTokenizer.from_pretrained(
        fetch_base(spec.base, spec.revision), trust_remote_code=False, split_special_tokens=True
    )


def load_config(spec: BaseSpec) -> Any:
    """The base's configuration, cut to the layers that are used. Raises if the base cannot serve the method."""
    config = AutoConfig.from_pretrained(fetch_base(spec.base, spec.revision), trust_remote_code=False)
    if spec.method == "bracket" and not families.is_decoder(config):
        raise ModelError(f"wrong base: {spec.base} is {config.model_type}, which is not a decoder")
    if feature := families.unsupported_feature(config, _model_class(spec, config)):
        raise ModelError(f"unsupported base: {spec.base} ({config.model_type}) has {feature}")
    if spec.layers and spec.layers < config.num_hidden_layers:
        config.num_hidden_layers = spec.layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: spec.layers]
    return config


def in_4_bits(placement: Placement) -> BitsAndBytesConfig:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=placement.dtype,
    )


def load_base(spec: BaseSpec, placement: Placement) -> Any:
    """A frozen base that computes the same function whether its NF4 weights stay in 4 bits or not."""
    config, is_nf4 = load_config(spec), spec.quantization == "nf4"
    model_class = _model_class(spec, config)
    has_pooler = "add_pooling_layer" in inspect.signature(model_class).parameters
    with quietly("transformers.modeling_utils"):  # It would list the layers that a pointer leaves unused.
        model, report = model_class.from_pretrained(
            fetch_base(spec.base, spec.revision),
            config=config,
            dtype=placement.dtype,
            device_map={"": placement.device},
            quantization_config=in_4_bits(placement) if is_nf4 and placement.keep_4bit else None,
            # Left open, these two are read from the configuration, which may name a kernel on the hub.
            attn_implementation="sdpa" if getattr(model_class, "_supports_sdpa", False) else "eager",
            experts_implementation="eager",
            use_kernels=False,  # Otherwise a GPU gets its norms and activations as code from the hub.
            output_loading_info=True,
            **({"add_pooling_layer": False} if has_pooler else {}),
        )
    if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
        raise ModelError(f"wrong base: {spec.base} lacks weights, such as {min(missing)}")
    for layer in model.base_model.modules():
        if isinstance(layer, bnb.nn.Linear4bit):
            # Otherwise an evaluation on a CPU repacks the weights, and gradients are zero ever after.
            layer.support_avx512bf16_for_cpu = False
        elif isinstance(layer, torch.nn.Linear) and is_nf4:
            nf4 = bnb.functional.quantize_4bit(layer.weight.data, quant_type="nf4", compress_statistics=True)
            layer.weight.data = bnb.functional.dequantize_4bit(*nf4)
    return model.requires_grad_(False).eval()


def _model_class(spec: BaseSpec, config: Any) -> Any:
    """With the language-model head for brackets. A pointer takes the body, and of T5 and its like the encoder."""
    if spec.method == "bracket":
        return transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    if not config.is_encoder_decoder:
        return transformers.MODEL_MAPPING[type(config)]
    if type(config) not in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        raise ModelError(
            f"unsupported base: {spec.base} ({config.model_type}) has no encoder that runs alone"
        )
    return transformers.MODEL_FOR_TEXT_ENCODING_MAPPING[type(config)]

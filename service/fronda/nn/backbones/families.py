"""Which Hugging Face architectures can be a backbone, and what our attention cannot do for them."""

from typing import Any

from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
)

_HUB_KERNELS = ("mra", "yoso", "rwkv", "deformable_detr")
_UNSUPPORTED = {
    "attn_logit_softcapping": "soft-capped attention scores",
    "final_logit_softcapping": "soft-capped logits",
    "alibi": "ALiBi position biases",
    "kv_lora_rank": "multi-head latent attention",
    "num_kv_shared_layers": "keys and values that layers share",
    "state_size": "state-space layers",
}
"""By the field of a configuration that turns it on."""


def is_decoder(config: Any) -> bool:
    """Whether it is a decoder alone. transformers also lists BERT and its like among causal language models."""
    kind = config.model_type
    is_bidirectional = (
        kind in MODEL_FOR_MASKED_LM_MAPPING_NAMES or kind == "xlnet" or config.is_encoder_decoder
    )
    return kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not is_bidirectional


def uses_packed_attention(config: Any) -> bool:
    """Whether sentences are packed into one row. The other encoders run as they are, on padded batches."""
    return config.model_type == "xlm-roberta" or is_decoder(config)


def unsupported_feature(config: Any, model_class: Any) -> str | None:
    """The name of something in the base that we would compute wrongly, or would have to fetch code for."""
    if config.model_type in _HUB_KERNELS:
        return "kernels that come from the hub"
    if getattr(config, "quantization_config", None):
        return "weights that are quantized already"
    if not is_decoder(config):
        return None
    if found := [name for field, name in _UNSUPPORTED.items() if getattr(config, field, None)]:
        return found[0]
    if kinds := set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}:
        return f"layers of the type {min(kinds)}"
    if not model_class.is_backend_compatible():
        return "attention that transformers does not let us replace"
    return None


def exact_context(config: Any) -> tuple[int, str] | None:
    """For a decoder that changes its computation past some number of tokens: that number, and what it is called."""
    limits = []
    is_sliding = "sliding_attention" in (getattr(config, "layer_types", None) or ["sliding_attention"])
    if is_sliding and getattr(config, "sliding_window", None):
        limits.append((config.sliding_window, "sliding window"))
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") in ("dynamic", "longrope"):
        tokens = rope.get("original_max_position_embeddings", config.max_position_embeddings)
        limits.append((tokens, f"context before {rope['rope_type']} RoPE scaling"))
    return min(limits, default=None)

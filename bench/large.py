"""A bracket model of Llama 2 7B's shape with random weights, to measure a GPU with no gated download."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from fronda.nn.backbones.loading import load_tokenizer
from fronda.nn.device import Placement
from fronda.store.folder import MANIFEST, Adapter
from fronda_trainer.lora import new_lora
from fronda_trainer.recipe import Recipe


def random_7b(folder: Path, like: Adapter, placement: Placement, layers: int) -> Path:
    """It has the tokenizer, prompt and labels of `like`, the paper's LoRA, and no draft table."""
    base, adapter, tokenizer = folder / "base", folder / "random-7b", load_tokenizer(like.manifest)
    config = LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=layers, max_position_embeddings=4096)
    torch.manual_seed(0)
    with placement.device:
        model = AutoModelForCausalLM.from_config(config, dtype=torch.float16)
    model.save_pretrained(base)
    tokenizer.save_pretrained(base)
    new_lora(model, Recipe.load("paper-7b-ita").lora, "CAUSAL_LM").save_pretrained(adapter)
    manifest = like.manifest.model_copy(update={"base": str(base), "revision": None})
    (adapter / MANIFEST).write_text(manifest.model_dump_json())
    return adapter

"""A frozen base with a LoRA to train, and that LoRA's files."""

import json
from pathlib import Path
from typing import Any

from transformers.modeling_layers import GradientCheckpointingLayer

from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base
from fronda.nn.backbones.lora import add_adapter
from fronda.nn.cpu import onednn_linear
from fronda.nn.device import Placement
from fronda.store.folder import PEFT_CONFIG, WEIGHTS
from fronda.store.manifest import Manifest
from fronda_trainer.int8 import quantize_frozen_layers
from fronda_trainer.objective import Objective
from fronda_trainer.recipe import Lora
from fronda_trainer.run import Run
from fronda_trainer.weights import save_weights

# The fields that say what the weights mean. The rest are defaults, which an older peft would not know.
_LORA_FIELDS = ("r", "lora_alpha", "lora_dropout")
_RARE_FIELDS: tuple[str, ...] = ("use_rslora", "use_dora", "rank_pattern", "alpha_pattern")
_RARE_FIELDS += ("layers_to_transform", "layers_pattern", "exclude_modules")


def with_lora(run: Run, objective: Objective, placement: Placement, compiled: bool) -> Any:
    """A peft model, with the parent's LoRA or a new one."""
    assert run.recipe.lora
    base, training = load_base(objective.manifest, placement), run.recipe.training
    if run.start:
        model = add_adapter(base, run.start.path)
        model.set_requires_grad("default", True)
    else:
        model = new_lora(base, run.recipe.lora, objective.task_type)
    if training.gradient_checkpointing:
        base.activation_checkpointing_enable({"use_reentrant": False})
    if training.int8_matmul and onednn_linear.works(placement, in_8_bits=True):
        quantize_frozen_layers(base.base_model)
    for layer in model.modules() if compiled else ():
        if isinstance(layer, GradientCheckpointingLayer):
            layer.compile(dynamic=True)
    return model


def new_lora(base: Any, lora: Lora, task_type: str | None) -> Any:
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=lora.modules,
        task_type=task_type,
    )
    return peft.get_peft_model(base, config)


def write_lora(model: Any, manifest: Manifest, folder: Path, in_8_bits: bool) -> None:
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    save_weights(
        {key: tensor for key, tensor in weights.items() if "lora_" in key}, folder / WEIGHTS, in_8_bits
    )
    lora = model.peft_config["default"]
    config = {
        "peft_type": "LORA",
        "task_type": lora.task_type,
        "base_model_name_or_path": manifest.base,
        "revision": manifest.revision,
        "target_modules": lora.target_modules,
    } | {name: getattr(lora, name) for name in _LORA_FIELDS}
    config |= {name: value for name in _RARE_FIELDS if (value := getattr(lora, name))}
    (folder / PEFT_CONFIG).write_text(json.dumps(config, indent=2, default=sorted) + "\n")

"""`fronda-train fit`: QLoRA, from treebanks to an adapter folder."""

import gc
import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import set_seed
from transformers.modeling_layers import GradientCheckpointingLayer

from fronda.errors import InputError
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base
from fronda.nn.backbones.lora import add_adapter
from fronda.nn.cpu import onednn_linear
from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.nn.device import Placement
from fronda.store.load_errors import explained
from fronda_trainer import saving
from fronda_trainer.bracket import BracketObjective
from fronda_trainer.distributed import Processes
from fronda_trainer.int8 import quantize_frozen_layers
from fronda_trainer.loop import TrainingLoop
from fronda_trainer.objective import Example, Objective, epoch
from fronda_trainer.output import Output
from fronda_trainer.pointer.objective import PointerObjective
from fronda_trainer.recipe import Lora
from fronda_trainer.run import Run

OBJECTIVES: dict[str, Callable[[Run], Objective]] = {"bracket": BracketObjective, "pointer": PointerObjective}
_DEV_LOSS_SENTENCES = 100  # whose loss is printed at each checkpoint


def fit(run: Run, output: Output, placement: Placement, compiled: bool = False) -> None:
    training, processes = run.recipe.training, Processes(placement.device)
    placement = replace(placement, device=processes.device)
    if processes.is_first:
        output.claim(run.fingerprint(processes.count))
    processes.barrier()
    set_seed(training.seed)
    with explained(run.recipe.base):
        objective = OBJECTIVES[run.recipe.method](run)
        model = _with_lora(run, objective, placement)
    if training.gradient_checkpointing:
        model.get_base_model().activation_checkpointing_enable({"use_reentrant": False})
    if training.int8_matmul and onednn_linear.works(placement, in_8_bits=True):
        quantize_frozen_layers(model.get_base_model().base_model)
    for layer in model.modules() if compiled else ():
        if isinstance(layer, GradientCheckpointingLayer):
            layer.compile(dynamic=True)

    reuse_freed_memory(2000)
    # Autocast would only cast the inputs of the LoRA back.
    with peft.helpers.disable_input_dtype_casting(model, placement.dtype == torch.bfloat16):
        history = _train(run, objective, model, placement, processes, output.work)
    processes.close()
    if processes.is_first:
        staged = output.stage()
        saving.write_adapter(model, objective, run, staged)
        # The base is loaded again for the scores, and a GPU may not hold two.
        for weight in model.parameters():
            weight.data = weight.data.new_empty(0)
        print(saving.finish(objective, run, staged, placement, history))
        output.publish(staged)
        print(f"wrote {output.path}")


def _with_lora(run: Run, objective: Objective, placement: Placement) -> Any:
    base = load_base(objective.manifest, placement)
    if run.start:
        model = add_adapter(base, run.start.path)
        model.set_requires_grad("default", True)
        return model
    return new_lora(base, run.recipe.lora, objective.task_type)


def new_lora(base: Any, lora: Lora, task_type: str | None) -> Any:
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=lora.modules,
        task_type=task_type,
    )
    return peft.get_peft_model(base, config)


def _train(
    run: Run, objective: Objective, model: Any, placement: Placement, processes: Processes, work: Path
) -> str:
    """Returns what was done, in a sentence or two."""
    training, rng = run.recipe.training, random.Random(run.recipe.training.seed)

    def fitting(examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if example.length <= training.max_tokens]

    groups = [
        (training.weight(t.name, t.words), fitting(objective.encode(s, t) for s in t.sentences))
        for t in run.train
    ]
    held_out = [(sentence, treebank) for treebank in run.dev for sentence in treebank.sentences]
    watched = random.Random(0).sample(held_out, min(len(held_out), _DEV_LOSS_SENTENCES))
    dev = fitting(objective.encode(*pair) for pair in watched)
    too_long = len(run.sentences) - sum(len(group) for _, group in groups)
    counted = (
        f"{len(run.sentences)} sentences; {too_long} left out as too long (max_tokens {training.max_tokens})"
    )
    processes.say(counted)
    batches = [
        b for _ in range(training.epochs) for b in epoch(groups, objective, training, rng, processes.count)
    ]
    if not batches or not dev:
        raise InputError(f"every {'dev' if batches else 'training'} sentence is too long; raise max_tokens")

    gc.freeze()  # The examples are millions of objects, which each collection would visit.
    objective.attach(model.get_base_model(), [*dev, *(example for _, group in groups for example in group)])
    loop = TrainingLoop(model, objective, training, placement, processes)
    spent = loop.train(batches, epoch([(1, dev)], objective, training, rng), run.max_minutes, work)
    share = min(1, spent.steps * training.accumulation * processes.count / len(batches))
    return (
        f"Trained {f'on from {run.start.name} ' if run.start else ''}for {spent.seconds / 60:.0f} minutes: "
        f"{spent.steps} steps, {share * training.epochs:.2f} epochs of {counted}."
    )

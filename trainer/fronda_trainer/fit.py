"""`fronda-train fit`: QLoRA, from treebanks to an adapter folder."""

import gc
import os
import random
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch
from transformers import set_seed
from transformers.modeling_layers import GradientCheckpointingLayer

from fronda.errors import InputError
from fronda.model.device import Placement
from fronda.model.failure import explained
from fronda.model.heap import reuse_freed_memory
from fronda.model.loading import add_adapter, load_base, peft
from fronda_trainer import loop, saving
from fronda_trainer.bracket import BracketCourse
from fronda_trainer.clock import Clock
from fronda_trainer.course import Course, Example, epoch
from fronda_trainer.int8 import quantize_frozen_layers
from fronda_trainer.output import Output
from fronda_trainer.pointer.course import PointerCourse
from fronda_trainer.recipe import Lora
from fronda_trainer.run import Run

_WATCHED = 200  # dev sentences whose loss is printed at each checkpoint


def fit(run: Run, output: Output, placement: Placement, compiled: bool = False) -> None:
    if placement.device == torch.device("cuda"):
        placement = replace(placement, device=torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    arguments = loop.arguments(run.recipe.training, placement, output.work)
    if placement.device.type == "cuda" and placement.device != arguments.device:
        raise InputError("to train on another GPU than the first, name it in CUDA_VISIBLE_DEVICES")
    with arguments.main_process_first(local=False):
        if arguments.process_index == 0:
            output.claim(run.fingerprint(arguments.world_size))
    set_seed(run.recipe.training.seed)
    with explained(run.recipe.base):
        course: Course = BracketCourse(run) if run.recipe.method == "bracket" else PointerCourse(run)
        model = _with_lora(run, course, placement)
    if run.recipe.training.int8_matmul and placement.has_fast_products and placement.dtype == torch.float32:
        quantize_frozen_layers(model.get_base_model().base_model)
    for layer in model.modules() if compiled else ():
        if isinstance(layer, GradientCheckpointingLayer):
            layer.compile(dynamic=True)

    reuse_freed_memory(2000)
    clock = Clock(run.recipe.training, run.max_minutes, output.work)
    with peft.helpers.disable_input_dtype_casting(
        model, arguments.bf16
    ):  # Autocast would only cast them back.
        history = _train(run, course, model, arguments, clock)
    is_first = arguments.process_index == 0
    if torch.distributed.is_initialized():
        gc.collect()  # If the trainer outlived the group, it would end it while holding Python's lock, and hang.
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
    if is_first:
        staged = output.stage()
        saving.write_adapter(model, course, run, staged)
        # The base is loaded again for the scores, and a GPU may not hold two.
        for weight in model.parameters():
            weight.data = weight.data.new_empty(0)
        print(saving.finish(course, run, staged, placement, history))
        output.publish(staged)
        print(f"wrote {output.path}")


def _with_lora(run: Run, course: Course, placement: Placement) -> Any:
    base = load_base(course.manifest, placement)
    if run.start:
        model = add_adapter(base, run.start.path)
        model.set_requires_grad("default", True)
        return model
    return new_lora(base, run.recipe.lora, course.task_type)


def new_lora(base: Any, lora: Lora, task_type: str | None) -> Any:
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=lora.modules,
        task_type=task_type,
    )
    return peft.get_peft_model(base, config)


def _train(run: Run, course: Course, model: Any, arguments: Any, clock: Clock) -> str:
    """Returns what was done, in a sentence or two."""
    training, rng = run.recipe.training, random.Random(run.recipe.training.seed)

    def say(message: str) -> None:
        if arguments.process_index == 0:
            print(message, file=sys.stderr, flush=True)

    def fitting(examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if example.length <= training.max_tokens]

    groups = [(training.weight(t.name), fitting(course.encode(s, t) for s in t.sentences)) for t in run.train]
    held_out = [(sentence, treebank) for treebank in run.dev for sentence in treebank.sentences]
    dev = fitting(
        course.encode(*pair) for pair in random.Random(0).sample(held_out, min(len(held_out), _WATCHED))
    )
    too_long = len(run.sentences) - sum(len(group) for _, group in groups)
    counted = (
        f"{len(run.sentences)} sentences; {too_long} left out as too long (max_tokens {training.max_tokens})"
    )
    say(counted)
    batches = [
        b for _ in range(training.epochs) for b in epoch(groups, course, training, rng, arguments.world_size)
    ]
    if not batches or not dev:
        raise InputError(f"every {'dev' if batches else 'training'} sentence is too long; raise max_tokens")

    course.attach(model.get_base_model(), [*dev, *(example for _, group in groups for example in group)])
    trainer = loop.CourseTrainer(
        model, arguments, course, clock, batches, epoch([(1, dev)], course, training, rng)
    )
    if clock.checkpoint:
        say(f"resuming from {clock.checkpoint.name}, at {clock.progress:.0%}")
    if clock.checkpoint and clock.progress >= 1:
        trainer._load_from_checkpoint(str(clock.checkpoint))
    else:
        trainer.train(resume_from_checkpoint=clock.checkpoint and str(clock.checkpoint))
    share = min(1, clock.steps * training.accumulation * arguments.world_size / len(batches))
    return (
        f"Trained {f'on from {run.start.name} ' if run.start else ''}for {clock.seconds / 60:.0f} minutes: "
        f"{clock.steps} steps, {share * training.epochs:.2f} epochs of {counted}."
    )

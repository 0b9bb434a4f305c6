"""`fronda-train fit`: from treebanks to an adapter folder, by QLoRA or with no base."""

import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import set_seed

from fronda.errors import InputError
from fronda.nn.backbones.bilstm import BiLstmEncoder
from fronda.nn.backbones.libraries import peft
from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.nn.device import Placement
from fronda.nn.int8_weights import load_weights
from fronda.runtime import frozen_objects
from fronda.store.folder import ENCODER
from fronda.store.load_errors import explained
from fronda_trainer import saving
from fronda_trainer.bracket import BracketObjective
from fronda_trainer.distributed import Processes
from fronda_trainer.loop import TrainingLoop
from fronda_trainer.lora import with_lora
from fronda_trainer.objective import Example, Objective, epoch
from fronda_trainer.output import Output
from fronda_trainer.pointer.objective import PointerObjective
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
    with explained(run.recipe.base or "the model"):
        objective = OBJECTIVES[run.recipe.method](run)
        model = (
            _bilstm(run, placement) if run.recipe.bilstm else with_lora(run, objective, placement, compiled)
        )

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


def _bilstm(run: Run, placement: Placement) -> BiLstmEncoder:
    assert run.recipe.bilstm
    encoder = BiLstmEncoder(run.recipe.bilstm)
    if run.start:
        encoder.load_state_dict(load_weights(run.start.path / ENCODER))
    return encoder.to(placement.device)


def _train(
    run: Run, objective: Objective, model: Any, placement: Placement, processes: Processes, work: Path
) -> str:
    """Returns what was done, in a sentence or two."""
    training, rng = run.recipe.training, random.Random(run.recipe.training.seed)

    def fitting(examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if example.length <= training.max_tokens]

    with frozen_objects():
        groups = [
            (training.weight(t.name, t.words), fitting(objective.encode(s, t) for s in t.sentences))
            for t in run.train
        ]
        batches = [
            b
            for _ in range(training.epochs)
            for b in epoch(groups, objective, training, rng, processes.count)
        ]
    held_out = [(sentence, treebank) for treebank in run.dev for sentence in treebank.sentences]
    watched = random.Random(0).sample(held_out, min(len(held_out), _DEV_LOSS_SENTENCES))
    dev = fitting(objective.encode(*pair) for pair in watched)
    too_long = len(run.sentences) - sum(len(group) for _, group in groups)
    counted = (
        f"{len(run.sentences)} sentences; {too_long} left out as too long (max_tokens {training.max_tokens})"
    )
    processes.say(counted)
    if not batches or not dev:
        raise InputError(f"every {'dev' if batches else 'training'} sentence is too long; raise max_tokens")

    base = model if run.recipe.bilstm else model.get_base_model()
    objective.attach(base, [*dev, *(example for _, group in groups for example in group)])
    loop = TrainingLoop(model, objective, training, placement, processes)
    spent = loop.train(batches, epoch([(1, dev)], objective, training, rng), run.max_minutes, work)
    share = min(1, spent.steps * training.accumulation * processes.count / len(batches))
    return (
        f"Trained {f'on from {run.start.name} ' if run.start else ''}for {spent.seconds / 60:.0f} minutes: "
        f"{spent.steps} steps, {share * training.epochs:.2f} epochs of {counted}."
    )

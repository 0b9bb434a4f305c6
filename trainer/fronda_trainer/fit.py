"""`fronda-train fit`: QLoRA on a LLaMA base, from treebanks to an adapter folder."""

import gc
import os
import random
import sys
from dataclasses import replace
from typing import Any

import torch
from transformers import set_seed

from fronda.bracket.vocabulary import Vocabulary
from fronda.errors import InputError
from fronda.model.device import Placement
from fronda.model.folder import loading
from fronda.model.loading import add_adapter, load_base, load_tokenizer, peft
from fronda_trainer import examples, loop, saving
from fronda_trainer.clock import Clock
from fronda_trainer.output import Output
from fronda_trainer.run import Run


def fit(run: Run, output: Output, placement: Placement, compiled: bool = False) -> None:
    recipe, training = run.recipe, run.recipe.training
    if placement.device == torch.device("cuda"):
        placement = replace(placement, device=torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    arguments = loop.arguments(training, placement, output.work)
    arguments._n_gpu = min(
        arguments.n_gpu, 1
    )  # More GPUs take more processes; 4-bit layers cannot be copied.
    processes = arguments.world_size
    with arguments.main_process_first(local=False):
        output.claim(run.fingerprint(processes))

    def say(message: str) -> None:
        if arguments.process_index == 0:
            print(message, file=sys.stderr, flush=True)

    with loading(recipe.base):
        vocabulary = Vocabulary(load_tokenizer(recipe.base, recipe.revision))
    rng = random.Random(training.seed)
    train = [sentence for treebank in run.train for sentence in treebank.sentences]
    dev = [sentence for treebank in run.dev for sentence in treebank.sentences]
    dev = rng.sample(dev, min(len(dev), training.dev_sentences))
    pairs = examples.encode(train, recipe.prompt, vocabulary, training.max_tokens)
    dev_pairs = examples.encode(dev, recipe.prompt, vocabulary, training.max_tokens)
    say(
        f"{len(train)} sentences; {len(train) - len(pairs)} left out as too long (max_tokens {training.max_tokens})"
    )
    if not pairs or not dev_pairs:
        raise InputError(f"every {'dev' if pairs else 'training'} sentence is too long; raise max_tokens")
    batches = [
        batch for _ in range(training.epochs) for batch in examples.epoch(pairs, training, rng, processes)
    ]

    model = _trainable(run, placement, compiled)
    clock = Clock(training, run.max_minutes, output.work)
    trainer = loop.TreeTrainer(
        model, arguments, training, clock, batches, examples.epoch(dev_pairs, training, rng)
    )
    if clock.checkpoint:
        say(f"resuming from {clock.checkpoint.name}, at {clock.progress:.0%}")
    if clock.checkpoint and clock.progress >= 1:
        trainer._load_from_checkpoint(str(clock.checkpoint))
    else:
        trainer.train(resume_from_checkpoint=clock.checkpoint and str(clock.checkpoint))
    is_first = arguments.process_index == 0
    if torch.distributed.is_initialized():
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
    if not is_first:
        return

    staged, manifest = output.stage(), saving.manifest_of(run)
    saving.write_adapter(model, manifest, run, staged)
    del model, trainer  # The base is loaded again for the scores, and a GPU may not hold two.
    gc.collect()
    epochs = min(1, clock.steps * training.accumulation * processes / len(batches)) * training.epochs
    history = (
        f"Trained {f'on from {run.start.name} ' if run.start else ''}for {clock.seconds / 60:.0f} minutes: "
        f"{clock.steps} steps, {epochs:.2f} epochs. {len(train) - len(pairs)} sentences were left out as too long."
    )
    print(saving.write_card(manifest, run, staged, placement, history))
    output.publish(staged)
    print(f"wrote {output.path}")


def _trainable(run: Run, placement: Placement, compiled: bool) -> Any:
    recipe, lora = run.recipe, run.recipe.lora
    set_seed(recipe.training.seed)
    with loading(recipe.base):
        base = load_base(recipe.base, recipe.revision, recipe.quantization, placement)
        if run.start:
            model = add_adapter(base, run.start.path)
            model.set_requires_grad("default", True)
        else:
            config = peft.LoraConfig(
                r=lora.rank,
                lora_alpha=lora.alpha,
                lora_dropout=lora.dropout,
                target_modules=lora.modules,
                task_type="CAUSAL_LM",
            )
            model = peft.get_peft_model(base, config)
    if recipe.training.softmax == "seen" and hasattr(base.lm_head, "lora_A"):
        raise InputError('a LoRA on lm_head needs softmax = "vocabulary" in the recipe')
    if placement.device.type == "cpu":
        base.set_attn_implementation("eager")  # The backward pass of SDPA is slow on a CPU.
    if compiled:
        for layer in base.model.layers:
            layer.compile(dynamic=True)
    return model

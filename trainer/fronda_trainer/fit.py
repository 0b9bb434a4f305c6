"""`fronda-train fit`: QLoRA on a LLaMA base, from treebanks to an adapter folder."""

import hashlib
import os
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from transformers import set_seed

from fronda.bracket.vocabulary import Vocabulary
from fronda.errors import InputError
from fronda.model.device import Placement
from fronda.model.folder import Adapter, loading
from fronda.model.loading import add_adapter, load_base, load_tokenizer, peft
from fronda.model.manifest import Manifest
from fronda.ud.sentence import Sentence
from fronda_trainer import examples, loop
from fronda_trainer.clock import Clock
from fronda_trainer.output import Output
from fronda_trainer.recipe import Recipe
from fronda_trainer.treebank import Treebank


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    train: list[Treebank]
    dev: list[Treebank]
    languages: list[str]
    start: Adapter | None = None
    max_minutes: float | None = None

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can go on from the other's checkpoint."""
        start = self.start and self.start.path.resolve()
        digest = hashlib.sha256(repr((self.recipe, start, self.max_minutes, processes)).encode())
        for treebank in self.train:
            digest.update(treebank.path.read_bytes())
        return digest.hexdigest()


def fit(run: Run, output: Output, placement: Placement, compiled: bool = False) -> None:
    recipe, training = run.recipe, run.recipe.training
    if placement.device == torch.device("cuda"):
        placement = replace(placement, device=torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    arguments = loop.arguments(training, placement, output.work)
    arguments._n_gpu = min(arguments.n_gpu, 1)  # More GPUs take more processes; 4-bit layers cannot be copied.
    with arguments.main_process_first(local=False):
        output.claim(run.fingerprint(arguments.world_size))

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
    say(f"{len(train)} sentences; {len(train) - len(pairs)} left out as too long (max_tokens {training.max_tokens})")
    if not pairs or not dev_pairs:
        raise InputError(f"every {'dev' if pairs else 'training'} sentence is too long; raise max_tokens")
    batches = [
        batch for _ in range(training.epochs) for batch in examples.epoch(pairs, training, rng, arguments.world_size)
    ]

    model = _trainable(run, placement, compiled)
    clock = Clock(training, run.max_minutes, output.work)
    trainer = loop.TreeTrainer(model, arguments, training, clock, batches, examples.epoch(dev_pairs, training, rng))
    if clock.checkpoint:
        say(f"resuming from {clock.checkpoint.name}, at {clock.progress:.0%}")
    if clock.checkpoint and clock.progress >= 1:
        trainer._load_from_checkpoint(str(clock.checkpoint))
    else:
        trainer.train(resume_from_checkpoint=clock.checkpoint and str(clock.checkpoint))
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    #SAVE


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


def _manifest(run: Run, sentences: list[Sentence]) -> Manifest:
    known = run.start.manifest if run.start else None
    return Manifest(
        **run.recipe.model_dump(include={"method", "base", "revision", "quantization", "prompt", "license"}),
        labels=sorted(examples.labels(sentences).union(known.labels if known else ())),
        languages=sorted({*run.languages, *(known.languages if known else ())}),
        multiwords=(known.multiwords if known else {}) | examples.multiwords(sentences),
    )

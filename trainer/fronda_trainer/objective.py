"""The training objective that each method has, and the batching that both methods share."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch

from fronda.store.manifest import Manifest
from fronda.ud.sentence import Sentence
from fronda_trainer.recipe import Training
from fronda_trainer.treebank import Treebank

IGNORE = -100


class Example(Protocol):
    """A sentence in the form that its objective trains on."""

    @property
    def length(self) -> int: ...


class Objective(Protocol):
    """A method's training objective: how it encodes sentences, its loss, and what it stores."""

    manifest: Manifest
    task_type: str | None
    """As peft calls it."""

    @property
    def heads(self) -> torch.nn.Module:
        """What is trained besides the LoRA."""

    def encode(self, sentence: Sentence, treebank: Treebank) -> Example: ...

    def sample(self, example: Any, rng: random.Random) -> Example:
        """The example as it is to be seen in one epoch."""

    def attach(self, base: Any, examples: Iterable[Any]) -> None:
        """Set the base up, once it has its LoRA."""

    def loss(self, examples: Sequence[Any]) -> torch.Tensor: ...

    def write(self, folder: Path) -> None:
        """Add the method's own files to an adapter folder."""

    def calibrate(self, gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
        """Put into the manifest what can be learnt from the finished model's answers on dev."""


def epoch(
    groups: Iterable[tuple[float, Sequence[Example]]],
    objective: Objective,
    training: Training,
    rng: random.Random,
    together: int = 1,
) -> list[list[Example]]:
    """Each group's examples as many times as its weight says, in shuffled batches of like length.

    Each run of `together` batches has about one length, so that processes do not wait for each other.
    """
    examples = [
        objective.sample(example, rng)
        for weight, group in groups
        for example in group
        for _ in range(int(weight + rng.random()))
    ]
    rng.shuffle(examples)
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: -example.length):
        last = batches[-1] if batches else []
        if last and len(last) < min(training.batch_sentences, training.batch_tokens // last[0].length):
            last.append(example)
        else:
            batches.append([example])
    runs = [batches[i : i + together] for i in range(0, len(batches), together)]
    rng.shuffle(runs)
    return [batch for run in sorted(runs, key=len, reverse=True) for batch in run]

"""One epoch of `fronda-train fit`, beside a plain peft loop with the same LoRA."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from bench.measure import Row, Setup, timed, words
from bench.peers import training as plain
from fronda.nn.device import Placement
from fronda.ud.sentence import Sentence
from fronda_trainer.fit import fit
from fronda_trainer.loop import TrainingLoop
from fronda_trainer.output import Output
from fronda_trainer.recipe import Recipe
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank

_SENTENCES = {"pointer-small": 560, "bracket-small": 120}


def measure(setup: Setup) -> Iterator[Row]:
    for name, count in _SENTENCES.items():
        gold, work = setup.nearest(count), f"training {name}"
        run, note = one_epoch(setup, name, gold), "one process, not compiled, with its checkpoint"
        yield (peer := Row(work, "plain peft", words(gold) / plain.epoch_seconds(run, setup.placement)))
        with tempfile.TemporaryDirectory() as folder:
            seconds = epoch_seconds(run, setup.placement, Path(folder, "out"))
        yield Row(work, "Fronda", words(gold) / seconds, against=[peer], note=note)


def one_epoch(setup: Setup, name: str, gold: list[Sentence], base: str | None = None) -> Run:
    recipe = Recipe.load(name).on(base, None)
    recipe.training = recipe.training.model_copy(update={"epochs": 1, "weights": {}, "dev_sentences": 1})
    train, dev = (Treebank(setup.treebank.path, setup.treebank.lang, part) for part in (gold, gold[:1]))
    return Run(recipe, [train], [dev])


def epoch_seconds(run: Run, placement: Placement, out: Path) -> float:
    spent, train = list[float](), TrainingLoop.train

    def timed_train(*arguments: object) -> object:
        seconds, result = timed(train, *arguments)
        spent.append(seconds)
        return result

    with patch.object(TrainingLoop, "train", timed_train):
        fit(run, Output(out, overwrite=False), placement)
    return sum(spent)

"""One epoch of `fronda-train fit`, beside a plain peft loop on the 4-bit base with the same LoRA."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import torch

from bench.measure import Row, Setup, timed, words
from fronda.bracket import prompt as prompts
from fronda.model.device import Placement
from fronda.model.loading import load_base, load_tokenizer
from fronda.ud.sentence import Sentence
from fronda_trainer.fit import fit, new_lora
from fronda_trainer.loop import CourseTrainer
from fronda_trainer.output import Output
from fronda_trainer.recipe import Recipe
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank

_WORK, _BATCH = "training bracket-small", 4


def measure(setup: Setup) -> Iterator[Row]:
    gold, placement, recipe = setup.nearest(48), Placement.choose(setup.device), Recipe.load("bracket-small")
    recipe.training = recipe.training.model_copy(update={"epochs": 1, "weights": {}, "dev_sentences": 1})
    train, dev = (Treebank(setup.treebank.path, setup.treebank.lang, part) for part in (gold, gold[:1]))
    run, spent, loop = Run(recipe, [train], [dev]), list[float](), CourseTrainer.train
    yield (plain := Row(_WORK, "plain peft", words(gold) / _plain(run, gold, placement)))
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(CourseTrainer, "train", lambda *a, **k: spent.append(timed(lambda: loop(*a, **k))[0])),
    ):
        fit(run, Output(Path(folder, "out"), overwrite=False), placement)
    yield Row(
        _WORK,
        "Fronda",
        words(gold) / sum(spent),
        against=[plain],
        note="one process, not compiled, with its checkpoint",
    )


def _plain(run: Run, gold: list[Sentence], placement: Placement) -> float:
    manifest = run.manifest([])
    base = load_base(manifest, Placement(placement.device, placement.dtype, packed=True))
    model = new_lora(base, run.recipe.lora, "CAUSAL_LM").train()
    tokenizer, optimizer = load_tokenizer(manifest), torch.optim.AdamW(model.parameters(), 1e-4)
    tokenizer.pad_token = tokenizer.eos_token
    texts = [
        prompts.question(manifest.prompt, s, raw=False) + prompts.answer(manifest.prompt, s) for s in gold
    ]
    texts.sort(key=len)

    def epoch() -> None:
        for start in range(0, len(texts), _BATCH):
            inputs = tokenizer(texts[start : start + _BATCH], return_tensors="pt", padding=True).to(
                base.device
            )
            with torch.autocast(base.device.type, placement.dtype, placement.dtype != torch.float32):
                model(**inputs, labels=inputs.input_ids).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return timed(epoch)[0]

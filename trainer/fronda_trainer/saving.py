"""From trained weights to a finished adapter folder."""

import random
from pathlib import Path
from typing import Any

from fronda.nn.device import Placement
from fronda.pipeline.parser import Parser
from fronda.pipeline.pipeline import Pipeline
from fronda.store.folder import ENCODER, MANIFEST, PEFT_CONFIG, WEIGHTS
from fronda.store.manifest import Manifest
from fronda_trainer import score
from fronda_trainer.card import write_card
from fronda_trainer.lora import write_lora
from fronda_trainer.objective import Objective
from fronda_trainer.run import Run
from fronda_trainer.segmenter.saving import inherit_segmenters
from fronda_trainer.weights import save_weights


def write_adapter(model: Any, objective: Objective, run: Run, folder: Path) -> None:
    for name in (ENCODER, PEFT_CONFIG, WEIGHTS):  # of an adapter that is overwritten
        (folder / name).unlink(missing_ok=True)
    if run.recipe.bilstm:
        save_weights(model.state_dict(), folder / ENCODER, run.recipe.training.store_in_8_bits)
    else:
        write_lora(model, objective.manifest, folder, run.recipe.training.store_in_8_bits)
    _write_manifest(objective.manifest, folder)
    objective.write(folder)
    if run.parent:
        inherit_segmenters(run.parent.path, folder)


def finish(objective: Objective, run: Run, folder: Path, placement: Placement, history: str) -> str:
    """Load the folder as the service would, parse dev, calibrate, and write the card. Returns the scores."""
    manifest, rng = objective.manifest, random.Random(run.recipe.training.seed)
    share = -(-run.recipe.training.dev_sentences // len(run.dev))
    rows, gold, parsed = {}, [], []
    with Parser(folder, base="", beam_size=1, placement=placement) as parser:
        assert isinstance(parser.backend, Pipeline)
        limit = parser.backend.catalog.models[folder.name].method.max_words
        for treebank in run.dev:
            fitting = [sentence for sentence in treebank.sentences if len(sentence.words) <= limit]
            if sample := rng.sample(fitting, min(share, len(fitting))):
                lang = treebank.lang if treebank.lang in manifest.languages else manifest.languages[0]
                answers = score.parse(parser, sample, "words", lang=lang)
                rows[f"{treebank.path.name}, {len(sample)} sentences"] = score.score(sample, answers, "words")
                gold += sample
                parsed += answers
    objective.calibrate(gold, parsed)
    _write_manifest(manifest, folder)
    for row in rows.values():
        row.pop("ECE", None)  # That was before calibration.
    scores = f"With given words, at beam 1, by the official UD scorer:\n\n{score.table(rows)}"
    write_card(folder, manifest, run, history, scores)
    return scores


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    (folder / MANIFEST).write_text(manifest.model_dump_json(exclude_none=True) + "\n", "utf-8")

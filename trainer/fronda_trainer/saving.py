"""From trained weights to a finished adapter folder."""

import json
import random
from pathlib import Path
from typing import Any

from fronda.nn.backbones.libraries import peft
from fronda.nn.device import Placement
from fronda.pipeline.parser import Parser
from fronda.pipeline.pipeline import Pipeline
from fronda.store.folder import MANIFEST, PEFT_CONFIG, WEIGHTS
from fronda.store.manifest import Manifest
from fronda_trainer import score
from fronda_trainer.card import write_card
from fronda_trainer.objective import Objective
from fronda_trainer.run import Run
from fronda_trainer.segmenter.saving import inherit_segmenters
from fronda_trainer.weights import save_weights

# The fields that say what the weights mean. The rest are defaults, which an older peft would not know.
_LORA_FIELDS = ("r", "lora_alpha", "lora_dropout")
_RARE_FIELDS: tuple[str, ...] = ("use_rslora", "use_dora", "rank_pattern", "alpha_pattern")
_RARE_FIELDS += ("layers_to_transform", "layers_pattern", "exclude_modules")


def write_adapter(model: Any, objective: Objective, run: Run, folder: Path) -> None:
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    save_weights({key: tensor for key, tensor in weights.items() if "lora_" in key}, folder / WEIGHTS)
    lora = model.peft_config["default"]
    config = {
        "peft_type": "LORA",
        "task_type": lora.task_type,
        "base_model_name_or_path": objective.manifest.base,
        "revision": objective.manifest.revision,
        "target_modules": lora.target_modules,
    } | {name: getattr(lora, name) for name in _LORA_FIELDS}
    config |= {name: value for name in _RARE_FIELDS if (value := getattr(lora, name))}
    (folder / PEFT_CONFIG).write_text(json.dumps(config, indent=2, default=sorted) + "\n")
    _write_manifest(objective.manifest, folder)
    objective.write(folder)
    if run.start:
        inherit_segmenters(run.start.path, folder)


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

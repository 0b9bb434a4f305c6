"""From trained weights to a finished adapter folder."""

import json
import random
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from fronda.errors import InputError
from fronda.model.device import Placement
from fronda.model.folder import MANIFEST, PEFT_CONFIG, SEGMENTERS, WEIGHTS
from fronda.model.loading import peft
from fronda.model.manifest import Manifest
from fronda.parser import Parser
from fronda_trainer import examples
from fronda_trainer.card import card
from fronda_trainer.run import Run
from fronda_trainer.score import score, table

# The fields that say what the weights mean. The rest are defaults, which older pefts would not know.
_LORA_FIELDS = ("r", "lora_alpha", "lora_dropout", "use_rslora", "use_dora", "rank_pattern", "alpha_pattern")


def manifest_of(run: Run) -> Manifest:
    sentences = [sentence for treebank in run.train for sentence in treebank.sentences]
    known = run.start.manifest if run.start else None
    languages = {treebank.lang for treebank in run.train}
    return Manifest(
        **run.recipe.model_dump(include={"method", "base", "revision", "quantization", "prompt"}),
        labels=sorted(examples.labels(sentences).union(known.labels if known else ())),
        languages=sorted(languages.union(known.languages if known else ())),
        multiwords=(known.multiwords if known else {}) | examples.multiwords(sentences),
        license=run.license or (known.license if known else "unknown"),
    )


def write_adapter(model: Any, manifest: Manifest, run: Run, folder: Path) -> None:
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    halves = {key: t.to("cpu", torch.float16).contiguous() for key, t in weights.items() if "lora_" in key}
    if not all(tensor.isfinite().all() for tensor in halves.values()):
        raise InputError("the training diverged: its weights are not finite; lower learning_rate")
    save_file(halves, folder / WEIGHTS, {"format": "pt"})
    lora = model.peft_config["default"]
    targets = lora.target_modules
    config = {
        "peft_type": "LORA",
        "task_type": lora.task_type,
        "base_model_name_or_path": manifest.base,
        "revision": manifest.revision,
        "target_modules": targets if isinstance(targets, str) else sorted(targets),
    } | {name: getattr(lora, name) for name in _LORA_FIELDS}
    (folder / PEFT_CONFIG).write_text(json.dumps(config, indent=2) + "\n")
    (folder / MANIFEST).write_text(manifest.model_dump_json() + "\n", encoding="utf-8")
    for file in (run.start.path / SEGMENTERS).glob("*.udpipe") if run.start else ():
        if not (copy := folder / SEGMENTERS / file.name).exists():
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(file.read_bytes())


def write_card(manifest: Manifest, run: Run, folder: Path, placement: Placement, history: str) -> str:
    """Load the folder as the service would, score it on dev, and describe it. Returns the scores."""
    rng, rows = random.Random(run.recipe.training.seed), {}
    share = -(-run.recipe.training.dev_sentences // len(run.dev))
    with Parser(folder, beam_size=1, placement=placement) as parser:
        limit = parser.catalog.models[folder.name].method.max_words
        for treebank in run.dev:
            fitting = [sentence for sentence in treebank.sentences if len(sentence.words) <= limit]
            if sample := rng.sample(fitting, min(share, len(fitting))):
                lang = treebank.lang if treebank.lang in manifest.languages else manifest.languages[0]
                rows[f"{treebank.path.name}, {len(sample)} sentences"] = score(parser, sample, lang)
    scores = f"With given words, at beam 1, by the official UD scorer:\n\n{table(rows)}"
    text = card(folder.name, manifest, run.recipe, run.train, history, scores)
    (folder / "README.md").write_text(text, encoding="utf-8")
    return scores

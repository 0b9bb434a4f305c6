"""The model card that goes into an adapter folder."""

import json
import re
from pathlib import Path

from fronda.store.folder import Adapter
from fronda.store.manifest import Manifest
from fronda_trainer.run import Run

CARD = "README.md"
_DATA_SECTION = re.compile(r"^## Data\n(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def write_card(folder: Path, manifest: Manifest, run: Run, history: str, scores: str) -> None:
    data = "\n".join(f"| {t.path.name} | {len(t.sentences):,} | {t.words:,} |" for t in run.train)
    base = f"base_model: {json.dumps(manifest.base)}\nlibrary_name: peft\n" * bool(manifest.base)
    kind = "A LoRA adapter" if manifest.base else "A small model with no base"
    card = f"""---
{base}license: {json.dumps(manifest.license.lower())}
language: {json.dumps(manifest.languages)}
tags: [dependency-parsing, universal-dependencies]
---

# {folder.name}

{kind} that parses into Universal Dependencies by the {manifest.method} method.
Serve it with `fronda serve --model FOLDER`. Licence: {manifest.license}.

## Data

| file | sentences | words |
|---|---:|---:|
{data}

{history}
{_parents_data(run.parent, "parent" if run.start else "teacher") if run.parent else ""}
## Dev scores

{scores}

## Recipe

```json
{run.recipe.model_dump_json(indent=2, exclude_none=True)}
```
"""
    (folder / CARD).write_text(card, "utf-8")


def _parents_data(parent: Adapter, role: str) -> str:
    """The data section of the parent's card, which in turn holds that of its own parent."""
    file = parent.path / CARD
    section = file.exists() and _DATA_SECTION.search(file.read_text("utf-8-sig", "replace"))
    data = section[1].strip() if section else "Its card does not list its data."
    return f"\n### Its {role}, {parent.name} (licence: {parent.manifest.license})\n\n{data}\n"

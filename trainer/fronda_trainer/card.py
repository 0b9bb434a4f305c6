"""The model card that goes into an adapter folder."""

import json
from collections.abc import Sequence

from fronda.model.manifest import Manifest
from fronda_trainer.recipe import Recipe
from fronda_trainer.treebank import Treebank


def card(
    name: str, manifest: Manifest, recipe: Recipe, train: Sequence[Treebank], history: str, scores: str
) -> str:
    data = "\n".join(f"| {t.path.name} | {len(t.sentences):,} | {t.words:,} |" for t in train)
    return f"""---
base_model: {json.dumps(manifest.base)}
library_name: peft
license: {json.dumps(manifest.license.lower())}
language: {json.dumps(manifest.languages)}
tags: [dependency-parsing, universal-dependencies]
---

# {name}

A LoRA adapter that parses into Universal Dependencies by the {manifest.method} method.
Serve it with `fronda serve --model FOLDER`. Licence: {manifest.license}.

## Data

| file | sentences | words |
|---|---:|---:|
{data}

{history}

## Dev scores

{scores}

## Recipe

```json
{recipe.model_dump_json(indent=2, exclude_none=True)}
```
"""

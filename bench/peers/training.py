"""A plain peft loop with AdamW, on padded batches sorted by length and as large as the recipe's."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from bench.measure import timed
from fronda.nn.backbones.loading import load_base
from fronda.nn.device import Placement
from fronda_trainer.bracket import BracketObjective
from fronda_trainer.lora import new_lora
from fronda_trainer.objective import epoch
from fronda_trainer.pointer.objective import PointerObjective
from fronda_trainer.run import Run


def epoch_seconds(run: Run, placement: Placement) -> float:
    is_bracket = run.recipe.method == "bracket"
    objective = BracketObjective(run) if is_bracket else PointerObjective(run)
    base = load_base(objective.manifest, replace(placement, keep_4bit=True))
    model = new_lora(base, run.recipe.lora, objective.task_type).train()
    examples = [objective.encode(sentence, run.train[0]) for sentence in run.sentences]
    loss = _bracket_loss if is_bracket else _pointer_loss(objective, base)
    optimizer = torch.optim.AdamW([*model.parameters(), *objective.heads.parameters()], 1e-4)
    batches = epoch([(1, examples)], objective, run.recipe.training, random.Random(0))

    def train() -> None:
        for batch in batches:
            with torch.autocast(base.device.type, placement.dtype, placement.dtype != torch.float32):
                value = loss(model, batch)
            value.backward()
            optimizer.step()
            optimizer.zero_grad()

    return timed(train)[0]


def _padded(rows: Sequence[list[int]], model: Any) -> dict[str, torch.Tensor]:
    ids = pad_sequence([torch.tensor(row) for row in rows], True, -1).to(model.device)
    return {"input_ids": ids.clamp(min=0), "attention_mask": ids >= 0}


def _bracket_loss(model: Any, batch: Sequence[Any]) -> torch.Tensor:
    inputs = _padded([example.questions[0] + example.answer for example in batch], model)
    return model(**inputs, labels=inputs["input_ids"]).loss


def _pointer_loss(objective: PointerObjective, base: Any) -> Callable[[Any, Sequence[Any]], torch.Tensor]:
    """The heads and their loss are Fronda's, on what the base makes of a padded batch."""
    usual = base.config._attn_implementation
    objective.attach(base, ())
    base.set_attn_implementation(usual)

    def encode(joined: Any) -> torch.Tensor:
        inputs = _padded([row.tolist() for row in np.split(joined.tokens, joined.sizes.cumsum()[:-1])], base)
        return base(**inputs).last_hidden_state[inputs["attention_mask"]][joined.ends].mean(1)

    objective._backbone.encoder = SimpleNamespace(encode_joined=encode)
    return lambda _, batch: objective.loss(batch)

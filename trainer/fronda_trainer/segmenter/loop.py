"""The segmenter's training loop."""

from collections.abc import Callable
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor

from fronda.nn.word_embedding import SPECIFIC
from fronda.segment.neural.network import Batch, Network
from fronda_trainer.objective import IGNORE
from fronda_trainer.optimizer import Muon
from fronda_trainer.segmenter.examples import Targets
from fronda_trainer.segmenter.recipe import SegmenterRecipe
from fronda_trainer.time_budget import TimeBudget

_TAG_WEIGHT = 0.15
_LOG_SECONDS = 60


def train(
    network: Network,
    draw: Callable[[], tuple[Batch, Targets]],
    recipe: SegmenterRecipe,
    budget: TimeBudget,
    dtype: torch.dtype,
) -> None:
    matrices = [
        weight
        for name, weight in network.named_parameters()
        if name.startswith(("layers", "words.project")) and weight.dim() == 2
    ]
    others = [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]
    optimizers = [
        Muon(matrices, {"lr": 0, "weight_decay": 0.06}),
        torch.optim.AdamW(others, betas=(0.9, 0.99), eps=1e-6, weight_decay=0.08, fused=True),
    ]
    torch.manual_seed(recipe.seed)
    losses, logged = list[float](), 0.0
    while budget.progress < 1:
        batch, targets = draw()
        kept = (torch.rand(batch.features.shape) > recipe.feature_dropout).float()
        kept[torch.rand(len(kept)) < recipe.feature_dropout, :SPECIFIC] = 0  # as for a word that is new
        with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            loss = _loss(network, network(batch, kept), targets)
        loss.backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * budget.learning_rate_factor
            optimizer.step()
            optimizer.zero_grad()
        budget.count_step(float)
        losses.append(loss.item())
        if budget.progress >= 1 or budget.seconds - logged >= _LOG_SECONDS:
            print(f"{budget}  loss {fmean(losses):.4f}", flush=True)
            losses, logged = [], budget.seconds


def _loss(network: Network, hidden: Tensor, targets: Targets) -> Tensor:
    has_rule = targets.rules != IGNORE
    decisions = F.binary_cross_entropy_with_logits(
        network.decisions(hidden).float(), targets.decisions, targets.weights, reduction="sum"
    )
    logits = network.rules(hidden[has_rule]).float().masked_fill(~targets.fitting, -torch.inf)
    rules = F.cross_entropy(logits, targets.rules[has_rule], reduction="sum")
    tags = F.cross_entropy(network.tags(hidden).float(), targets.tags, reduction="sum")
    return (decisions + rules + _TAG_WEIGHT * tags) / len(hidden)

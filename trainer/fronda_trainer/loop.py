"""The training loop: mixed precision, gradient accumulation, data parallelism under torchrun, and checkpoints."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from fronda.errors import InputError
from fronda.nn.attention import without_cudnn
from fronda.nn.device import Placement
from fronda_trainer import checkpoints
from fronda_trainer.distributed import Processes
from fronda_trainer.objective import Example, Objective
from fronda_trainer.optimizer import optimizer_for
from fronda_trainer.recipe import Training
from fronda_trainer.time_budget import TimeBudget

_MAX_GRADIENT_NORM = 1.0
_LOG_SECONDS = 60


class TrainingLoop:
    """Trains a base's LoRA and an objective's heads. Those weights are in float32, whatever the base computes in."""

    def __init__(
        self, model: Any, objective: Objective, training: Training, placement: Placement, processes: Processes
    ) -> None:
        self._modules = torch.nn.ModuleDict({"lora": model, "heads": objective.heads})
        self._weights = {
            name: weight for name, weight in self._modules.named_parameters() if weight.requires_grad
        }
        self._objective, self._training = objective, training
        self._placement, self._processes = placement, processes
        self._optimizer = optimizer_for(model, objective.heads, training)
        self._rates = [group["lr"] for group in self._optimizer.param_groups]
        self._scaler = torch.amp.GradScaler(placement.device.type, enabled=placement.dtype == torch.float16)

    @without_cudnn()
    def train(
        self,
        batches: Sequence[list[Example]],
        dev: Sequence[list[Example]],
        max_minutes: float | None,
        work: Path,
    ) -> TimeBudget:
        """Go through `batches`, which hold every epoch in order, from the last checkpoint in `work` if there is one."""
        processes, per_step = self._processes, self._training.accumulation * self._processes.count
        budget = TimeBudget(math.ceil(len(batches) / per_step), max_minutes, self._training.warmup)
        if checkpoint := checkpoints.latest(work):
            self._restore(checkpoints.load(checkpoint), budget)
            processes.say(f"resuming from {checkpoint.name}, at {budget.progress:.0%}")
        losses, logged, saved = list[float](), -math.inf, budget.seconds
        while budget.progress < 1:
            own = batches[budget.steps * per_step : (budget.steps + 1) * per_step][
                processes.rank :: processes.count
            ]
            torch.manual_seed(hash((self._training.seed, budget.steps, processes.rank)))  # for dropout
            losses += self._step(own, budget.learning_rate_factor)
            budget.count_step(processes.broadcast)
            is_done = budget.progress >= 1
            if losses and (is_done or budget.seconds - logged >= _LOG_SECONDS):
                processes.say(f"{budget}  loss {fmean(losses):.4f}")
                losses, logged = [], budget.seconds
            if is_done or budget.seconds - saved >= self._training.checkpoint_minutes * 60:
                processes.say(f"{budget}  dev loss {self._evaluate(dev):.4f}")
                if processes.is_first:
                    checkpoints.save(self._state(budget), work, budget.steps)
                saved = budget.seconds
        return budget

    def _step(self, batches: Sequence[list[Example]], rate_factor: float) -> list[float]:
        """One update of the weights. Returns the loss of each batch."""
        self._modules.train()
        losses = []
        for batch in batches:
            loss = self._loss(batch)
            self._scaler.scale(loss / len(batches)).backward()
            losses.append(loss.detach())
        weights = list(self._weights.values())
        self._processes.average_gradients(weights)
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(weights, _MAX_GRADIENT_NORM)
        for group, rate in zip(self._optimizer.param_groups, self._rates):
            group["lr"] = rate * rate_factor
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        return [loss.item() for loss in losses]

    def _loss(self, batch: list[Example]) -> torch.Tensor:
        device, dtype = self._placement.device, self._placement.dtype
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            return self._objective.loss(batch)

    @torch.no_grad()
    def _evaluate(self, dev: Sequence[list[Example]]) -> float:
        self._modules.eval()
        with torch.compiler.set_stance("force_eager"):  # It is too short to repay compiling again.
            own = sum(
                self._loss(batch).item() for batch in dev[self._processes.rank :: self._processes.count]
            )
        if not math.isfinite(
            loss := self._processes.sum(own) / len(dev)
        ):  # before it replaces a good checkpoint
            raise InputError("the training diverged: its dev loss is not finite; lower learning_rate")
        return loss

    def _state(self, budget: TimeBudget) -> dict[str, Any]:
        return {
            "weights": {name: weight.detach() for name, weight in self._weights.items()},
            "optimizer": self._optimizer.state_dict(),
            "scaler": self._scaler.state_dict(),
            "time": (budget.steps, budget.seconds),
        }

    def _restore(self, state: dict[str, Any], budget: TimeBudget) -> None:
        self._modules.load_state_dict(state["weights"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        budget.steps, budget.seconds = state["time"]

"""A run's progress, by steps or by time, and the learning rate and checkpoints that follow from it."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from fronda_trainer.output import flush
from fronda_trainer.recipe import Training

_NOTE = "clock.json"  # Written last, so a checkpoint that has one is whole.
_LOG_SECONDS = 60
_FIRST_RATE = 0.05  # Not 0, or a run of two steps would learn nothing.


class Clock(TrainerCallback):
    def __init__(self, training: Training, max_minutes: float | None, work: Path) -> None:
        self.training = training
        self._budget = max_minutes * 60 if max_minutes else float("inf")
        self.seconds = self.progress = 0.0
        self.checkpoint: Path | None = None
        """The last whole checkpoint in `work`, which the run goes on from."""
        for note in work.glob(f"checkpoint-*/{_NOTE}"):
            seconds, progress = json.loads(note.read_text())
            if progress > self.progress:
                self.seconds, self.progress, self.checkpoint = seconds, progress, note.parent
        self.steps = int(self.checkpoint.name.partition("-")[2]) if self.checkpoint else 0
        self._saved = self._logged = self.seconds
        self._began: float | None = None

    def rate(self, _step: int) -> float:
        """The share of the learning rate to use now: a linear rise, then a linear fall to the end."""
        warmup = self.training.warmup
        if self.progress < warmup:
            return max(self.progress / warmup, _FIRST_RATE)
        return (1 - self.progress) / (1 - warmup)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._began is None:  # The first step is not counted, since it may have been spent compiling.
            self._began = time.monotonic() - self.seconds
        seconds = torch.tensor(time.monotonic() - self._began, device=args.device)
        if torch.distributed.is_initialized():  # Every process must decide alike.
            torch.distributed.broadcast(seconds, 0)
        self.seconds, self.steps = seconds.item(), state.global_step
        self.progress = min(1.0, max(state.global_step / state.max_steps, self.seconds / self._budget))
        done = control.should_training_stop = self.progress >= 1
        if done or self.seconds - self._saved >= self.training.checkpoint_minutes * 60:
            control.should_save = control.should_evaluate = True
            self._saved = self.seconds
        if done or state.global_step == 1 or self.seconds - self._logged >= _LOG_SECONDS:
            control.should_log = True
            self._logged = self.seconds

    def on_save(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        if state.is_world_process_zero:
            draft = Path(args.output_dir, f"checkpoint-{state.global_step}", _NOTE + ".part")
            draft.write_text(json.dumps([self.seconds, self.progress]))
            for file in draft.parent.iterdir():
                flush(file)
            draft.rename(draft.with_name(_NOTE))

    def on_log(self, args: Any, state: Any, *_: Any, logs: dict[str, float], **__: Any) -> None:
        for key, name in (("loss", "loss"), ("eval_loss", "dev loss")):
            if key in logs and state.is_world_process_zero:
                where = f"{self.progress:4.0%}  {self.seconds / 60:5.1f} min  step {state.global_step}"
                print(f"{where}  {name} {logs[key]:.4f}", file=sys.stderr, flush=True)

"""`transformers.Trainer`, with a course's loss and a schedule that follows the clock."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import PrinterCallback, Trainer, TrainingArguments

from fronda.errors import FrondaError, InputError
from fronda.model.device import Placement
from fronda.model.folder import HEADS
from fronda_trainer.clock import Clock
from fronda_trainer.course import Course, Example
from fronda_trainer.optimizer import optimizer_for
from fronda_trainer.recipe import Training


def arguments(training: Training, placement: Placement, work: Path) -> TrainingArguments:
    """Making these also joins the other processes of a `torchrun`."""
    arguments = TrainingArguments(
        output_dir=str(work),
        use_cpu=placement.device.type == "cpu",
        bf16=placement.dtype == torch.bfloat16,
        fp16=placement.dtype == torch.float16,
        seed=training.seed,
        # The data set is every epoch's batches, in order, and one item is one batch.
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        per_device_train_batch_size=1,
        gradient_accumulation_steps=training.accumulation,
        activation_checkpointing=training.gradient_checkpointing,
        activation_checkpointing_kwargs={"use_reentrant": False},
        ddp_find_unused_parameters=False,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        # The clock decides when to log, evaluate and save.
        logging_strategy="no",
        logging_nan_inf_filter=False,
        save_strategy="no",
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
    )
    # More GPUs take more processes: 4-bit layers cannot be copied.
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments


@dataclass
class _Batch:
    """Keeps the Trainer from looking for tensors in the examples."""

    examples: list[Example]


class CourseTrainer(Trainer):
    def __init__(
        self,
        model: Any,
        args: TrainingArguments,
        course: Course,
        clock: Clock,
        train: list[list[Example]],
        dev: list[list[Example]],
    ) -> None:
        optimizer = optimizer_for(model, course.heads, clock.training)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: clock.rate(step))
        model.heads = course.heads  # So they are switched, clipped and averaged with the rest.
        super().__init__(
            model,
            args,
            lambda items: {"batch": _Batch(items[0])},
            train_dataset=train,
            callbacks=[clock],
            optimizers=(optimizer, schedule),
        )
        self.remove_callback(PrinterCallback)
        self.loss_is_scaled_for_ga = False
        self._course, self._dev = course, dev

    def compute_loss(self, model: Any, inputs: dict[str, _Batch], *_: Any, **__: Any) -> torch.Tensor:
        with self.accelerator.autocast():
            return self._course.loss(model, inputs["batch"].examples)

    @torch.no_grad()
    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        self.model.eval()
        with torch.compiler.set_stance("force_eager"):  # It is too short to repay compiling again.
            losses = [self.compute_loss(self.model, {"batch": _Batch(batch)}) for batch in self._dev]
        self.log(metrics := {"eval_loss": torch.stack(losses).mean().item()})
        if not math.isfinite(metrics["eval_loss"]):  # before a checkpoint of it replaces a good one
            raise InputError("the training diverged: its dev loss is not finite; lower learning_rate")
        self.control.should_evaluate = False
        return metrics

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        try:
            super()._save_checkpoint(*args, **kwargs)
        except (SafetensorError, RuntimeError) as error:  # what safetensors and torch make of an OSError
            raise FrondaError(f"cannot write a checkpoint (is the disk full?): {error}") from None

    def _save(self, output_dir: str, *args: Any, **kwargs: Any) -> None:
        super()._save(output_dir, *args, **kwargs)
        if self.args.should_save and (weights := self._course.heads.state_dict()):
            save_file(weights, Path(output_dir, HEADS))

    def _load_from_checkpoint(self, folder: str, *args: Any, **kwargs: Any) -> None:
        super()._load_from_checkpoint(folder, *args, **kwargs)
        if self._course.heads.state_dict():
            self._course.heads.load_state_dict(load_file(Path(folder, HEADS)))

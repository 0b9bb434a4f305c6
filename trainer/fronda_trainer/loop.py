"""`transformers.Trainer`, with the loss on the tree alone and a schedule that follows the clock."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from transformers import PrinterCallback, Trainer, TrainingArguments

from fronda.model.device import Placement
from fronda_trainer.clock import Clock
from fronda_trainer.examples import IGNORE, Example, collate
from fronda_trainer.recipe import Training


def arguments(training: Training, placement: Placement, work: Path) -> TrainingArguments:
    """Making these also joins the other processes of a `torchrun`."""
    return TrainingArguments(
        output_dir=str(work),
        use_cpu=placement.device.type == "cpu",
        bf16=placement.dtype == torch.bfloat16,
        fp16=placement.dtype == torch.float16,
        seed=training.seed,
        # The data set is every epoch's batches, in order, and one item is one batch.
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        gradient_accumulation_steps=training.accumulation,
        activation_checkpointing=training.gradient_checkpointing,
        activation_checkpointing_kwargs={"use_reentrant": False},
        ddp_find_unused_parameters=False,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        label_names=["labels"],
        prediction_loss_only=True,
        # The clock decides when to log, evaluate and save.
        logging_strategy="no",
        save_strategy="no",
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
    )


class TreeTrainer(Trainer):
    def __init__(
        self,
        model: Any,
        args: TrainingArguments,
        training: Training,
        clock: Clock,
        train: list[list[Example]],
        dev: list[list[Example]],
    ) -> None:
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        rate, decay = training.learning_rate, training.weight_decay
        optimizer = (
            torch.optim.Muon(weights, rate, decay, momentum=0.9, adjust_lr_fn="match_rms_adamw")
            if training.optimizer == "muon"
            else torch.optim.AdamW(weights, rate, weight_decay=decay)
        )
        super().__init__(
            model,
            args,
            collate,
            train_dataset=train,
            eval_dataset=dev,
            callbacks=[clock],
            optimizers=(
                optimizer,
                torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: clock.rate(step)),
            ),
        )
        self.remove_callback(PrinterCallback)
        self.loss_is_scaled_for_ga = False
        self._head = model.get_output_embeddings()
        self._seen = None
        if training.softmax == "seen":
            tokens = {token for batch in train + dev for example in batch for token in example.answer}
            self._seen = torch.tensor(sorted(tokens), device=args.device)
            self._rows = self._head.weight[self._seen]

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **_: Any) -> Any:
        labels = inputs["labels"]
        scored = labels != IGNORE
        output = model(
            input_ids=inputs["input_ids"], use_cache=False, logits_to_keep=1, output_hidden_states=True
        )
        hidden, targets = output.hidden_states[-1][scored], labels[scored]  # [tokens of the trees, ...]
        with self.accelerator.autocast():
            if self._seen is None:
                logits = self._head(hidden)
            else:
                logits, targets = F.linear(hidden, self._rows), torch.searchsorted(self._seen, targets)
        loss = F.cross_entropy(logits.float(), targets)
        return (loss, {}) if return_outputs else loss

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        with torch.compiler.set_stance("force_eager"):  # It is too short to repay compiling again.
            return super().evaluate(*args, **kwargs)

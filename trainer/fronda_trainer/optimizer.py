"""The optimizer: AdamW or Muon for the LoRA matrices, and AdamW for any heads."""

from typing import Any

import torch

from fronda_trainer.recipe import Training


def optimizer_for(
    model: torch.nn.Module, heads: torch.nn.Module, training: Training
) -> torch.optim.Optimizer:
    lora = [weight for weight in model.parameters() if weight.requires_grad]
    rate, decay = training.learning_rate, training.weight_decay
    parts: list[torch.optim.Optimizer] = [
        torch.optim.Muon(lora, rate, decay, momentum=0.9, adjust_lr_fn="match_rms_adamw")
        if training.optimizer == "muon"
        else torch.optim.AdamW(lora, rate, weight_decay=decay, fused=True)
    ]
    if weights := list(heads.parameters()):
        parts.append(torch.optim.AdamW(weights, training.heads_learning_rate, weight_decay=decay, fused=True))
    return _Together(parts)


class _Together(torch.optim.Optimizer):
    """Optimizers with a group each, as one. It holds their state, so a checkpoint has all of it."""

    def __init__(self, parts: list[torch.optim.Optimizer]) -> None:
        super().__init__([part.param_groups[0] for part in parts], {})
        self._parts = parts

    def step(self, closure: Any = None) -> Any:
        for part, group in zip(self._parts, self.param_groups):
            part.param_groups, part.state = [group], self.state
            part.step()

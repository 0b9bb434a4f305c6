"""The optimizer: AdamW or Muon for the LoRA matrices, and AdamW for any heads."""

from typing import Any

import torch

from fronda_trainer.recipe import Training

_MOMENTUM = 0.9


def optimizer_for(
    model: torch.nn.Module, heads: torch.nn.Module, training: Training
) -> torch.optim.Optimizer:
    lora = [weight for weight in model.parameters() if weight.requires_grad]
    rate, decay = training.learning_rate, training.weight_decay
    parts: list[torch.optim.Optimizer] = [
        Muon(lora, {"lr": rate, "weight_decay": decay})
        if training.optimizer == "muon"
        else torch.optim.AdamW(lora, rate, weight_decay=decay, fused=True)
    ]
    if weights := list(heads.parameters()):
        parts.append(torch.optim.AdamW(weights, training.heads_learning_rate, weight_decay=decay, fused=True))
    return _Together(parts)


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): Nesterov momentum, orthogonalized by Newton-Schulz and scaled to AdamW's RMS.

    torch's own always computes in bfloat16, which a T4 and most CPUs emulate at a tenth of float32's speed.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            if not (state := self.state[weight]):
                state["momentum_buffer"] = torch.zeros_like(weight)
            momentum = state["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
            update = _orthogonalize(weight.grad.lerp(momentum, _MOMENTUM))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


def _orthogonalize(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    # The iteration multiplies by polynomials of the small Gram matrix, so the wide one is needed only twice.
    gram = (matrix @ matrix.T).double()
    product = identity = torch.eye(len(gram), dtype=gram.dtype, device=gram.device)
    for _ in range(5):
        factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315).add_(identity, alpha=3.4445)
        product, gram = factor @ product, factor @ gram @ factor
    return product.to(matrix.dtype) @ matrix


class _Together(torch.optim.Optimizer):
    """Optimizers with a group each, as one. It holds their state, so a checkpoint has all of it."""

    def __init__(self, parts: list[torch.optim.Optimizer]) -> None:
        super().__init__([part.param_groups[0] for part in parts], {})
        self._parts = parts

    def step(self, closure: Any = None) -> Any:
        for part, group in zip(self._parts, self.param_groups):
            part.param_groups, part.state = [group], self.state
            part.step()

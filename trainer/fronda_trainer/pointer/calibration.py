"""Platt scaling of a pointer's confidences."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from fronda.ud.sentence import Sentence


def platt(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> tuple[float, float]:
    """The slope and the shift, pulled a little towards no change so that a tiny dev set does no harm."""
    pairs = [pair for truth, guess in zip(gold, parsed) for pair in zip(truth.words, guess.words)]
    odds = torch.tensor([word.confidence for _, word in pairs]).logit(eps=5e-5)
    is_right = torch.tensor([(a.head, a.deprel) == (b.head, b.deprel) for a, b in pairs]).float()
    unchanged = torch.tensor([1.0, 0.0])
    line = unchanged.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def cost() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = F.binary_cross_entropy_with_logits(line[0] * odds + line[1], is_right, reduction="sum")
        (total := (misfit + 10 * (line - unchanged).square().sum()) / len(pairs)).backward()
        return total

    optimizer.step(cost)
    return round(line[0].item(), 3), round(line[1].item(), 3)

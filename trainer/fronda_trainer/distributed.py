"""Data parallelism: the processes that `torchrun` starts, each with a whole model and its share of the batches."""

import os
import sys
from collections.abc import Sequence

import torch
import torch.distributed as dist


class Processes:
    """This process among those of a run. Without `torchrun` it is the only one, and every method is trivial."""

    def __init__(self, device: torch.device) -> None:
        self.rank, self.count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.is_first = self.rank == 0
        if device.type == "cuda":
            if device.index is None or self.count > 1:
                device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            torch.cuda.set_device(device)
        self.device = device
        if self.count > 1:
            dist.init_process_group("nccl" if device.type == "cuda" else "gloo")

    def say(self, message: str) -> None:
        if self.is_first:
            print(message, file=sys.stderr, flush=True)

    def sum(self, value: float) -> float:
        if self.count == 1:
            return value
        dist.all_reduce(total := torch.tensor(value, dtype=torch.float64, device=self.device))
        return total.item()

    def broadcast(self, value: float) -> float:
        """The first process's value, so that all decide alike."""
        return self.sum(value * self.is_first)

    def barrier(self) -> None:
        self.sum(0)

    def average_gradients(self, weights: Sequence[torch.Tensor]) -> None:
        """A process that had no batch, or did not use a weight, counts as a gradient of zero."""
        if self.count == 1:
            return
        flat = torch.cat([(torch.zeros_like(w) if w.grad is None else w.grad).flatten() for w in weights])
        dist.all_reduce(flat)
        for weight, gradient in zip(weights, flat.div_(self.count).split([w.numel() for w in weights])):
            weight.grad = gradient.view_as(weight)

    def close(self) -> None:
        if self.count > 1:
            self.barrier()
            dist.destroy_process_group()

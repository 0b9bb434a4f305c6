"""A run's progress, by steps or by time, and the learning-rate schedule that follows from it."""

import math
import time
from collections.abc import Callable

_FIRST_FACTOR = 0.05  # Not 0, or a run of two steps would learn nothing.


class TimeBudget:
    """A run ends when its steps or its minutes are used up, and its whole schedule fits into whichever comes first."""

    def __init__(self, total_steps: int, max_minutes: float | None, warmup: float) -> None:
        self._total_steps, self._warmup = total_steps, warmup
        self._total_seconds = max_minutes * 60 if max_minutes else math.inf
        self.steps, self.seconds = 0, 0.0
        self._began: float | None = None

    @property
    def progress(self) -> float:
        return min(1.0, max(self.steps / self._total_steps, self.seconds / self._total_seconds))

    @property
    def learning_rate_factor(self) -> float:
        """A linear warm-up, and then a linear decay to zero."""
        if self.progress < self._warmup:
            return max(self.progress / self._warmup, _FIRST_FACTOR)
        return (1 - self.progress) / (1 - self._warmup)

    def count_step(self, agree: Callable[[float], float]) -> None:
        """`agree` turns this process's time into the one that all processes use."""
        if (
            self._began is None
        ):  # The first step's time is not counted, since it may have been spent compiling.
            self._began = time.monotonic() - self.seconds
        self.steps, self.seconds = self.steps + 1, agree(time.monotonic() - self._began)

    def __str__(self) -> str:
        return f"{self.progress:4.0%}  {self.seconds / 60:5.1f} min  step {self.steps}"

"""One model's share of the engine: its queue, and how a step is run and survives a failure."""

import logging
import math
import time
from concurrent.futures import InvalidStateError
from contextlib import suppress
from typing import Any

from fronda.engine.method import Method
from fronda.engine.scheduler import QueuedRequest, QueuedSentence, Scheduler
from fronda.errors import FrondaError, ParseFailed, Unavailable, is_out_of_memory, trace

logger = logging.getLogger(__name__)

_REGROWTH = 1.002  # After memory ran out, the step doubles again in about 350 steps.
_SPEED_SECONDS = 15  # the time constant of the moving average of the speed


class Listener:
    """Told what the engine does. The metrics override it."""

    def started(self, model: str, waited: float) -> None:
        """A sentence left the queue."""

    def stepped(self, model: str, sentences: int, read: int, generated: int, seconds: float) -> None:
        """A forward pass took this many tokens of prompts, and this many of trees."""

    def finished(self, model: str, words: int) -> None:
        """A sentence has its tree."""


class ModelRunner:
    """Runs the steps of one model: schedule a batch, run the forward pass, and advance each sentence."""

    def __init__(self, name: str, method: Method, max_work: int, listener: Listener) -> None:
        self.name, self.method, self.max_work = name, method, max_work
        self.scheduler = Scheduler(method.memory)
        self.requests = set[QueuedRequest]()
        """Those accepted and not yet done. The engine's lock guards it."""
        self.virtual_time = 0.0
        """Fair queueing: the runner with the least goes next. It grows by the time that the runner's steps take."""
        self._listener = listener
        self._budget = float(method.step_tokens)
        self._work_done = self._seconds = 0.0  # Both decay, so their ratio is the recent speed.

    def seconds_for(self, work: int) -> int:
        """An estimate from the speed of the last half minute or so of work, from 1 to 60."""
        return max(1, math.ceil(min(60, work * self._seconds / self._work_done))) if self._work_done else 1

    def step(self) -> None:
        began = time.monotonic()
        if batch := self.scheduler.schedule(int(self._budget)):
            for queued in batch:
                if not queued.steps:
                    self._listener.started(self.name, began - queued.request.arrived)
            self._budget = min(self._budget * _REGROWTH, self.method.step_tokens)
            self._run(batch)
        seconds = time.monotonic() - began
        self.virtual_time += seconds
        decay = math.exp(-seconds / _SPEED_SECONDS)
        self._work_done, self._seconds = self._work_done * decay, (self._seconds + seconds) * decay

    def _run(self, batch: list[QueuedSentence]) -> None:
        """If the pass fails, its halves are run apart, until only the sentence at fault is left."""
        began = time.monotonic()
        tokens = sum(queued.job.tokens for queued in batch)
        read = sum(queued.job.tokens for queued in batch if not queued.steps)
        try:
            outputs = self.method.forward([queued.job for queued in batch])
        except Exception as error:
            outputs = None  # Retry only outside this block, where the failed pass's tensors are freed.
            if is_out_of_memory(error):
                self._budget = max(1, min(self._budget, tokens / 2))
                logger.warning("%s ran out of memory; steps shrink to %d tokens", self.name, self._budget)
            if len(batch) == 1:
                self.method.probe()
                self._fail(batch[0].request, error)
                return
        if outputs is None:
            self._run(batch[: len(batch) // 2])
            self._run(batch[len(batch) // 2 :])
            return
        for queued, output in zip(batch, outputs, strict=True):
            try:
                self._advance(queued, output)
            except Exception as error:
                self._fail(queued.request, error)
        self._listener.stepped(self.name, len(batch), read, tokens - read, time.monotonic() - began)

    def _advance(self, queued: QueuedSentence, output: Any) -> None:
        queued.steps += 1
        if (sentence := queued.job.advance(output)) is None:
            return
        self.scheduler.retire(queued)
        self._listener.finished(self.name, len(sentence.words))
        self._work_done += queued.work
        request = queued.request
        request.work -= queued.work
        request.results[queued.place] = sentence
        if len(request.results) == request.size:
            with suppress(InvalidStateError):  # The client has just left.
                request.future.set_result([request.results[place] for place in range(request.size)])

    def _fail(self, request: QueuedRequest, error: Exception) -> None:
        if is_out_of_memory(error):
            error = Unavailable("the memory ran out on one sentence; try a smaller beam_size")
        elif not isinstance(error, FrondaError):
            logger.error("%s failed on a sentence:\n%s", self.name, trace(error))
            error = ParseFailed(f"the model failed on one of the sentences ({type(error).__name__})")
        fail(request, error)


def fail(request: QueuedRequest, error: Exception) -> None:
    with suppress(InvalidStateError):
        request.future.set_exception(error)

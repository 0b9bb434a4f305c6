"""One model's share of the engine: its queue, and how a step is run and survives a failure."""

import logging
import math
import time
from concurrent.futures import InvalidStateError
from contextlib import suppress
from typing import Any

from fronda.engine.method import Method
from fronda.engine.scheduler import Order, Scheduler, Ticket
from fronda.errors import FrondaError, ParseFailed, Unavailable, is_out_of_memory, trace

logger = logging.getLogger(__name__)

_REGROWTH = 1.002  # After memory ran out, the step doubles again in about 350 steps.


class Listener:
    """Told what the engine does. The metrics override it."""

    def started(self, model: str, waited: float) -> None:
        """A sentence left the queue."""

    def stepped(self, model: str, sentences: int, read: int, generated: int, seconds: float) -> None:
        """A forward pass took this many tokens of prompts, and this many of trees."""

    def finished(self, model: str, words: int) -> None:
        """A sentence has its tree."""


class Lane:
    def __init__(self, name: str, method: Method, most_work: int, listener: Listener) -> None:
        self.name, self.method, self.most_work = name, method, most_work
        self.scheduler = Scheduler(method.memory)
        self.orders = set[Order]()
        """Those accepted and not yet done. The engine's lock guards it."""
        self.turn = 0.0
        """The lane with the least goes next. It grows by the time that the lane's steps take."""
        self._listener = listener
        self._budget = float(method.step_tokens)
        self._work_done = self._seconds = 0.0

    def seconds_for(self, work: int) -> int:
        """A guess from the speed so far, from 1 to 60."""
        return max(1, min(60, math.ceil(work * self._seconds / self._work_done))) if self._work_done else 1

    def step(self) -> None:
        began = time.monotonic()
        if batch := self.scheduler.plan(int(self._budget)):
            for ticket in batch:
                if not ticket.steps:
                    self._listener.started(self.name, began - ticket.order.placed)
            self._budget = min(self._budget * _REGROWTH, self.method.step_tokens)
            self._run(batch)
        seconds = time.monotonic() - began
        self.turn += seconds
        self._seconds += seconds

    def _run(self, batch: list[Ticket]) -> None:
        """If the pass fails, its halves are run apart, until only the sentence at fault is left."""
        began = time.monotonic()
        tokens = sum(ticket.job.tokens for ticket in batch)
        read = sum(ticket.job.tokens for ticket in batch if not ticket.steps)
        try:
            outputs = self.method.forward([ticket.job for ticket in batch])
        except Exception as error:
            outputs = None  # Retry only outside this block, where the failed pass's tensors are freed.
            if is_out_of_memory(error):
                self._budget = max(1, min(self._budget, tokens / 2))
                logger.warning("%s ran out of memory; steps shrink to %d tokens", self.name, self._budget)
            if len(batch) == 1:
                self.method.probe()
                self._fail(batch[0].order, error)
                return
        if outputs is None:
            self._run(batch[: len(batch) // 2])
            self._run(batch[len(batch) // 2 :])
            return
        for ticket, output in zip(batch, outputs, strict=True):
            try:
                self._advance(ticket, output)
            except Exception as error:
                self._fail(ticket.order, error)
        self._listener.stepped(self.name, len(batch), read, tokens - read, time.monotonic() - began)

    def _advance(self, ticket: Ticket, output: Any) -> None:
        ticket.steps += 1
        if (sentence := ticket.job.advance(output)) is None:
            return
        self.scheduler.retire(ticket)
        self._listener.finished(self.name, len(sentence.words))
        self._work_done += ticket.work
        order = ticket.order
        order.work -= ticket.work
        order.results[ticket.place] = sentence
        if len(order.results) == order.size:
            with suppress(InvalidStateError):  # The client has just left.
                order.future.set_result([order.results[place] for place in range(order.size)])

    def _fail(self, order: Order, error: Exception) -> None:
        if is_out_of_memory(error):
            error = Unavailable("the memory ran out on one sentence; try a smaller beam_size")
        elif not isinstance(error, FrondaError):
            logger.error("%s failed on a sentence:\n%s", self.name, trace(error))
            error = ParseFailed(f"the model failed on one of the sentences ({type(error).__name__})")
        fail(order, error)


def fail(order: Order, error: Exception) -> None:
    with suppress(InvalidStateError):
        order.future.set_exception(error)

"""The one thread that steps the models, and the door through which other threads give it work."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import NamedTuple

from fronda.engine.lane import Lane, fail
from fronda.engine.method import Job
from fronda.engine.scheduler import Order, Ticket
from fronda.errors import QueueFull, Unavailable, trace
from fronda.ud.sentence import Sentence

logger = logging.getLogger(__name__)


class Load(NamedTuple):
    waiting: int
    running: int
    queue_use: float
    cache_use: float


class Engine:
    def __init__(self, lanes: Sequence[Lane], stuck_seconds: float) -> None:
        self._lanes = {lane.name: lane for lane in lanes}
        self._stuck_seconds = stuck_seconds
        self._lock = threading.Lock()
        self._inbox = SimpleQueue[tuple[Lane, Order] | None]()
        self._ended = threading.Event()
        self._step_began: float | None = None
        self.fault: str | None = None
        """Why no work is being taken, if none is."""
        self._worker = threading.Thread(target=self._work, name="fronda-engine", daemon=True)
        self._worker.start()
        threading.Thread(target=self._watch, name="fronda-watchdog", daemon=True).start()

    def check_room(self, model: str, work: int) -> None:
        """Raise what `submit` would, before any effort is spent on a request."""
        with self._lock:
            self._check_room(self._lanes[model], work)

    def submit(
        self, model: str, jobs: Sequence[tuple[Job, int]], bounded: bool = True
    ) -> Future[list[Sentence]]:
        """Queue all the jobs, each with its work, or none. Cancelling the future stops them."""
        lane = self._lanes[model]
        order = Order(time.monotonic(), sum(work for _, work in jobs), size=len(jobs))
        tickets = [Ticket(order, place, job, work) for place, (job, work) in enumerate(jobs)]
        # The longest go first, so that a request does not end with one sentence running alone.
        order.waiting.extend(sorted(tickets, key=lambda ticket: -ticket.work))
        with self._lock:
            self._check_room(lane, order.work if bounded else None)
            lane.orders.add(order)
        order.future.add_done_callback(lambda _: self._forget(lane, order))
        if jobs:
            self._inbox.put((lane, order))
        else:
            order.future.set_result([])
        return order.future

    def load(self) -> dict[str, Load]:
        with self._lock:
            return {
                name: Load(
                    sum(len(order.waiting) for order in lane.orders),
                    lane.scheduler.running,
                    sum(order.work for order in lane.orders) / lane.most_work,
                    lane.method.memory_used / max(1, lane.method.memory),
                )
                for name, lane in self._lanes.items()
            }

    def stop(self, reason: str) -> None:
        """Fail all the work that is left, and take no more."""
        self._ended.set()
        self._refuse(reason)
        self._inbox.put(None)

    def close(self) -> None:
        self.stop("the parser is closed")
        if threading.current_thread() is not self._worker:
            self._worker.join(5)  # A step that runs while Python exits aborts the process.

    def _check_room(self, lane: Lane, work: int | None) -> None:
        if self.fault:
            raise Unavailable(self.fault)
        if work and lane.orders and (excess := sum(o.work for o in lane.orders) + work - lane.most_work) > 0:
            raise QueueFull(lane.seconds_for(excess))

    def _forget(self, lane: Lane, order: Order) -> None:
        with self._lock:
            lane.orders.discard(order)

    def _refuse(self, reason: str) -> None:
        with self._lock:
            self.fault = reason
            orders = [order for lane in self._lanes.values() for order in lane.orders]
        for order in orders:
            fail(order, Unavailable(reason))

    def _work(self) -> None:
        try:
            while not self._ended.is_set():
                self._turn()
        except BaseException as error:
            logger.critical("the engine died:\n%s", trace(error))
            self.stop("the engine is dead")

    def _turn(self) -> None:
        busy = [lane for lane in self._lanes.values() if not lane.scheduler.idle]
        if busy and self._inbox.empty():
            self._step_began = time.monotonic()
            min(busy, key=lambda lane: lane.turn).step()
            with self._lock:
                self._step_began = None
                if not self._ended.is_set():
                    self.fault = None  # A step that was taken for stuck has come back.
        elif letter := self._inbox.get():
            lane, order = letter
            if lane not in busy:  # Time spent idle earns no credit, and leaves no debt.
                lane.turn = min((other.turn for other in busy), default=0.0)
            lane.scheduler.add(order)

    def _watch(self) -> None:
        while not self._ended.wait(min(1.0, self._stuck_seconds / 4)):
            began = self._step_began
            if began and time.monotonic() - began > self._stuck_seconds and not self.fault:
                logger.critical("the engine is stuck: a step has run for %g s", self._stuck_seconds)
                self._refuse("the engine is stuck")
                if self._step_began != began and not self._ended.is_set():
                    self.fault = None

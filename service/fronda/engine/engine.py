"""The engine: one thread that steps every model, and takes work from any other thread."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import NamedTuple

from fronda.engine.fork import ForkGuard
from fronda.engine.method import Job
from fronda.engine.runner import ModelRunner, fail
from fronda.engine.scheduler import QueuedRequest, QueuedSentence
from fronda.errors import QueueFull, Unavailable, trace
from fronda.ud.sentence import Sentence

logger = logging.getLogger(__name__)


class Load(NamedTuple):
    """One model's waiting and running sentences, and the used share of its queue and of its KV cache."""

    waiting: int
    running: int
    queue_use: float
    cache_use: float


class Engine:
    """Runs the models' steps one at a time, sharing the time fairly, while a watchdog looks out for a stuck step."""

    def __init__(self, runners: Sequence[ModelRunner], stuck_seconds: float) -> None:
        self._runners = {runner.name: runner for runner in runners}
        self._stuck_seconds = stuck_seconds
        self._has_ended = False
        self._worker: threading.Thread | None
        """It starts with the first request."""
        self.fault: str | None = None
        """Why no work is being taken, if none is."""
        self._reset()
        self._fork_guard = ForkGuard(self._reset)

    def check_room(self, model: str, work: int) -> None:
        """Raise what `submit` would, before any effort is spent on a request."""
        with self._lock:
            self._check_room(self._runners[model], work)

    def submit(
        self, model: str, jobs: Sequence[tuple[Job, int]], bounded: bool = True
    ) -> Future[list[Sentence]]:
        """Queue all the jobs, each with its work, or none. Cancelling the future stops them."""
        runner = self._runners[model]
        request = QueuedRequest(time.monotonic(), sum(work for _, work in jobs), size=len(jobs))
        sentences = [QueuedSentence(request, place, job, work) for place, (job, work) in enumerate(jobs)]
        # The longest go first, so that a request does not end with one sentence running alone.
        request.waiting.extend(sorted(sentences, key=lambda queued: -queued.work))
        with self._lock:
            self._check_room(runner, request.work if bounded else None)
            runner.requests.add(request)
            self._worker = self._worker or self._start()
        request.future.add_done_callback(lambda _: self._forget(runner, request))
        if jobs:
            self._inbox.put((runner, request))
        else:
            request.future.set_result([])
        return request.future

    def load(self) -> dict[str, Load]:
        with self._lock:
            return {
                name: Load(
                    sum(len(request.waiting) for request in runner.requests),
                    runner.scheduler.running,
                    sum(request.work for request in runner.requests) / runner.max_work,
                    runner.method.memory_used / max(1, runner.method.memory),
                )
                for name, runner in self._runners.items()
            }

    def stop(self, reason: str) -> None:
        """Fail all the work that is left, and take no more."""
        self._has_ended = True
        self._refuse(reason)
        self._inbox.put(None)

    def close(self) -> None:
        self.stop("the parser is closed")
        if self._worker and self._worker is not threading.current_thread():
            self._worker.join(5)  # A step that runs while Python exits aborts the process.

    def _reset(self) -> None:
        """Be idle and have no threads, as at the start. After a fork, the requests in flight are the parent's."""
        self._lock = threading.Lock()
        self._inbox = SimpleQueue[tuple[ModelRunner, QueuedRequest] | None]()
        self._step_began: float | None = None
        self._worker = None
        for runner in self._runners.values():
            runner.requests.clear()
            runner.scheduler.clear()

    def _start(self) -> threading.Thread:
        worker = threading.Thread(target=self._work, name="fronda-engine", daemon=True)
        worker.start()
        threading.Thread(target=self._watch, name="fronda-watchdog", daemon=True).start()
        return worker

    def _check_room(self, runner: ModelRunner, work: int | None) -> None:
        if self.fault:
            raise Unavailable(self.fault)
        if (
            work
            and runner.requests
            and (excess := sum(request.work for request in runner.requests) + work - runner.max_work) > 0
        ):
            raise QueueFull(runner.seconds_for(excess))

    def _forget(self, runner: ModelRunner, request: QueuedRequest) -> None:
        with self._lock:
            runner.requests.discard(request)

    def _refuse(self, reason: str) -> None:
        with self._lock:
            self.fault = reason
            requests = [request for runner in self._runners.values() for request in runner.requests]
        for request in requests:
            fail(request, Unavailable(reason))

    def _work(self) -> None:
        try:
            while not self._has_ended:
                self._iterate()
        except BaseException as error:
            logger.critical("the engine died:\n%s", trace(error))
            self.stop("the engine is dead")

    def _iterate(self) -> None:
        busy = [runner for runner in self._runners.values() if not runner.scheduler.idle]
        if busy and self._inbox.empty():
            self._step_began = time.monotonic()
            with self._fork_guard.stepping():
                min(busy, key=lambda runner: runner.virtual_time).step()
            with self._lock:
                self._step_began = None
                if not self._has_ended:
                    self.fault = None  # A step that was taken for stuck has come back.
        elif arrival := self._inbox.get():
            runner, request = arrival
            if runner not in busy:  # Time spent idle earns no credit, and leaves no debt.
                runner.virtual_time = min((other.virtual_time for other in busy), default=0.0)
            runner.scheduler.add(request)

    def _watch(self) -> None:
        while not self._has_ended:
            time.sleep(min(1.0, self._stuck_seconds / 4))
            began = self._step_began
            if began and time.monotonic() - began > self._stuck_seconds and not self.fault:
                logger.critical("the engine is stuck: a step has run for %g s", self._stuck_seconds)
                self._refuse("the engine is stuck")
                if self._step_began != began and not self._has_ended:
                    self.fault = None

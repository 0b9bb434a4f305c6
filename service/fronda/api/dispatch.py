"""Dispatch: runs a request in the parser, off the event loop, and cancels it if its client disconnects."""

import asyncio
import threading
import time
from bisect import bisect
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import fastapi
from starlette.requests import ClientDisconnect

from fronda.api.small_requests import SmallRequests
from fronda.ud.document import Answer

if TYPE_CHECKING:
    from fronda.pipeline.admitted import Admitted, Submission
    from fronda.pipeline.pipeline import Pipeline

T = TypeVar("T")

# Limits in bytes of the size classes. Each has its own threads, so a small request never waits for a large one.
_SIZES = (2 << 10, 16 << 10, 256 << 10)
_FEW_WORDS = 100  # Their answer takes less time to write than to hand to a thread.


class Dispatcher:
    """The thread pools that hand HTTP requests to the parser and serialize its answers."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self.pipeline = pipeline
        self._threads = [
            ThreadPoolExecutor(2 if i else 1, "fronda-dispatcher") for i in range(len(_SIZES) + 1)
        ]
        self._small = SmallRequests(self._threads[0])

    async def answer(
        self,
        http: fastapi.Request,
        size: int,
        admit: Callable[[threading.Event], "Admitted"],
        write: Callable[[Answer], T],
    ) -> T:
        """Submit a request, wait for its trees and return what `write` makes of them.

        `http`'s body has been read, and has `size` bytes. `admit` and `write` run in other threads.
        The event that `admit` is given is set once nobody waits for the answer.
        """
        threads, state = self._threads[bisect(_SIZES, size)], http.scope["state"]
        disconnect = asyncio.ensure_future(http.receive())  # No other message follows the body.
        began = time.perf_counter()
        cancelled = threading.Event()
        if size < _SIZES[0]:
            intake = self._small.submit(lambda: admit(cancelled))
        else:
            intake = threads.submit(lambda: admit(cancelled).submit())
        try:
            submission = await _while_connected(disconnect, intake)
            queued = time.perf_counter()
            state |= {"model": ",".join(submission.futures), "intake_ms": round(1000 * (queued - began))}
            for future in submission.futures.values():
                await _while_connected(disconnect, future)
            answer = submission.result()
            state["parse_ms"] = round(1000 * (time.perf_counter() - queued))
            state["words"] = sum(len(sentence.words) for sentence in answer.sentences)
            trees = max((1 + len(sentence.alternatives) for sentence in answer.sentences), default=1)
            if size < _SIZES[0] and state["words"] * trees < _FEW_WORDS:
                return write(answer)
            return await _while_connected(disconnect, threads.submit(write, answer))
        finally:
            cancelled.set()
            disconnect.cancel()
            intake.add_done_callback(_cancel_submission)


async def _while_connected(disconnect: asyncio.Future[Any], work: Future[T]) -> T:
    if work.done():
        return work.result()
    done = asyncio.wrap_future(work)
    try:
        await asyncio.wait([disconnect, done], return_when=asyncio.FIRST_COMPLETED)
        if not done.done():
            raise ClientDisconnect
        return done.result()
    finally:
        done.cancel()


def _cancel_submission(intake: "Future[Submission]") -> None:
    """Stop a request that nobody waits for, even if it reached the queue only after its client left."""
    if not intake.cancelled() and not intake.exception():
        intake.result().cancel()


async def _dispatcher(http: fastapi.Request) -> Dispatcher:
    return http.app.state.dispatcher


Dispatch = Annotated[Dispatcher, fastapi.Depends(_dispatcher)]

"""Takes a request to the parser and waits for it, off the event loop and only while the client does."""

import asyncio
import threading
import time
from bisect import bisect
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import fastapi
from starlette.requests import ClientDisconnect

from fronda.ud.document import Document

if TYPE_CHECKING:
    from fronda.pipeline.parser import Parser, Submission

T = TypeVar("T")

_SIZES = (8 << 10, 256 << 10)  # Requests of each size have their own threads, and never wait behind a book.


class Dispatcher:
    def __init__(self, parser: "Parser") -> None:
        self.parser = parser
        self._threads = [ThreadPoolExecutor(2, "fronda-dispatcher") for _ in range(len(_SIZES) + 1)]

    async def answer(
        self,
        http: fastapi.Request,
        size: int,
        submit: Callable[[threading.Event], "Submission"],
        write: Callable[[Document], T],
    ) -> T:
        """`http`'s body has been read, and has `size` bytes. `submit` runs in another thread.

        The event that `submit` is given is set once nobody waits for the answer.
        """
        threads, notes = self._threads[bisect(_SIZES, size)], http.scope["state"]
        left = asyncio.ensure_future(http.receive())  # After the body, the only message is the disconnect.
        began = time.perf_counter()
        cancelled = threading.Event()
        intake = threads.submit(submit, cancelled)
        try:
            submission = await _unless(left, intake)
            queued = time.perf_counter()
            notes |= {"model": submission.model, "intake_ms": round(1000 * (queued - began))}
            await _unless(left, submission.future)
            document = submission.result()
            notes["parse_ms"] = round(1000 * (time.perf_counter() - queued))
            notes["words"] = sum(len(sentence.words) for sentence in document.sentences)
            return await _unless(left, threads.submit(write, document))
        finally:
            cancelled.set()
            left.cancel()
            intake.add_done_callback(_withdraw)


async def _unless(left: asyncio.Future[Any], work: Future[T]) -> T:
    done = asyncio.wrap_future(work)
    try:
        await asyncio.wait([left, done], return_when=asyncio.FIRST_COMPLETED)
        if not done.done():
            raise ClientDisconnect
        return done.result()
    finally:
        done.cancel()


def _withdraw(intake: "Future[Submission]") -> None:
    """Stop a request that nobody waits for, even if it reached the queue only after its client left."""
    if not intake.cancelled() and not intake.exception():
        intake.result().future.cancel()


async def _dispatcher(http: fastapi.Request) -> Dispatcher:
    return http.app.state.dispatcher


Dispatch = Annotated[Dispatcher, fastapi.Depends(_dispatcher)]

"""Tracks the requests in flight, for the memory limit on bodies and for a graceful shutdown."""

import asyncio
from collections.abc import Callable

SHUTTING_DOWN = "the server is shutting down"


class InFlightRequests:
    """The requests that have been admitted and are not yet answered."""

    def __init__(self) -> None:
        self.draining = False
        self.deadlines = set[asyncio.Timeout]()
        self.body_bytes = 0

    async def drain(self, seconds: float, is_forced: Callable[[], bool]) -> None:
        """Refuse new requests and wait for the others. What is left after `seconds` gets a 503."""
        self.draining = True
        loop = asyncio.get_running_loop()
        end = loop.time() + seconds
        while self.deadlines and loop.time() < end and not is_forced():
            await asyncio.sleep(0.05)
        for deadline in self.deadlines:
            deadline.reschedule(loop.time())

"""What a request must get past before it is looked at: the API key, draining, and the size of its body."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fronda.api import page
from fronda.api.errors import Stalled, Unauthorized, refusal
from fronda.errors import FrondaError, QueueFull, RequestTooLarge, Unavailable
from fronda.settings import Settings

STALL_SECONDS = 60
_BODIES_HELD = 64  # How many bodies of the greatest size may be in memory at once.
SHUTTING_DOWN = "the server is shutting down"


class Traffic:
    """The requests that are being answered."""

    def __init__(self) -> None:
        self.draining = False
        self.deadlines = set[asyncio.Timeout]()
        self.body_bytes = 0

    async def drain(self, seconds: float, hurry: Callable[[], bool]) -> None:
        """Refuse new requests and wait for the others. What is left after `seconds` gets a 503."""
        self.draining = True
        loop = asyncio.get_running_loop()
        end = loop.time() + seconds
        while self.deadlines and loop.time() < end and not hurry():
            await asyncio.sleep(0.05)
        for deadline in self.deadlines:
            deadline.reschedule(loop.time())


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, traffic: Traffic) -> None:
        self._app, self._traffic, self._limit = app, traffic, settings.max_body_bytes
        self._key = settings.api_key and _digest(settings.api_key.get_secret_value().strip().encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            if scope["path"] != "/health":
                self._authorize(headers)
            if self._traffic.draining and scope["path"] != "/metrics":
                raise Unavailable(SHUTTING_DOWN)
            self._check_size(int(headers.get("content-length", 0)))
            await self._serve(scope, receive, send)
        except FrondaError as error:
            response = refusal(scope, error)
            if (
                isinstance(error, Unauthorized)
                and scope["path"] == "/"
                and "text/html" in headers.get("accept", "")
            ):
                response = page.response(401)  # It holds no secret, and it asks for the key.
            await response(scope, receive, send)

    def _authorize(self, headers: Headers) -> None:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        # Digests have one length, so the time that this takes says nothing of the key's.
        is_right = hmac.compare_digest(_digest(key.encode("latin-1").strip()), self._key or b"")
        if self._key and not (is_right and scheme.lower() == "bearer"):
            raise Unauthorized("send the API key as Authorization: Bearer KEY")

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise RequestTooLarge(f"the body is over {self._limit} bytes (max_body_bytes); send it in parts")

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        traffic, size, is_read, is_answered = self._traffic, 0, False, False

        async def receiving() -> Message:
            nonlocal size, is_read
            try:
                async with asyncio.timeout(None if is_read else STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Stalled(f"no more of the body came for {STALL_SECONDS} s") from None
            is_read = not message.get("more_body")
            more = len(message.get("body", b""))
            size, traffic.body_bytes = size + more, traffic.body_bytes + more
            self._check_size(size)
            if more and traffic.body_bytes > _BODIES_HELD * self._limit:
                raise QueueFull(5)
            return message

        async def sending(message: Message) -> None:
            nonlocal is_answered
            is_answered = True
            await send(message)

        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                traffic.deadlines.add(deadline)
                try:
                    await self._app(scope, receiving, sending)
                finally:
                    traffic.deadlines.remove(deadline)
                    traffic.body_bytes -= size
        if not is_answered:
            raise Unavailable(SHUTTING_DOWN)


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()

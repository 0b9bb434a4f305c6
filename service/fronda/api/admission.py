"""Admission control: the checks of the API key, of draining and of the body, before a request is routed."""

import asyncio
import hashlib
import hmac
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fronda.api import docs, page
from fronda.api.errors import BodyTimeout, Unauthorized, refusal
from fronda.api.in_flight import SHUTTING_DOWN, InFlightRequests
from fronda.errors import FrondaError, QueueFull, RequestTooLarge, Unavailable
from fronda.settings import Settings

STALL_SECONDS = 60
_BODIES_HELD = 64  # How many bodies of the greatest size may be in memory at once.
_PUBLIC_PATHS = ("/health", *docs.PATHS)


class Admission:
    """ASGI middleware that admits or refuses each request, and turns a `FrondaError` into its HTTP answer."""

    def __init__(self, app: ASGIApp, settings: Settings, in_flight: InFlightRequests) -> None:
        self._app, self._in_flight, self._limit = app, in_flight, settings.max_body_bytes
        self._key = settings.api_key and _digest(settings.api_key.get_secret_value().strip().encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            if scope["path"] not in _PUBLIC_PATHS:
                self._authorize(headers)
            if self._in_flight.draining and scope["path"] != "/metrics":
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
        in_flight, size, is_read, is_answered = self._in_flight, 0, False, False

        async def receiving() -> Message:
            nonlocal size, is_read
            try:
                async with asyncio.timeout(None if is_read else STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise BodyTimeout(f"no more of the body came for {STALL_SECONDS} s") from None
            is_read = not message.get("more_body")
            more = len(message.get("body", b""))
            size, in_flight.body_bytes = size + more, in_flight.body_bytes + more
            self._check_size(size)
            if more and in_flight.body_bytes > _BODIES_HELD * self._limit:
                raise QueueFull(5)
            return message

        async def sending(message: Message) -> None:
            nonlocal is_answered
            is_answered = True
            await send(message)

        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                in_flight.deadlines.add(deadline)
                try:
                    await self._app(scope, receiving, sending)
                finally:
                    in_flight.deadlines.remove(deadline)
                    in_flight.body_bytes -= size
        if not is_answered:
            raise Unavailable(SHUTTING_DOWN)


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()

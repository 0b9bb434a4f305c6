"""Lingering close (RFC 9112, section 9.6), so that an early answer is not lost to a connection reset."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LINGER_SECONDS = 15
LINGER_IDLE_SECONDS = 2
LINGER_BYTES = 1 << 30


class LingeringClose:
    """ASGI middleware that discards the unread rest of a request's body before the connection is closed.

    Closing a socket that has unread data resets it, and a client that writes its whole body before it reads
    then never sees the answer. The answer is sent at once; only the close waits.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_unread = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > 0

        async def receiving() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = message.get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if is_unread and message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Connection"] = "close"
            elif is_unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                await _discard_body(receive)
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, receiving, sending)


async def _discard_body(receive: Receive) -> None:
    size, has_more = 0, True
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while has_more and size < LINGER_BYTES:
                async with asyncio.timeout(LINGER_IDLE_SECONDS):
                    message = await receive()
                size, has_more = size + len(message.get("body", b"")), message.get("more_body", False)

"""The access log and the request metrics. Neither holds users' text."""

import logging
import re
import secrets
import time
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fronda.api.errors import refusal
from fronda.api.metrics import Metrics
from fronda.errors import ParseFailed, trace

logger = logging.getLogger("fronda.requests")

_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_CLIENT_LEFT = 499  # as nginx logs it
_POLLED = ("/health", "/metrics")


class AccessLog:
    """ASGI middleware that gives each request an id, a line in the log and a sample in the metrics.

    It also answers an unexpected exception with a 500.
    """

    def __init__(self, app: ASGIApp, metrics: Metrics, endpoints: Collection[str]) -> None:
        self._app, self._metrics, self._endpoints = app, metrics, endpoints

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), None
        state = scope.setdefault("state", {})
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _ID.fullmatch(given) else secrets.token_hex(8)

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"}
                )
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            status, state["refusal"] = _CLIENT_LEFT, "client_left"
            await Response(status_code=status)(scope, receive, send)
        except Exception as error:
            logger.error("id=%s failed:\n%s", request_id, trace(error))
            if status is None:
                await refusal(scope, ParseFailed(f"internal error; see the log for {request_id}"))(
                    scope, receive, sending
                )
        seconds = time.perf_counter() - began
        endpoint = scope["path"] if scope["path"] in self._endpoints else "other"
        self._metrics.latency.labels(endpoint, str(status), state.get("model", "none")).observe(seconds)
        if "refusal" in state:
            self._metrics.refusals.labels(state["refusal"]).inc()
        fields = [
            f"{name}={state[name]}" for name in ("model", "words", "intake_ms", "parse_ms") if name in state
        ]
        logger.log(
            logging.DEBUG if endpoint in _POLLED and status == 200 else logging.INFO,
            " ".join(
                [
                    f"id={request_id} endpoint={endpoint} status={status}",
                    *fields,
                    f"total_ms={seconds * 1000:.0f}",
                ]
            ),
        )

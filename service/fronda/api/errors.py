"""Errors as HTTP answers."""

from typing import Any, NamedTuple

from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Scope

from fronda import errors
from fronda.api.schemas import Problem


class Unauthorized(errors.FrondaError):
    """The API key is missing or wrong."""


class Stalled(errors.FrondaError):
    """The client stopped in the middle of its body."""


class Kind(NamedTuple):
    status: int
    reason: str
    """For the metrics."""
    description: str
    example: str

    @property
    def udpipe_status(self) -> int:
        return 400 if self.status == 422 else self.status


KINDS: dict[type[Exception], Kind] = {
    Unauthorized: Kind(
        401,
        "unauthorized",
        "The server has an API key, and it was not given.",
        "send the API key as Authorization: Bearer KEY",
    ),
    Stalled: Kind(408, "stalled", "The body stopped coming.", "no more of the body came for 60 s"),
    errors.RequestTooLarge: Kind(
        413,
        "too_large",
        "The body, or its words times the trees searched for each sentence, is over the limit.",
        "the body is over 4194304 bytes (max_body_bytes); send it in parts",
    ),
    errors.InputError: Kind(
        422,
        "invalid",
        "A bad field or option, an unknown model or language, malformed CoNLL-U, or too long a sentence.",
        "sentences[2][0]: a word is blank",
    ),
    errors.QueueFull: Kind(429, "queue_full", "The queue is full.", "the queue is full; try again in 3 s"),
    errors.ParseFailed: Kind(
        500,
        "failed",
        "The model failed on a sentence of this request.",
        "the model failed on one of the sentences",
    ),
    errors.Unavailable: Kind(
        503, "unavailable", "The server is draining, or its engine is dead.", "the server is shutting down"
    ),
}

_HEADERS = {429: {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}}


def refusal(scope: Scope, error: Exception) -> Response:
    """The answer to an error. The reason is noted for the metrics."""
    kind = next(
        (kind for family, kind in KINDS.items() if isinstance(error, family)), KINDS[errors.ParseFailed]
    )
    scope["state"]["refusal"] = kind.reason
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else {}
    if isinstance(error, errors.QueueFull):
        headers["Retry-After"] = str(error.retry_after)
    if scope["path"].startswith("/udpipe/"):
        return PlainTextResponse(f"{error}\n", kind.udpipe_status, headers)
    place = vars(error) if isinstance(error, errors.InputError) else {}
    return JSONResponse(
        Problem(detail=str(error), **place).model_dump(exclude_none=True), kind.status, headers
    )


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """These errors, for OpenAPI."""
    return {
        kind.status: {
            "model": Problem,
            "description": kind.description,
            "content": {"application/json": {"example": {"detail": kind.example}}},
            "headers": _HEADERS.get(kind.status, {}),
        }
        for kind in KINDS.values()
        if kind.status in statuses
    }

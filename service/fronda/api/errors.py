"""Errors as HTTP answers."""

from typing import Any, NamedTuple

from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Scope

from fronda import errors
from fronda.api.schemas import Problem


class Unauthorized(errors.FrondaError):
    """The error for an API key that is missing or wrong."""


class BodyTimeout(errors.FrondaError):
    """The error for a request whose body stopped arriving."""


class ErrorKind(NamedTuple):
    """How one family of errors appears in HTTP, in the metrics and in the OpenAPI spec."""

    status: int
    reason: str
    """The label in `fronda_refusals_total`."""
    description: str
    example: str

    @property
    def udpipe_status(self) -> int:
        return 400 if self.status == 422 else self.status


KINDS: dict[type[Exception], ErrorKind] = {
    Unauthorized: ErrorKind(
        401,
        "unauthorized",
        "The server has an API key, and it was not given.",
        "send the API key as Authorization: Bearer KEY",
    ),
    BodyTimeout: ErrorKind(408, "stalled", "The body stopped coming.", "no more of the body came for 60 s"),
    errors.RequestTooLarge: ErrorKind(
        413,
        "too_large",
        "The body, or its words times the trees searched for each sentence, is over the limit.",
        "the body is over 4194304 bytes (max_body_bytes); send it in parts",
    ),
    errors.InputError: ErrorKind(
        422,
        "invalid",
        "A bad field or query parameter, an unknown model or language, malformed CoNLL-U, or too long a sentence.",
        "sentences[2][0]: a word is blank",
    ),
    errors.QueueFull: ErrorKind(
        429, "queue_full", "The queue is full.", "the queue is full; try again in 3 s"
    ),
    errors.ParseFailed: ErrorKind(
        500,
        "failed",
        "The model failed on a sentence of this request.",
        "the model failed on one of the sentences",
    ),
    errors.Unavailable: ErrorKind(
        503, "unavailable", "The server is draining, or its engine is dead.", "the server is shutting down"
    ),
}

_HEADERS = {429: {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}}


def refusal(scope: Scope, error: Exception) -> Response:
    """The HTTP response for an error. Its reason is left in the request's state, for the metrics."""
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
    """The OpenAPI descriptions of the errors with these statuses."""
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

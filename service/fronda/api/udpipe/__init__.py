"""UDPipe's REST protocol, so that its clients need only another base URL."""

import threading
from typing import Any
from urllib.parse import parse_qsl

import fastapi
from fastapi import APIRouter, Response
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from fronda.api.dispatch import Dispatch
from fronda.api.errors import KINDS
from fronda.api.udpipe import names
from fronda.api.udpipe.process import PARAMETERS, Process
from fronda.errors import InputError

router = APIRouter(prefix="/udpipe", tags=["UDPipe's protocol"])

_TEXT = {"type": "string"}
_FORM = {"schema": {"type": "object", "required": ["data"], "properties": dict.fromkeys(PARAMETERS, _TEXT)}}
_ERRORS: dict[int | str, dict[str, Any]] = {
    kind.udpipe_status: {
        "description": kind.description,
        "content": {"text/plain": {"schema": _TEXT}},
    }
    for kind in KINDS.values()
}


@router.get("/models", responses={status: _ERRORS[status] for status in (401, 503)}, name="udpipe_models")
@router.post("/models", include_in_schema=False)
async def models(dispatcher: Dispatch) -> dict[str, Any]:
    """Each model once for each of its languages, with what it can do. POST works too."""
    offers = names.offers(dispatcher.parser.catalog)
    return {
        "models": {name: offer.parts for name, offer in offers.items()},
        "default_model": next(iter(offers)),
    }


@router.get("/process", include_in_schema=False)
@router.post(
    "/process",
    name="udpipe_process",
    response_model=dict[str, Any],
    responses=_ERRORS,
    openapi_extra={
        "requestBody": {"content": {"application/x-www-form-urlencoded": _FORM, "multipart/form-data": _FORM}}
    },
)
async def process(http: fastapi.Request, dispatcher: Dispatch) -> Response:
    """CoNLL-U in the field `result`. The parameters may also be in the query, and GET works too."""
    body, uploaded = await http.body(), {}
    size = len(body) + len(http.scope["query_string"])
    if http.headers.get("content-type", "").lower().startswith("multipart/"):
        try:
            async with http.form(max_part_size=size) as form:
                uploaded = {
                    name: part.encode() if isinstance(part, str) else await part.read()
                    for name, part in form.items()
                }
        except (HTTPException, ValueError):
            raise InputError("the multipart body is malformed") from None
        body = b""
    job = Process(dispatcher.parser)

    def submit(cancelled: threading.Event) -> Any:
        try:  # Starlette would read a form's unescaped UTF-8 as Latin-1.
            query = b"&".join([http.scope["query_string"], body]).decode()
            parameters = dict(parse_qsl(query, keep_blank_values=True, errors="strict"))
            return job.submit(
                parameters | {name: part.decode() for name, part in uploaded.items()}, cancelled
            )
        except UnicodeDecodeError:
            raise InputError("the request is not UTF-8") from None

    content = await dispatcher.answer(http, size, submit, lambda document: to_json(job.answer(document)))
    return Response(content, media_type="application/json")

"""UDPipe's REST protocol, so that its clients need only another base URL."""

from typing import Any

import fastapi
from fastapi import APIRouter, Response
from pydantic_core import to_json

from fronda.api.dispatch import Dispatch
from fronda.api.errors import KINDS
from fronda.api.query import only_parameters
from fronda.api.udpipe import form, names
from fronda.api.udpipe.process import PARAMETERS, ProcessCall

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


@router.get(
    "/models",
    dependencies=[only_parameters()],
    responses={status: _ERRORS[status] for status in (400, 401, 503)},
    name="udpipe_models",
)
@router.post("/models", dependencies=[only_parameters()], include_in_schema=False)
async def models(dispatcher: Dispatch) -> dict[str, Any]:
    """Each model once for each of its languages, with what it can do. POST works too."""
    entries = names.entries(dispatcher.pipeline.catalog)
    return {
        "models": {name: entry.parts for name, entry in entries.items()},
        "default_model": next(iter(entries)),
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
    query, content_type = http.scope["query_string"], http.headers.get("content-type", "")
    body, call = await http.body(), ProcessCall(dispatcher.pipeline)
    content = await dispatcher.answer(
        http,
        len(query) + len(body),
        lambda cancelled: call.admit(form.read(query, content_type, body), cancelled),
        lambda document: to_json(call.answer(document)),
    )
    return Response(content, media_type="application/json")

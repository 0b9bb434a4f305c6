"""Fronda's own endpoints."""

from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from fronda.api import examples, schemas
from fronda.api.dispatch import Dispatch
from fronda.api.errors import documented
from fronda.api.query import only_parameters
from fronda.errors import Unavailable
from fronda.pipeline.request import Request
from fronda.ud.document import MEDIA_TYPES, Format
from fronda.ud.formats import json

router = APIRouter()


def _request_schema() -> dict[str, Any]:
    """With the schema of a document in its place, since a reference would have to name a component."""
    schema = Request.model_json_schema()
    kinds = schema["properties"]["documents"]["anyOf"][0]["items"]["oneOf"]
    kinds[-1] = schema.pop("$defs")["DocumentItem"]
    return schema


@router.post(
    "/parse",
    dependencies=[only_parameters("format", body_fields=Request.model_fields)],
    response_model=json.Document | json.Documents,
    responses={200: {"description": "The trees.", "content": examples.answers()}}
    | documented(401, 408, 413, 422, 429, 500, 503),
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": _request_schema(), "examples": examples.REQUESTS}},
        }
    },
)
async def parse(
    http: fastapi.Request,
    dispatcher: Dispatch,
    format: Annotated[Format, Query(description="`bracket` has one tree a line.")] = "json",
) -> Response:
    """Parse text, sentences, CoNLL-U or documents. Every sentence comes back as a tree over exactly its words."""
    body = await http.body()  # Read here as JSON whatever its content type says, and not on the event loop.
    content = await dispatcher.answer(
        http,
        len(body),
        lambda cancelled: dispatcher.pipeline.admit(Request.read(body), limited=True, cancelled=cancelled),
        lambda answer: answer.write(format),
    )
    return Response(content, media_type=MEDIA_TYPES[format])


@router.get("/models", dependencies=[only_parameters()], responses=documented(401, 422, 503))
async def models(dispatcher: Dispatch) -> schemas.Models:
    """The loaded models, in the order in which they are tried."""
    listed = [
        schemas.Model(
            name=model.name,
            max_words=model.method.max_words,
            max_request_words=model.max_request_words,
            device=str(dispatcher.pipeline.placement.device),
            dtype=dispatcher.pipeline.placement.dtype_name,
            base=model.manifest.base or None,
            **model.manifest.model_dump(include={"method", "languages", "license"}),
        )
        for model in dispatcher.pipeline.catalog.models.values()
    ]
    return schemas.Models(default=listed[0].name, models=listed)


@router.get("/health", responses=documented(503), openapi_extra={"security": []})
async def health(dispatcher: Dispatch) -> schemas.Health:
    """Whether requests can be served. It needs no API key."""
    if fault := dispatcher.pipeline.engine.fault:
        raise Unavailable(fault)
    return schemas.Health()


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401))
async def metrics(http: fastapi.Request) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(generate_latest(http.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

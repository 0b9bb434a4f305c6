"""The tree viewer. Its three files go out as one, so that it loads even where an API key is needed."""

import base64
import hashlib
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import fastapi
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic_core import to_json

from fronda.api.dispatch import Dispatch
from fronda.api.query import only_parameters
from fronda.errors import RequestTooLarge
from fronda.pipeline.request import Request
from fronda.ud.document import Document

if TYPE_CHECKING:
    from fronda.pipeline.parser import Submission

router = APIRouter(include_in_schema=False)

_FILES = Path(__file__).parent
_MAX_BYTES = 200_000  # times the trees of each sentence; a picture is a hundred times its text


@router.get("/")
async def viewer() -> HTMLResponse:
    return response(200)


@router.post("/view", dependencies=[only_parameters(body_fields=Request.model_fields)])
async def view(http: fastapi.Request, dispatcher: Dispatch) -> Response:
    """`/parse` for the page alone: one parse, with every tree in every format."""
    body = await http.body()

    def submit(cancelled: threading.Event) -> "Submission":
        request = Request.read(body)
        if len(body) * request.n_best > _MAX_BYTES:
            raise RequestTooLarge(
                f"the page draws up to {_MAX_BYTES // request.n_best} bytes of text at a time; "
                "use fronda parse for more"
            )
        return dispatcher.parser.submit(request, cancelled=cancelled)

    return Response(
        await dispatcher.answer(http, len(body) * 10, submit, _views), media_type="application/json"
    )


def _views(document: Document) -> bytes:
    trees = [
        [
            {"svg": tree.to_svg(), "conllu": tree.to_conllu(number), "bracket": tree.to_brackets()}
            for tree in sentence.trees()
        ]
        for number, sentence in enumerate(document.sentences, 1)
    ]
    return to_json({"document": document.as_dict(), "trees": trees})


def response(status: int) -> HTMLResponse:
    html, policy = _assemble()
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


@cache
def _assemble() -> tuple[str, str]:
    """The page, and a policy under which nothing but its own style and script is run."""
    html, style, script = (
        (_FILES / name).read_text("utf-8") for name in ("index.html", "style.css", "viewer.js")
    )
    html = html.replace('<link rel="stylesheet" href="style.css">', f"<style>{style}</style>")
    html = html.replace('<script src="viewer.js"></script>', f"<script>{script}</script>")
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script)
    )
    return html, (
        f"default-src 'none'; connect-src 'self'; img-src data:; "
        f"style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'"
    )

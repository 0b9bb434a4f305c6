"""The tree viewer. Its files go out as one, so that it loads even where an API key is needed."""

import base64
import hashlib
import re
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastapi
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic_core import to_json

from fronda.api.dispatch import Dispatch
from fronda.api.query import only_parameters
from fronda.errors import RequestTooLarge
from fronda.pipeline.request import Request
from fronda.ud.document import Answer
from fronda.ud.formats import json
from fronda.ud.sentence import Sentence

if TYPE_CHECKING:
    from fronda.pipeline.admitted import Admitted

router = APIRouter(include_in_schema=False)

_FILES = Path(__file__).parent
_SCRIPT_TAG = re.compile(r'<script src="([\w.]+)"></script>\n')
_MAX_BYTES = 200_000  # times the trees of each sentence; a picture is a hundred times its text


@router.get("/")
async def viewer() -> HTMLResponse:
    return response(200)


@router.post("/view", dependencies=[only_parameters(body_fields=Request.model_fields)])
async def view(http: fastapi.Request, dispatcher: Dispatch) -> Response:
    """`/parse` for the page alone: one parse, with every tree in every format."""
    body = await http.body()

    def admit(cancelled: threading.Event) -> "Admitted":
        request = Request.read(body)
        if len(body) * request.n_best > _MAX_BYTES:
            raise RequestTooLarge(
                f"the page draws up to {_MAX_BYTES // request.n_best} bytes of text at a time; "
                "use fronda parse for more"
            )
        return dispatcher.pipeline.admit(request, limited=True, cancelled=cancelled)

    return Response(
        await dispatcher.answer(http, len(body) * 10, admit, _views), media_type="application/json"
    )


def _views(answer: Answer) -> bytes:
    trees = [
        [_formats(tree, number) for tree in sentence.trees()]
        for number, sentence in enumerate(answer.sentences, 1)
    ]
    return to_json({"document": answer.as_dict(), "trees": trees})


def _formats(tree: Sentence, number: int) -> dict[str, Any]:
    """What the JSON answer lacks for an alternative, which may have tokens of its own."""
    written = json.write_sentence(tree)
    return {
        "svg": tree.to_svg(),
        "conllu": tree.to_conllu(number),
        "bracket": written["bracket"],
        "tokens": written["tokens"],
    }


def response(status: int) -> HTMLResponse:
    html, policy = _assemble()
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


@cache
def _assemble() -> tuple[str, str]:
    """The page, and a policy under which nothing but its own style and script is run."""
    html, style = ((_FILES / name).read_text("utf-8") for name in ("index.html", "style.css"))
    parts = [(_FILES / name).read_text("utf-8") for name in _SCRIPT_TAG.findall(html)]
    script = "\n".join(['"use strict";', *parts])
    html = html.replace('<link rel="stylesheet" href="style.css">', f"<style>{style}</style>")
    html = _SCRIPT_TAG.sub("", html).replace("</body>", f"<script>{script}</script>\n</body>")
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script)
    )
    return html, (
        f"default-src 'none'; connect-src 'self'; img-src data:; "
        f"style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'"
    )

"""The API reference at `/docs`: Swagger UI, served from the files of the package fastapi-offline."""

from importlib.resources import files

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse

router = APIRouter(include_in_schema=False)

_SCRIPT, _STYLE = "/docs/swagger-ui-bundle.js", "/docs/swagger-ui.css"
PATHS = ("/docs", _SCRIPT, _STYLE, "/openapi.json")
"""All that the page loads. It is the same on every server, so it needs no API key."""


@router.get("/docs")
async def reference() -> HTMLResponse:
    page = get_swagger_ui_html(  # The URLs are relative, so that the page loads under a proxy's prefix.
        title="Fronda's API",
        openapi_url="openapi.json",
        swagger_js_url=f".{_SCRIPT}",
        swagger_css_url=f".{_STYLE}",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"validatorUrl": None},
    )
    # Whatever a release of Swagger UI would fetch from another host, the browser refuses it.
    page.headers["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' data: blob:"
    return page


@router.get(_SCRIPT)
@router.get(_STYLE)
async def asset(http: Request) -> FileResponse:
    return FileResponse(str(files("fastapi_offline") / "static" / http.scope["path"].rpartition("/")[2]))

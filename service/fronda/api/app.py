"""The FastAPI app: its routes, and the middleware around them."""

import json
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.middleware.cors import CORSMiddleware

from fronda.api import docs, examples, page, routes, udpipe
from fronda.api.access_log import AccessLog
from fronda.api.admission import Admission
from fronda.api.dispatch import Dispatcher
from fronda.api.errors import refusal
from fronda.api.in_flight import InFlightRequests
from fronda.api.lingering_close import LingeringClose
from fronda.api.metrics import Metrics
from fronda.errors import InputError
from fronda.settings import Settings


class App(FastAPI):
    """The FastAPI app with its routes. Until `create_app` loads the models it gives only its OpenAPI spec."""

    def __init__(self) -> None:
        super().__init__(
            title="Fronda",
            summary="Universal Dependencies trees from text.",
            version=version("fronda"),
            docs_url=None,
            redoc_url=None,
            generate_unique_id_function=lambda route: route.name,
            exception_handlers={RequestValidationError: _bad_parameter},
        )
        for router in (routes.router, udpipe.router, page.router, docs.router):
            self.include_router(router)

    def openapi(self) -> dict[str, Any]:
        spec = super().openapi()
        spec["components"]["securitySchemes"] = {
            "apiKey": {"type": "http", "scheme": "bearer", "description": "Needed if FRONDA_API_KEY is set."}
        }
        spec["security"] = [{}, {"apiKey": []}]
        # FastAPI drops the nulls of an example.
        spec["paths"]["/parse"]["post"]["responses"]["200"]["content"]["application/json"] |= (
            examples.answers()["application/json"]
        )
        return spec


def create_app(settings: Settings) -> App:
    """Load the models, and serve them."""
    from fronda.pipeline.pipeline import Pipeline

    app = App()
    app.state.metrics, app.state.in_flight = Metrics(), InFlightRequests()
    pipeline = Pipeline(settings, listener=app.state.metrics)
    app.state.dispatcher = Dispatcher(pipeline)
    app.state.metrics.watch(pipeline.engine)
    # From the innermost to the outermost. CORS is outside the two that answer errors, and needs no key.
    app.add_middleware(Admission, settings, app.state.in_flight)
    app.add_middleware(AccessLog, app.state.metrics, {*app.openapi()["paths"], "/", "/view", *docs.PATHS})
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=("GET", "POST"),
            allow_headers=("*",),
            expose_headers=("X-Request-ID", "Retry-After"),
        )
    app.add_middleware(LingeringClose)
    return app


async def _bad_parameter(http: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    return refusal(http.scope, InputError(f"{problem['loc'][-1]}: {problem['msg']}"))


if __name__ == "__main__":
    print(json.dumps(App().openapi(), indent=2, ensure_ascii=False))

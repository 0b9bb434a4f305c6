"""Runs the app in uvicorn, with a graceful shutdown."""

import logging
import signal
import socket
import sys
from types import FrameType

import uvicorn

from fronda.api.app import App, create_app
from fronda.api.header_timeout import HeaderTimeoutProtocol
from fronda.api.in_flight import SHUTTING_DOWN
from fronda.errors import InputError
from fronda.runtime import starting
from fronda.settings import Settings

logger = logging.getLogger("fronda")

LAST_WRITES = 5
"""Seconds after the draining for the last answers to reach their clients."""


class Server(uvicorn.Server):
    """The uvicorn server, which drains the requests in flight before it stops."""

    def __init__(self, app: App, settings: Settings) -> None:
        config = uvicorn.Config(
            app,
            http=HeaderTimeoutProtocol,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=LAST_WRITES,
            timeout_keep_alive=75,
        )
        super().__init__(config)
        self._app, self._settings = app, settings

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._app.state.in_flight.draining = True
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """It listens while it drains, so that new requests and `/health` get a 503 and not a reset."""
        logger.info("draining for up to %g s", self._settings.drain_seconds)
        await self._app.state.in_flight.drain(self._settings.drain_seconds, lambda: self.force_exit)
        self._app.state.dispatcher.pipeline.engine.stop(SHUTTING_DOWN)
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn raises the signal again when it is done.
    with _bind(settings.host, settings.port) as listener:
        app = start(settings)
        listener.listen()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        models = ", ".join(app.state.dispatcher.pipeline.catalog.models)
        logger.info("serving %s on http://%s:%d", models, host, listener.getsockname()[1])
        Server(app, settings).run([listener])


def start(settings: Settings) -> App:
    """Set up logging and create the app, in a process that does nothing but serve it."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for name, level in (("fronda", logging.INFO), ("uvicorn", logging.WARNING)):
        log = logging.getLogger(name)
        log.handlers, log.propagate = [handler], False
        log.setLevel(level)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # It quotes malformed requests.
    with starting():
        app = create_app(settings)
    placement = app.state.dispatcher.pipeline.placement
    logger.info("the models run on %s in %s", placement.device, placement.dtype_name)
    return app


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before the models load, so that a port in use is reported at once."""
    # With the protocol named, asyncio turns Nagle's algorithm off for each connection.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    return listener

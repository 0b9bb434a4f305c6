"""Real servers and programs, on loopback."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from bench.processes import ROOT, Server, free_port, serving, wait_for

__all__ = ["ROOT", "Server", "free_port", "program", "serving", "serving_here", "wait_for"]


def program(name):
    path = shutil.which(name, path=f"{ROOT}/.tools/bin:{ROOT}/.tools/usr/bin:{os.environ['PATH']}")
    if not path:
        (pytest.fail if os.environ.get("REQUIRE_TOOLS") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def serving_here(app):
    """The app in uvicorn in this process, where a test can reach into its engine."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=url, timeout=120) as client:
                yield Server(url, client)
        finally:
            server.should_exit = True
            thread.join()
            app.state.dispatcher.pipeline.close()

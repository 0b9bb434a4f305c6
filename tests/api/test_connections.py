"""Slow, silent and oversized requests, against the service's own uvicorn server with shortened limits."""

import http.client
import select
import socket
import threading
import urllib.error
import urllib.request
from contextlib import closing, suppress

import pytest

from fronda.api.app import create_app
from fronda.api.server import Server
from fronda.settings import Settings
from tests.support.processes import wait_for

KEY = {"Authorization": "Bearer sesame"}
START = b"POST /parse HTTP/1.1\r\nHost: here\r\n"


@pytest.fixture(scope="module")
def settings(bracket):
    return Settings(model=[str(bracket)], api_key="sesame", device="cpu", drain_seconds=0)


@pytest.fixture(scope="module")
def app(settings):
    return create_app(settings)


@pytest.fixture(scope="module")
def address(app, settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = Server(app, settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_for(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()
        app.state.dispatcher.pipeline.close()


@pytest.fixture
def short_header_timeout(monkeypatch):
    monkeypatch.setattr("fronda.api.header_timeout.HEADER_SECONDS", 1)


@pytest.fixture
def client(address):
    with closing(http.client.HTTPConnection(*address, timeout=60)) as client:
        client.connect()
        client.auto_open = False  # so that a closed connection is an error, and is not opened again
        yield client


def status(client):
    with client.getresponse() as response:
        response.read()
        return response.status


def is_closed(connection, sending=b""):
    """Whether the server has closed the connection, after it is sent some more."""
    with suppress(ConnectionError):
        connection.sendall(sending)
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(4096)
    return True


def outlast_the_header_timeout(address):
    with socket.create_connection(address, timeout=60) as silent:
        assert silent.recv(1) == b""


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(
    ("path", "headers", "is_draining", "code", "message"),
    [
        ("/parse", KEY, False, 413, b"max_body_bytes"),
        ("/udpipe/process", KEY, False, 413, b"max_body_bytes"),
        ("/parse", {}, False, 401, b"API key"),
        ("/parse", KEY, True, 503, b"shutting down"),
    ],
)
def test_urllib_reads_an_early_refusal(
    app, address, monkeypatch, is_chunked, path, headers, is_draining, code, message
):
    monkeypatch.setattr(app.state.in_flight, "draining", is_draining)
    body = [b" " * 1_000_000] * 30
    request = urllib.request.Request(
        f"http://127.0.0.1:{address[1]}{path}", body if is_chunked else b"".join(body), headers
    )
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(request, timeout=60)
    assert (refusal.value.code, message in refusal.value.read()) == (code, True)
    assert app.state.in_flight.body_bytes == 0


@pytest.mark.parametrize(("path", "code"), [("/parse?lang=en", 422), ("/nothing", 404), ("/models", 405)])
def test_urllib_reads_any_other_answer_that_comes_before_the_body(address, path, code):
    body = [b" " * 1_000_000] * 30  # In chunks, so that no length is declared and refused.
    request = urllib.request.Request(f"http://127.0.0.1:{address[1]}{path}", body, KEY)
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(request, timeout=60)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("limit", "value", "piece"),
    [
        ("LINGER_BYTES", 1 << 20, b" " * 65536),
        ("LINGER_SECONDS", 0.5, b" "),
        ("LINGER_IDLE_SECONDS", 0.2, b""),
    ],
    ids=["fast", "dripped", "silent"],
)
def test_an_endless_body_is_refused_at_once_and_then_cut_off(address, monkeypatch, limit, value, piece):
    for name in ("LINGER_BYTES", "LINGER_SECONDS", "LINGER_IDLE_SECONDS"):
        monkeypatch.setattr(f"fronda.api.lingering_close.{name}", value if name == limit else 10**12)
    with socket.create_connection(address, timeout=60) as connection:
        connection.sendall(START + b"Content-Length: 999999999999\r\n\r\n")
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            assert (response.status, b"API key" in response.read()) == (401, True)
        assert wait_for(lambda: is_closed(connection, piece), 60)


@pytest.mark.parametrize("is_reused", [False, True])
@pytest.mark.parametrize(
    ("start", "drip"),
    [(START, b""), (START + b"X-Slow: ", b"a"), (b"", b"\r\n")],
    ids=["half", "drip", "blank"],
)
def test_unfinished_headers_close_the_connection(short_header_timeout, client, is_reused, start, drip):
    if is_reused:
        client.request("GET", "/health")
        assert status(client) == 200
    client.sock.sendall(start)
    assert wait_for(lambda: is_closed(client.sock, drip), 60)


def test_a_silent_connection_is_closed_and_an_idle_kept_alive_one_is_not(
    short_header_timeout, client, address
):
    for _ in range(2):
        client.request("POST", "/parse", b'{"text": "Piove."}', KEY)
        assert status(client) == 200
        outlast_the_header_timeout(address)


def test_a_slow_body_and_a_long_parse_outlast_the_header_timeout(
    short_header_timeout, client, address, app, monkeypatch
):
    method, freed = app.state.dispatcher.pipeline.catalog.models["bracket"].method, threading.Event()
    forward = method.forward
    monkeypatch.setattr(method, "forward", lambda jobs: (freed.wait(60), forward(jobs))[1])
    client.request("POST", "/parse", b'{"text": ', KEY | {"Content-Length": "18"})
    outlast_the_header_timeout(address)
    client.send(b'"Piove."}')
    outlast_the_header_timeout(address)
    freed.set()
    assert status(client) == 200

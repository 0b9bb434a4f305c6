"""The real service as a process, and a light client that leaves it the cores."""

import asyncio
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from bench.processes import Server, serving


@contextmanager
def service(*arguments: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), *arguments) as server:
        yield server


def resident_mb(server: Server) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


class Connection:
    """HTTP/1.1 with keep-alive. A general client's own work would be a large part of what is measured."""

    def __init__(self, url: str) -> None:
        self._host, _, self._port = url.removeprefix("http://").partition(":")

    async def __aenter__(self) -> "Connection":
        self._reader, self._writer = await asyncio.open_connection(self._host, self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def parse(self, body: dict[str, Any], format: str = "json") -> tuple[int, dict[str, str], bytes]:
        data = json.dumps(body).encode()
        head = f"POST /parse?format={format} HTTP/1.1\r\nHost: bench\r\nContent-Length: {len(data)}\r\n\r\n"
        self._writer.write(head.encode() + data)
        status, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines)
        return int(status.split()[1]), headers, await self._reader.readexactly(int(headers["content-length"]))


def send_all(
    server: Server, bodies: Sequence[dict[str, Any]], clients: int, format: str = "json"
) -> list[bytes]:
    """Each client sends its next request as soon as it has an answer."""
    todo, answers = iter(enumerate(bodies)), [b""] * len(bodies)

    async def client() -> None:
        async with Connection(server.url) as connection:
            for i, body in todo:
                status, _, answers[i] = await connection.parse(body, format)
                assert status == 200, answers[i]

    async def run() -> None:
        await asyncio.gather(*(client() for _ in range(min(clients, len(bodies)))))

    asyncio.run(run())
    return answers

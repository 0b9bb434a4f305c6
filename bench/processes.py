"""`fronda serve` and the other commands as real processes on loopback. The tests use these too."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]


def command(name):
    return str(Path(sys.executable).with_name(name))


def clock_output(*arguments):
    """The seconds to a command's first line, and from there to its last."""
    began = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        first = last = time.perf_counter()
        while process.stdout.read1(1 << 20):
            last = time.perf_counter()
    assert process.returncode == 0
    return first - began, last - first


def wait_for(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    """A running service, and a client of it."""

    url: str
    client: httpx.Client
    process: subprocess.Popen | None = None
    log: Path | None = None

    def parse(self, format="json", **body):
        response = self.client.post("/parse", params={"format": format}, json=body)
        assert response.status_code == 200, response.text
        return response.json() if format == "json" else response.text

    def refusal(self, status, **body):
        response = self.client.post("/parse", json=body)
        assert response.status_code == status, response.text[:300]
        return response.json()["detail"]

    def metric(self, series):
        found = re.findall(rf"^{re.escape(series)}\S* (\S+)$", self.client.get("/metrics").text, re.MULTILINE)
        assert found, series
        return sum(map(float, found))


@contextmanager
def serving(folder, *arguments, executable=None, **environment):
    """`fronda serve` as a process of its own."""
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [executable or command("fronda"), "serve", "--port", "0", *map(str, arguments)],
            stderr=output,
            cwd=folder,
            env=os.environ | environment,
        )
    try:
        wait_for(lambda: "serving" in log.read_text() or process.poll() is not None, 400)
        assert process.poll() is None, log.read_text()
        url = re.search(r"http://\S+", log.read_text())[0]
        key = environment.get("FRONDA_API_KEY")
        with httpx.Client(
            base_url=url, timeout=120, headers=key and {"Authorization": f"Bearer {key}"}
        ) as client:
            yield Server(url, client, process, log)
    finally:
        process.kill()
        process.wait()

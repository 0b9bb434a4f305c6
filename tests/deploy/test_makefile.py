"""Which torch `make` installs. The real make and pip run against two mock indexes of empty wheels."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.processes import ROOT, free_port, program

CPU_BUILD = {"torch-1.0+cpu", "sympy-1.0", "project-1.0"}
USUAL_BUILD = {"torch-1.0", "cuda-1.0", "sympy-1.0", "project-1.0"}

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """import shutil
def build_editable(folder, *rest, **more):
    shutil.copy("project-1.0-py3-none-any.whl", folder)
    return "project-1.0-py3-none-any.whl"
"""


def write_wheel(folder, name, version, *requirements):
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", "\n".join(lines) + "\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def write_program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


class Checkout:
    """The Makefile beside a project that needs torch, on a Linux machine with no NVIDIA card."""

    def __init__(self, folder, url, requests):
        self.folder, self.url, self.requests = folder, url, requests
        shutil.copy(ROOT / "Makefile", folder)
        (folder / "constraints.txt").write_text("torch==1.0\n")
        (folder / "pyproject.toml").write_text(PYPROJECT)
        (folder / "backend.py").write_text(BACKEND)
        write_wheel(folder, "project", "1.0", "torch")
        venv.create(folder / ".venv", symlinks=True)
        pip = shlex.join([sys.executable, "-m", "pip", "--python", str(folder / ".venv/bin/python")])
        write_program(folder / ".venv/bin/pip", f'exec {pip} "$@"')
        write_program(folder / ".venv/bin/fronda", "true")
        write_program(folder / "bin/uname", "echo Linux")
        write_program(folder / "bin/nvidia-smi", "exit 9")
        (folder / "pci/0").mkdir(parents=True)
        (folder / "pci/0/vendor").write_text("0x8086\n")

    def make(self, target="serve", index=None):
        environment = {
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.url}/usual",
            "PIP_NO_CACHE_DIR": "1",
        }
        index = f"{self.url}/cpu" if index is None else index
        arguments = [program("make"), target, f"TORCH_CPU_INDEX={index}", "PCI_DEVICES=pci"]
        result = subprocess.run(arguments, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    def without_installing(self):
        """Record pip's calls in place of making them, for tests of the choice alone."""
        write_program(self.folder / ".venv/bin/pip", 'echo "$@" >> calls')
        return self.folder / "calls"

    @property
    def installed(self):
        return {path.stem for path in self.folder.glob(".venv/lib/*/site-packages/*.dist-info")}


@pytest.fixture
def checkout(tmp_path):
    indexes, requests = tmp_path / "indexes", []
    write_wheel(indexes / "usual/torch", "torch", "1.0", "sympy", "cuda")
    write_wheel(indexes / "usual/cuda", "cuda", "1.0")
    write_wheel(indexes / "usual/sympy", "sympy", "1.0")
    write_wheel(indexes / "cpu/torch", "torch", "1.0+cpu", "sympy")
    write_wheel(indexes / "cpu/torch", "torch", "2.0+cpu", "sympy")
    write_wheel(indexes / "cpu/sympy", "sympy", "9.0")

    class Index(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=indexes)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield Checkout(tmp_path, f"http://127.0.0.1:{server.server_port}", requests)
        server.shutdown()


def test_with_no_card_torch_alone_comes_from_the_cpu_index(checkout):
    checkout.make()
    assert checkout.installed == CPU_BUILD
    assert all(path.startswith("/cpu/torch/") for path in checkout.requests if path.startswith("/cpu"))


def test_an_index_that_is_down_falls_back_with_no_error_shown(checkout):
    result = checkout.make(index=f"http://127.0.0.1:{free_port()}/cpu")
    assert checkout.installed == USUAL_BUILD
    assert "usual index" in result.stdout
    assert not result.stderr


@pytest.mark.long
def test_an_index_that_never_answers_costs_seconds(checkout):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        start = time.monotonic()
        checkout.make(index=f"http://127.0.0.1:{silent.getsockname()[1]}/cpu")
    assert time.monotonic() - start < 45  # With pip's own timeout and retries it takes over 90 seconds.
    assert checkout.installed == USUAL_BUILD


@pytest.mark.parametrize("target", ["serve", "venv"])
def test_every_install_asks_for_the_cpu_build_first(checkout, target):
    calls = checkout.without_installing()
    checkout.make(target)
    installs = [call for call in calls.read_text().splitlines() if call.startswith("install")]
    assert installs[0].endswith("torch==1.0+cpu")


@pytest.mark.parametrize("reason", ["card with no driver", "card under WSL", "macOS", "turned off"])
def test_otherwise_the_cpu_index_is_left_alone(checkout, reason):
    calls = checkout.without_installing()
    if reason == "card with no driver":
        (checkout.folder / "pci/0/vendor").write_text("0x10de\n")
    elif reason == "card under WSL":
        write_program(checkout.folder / "bin/nvidia-smi", "echo GPU 0: Tesla T4")
    elif reason == "macOS":
        write_program(checkout.folder / "bin/uname", "echo Darwin")
    checkout.make(index="" if reason == "turned off" else None)
    assert "--editable" in calls.read_text()
    assert "--index-url" not in calls.read_text()


@pytest.mark.parametrize(("version", "is_kept"), [("1.0", True), ("1.0+cu126", True), ("0.9", False)])
def test_an_installed_torch_is_kept_if_it_has_the_pinned_version(checkout, version, is_kept):
    calls = checkout.without_installing()
    write_program(checkout.folder / ".venv/bin/pip", f'echo "$@" >> calls; echo torch=={version}')
    checkout.make()
    assert ("--index-url" not in calls.read_text()) == is_kept

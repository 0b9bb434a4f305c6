"""The Dockerfile, as far as it can be tested with no Docker engine."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
import torch

from tests.support.processes import ROOT

DOCKERFILE = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "")
SERVICE, TRAINER, DEFAULT = re.split(r"^FROM ", DOCKERFILE, flags=re.MULTILINE)[1:]
COPIED = [name for line in re.findall(r"^COPY (.*)", SERVICE, re.MULTILINE) for name in line.split()[:-1]]


def commands(stage, folder, **arguments):
    """The calls of pip, python, apt-get and g++ that a stage makes, recorded by stubs."""
    log = folder / "calls"
    log.write_text("")
    for name in ("pip", "python", "apt-get", "g++", "rm", "useradd", "install"):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {shlex.quote(str(log))}\n')
        (folder / name).chmod(0o755)
    script, environment = [], {"PATH": str(folder)}
    for instruction, rest in re.findall(r"^(ARG|RUN) (.*)", stage, re.MULTILINE):
        name = rest.partition("=")[0]
        script.append(f"{name}={arguments[name]}" if instruction == "ARG" and name in arguments else rest)
    subprocess.run(["/bin/sh", "-ec", "\n".join(script)], cwd=folder, env=environment, check=True)
    return [line.split() for line in log.read_text().splitlines()]


@pytest.mark.parametrize("build", ["cpu", "cu126"])
def test_torch_alone_comes_from_pytorchs_index(tmp_path, build):
    calls = commands(SERVICE, tmp_path, TORCH_BUILD=build) + commands(TRAINER, tmp_path, TORCH_BUILD=build)
    [call] = [call for call in calls if any("index-url" in part for part in call)]
    assert call[-3:] == ["--index-url", f"https://download.pytorch.org/whl/{build}", "torch"]
    assert "--no-deps" in call


@pytest.mark.parametrize("stage", [SERVICE, TRAINER], ids=["service", "trainer"])
def test_torch_is_checked_after_the_last_install(tmp_path, stage):
    calls = [call for call in commands(stage, tmp_path, TORCH_BUILD="cu126") if call[0] in ("pip", "python")]
    _, script, build = calls[-1]
    assert (os.path.basename(script), build) == ("check_torch.py", "cu126")


def check_torch(monkeypatch, build, cuda, architectures):
    """Run the check on the real torch, which reports itself as another build, on a machine with no GPU."""
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch._C, "_cuda_getDeviceCount", lambda: 0, raising=False)
    monkeypatch.setattr(torch._C, "_cuda_getArchFlags", lambda: architectures, raising=False)
    monkeypatch.setattr(sys, "argv", ["check_torch.py", build])
    runpy.run_path(str(ROOT / "docker/check_torch.py"), run_name="__main__")


@pytest.mark.parametrize(
    ("build", "cuda", "architectures"),
    [("cpu", None, None), ("cu126", "12.6", "sm_70 sm_75 sm_90"), ("cu130", "13.0", "sm_75 sm_120")],
)
def test_the_right_torch_passes_with_no_gpu(monkeypatch, build, cuda, architectures):
    check_torch(monkeypatch, build, cuda, architectures)


@pytest.mark.parametrize(
    ("cuda", "architectures", "message"),
    [(None, None, "no CUDA"), ("13.0", "sm_75", "CUDA 13.0"), ("12.6", "sm_80 sm_90", "no kernels for a T4")],
)
def test_the_wrong_torch_fails_the_build(monkeypatch, cuda, architectures, message):
    with pytest.raises(SystemExit, match=message):
        check_torch(monkeypatch, "cu126", cuda, architectures)


def test_only_the_trainer_has_compilers(tmp_path):
    installed = {part for call in commands(TRAINER, tmp_path) if call[0] == "apt-get" for part in call}
    assert {"gcc", "g++"} <= installed
    assert not any(call[0] == "apt-get" for call in commands(SERVICE, tmp_path))
    assert DEFAULT.split() == ["service"]


def test_the_build_context_has_every_file_that_is_copied():
    assert set(COPIED) <= set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))


def test_the_copied_files_make_a_wheel_with_the_notice(tmp_path):
    weights = shutil.ignore_patterns("*.safetensors", "__pycache__", "*.egg-info")
    for name in COPIED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=weights)
        else:
            shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    result = subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        notices = [wheel.read(name) for name in wheel.namelist() if name.endswith("/licenses/NOTICE")]
    assert notices == [(ROOT / "NOTICE").read_bytes()]

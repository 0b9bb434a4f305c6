import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from fronda.api.server import LAST_WRITES
from tests.support.processes import ROOT, program, serving

DOCKERFILE = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "")


def compose(*files, **environment):
    arguments = [part for file in ("docker-compose.yml", *files) for part in ("-f", file)]
    arguments = [program("docker-compose"), *arguments, "--profile", "train", "config", "--format", "json"]
    return json.loads(subprocess.check_output(arguments, cwd=ROOT, env=environment))


def test_with_no_settings_it_is_on_loopback_pinned_and_has_no_password():
    services = compose()["services"]
    assert services.keys() == {"parser", "prometheus", "grafana", "trainer"}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert re.search(r":v?\d+\.\d+\.\d+", service.get("image", DOCKERFILE.splitlines()[0]))
        assert not any("PASSWORD" in name for name in service.get("environment", ()))
        binds = [
            v["source"] for v in service["volumes"] if v["type"] == "bind" and v["target"] != "/treebanks"
        ]
        assert all(map(os.path.exists, binds))
    assert services["grafana"]["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert all(
        "adapters" in [v["source"] for v in services[name]["volumes"]] for name in ("parser", "trainer")
    )


def test_the_grace_period_outlasts_the_draining():
    parser = compose()["services"]["parser"]
    minutes, seconds = map(int, re.fullmatch(r"(\d+)m(\d+)s", parser["stop_grace_period"]).groups())
    assert 60 * minutes + seconds > int(parser["environment"]["FRONDA_DRAIN_SECONDS"]) + LAST_WRITES


def test_the_gpu_override_takes_any_adapter_and_prometheus_gets_the_key():
    config = compose("docker/gpu.yml", FRONDA_MODEL="some/adapter", HF_TOKEN="token", FRONDA_API_KEY="key")
    parser = config["services"]["parser"]
    assert parser["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert [parser["environment"][name] for name in ("FRONDA_MODEL", "HF_TOKEN")] == ["some/adapter", "token"]
    assert "cu126" in parser["build"]["args"]["TORCH_INDEX"]
    assert config["configs"]["api_key"]["content"] == "key"


@pytest.mark.long
def test_the_dockerfiles_commands_install_and_start_it_in_a_clean_environment(tmp_path):
    stage, source = DOCKERFILE.partition("FROM service")[0], tmp_path / "src"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    path = f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    source.mkdir()
    for instruction, rest in re.findall(r"^(COPY|RUN) (.*)", stage, re.MULTILINE):
        if instruction == "COPY":
            for name in rest.split()[:-1]:
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        elif rest.startswith("pip "):
            subprocess.run(rest, shell=True, cwd=source, env=os.environ | {"PATH": path}, check=True)
    shutil.rmtree(source)
    health_check, start = map(json.loads, re.findall(r"CMD (\[.*\])", stage))
    assert start == ["fronda", "serve"]
    with serving(
        tmp_path, executable=tmp_path / "venv/bin/fronda", FRONDA_MODEL="", FRONDA_API_KEY=""
    ) as server:
        subprocess.run(
            health_check, env={"PATH": path, "FRONDA_PORT": server.url.rpartition(":")[2]}, check=True
        )
        assert (
            server.parse("bracket", text="Il treno arriva.")
            == "[root[nsubj[det[Il]][treno]][arriva][punct[.]]]\n"
        )
        assert "Fronda" in server.client.get("/").text

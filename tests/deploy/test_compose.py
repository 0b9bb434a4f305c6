import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fronda.api.server import LAST_WRITES
from fronda.settings import Settings
from tests.support.processes import ROOT, program, serving

DOCKERFILE = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "")


def run(*arguments, **environment):
    """Compose in the checkout, without the developer's own .env."""
    arguments = [program("docker-compose"), "--env-file", os.devnull, *arguments]
    return subprocess.check_output(arguments, cwd=ROOT, env=environment, text=True, timeout=60)


def compose(*files, **environment):
    arguments = [part for file in ("docker-compose.yml", *files) for part in ("-f", file)]
    return json.loads(run(*arguments, "--profile", "train", "config", "--format", "json", **environment))


def test_with_no_settings_it_is_on_loopback_pinned_and_has_no_password():
    services = compose()["services"]
    assert services.keys() == {"parser", "prometheus", "grafana", "trainer"}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert re.search(
            r":v?\d+\.\d+\.\d+", DOCKERFILE.splitlines()[0] if "build" in service else service["image"]
        )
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
    assert parser["build"]["args"] == {"TORCH_BUILD": "cu126"}
    assert config["configs"]["api_key"]["content"] == "key"


def test_every_setting_that_the_container_does_not_fix_reaches_the_parser():
    names = Settings.model_fields.keys() - {"host", "port", "device", "drain_seconds"}
    variables = {f"FRONDA_{name.upper()}": name for name in names}
    environment = compose(**variables)["services"]["parser"]["environment"]
    assert {name: environment.get(name) for name in variables} == variables


def test_each_built_image_has_its_own_name_and_is_never_pulled():
    services = [*compose()["services"].values(), *compose("docker/gpu.yml")["services"].values()]
    built = [service for service in services if "build" in service]
    assert len({service["image"] for service in built}) == len(built) == 4
    assert {service["pull_policy"] for service in built} == {"never"}


def test_the_documented_env_file_keeps_the_gpu_for_every_command(tmp_path):
    page = (ROOT / "docs/deployment.md").read_text()
    (tmp_path / ".env").write_text(re.search(r"```sh\n(COMPOSE_FILE=.*?)```", page, re.DOTALL)[1])
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    shutil.copytree(ROOT / "docker", tmp_path / "docker")
    arguments = [program("docker-compose"), "--profile", "train", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(arguments, cwd=tmp_path, env={}))["services"]
    for name in ("parser", "trainer"):
        assert services[name]["image"] == f"fronda-{name}:gpu"
        assert services[name]["build"]["args"] == {"TORCH_BUILD": "cu126"}
        assert services[name]["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    assert not re.search(r"docker compose.* -f ", page)


@pytest.mark.parametrize("override", [[], ["-f", "docker/gpu.yml"]], ids=["cpu", "gpu"])
def test_a_new_key_recreates_the_parser_and_prometheus(override):
    def hashes(key):
        lines = run("-f", "docker-compose.yml", *override, "config", "--hash", "*", FRONDA_API_KEY=key)
        return set(lines.splitlines())

    for old, new in (("", "first"), ("first", "second")):
        assert {line.split()[0] for line in hashes(new) - hashes(old)} == {"parser", "prometheus"}


def test_docker_gets_the_key_for_prometheus_only_as_the_content_of_its_file(tmp_path):
    requests = []

    class MockEngine(BaseHTTPRequestHandler):
        """Records each request, and answers with the least that lets Compose create a container."""

        def answer(self):
            path = re.sub(r"^/v[\d.]+|\?.*", "", self.path)
            requests.append((path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            found = {"Id": "0" * 64, "Config": {}, "NetworkSettings": {}, "State": {}}
            self.send_response(200)
            self.send_header("Api-Version", "1.47")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(
                    json.dumps([] if path in ("/containers/json", "/networks") else found).encode()
                )

        do_HEAD = do_GET = do_POST = do_PUT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), MockEngine) as engine:
        threading.Thread(target=engine.serve_forever, args=(0.05,), daemon=True).start()
        host = f"tcp://127.0.0.1:{engine.server_port}"
        try:
            run("create", "prometheus", DOCKER_HOST=host, HOME=str(tmp_path), FRONDA_API_KEY="sesame")
        finally:
            engine.shutdown()
    assert "/containers/create" in [path for path, _ in requests]
    assert all(path.endswith("/archive") for path, body in requests if b"sesame" in body)


@pytest.mark.long
def test_the_dockerfiles_commands_install_and_start_it_in_a_clean_environment(tmp_path):
    stage, source = DOCKERFILE.partition("FROM service")[0], tmp_path / "src"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    path = f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    source.mkdir()
    for instruction, rest in re.findall(r"^(COPY|RUN) (.*)", stage, re.MULTILINE):
        if instruction == "COPY":
            for name in rest.split()[:-1]:
                copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
                copy(ROOT / name, source / os.path.basename(name))
        elif rest.startswith("pip "):
            arguments = {"PATH": path, "TORCH_BUILD": "cpu", "TORCH_INDEX": ""}
            subprocess.run(rest, shell=True, cwd=source, env=os.environ | arguments, check=True)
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

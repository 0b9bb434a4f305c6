"""What is asked of the hub, which a server on loopback stands in for."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fronda import Parser
from fronda.errors import ModelError
from tests.support import models

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves the folders in `server.root` as the repositories `some/NAME`, and refuses as the hub does."""

    def do_GET(self):
        self.server.asked.append(path := self.path.partition("?")[0])
        name, _, rest = path.partition("/some/")[2].partition("/")
        folder, headers, status = self.server.root / name, {"X-Repo-Commit": COMMIT}, 200
        if not folder.is_dir():
            status, headers, body = 401, {"X-Error-Code": "RepoNotFound"}, b""
        elif path.startswith("/api/"):
            files = [
                {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": oid(f)}
                for f in folder.glob("*.*")
            ]
            body = json.dumps(files if "/tree/" in path else {"id": f"some/{name}", "sha": COMMIT}).encode()
        elif name == "gated":
            status, headers, body = 401, {"X-Error-Code": "GatedRepo"}, b""
        elif name == "forbidden":
            status, headers, body = (
                403,
                {"X-Error-Message": "Please enable access to public gated repositories"},
                b"",
            )
        elif not (file := folder / rest.rpartition("/")[2]).exists():
            status, headers["X-Error-Code"], body = 404, "EntryNotFound", b""
        else:
            body, headers["ETag"] = file.read_bytes(), oid(file)
        self.send_response_only(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


def oid(file):
    return hashlib.sha1(file.read_bytes()).hexdigest()


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.asked = tmp_path / "hub", []
        server.root.mkdir()

        def run(code, *arguments):
            own = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
            environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | own
            result = subprocess.run(
                [sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr
            return result

        server.run = run
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_gated_forbidden_or_unknown_base_is_named(hub):
    for name in ("gated", "forbidden"):
        (hub.root / name).mkdir()
        (hub.root / name / "config.json").write_text("{}")
    code = """
import sys
from fronda.store.load_errors import explained
from fronda.store.hub import fetch_base
for base in sys.argv[1:]:
    try:
        with explained("mine"):
            fetch_base(base, None)
    except Exception as error:
        print(error)
"""
    result = hub.run(code, "some/gated", "some/forbidden", "some/unknown")
    gated, forbidden, unknown = result.stdout.splitlines()
    assert all(words in gated for words in ("is gated", "HF_TOKEN"))
    assert all(words in forbidden for words in ("403", "access to gated repositories"))
    assert "is missing" in unknown
    assert "downloading the base model some/gated" in result.stderr


def test_no_code_is_fetched_and_a_second_start_asks_for_nothing(hub, llama):
    base = shutil.copytree(llama, hub.root / "base")
    config = json.loads((models.published(hub.root / "adapter", llama) / "adapter_config.json").read_text())
    (hub.root / "adapter/adapter_config.json").write_text(
        json.dumps(config | {"base_model_name_or_path": "some/base"})
    )
    (base / "modeling.py").write_text("raise SystemExit('code from the hub ran')")
    code_in_config = {
        "attn_implementation": "some/kernel",
        "auto_map": {"AutoModelForCausalLM": "modeling.Model"},
    }
    (base / "config.json").write_text(
        json.dumps(json.loads((base / "config.json").read_text()) | code_in_config)
    )
    code = "from fronda import Parser; print(Parser('some/adapter').parse(sentences=[['Piove']])[0].arcs)"
    assert hub.run(code).stdout == "[(0, 'root')]\n"
    assert not [path for path in hub.asked if "kernel" in path or path.endswith(".py")]
    hub.asked.clear()
    assert (hub.run(code).stderr, hub.asked) == ("", [])


def test_an_adapter_that_peft_has_partly_cached_is_completed(hub, bracket):
    shutil.copytree(bracket, hub.root / "adapter")
    code = """
from huggingface_hub import hf_hub_download
from fronda.store.folder import Adapter
for file in ("adapter_config.json", "adapter_model.safetensors"):
    hf_hub_download("some/adapter", file)
print(Adapter.find("some/adapter").manifest.languages)
"""
    assert hub.run(code).stdout == "['it']\n"


def test_a_base_that_needs_its_own_code_is_refused(llama, tmp_path):
    base = shutil.copytree(llama, tmp_path / "base")
    adapter = models.published(tmp_path / "adapter", base)
    (base / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (base / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}})
    )
    with pytest.raises(ModelError, match="custom code"):
        Parser(adapter)
    assert not (tmp_path / "ran").exists()

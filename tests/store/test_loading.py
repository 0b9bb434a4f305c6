import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fronda import Parser
from fronda.errors import ModelError
from tests.support import models


@pytest.fixture
def edited(bracket, tmp_path):
    def edited(**changes):
        folder = shutil.copytree(bracket, tmp_path / "edited", dirs_exist_ok=True)
        (folder / "fronda.json").write_text(
            json.dumps(json.loads((bracket / "fronda.json").read_text()) | changes)
        )
        return folder

    return edited


def refusal(*arguments, **settings):
    with pytest.raises(ModelError) as error:
        Parser(*arguments, **settings)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_base_of_another_shape_or_family_is_the_wrong_base(edited, tmp_path, xlmr):
    wider = models.llama(tmp_path / "wider", models.tokenizer_of("bracket-small"), hidden_size=128)
    assert "wrong base" in refusal(edited(base=str(wider)))
    assert "wrong base" in refusal(edited(base=str(xlmr)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format": 2}, "upgrade"), ({"labels": 3}, "fronda.json: labels"), ({"base": "/nowhere"}, "missing")],
)
def test_a_bad_manifest_is_named(edited, changes, message):
    assert message in refusal(edited(**changes))


def test_other_faults_are_named(bracket, tmp_path):
    assert "not an adapter folder" in refusal(tmp_path)
    assert "out of memory" in refusal(bracket, cache_tokens=10**15)
    assert "cuda:99" in refusal(bracket, device="cuda:99")


class Hub(BaseHTTPRequestHandler):
    """Answers as the hub does for a gated repository, whose listing is public, and for an unknown one."""

    def do_GET(self):
        is_listing = "gated" in self.path and self.path.startswith("/api/")
        self.send_response_only(200 if is_listing else 401)
        self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
        self.end_headers()
        files = [{"type": "file", "path": "config.json", "size": 2, "oid": "b" * 40}]
        listing = files if "/tree/" in self.path else {"id": "some/gated", "sha": "a" * 40}
        self.wfile.write(json.dumps(listing).encode() if is_listing else b"")

    do_HEAD = do_GET


def test_a_gated_or_unknown_base_is_named(tmp_path):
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
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        arguments = [sys.executable, "-c", code, "some/gated", "some/unknown"]
        result = subprocess.run(arguments, env=environment, capture_output=True, text=True)
        hub.shutdown()
    gated, unknown = result.stdout.splitlines()
    assert "is gated" in gated
    assert "HF_TOKEN" in gated
    assert "is missing" in unknown
    assert "downloading the base model some/gated" in result.stderr

import json
import subprocess

from fronda.api.app import App
from fronda.ud.document import Answer
from tests.support.checks import command
from tests.support.processes import ROOT

SPEC = ROOT / "openapi/openapi.json"


def test_the_committed_spec_is_the_one_that_is_served(server):
    assert json.loads(SPEC.read_bytes()) == App().openapi(), "it is stale; run make openapi"
    assert server.client.get("/openapi.json").json() == App().openapi()


def test_every_example_request_works(server):
    body = json.loads(SPEC.read_bytes())["paths"]["/parse"]["post"]["requestBody"]
    for example in body["content"]["application/json"]["examples"].values():
        assert Answer.from_dict(server.parse(**example["value"])).sentences


def test_schemathesis_finds_no_server_error_and_no_mismatch(server, tmp_path):
    checks = ["not_a_server_error", "status_code_conformance", "content_type_conformance"]
    checks += ["response_headers_conformance", "response_schema_conformance", "negative_data_rejection"]
    options = ["--url", server.url, "--checks", ",".join(checks), "--seed", "1", "--max-examples", "40"]
    result = subprocess.run(
        [command("schemathesis"), "run", SPEC, *options, "--phases", "examples,coverage,fuzzing"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-6000:]

"""Starting, keys, logs and stopping, on real processes."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support import treebank
from tests.support.checks import command
from tests.support.processes import serving, wait_for


def book(sentences):
    return {"sentences": [sentence.forms for sentence in treebank.make(sentences)]}


def test_sigterm_refuses_new_requests_finishes_the_accepted_and_exits(tmp_path, bracket):
    with serving(tmp_path, FRONDA_MODEL=str(bracket)) as server, ThreadPoolExecutor() as client:
        accepted = client.submit(server.parse, **book(600))
        wait_for(lambda: server.metric("fronda_sentences_running") > 0)
        server.process.send_signal(signal.SIGTERM)
        wait_for(lambda: server.client.get("/health").status_code == 503)
        assert "shutting down" in server.refusal(503, text="Piove.")
        assert len(accepted.result()["sentences"]) == 600
        assert server.process.wait(30) == 0


@pytest.mark.long
def test_what_is_left_at_the_deadline_gets_a_503(tmp_path, bracket):
    arguments = ["--model", bracket, "--drain-seconds", 0.2, "--max-request-words", 10**7]
    with serving(tmp_path, *arguments) as server, ThreadPoolExecutor() as client:
        late = client.submit(server.refusal, 503, **book(8000), n_best=16)
        wait_for(lambda: server.metric("fronda_sentences_running") > 0)
        server.process.send_signal(signal.SIGTERM)
        assert "shutting down" in late.result()
        assert server.process.wait(30) == 0


def test_every_endpoint_but_health_and_the_reference_needs_the_key(keyed_server):
    with httpx.Client(base_url=keyed_server.url) as stranger:
        for header in ("", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame", "Bearer é"):
            for path in (
                "/parse",
                "/models",
                "/metrics",
                "/",
                "/view",
                "/udpipe/models",
                "/udpipe/process",
                "/docs/..%2Fmodels",
            ):
                assert stranger.get(path, headers={"Authorization": header.encode()}).status_code == 401
        assert stranger.get("/health").status_code == 200
    assert keyed_server.parse(text="Piove.")["sentences"]


def test_logs_and_metrics_have_ids_and_timings_and_nothing_of_the_users(keyed_server):
    client = keyed_server.client
    client.post(
        "/parse?secret=1", json={"text": "secret", "model": "secret"}, headers={"x-request-id": "a secret"}
    )
    client.post("/parse", json={"secret": 1})
    client.get("/secret")
    client.post(
        "/udpipe/process", files={"data": ("a", b"a", "text/plain", {"Content-Transfer-Encoding": "secret"})}
    )
    client.get("/udpipe/process?tokenizer&parser&data=secret")
    request_id = client.post("/parse", json={"text": "La secret vede."}).headers["x-request-id"]
    wait_for(lambda: request_id in keyed_server.log.read_text())
    placement, address, *lines = keyed_server.log.read_text().splitlines()
    # No library has had anything to say.
    assert (" INFO the models run on " in placement, " INFO serving " in address) == (True, True)
    assert all(field in lines[-1] for field in ("status=200", "words=4", "parse_ms=", "total_ms="))
    assert not any(word in "".join(lines) + client.get("/metrics").text for word in ("secret", "sesame"))


def test_a_start_that_fails_says_why_in_one_line(server, tmp_path):
    for arguments, message in [
        (["--port", server.url.rpartition(":")[2]], "cannot listen on"),
        (["--beam-size", "99"], "beam_size"),
        (["--port", "0", "--model", tmp_path / "nothing"], "is missing"),
    ]:
        result = subprocess.run(
            [command("fronda"), "serve", *arguments], capture_output=True, text=True, timeout=120
        )
        assert (result.returncode, result.stderr.count("\n"), message in result.stderr) == (1, 1, True), (
            result.stderr
        )

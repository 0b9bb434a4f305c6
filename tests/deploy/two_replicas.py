"""Run by test_cluster.py inside a network namespace: two replicas answer, one is killed, and it is replaced."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import ray
from ray import serve

from fronda.api.cluster import build
from tests.support.processes import wait_for

assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == ["lo"]
client = httpx.Client(base_url="http://127.0.0.1:8000", timeout=120)


def replicas():
    ours = psutil.Process().children(recursive=True)
    return {p.pid for p in ours if p.status() != "zombie" and "ServeReplica" in " ".join(p.cmdline())}


def ask(i):
    words = ["La", f"casa{i}", "vede", "."]
    response = client.post("/parse", json={"sentences": [words], "lang": "it"})
    return (
        response.status_code == 200 and [w["form"] for w in response.json()["sentences"][0]["words"]] == words
    )


def answer_all():
    with ThreadPoolExecutor(16) as clients:
        return all(clients.map(ask, range(48)))


def answering():
    """The replicas that have parsed something, told apart by when their processes started."""
    pages = [client.get("/metrics").text for _ in range(30)]
    busy = [page for page in pages if 'fronda_words_total{model="bracket"} 0.0' not in page]
    return {line for page in busy for line in page.splitlines() if line.startswith("process_start_time")}


ray.init(num_cpus=4, include_dashboard=False, object_store_memory=100 << 20, _node_ip_address="127.0.0.1")
try:
    serve.run(build({"min_replicas": "2", "max_replicas": "2", "gpus": "0", "cpus": "1"}))
    assert answer_all()
    assert len(answering()) == len(replicas()) == 2
    os.kill(lost := min(replicas()), signal.SIGKILL)
    wait_for(lambda: lost not in replicas())
    assert answer_all()
    wait_for(lambda: len(replicas()) == 2 and serve.status().applications["default"].status == "RUNNING")
    assert answer_all()
    print("the lost replica was replaced")
finally:
    ray.shutdown()

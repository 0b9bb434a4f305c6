import json
import shutil
import subprocess
from contextlib import suppress

import httpx

from tests.support.processes import ROOT, free_port, program, wait_for

FOLDER = ROOT / "docker/prometheus"


def test_each_alert_fires_when_it_should_and_not_otherwise():
    result = subprocess.run(
        [program("promtool"), "test", "rules", "alerts.test.yml"], cwd=FOLDER, capture_output=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_query_of_the_dashboard_has_data_under_traffic(keyed_server, tmp_path):
    config = (
        (FOLDER / "prometheus.yml")
        .read_text()
        .replace("parser:8000", keyed_server.url.removeprefix("http://"))
    )
    (tmp_path / "prometheus.yml").write_text(config.replace("scrape_interval: 5s", "scrape_interval: 500ms"))
    (tmp_path / "api_key").write_text("sesame")
    shutil.copy(FOLDER / "alerts.yml", tmp_path)
    panels = json.loads((ROOT / "docker/grafana/dashboards/fronda.json").read_text())["panels"]
    empty = {
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]
    }
    assert len(empty) > 15
    address = f"127.0.0.1:{free_port()}"
    options = [f"--web.listen-address={address}", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    prometheus = subprocess.Popen([program("prometheus"), *options], cwd=tmp_path)

    def has_data(client, query):
        series = client.get("/api/v1/query", params={"query": query}).json()["data"]["result"]
        return any(one["value"][1] != "NaN" for one in series)

    def all_have_data():
        keyed_server.parse(text="La gatta vede la porta.")
        with (
            suppress(httpx.TransportError, json.JSONDecodeError),
            httpx.Client(base_url=f"http://{address}") as client,
        ):
            empty.difference_update([query for query in empty if has_data(client, query)])
        return not empty

    try:
        wait_for(all_have_data, 60)
    finally:
        prometheus.kill()
        prometheus.wait()
        assert not empty

"""Pages on other origins. `localhost` and `127.0.0.1` are different origins to a browser."""

import httpx
import pytest

from fronda.api.app import create_app
from fronda.errors import InputError, QueueFull
from fronda.settings import Settings
from tests.support.processes import serving, serving_here

ORIGIN = {"Origin": "https://example.org"}
PREFLIGHT = ORIGIN | {"Access-Control-Request-Method": "POST"}
FETCH = """([url, key]) => fetch(url, {
    method: "POST",
    headers: {Authorization: `Bearer ${key}`, "Content-Type": "application/json"},
    body: JSON.stringify({text: "Piove."}),
}).then((response) => [response.status, response.headers.has("X-Request-ID")], () => "blocked")"""


def test_no_origin_is_allowed_by_default(server):
    for response in (
        server.client.options("/parse", headers=PREFLIGHT),
        server.client.get("/models", headers=ORIGIN),
    ):
        assert "access-control-allow-origin" not in response.headers


def test_a_page_on_a_listed_origin_reads_answers_and_errors_and_another_page_cannot(
    page, server, bracket, tmp_path
):
    arguments = ["--model", bracket, "--allowed-origins", f"https://example.org, {server.url}/"]
    with serving(tmp_path, *arguments, FRONDA_API_KEY="sesame") as api:
        page.goto(f"{server.url}/health")
        assert page.evaluate(FETCH, [f"{api.url}/parse", "sesame"]) == [200, True]
        assert page.evaluate(FETCH, [f"{api.url}/parse", "wrong"]) == [401, True]
        page.goto(f"{server.url.replace('127.0.0.1', 'localhost')}/health")
        assert page.evaluate(FETCH, [f"{api.url}/parse", "sesame"]) == "blocked"


def test_a_star_allows_any_origin_and_every_error_carries_the_headers(bracket, monkeypatch):
    monkeypatch.setenv("FRONDA_ALLOWED_ORIGINS", "*")
    app = create_app(Settings(model=[str(bracket)], api_key="sesame", device="cpu"))
    with serving_here(app) as service:
        assert service.client.options("/udpipe/process", headers=PREFLIGHT).status_code == 200

        def post(body=b'{"text": "Piove."}', key="sesame"):
            headers = ORIGIN | {"Authorization": f"Bearer {key}"}
            return httpx.post(f"{service.url}/parse", content=body, headers=headers, timeout=120)

        answers = [post(), post(key="wrong"), post(b" " * 5_000_000), post(b"{}")]
        for error in (QueueFull(3), KeyError()):

            def fail(*_, error=error, **__):
                raise error

            monkeypatch.setattr(app.state.dispatcher.pipeline, "admit", fail)
            answers.append(post())
        app.state.in_flight.draining = True
        answers.append(post())
    assert [answer.status_code for answer in answers] == [200, 401, 413, 422, 429, 500, 503]
    for answer in answers:
        assert answer.headers["access-control-allow-origin"] == "*"
        assert answer.headers["access-control-expose-headers"] == "X-Request-ID, Retry-After"


@pytest.mark.parametrize("origin", ["example.org", "https://example.org/app", "https://*.example.org"])
def test_an_origin_that_no_browser_would_send_is_refused(origin):
    with pytest.raises(InputError, match=r"allowed_origins.*such as https://example\.org"):
        Settings.read(allowed_origins=origin)

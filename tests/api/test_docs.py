"""The API reference in headless Chromium."""

import httpx
from playwright.sync_api import expect


def test_it_loads_from_the_server_alone_and_tries_a_request_once_it_has_the_key(page, keyed_server):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.route(lambda url: not url.startswith(keyed_server.url), lambda route: route.abort())
    page.goto(f"{keyed_server.url}/docs")
    operation = page.locator("#operations-default-parse")
    status = operation.locator(".live-responses-table .response .response-col_status")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("401")

    page.locator(".auth-wrapper .authorize").click()
    dialog = page.locator(".modal-ux")
    dialog.locator("input").fill("sesame")
    dialog.locator("button.authorize").click()
    dialog.locator("button.btn-done").click()
    operation.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("200")
    expect(operation.locator(".live-responses-table")).to_contain_text('"form": "treno"')

    assert all(url.startswith(keyed_server.url) for url in urls)
    # Headless Chromium fetches no favicon, and Swagger UI hides its validator's badge on loopback.
    assert page.locator("link[rel~=icon]").get_attribute("href").startswith("data:")
    assert page.evaluate("ui.getConfigs().validatorUrl") is None


def test_what_needs_no_key_is_the_same_whatever_models_are_loaded(server, keyed_server):
    for path in ("/docs", "/docs/swagger-ui-bundle.js", "/docs/swagger-ui.css", "/openapi.json"):
        response = httpx.get(keyed_server.url + path, timeout=120)
        assert (response.status_code, response.content) == (200, server.client.get(path).content)

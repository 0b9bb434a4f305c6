"""The service under load and faults. Steps are slowed down, so that what overlaps does not depend on luck."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fronda.api.app import create_app
from fronda.pipeline.admitted import Admitted
from fronda.settings import Settings
from tests.support import treebank
from tests.support.processes import serving_here, wait_for

BOOK = {"sentences": [sentence.forms for sentence in treebank.make(600)], "model": "bracket"}
TWEET = {"sentences": ["La casa vede la porta."]}


@pytest.fixture(scope="module")
def app(pointer, bracket):
    return create_app(
        Settings(model=[str(pointer), str(bracket)], queue_requests=1, stuck_seconds=3, device="cpu")
    )


@pytest.fixture(scope="module")
def service(app):
    with serving_here(app) as server:
        yield server


@pytest.fixture
def before_step(app, monkeypatch):
    def patch(action, model="bracket"):
        method = app.state.dispatcher.pipeline.catalog.models[model].method
        forward = method.forward
        monkeypatch.setattr(method, "forward", lambda jobs: (action(), forward(jobs))[1])

    return patch


def connect(server, head):
    connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=30)
    connection.sendall(f"POST /parse HTTP/1.1\r\nHost: here\r\n{head}\r\n\r\n".encode())
    return connection


def send_book(server, book=BOOK):
    body = json.dumps(book).encode()
    (connection := connect(server, f"Content-Length: {len(body)}")).sendall(body)
    wait_for(lambda: server.metric("fronda_sentences_waiting") > 0)
    return connection


def test_a_book_holds_up_nobody_and_stops_when_its_client_leaves(service, before_step):
    before_step(lambda: time.sleep(0.05))
    with send_book(service):
        for model in ("pointer", "bracket"):
            assert service.parse(**TWEET, model=model)["sentences"][0]["words"]
        assert service.client.get("/health").status_code == 200
        refused = service.client.post("/parse", json=BOOK)
        assert (refused.status_code, int(refused.headers["retry-after"]) >= 1) == (429, True)
        assert service.metric("fronda_sentences_waiting") > 0
    wait_for(lambda: service.metric("fronda_cache_use_ratio") + service.metric("fronda_queue_use_ratio") == 0)
    assert service.metric('fronda_words_total{model="bracket"}') < sum(map(len, BOOK["sentences"])) / 2
    assert service.metric('fronda_refusals_total{reason="client_left"}') == 1


def test_a_pointers_book_holds_up_nobody_either(service, before_step):
    before_step(lambda: time.sleep(0.1), "pointer")
    with send_book(service, {"sentences": BOOK["sentences"] * 8}):
        for model in ("pointer", "bracket"):
            assert service.parse(**TWEET, model=model)["sentences"][0]["words"]
        assert service.metric("fronda_sentences_waiting") > 0
    wait_for(lambda: service.metric("fronda_queue_use_ratio") == 0)
    assert service.metric('fronda_words_total{model="pointer"}') < 4 * sum(map(len, BOOK["sentences"]))


def test_a_client_that_leaves_during_segmenting_stops_the_segmenter(service, app, monkeypatch):
    parser, segments = app.state.dispatcher.pipeline, []
    segmenter = parser.catalog.models["pointer"].segmenters["it"]
    segment, submit = segmenter.segment, Admitted.submit
    has_left, has_ended = threading.Event(), threading.Event()

    def counting(*arguments):
        for found in segment(*arguments):
            segments.append(found)
            has_left.wait(60)
            yield found

    def submitting(*arguments, **options):
        try:
            return submit(*arguments, **options)
        finally:
            has_ended.set()

    monkeypatch.setattr(segmenter, "segment", counting)
    monkeypatch.setattr(Admitted, "submit", submitting)
    series = 'fronda_refusals_total{reason="client_left"}'
    before = service.metric(series)
    request = {"text": "La casa vede la porta.\n\n" * 100, "model": "pointer", "lang": "it"}
    body = json.dumps(request).encode()
    with connect(service, f"Content-Length: {len(body)}") as connection:
        connection.sendall(body)
        wait_for(lambda: segments)
    wait_for(lambda: service.metric(series) > before)
    has_left.set()
    assert has_ended.wait(60)
    assert len(segments) == 1
    service.parse(**request)  # A client that stays costs a segment for each sentence.
    assert len(segments) == 1 + 100


def test_many_clients_each_get_their_own_answer(service):
    def ask(i):
        words = ["La", f"casa{i}", "vede", "."]
        answer = service.parse(
            sentences=[words], model=("pointer", "bracket")[i % 2], beam_size=1 + i % 5, lang="it"
        )
        return [word["form"] for word in answer["sentences"][0]["words"]] == words

    with ThreadPoolExecutor(40) as clients:
        assert all(clients.map(ask, range(120)))


def test_an_oversized_body_is_refused_before_it_has_been_sent(service):
    with connect(service, "Content-Length: 5000000") as connection:
        assert b" 413 " in connection.recv(4096)
    with connect(service, "Transfer-Encoding: chunked") as connection:
        connection.sendall((b"100000\r\n" + b" " * 0x100000 + b"\r\n") * 4 + b"1\r\n \r\n")
        assert b" 413 " in connection.recv(4096)


def test_a_body_that_stops_coming_is_given_up(service, app, monkeypatch):
    monkeypatch.setattr("fronda.api.admission.STALL_SECONDS", 0.2)
    with connect(service, "Content-Length: 50") as connection:
        connection.sendall(b"{")
        assert b" 408 " in connection.recv(4096)
    assert app.state.in_flight.body_bytes == 0


def test_a_failure_is_a_500_for_one_request(service, before_step, model):
    before_step(lambda: 1 / 0, model)
    assert "ZeroDivisionError" in service.refusal(500, **TWEET, model=model)
    assert service.parse(**TWEET, model="pointer" if model == "bracket" else "bracket")["sentences"]


def test_a_stuck_engine_shows_in_health_and_frees_its_clients(service, before_step):
    before_step((freed := threading.Event()).wait)
    try:
        assert "stuck" in service.refusal(503, **TWEET, model="bracket")
        assert service.client.get("/health").status_code == 503
        assert service.metric("fronda_engine_up") == 0
    finally:
        freed.set()
    wait_for(lambda: service.client.get("/health").status_code == 200)


def test_small_requests_that_wait_together_are_segmented_in_one_pass_and_fail_alone(
    service, app, monkeypatch
):
    dispatcher, passes, is_held = app.state.dispatcher, [], threading.Event()
    segmenter = dispatcher.pipeline.catalog.models["pointer"].segmenters["it"]
    texts = [" La nave vede\nla casa. La gatta apre", "della porta.", "La nave apre. ", "\n\nLa scuola"]
    bodies = [{"text": text, "model": "pointer", "lang": "it"} for text in texts]
    alone = [[s["tokens"] for s in service.parse(**body)["sentences"]] for body in bodies]
    segment = segmenter.segment
    monkeypatch.setattr(segmenter, "segment", lambda *given: passes.append(given) or segment(*given))
    dispatcher._threads[0].submit(is_held.wait, 60)
    with ThreadPoolExecutor(5) as clients:
        refusal = clients.submit(service.refusal, 422, text="Piove.", lang="xx", model="pointer")
        answers = [clients.submit(service.parse, **body) for body in bodies]
        wait_for(lambda: len(dispatcher._small._waiting) == 5)
        is_held.set()
    assert "unknown language" in refusal.result()
    assert [[s["tokens"] for s in answer.result()["sentences"]] for answer in answers] == alone
    assert len(passes) == 1

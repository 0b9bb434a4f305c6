"""A real server process, on adapters that the real trainer made."""

import json
import re

import pytest

from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from tests.support import treebank
from tests.support.checks import assert_sentence, assert_valid_conllu
from tests.ud.test_conllu import SAMPLE

GOLD = treebank.make(12, seed=7)
TEXT = " ".join(sentence.text for sentence in GOLD)


def arcs(sentence):
    return [(word["head"], word["deprel"]) for word in sentence["words"]]


def test_a_trained_adapter_gives_the_right_trees_from_text(server, model):
    answer = server.parse(text=TEXT, model=model)
    assert (answer["model"], answer["lang"]) == (model, "it")
    assert list(map(arcs, answer["sentences"])) == [sentence.arcs for sentence in GOLD]
    for sentence in answer["sentences"]:
        assert_sentence(sentence, TEXT)
        assert (
            (sentence["words"][0]["upos"] is None)
            == (sentence["words"][0]["confidence"] is None)
            == (model == "bracket")
        )


def test_the_model_can_find_the_words_itself(server):
    answer = server.parse(sentences=[sentence.text for sentence in GOLD], tokenizer="model")
    assert answer["model"] == "bracket"
    assert [[word["form"] for word in s["words"]] for s in answer["sentences"]] == [s.forms for s in GOLD]


def test_the_formats_say_the_same(server, model):
    ask = {"sentences": [GOLD[0].text, " ", GOLD[1].forms], "model": model}
    first, blank, second = server.parse("bracket", **ask).splitlines()
    assert [first, blank, second] == [sentence["bracket"] for sentence in server.parse(**ask)["sentences"]]
    assert [brackets.read(first)[1], brackets.read(second)[1]] == [GOLD[0].arcs, GOLD[1].arcs]
    assert [sentence.arcs for sentence in Sentence.from_conllu(server.parse("conllu", **ask))] == [
        GOLD[0].arcs,
        GOLD[1].arcs,
    ]
    assert_valid_conllu(server.parse("conllu", **ask), has_upos=model == "pointer")
    assert server.parse("svg", **ask).count('class="sentence"') == 2


def test_conllu_is_kept_but_for_the_tree_and_empty_columns(server, model):
    answer = server.parse("conllu", conllu=SAMPLE, model=model)
    for sent, got in zip(SAMPLE.split("\n"), answer.split("\n"), strict=True):
        if not sent.split("\t")[0].isdecimal():
            assert got == sent
            continue
        for column, (before, after) in enumerate(zip(sent.split("\t"), got.split("\t"), strict=True)):
            is_filled = model == "pointer" and column in (2, 3, 5) and before == "_"
            assert before == after or column in (6, 7) or is_filled


def test_the_n_best_trees_differ_and_come_best_first(server, model):
    (best,) = server.parse(sentences=[GOLD[0].forms], model=model, n_best=5, beam_size=1)["sentences"]
    trees = [best, *best["alternatives"]]
    assert_sentence(best)
    assert len({tuple(arcs(tree)) for tree in trees}) == 5
    assert [tree["score"] for tree in trees] == sorted((tree["score"] for tree in trees), reverse=True)
    assert arcs(best) == GOLD[0].arcs


def test_models_and_health(server):
    listed = server.client.get("/models").json()
    assert listed["default"] == "pointer"
    fields = ("name", "method", "languages", "max_words", "max_request_words")
    assert [[model[field] for field in fields] for model in listed["models"]] == [
        ["pointer", "pointer", ["it"], 400, 250_000],
        ["bracket", "bracket", ["it"], 400, 20_000],
    ]
    assert server.client.get("/health").status_code == 200


def test_the_device_and_the_dtype_are_in_the_models_and_at_the_start_of_the_log(server):
    listed = server.client.get("/models").json()["models"]
    assert [(model["device"], model["dtype"]) for model in listed] == [("cpu", "float32")] * 2
    assert "on cpu in float32" in server.log.read_text().partition(" serving ")[0]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({}, 422, "exactly one of"),
        ({"text": "a", "sentences": []}, 422, "exactly one of"),
        ({"text": "a", "beams": 2}, 422, "beams: unknown field"),
        ({"text": "a", "beam_size": 17}, 422, "beam_size: .* 16"),
        ({"text": "a", "n_best": "2"}, 422, "n_best"),
        ({"text": "a", "model": "/etc"}, 422, "unknown model .* pointer, bracket"),
        ({"text": "a", "lang": "xx"}, 422, "unknown language .*it"),
        ({"text": "Der Zug fährt morgen früh nach Berlin."}, 422, "'de'"),
        ({"text": "a", "keep_heads": True}, 422, "needs conllu"),
        ({"conllu": SAMPLE, "keep_heads": True, "model": "bracket"}, 422, "needs a pointer model"),
        ({"text": "a", "tokenizer": "model", "model": "pointer"}, 422, "needs a bracket model"),
        ({"sentences": ["a", 3]}, 422, r"sentences\[1\]: an item is"),
        ({"sentences": ["a", ["b", " "]]}, 422, r"sentences\[1\]\[1\]: a word is blank"),
        ({"sentences": [["a\tb"]]}, 422, "a tab or a line break"),
        ({"sentences": [["a\u2028b"]]}, 422, "a tab or a line break"),
        ({"conllu": SAMPLE.replace("\t", " ")}, 422, "line 5: .*tabs"),
        ({"sentences": ["a", ["casa"] * 401]}, 422, r"sentences\[1\]: the sentence has more than 400 words"),
        ({"text": "casa " * 5001, "model": "bracket"}, 413, "times 4 trees.*20000"),
        ({"text": "casa, " * 3000, "model": "bracket"}, 413, "20000"),
        ({"text": "casa " * 16_000, "n_best": 16}, 413, "250000"),
    ],
)
def test_a_bad_request_is_told_why(server, body, status, message):
    assert re.search(message, server.refusal(status, **body))


@pytest.mark.parametrize(
    "body", [b"", b"Il treno parte.", b"[]", b'{"text": "\\ud800"}', b'{"text": "\xe8"}']
)
def test_a_body_that_is_not_a_json_object_is_told_so(server, body):
    response = server.client.post("/parse", content=body)
    assert (response.status_code, "JSON object in UTF-8" in response.json()["detail"]) == (422, True)


def test_json_is_read_whatever_its_content_type_and_after_a_bom(server):
    body = json.dumps({"text": GOLD[0].text}).encode("utf-8-sig")
    response = server.client.post(
        "/parse", content=body, headers={"content-type": "application/x-www-form-urlencoded"}
    )
    assert arcs(response.json()["sentences"][0]) == GOLD[0].arcs
    assert "format" in server.client.post("/parse?format=xml", content=body).json()["detail"]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"sentences": ["a", ["b", " "]]}, {"item": 1, "word": 1}),
        ({"sentences": [[" "]]}, {"item": 0, "word": 0}),
        ({"sentences": ["a", "b", ["casa"] * 401]}, {"item": 2}),
        ({"conllu": SAMPLE.replace("\t", " ")}, {"line": 5}),
        ({"text": "a", "lang": "xx"}, {}),
    ],
)
def test_an_error_has_its_place_as_fields(server, body, place):
    problem = server.client.post("/parse", json=body).json()
    assert problem.pop("detail")
    assert problem == place


@pytest.mark.parametrize(
    ("method", "url", "status", "message"),
    [
        ("POST", "/parse?lang=en", 422, "lang belongs in the JSON body"),
        ("POST", "/parse?format=conllu&model=bracket", 422, "model belongs in the JSON body"),
        ("POST", "/parse?keep_heads", 422, "keep_heads belongs in the JSON body"),
        (
            "POST",
            "/parse?fromat=svg",
            422,
            "unknown query parameter 'fromat'; this endpoint takes only format",
        ),
        ("POST", "/parse?%FF%0A=1", 422, "unknown query parameter"),
        pytest.param("POST", f"/parse?{'a' * 5000}={'b' * 5000}", 422, "unknown query parameter", id="long"),
        ("POST", "/view?lang=en", 422, "lang belongs in the JSON body"),
        ("GET", "/models?lang=en", 422, "unknown query parameter 'lang'"),
        ("GET", "/udpipe/models?lang=en", 400, "unknown query parameter 'lang'"),
        ("POST", "/udpipe/models?lang=en", 400, "unknown query parameter 'lang'"),
    ],
)
def test_a_query_parameter_that_would_be_ignored_is_told_where_it_belongs(
    server, method, url, status, message
):
    response = server.client.request(method, url, json={"text": "Piove."})
    assert (response.status_code, message in response.text) == (status, True), response.text
    assert len(response.text) < 200


def test_a_probe_may_add_a_query_to_get_past_a_cache(server):
    assert [server.client.get(f"{path}?t=1").status_code for path in ("/health", "/metrics")] == [200, 200]

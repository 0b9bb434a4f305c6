from urllib.parse import quote

import pytest

from fronda.ud.sentence import Sentence
from tests.support.checks import assert_valid_conllu
from tests.ud.test_conllu import SAMPLE

ALL = {"tokenizer": "", "tagger": "", "parser": ""}
TEXT = " La gatta della vicina  vede la città.\n\nLa nave apre."


def process(server, **form):
    response = server.client.post("/udpipe/process", data=form)
    assert response.status_code == 200, response.text
    return response.json()["result"]


def test_models_are_listed_with_their_parts(server):
    expected = {
        "italian-pointer": ["tokenizer", "tagger", "parser"],
        "italian-bracket": ["tokenizer", "parser"],
    }
    for ask in (server.client.get, server.client.post):
        assert ask("/udpipe/models").json() == {"models": expected, "default_model": "italian-pointer"}


def test_query_form_and_upload_give_one_answer(server):
    client, result = server.client, process(server, data=TEXT, **ALL)
    assert_valid_conllu(result)
    answers = [
        client.get("/udpipe/process", params=ALL | {"data": TEXT}),
        client.post("/udpipe/process", data=ALL, files={"data": ("a.txt", TEXT.encode())}),
        client.post("/udpipe/process?tagger", content=f"tokenizer&parser=&data={TEXT}".encode()),
    ]
    assert [answer.json()["result"] for answer in answers] == [result] * 3
    assert (result.count("# newdoc"), result.count("# newpar")) == (1, 2)
    assert all(misc in result for misc in (r"SpacesBefore=\s", r"SpacesAfter=\s\s", r"SpacesAfter=\n\n"))


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (name, "italian-pointer")
        for name in ("it", "ita", "ital", "italian", "italian-isdt-ud-2.15", "pointer")
    ]
    + [(name, "italian-bracket") for name in ("italian-b", "bracket")],
)
def test_a_model_is_found_by_code_name_or_prefix(server, wanted, found):
    form = {"data": "Piove.", "tokenizer": "", "parser": "", "model": wanted}
    assert server.client.post("/udpipe/process", data=form).json()["model"] == found


@pytest.mark.parametrize("options", ["ranges;normalized_spaces", "presegmented;ranges"])
def test_ranges_point_into_the_data(server, options):
    rows = [
        line.split("\t")
        for line in process(server, data=TEXT, tokenizer=options).splitlines()
        if "Range" in line
    ]
    assert [TEXT[slice(*map(int, row[9].rpartition("=")[2].split(":")))] for row in rows] == [
        row[1] for row in rows
    ]
    assert len(rows) == 12
    assert {row[3] + row[6] for row in rows} == {"__"}


def test_only_what_is_asked_for_is_written(server):
    (tagged,) = Sentence.from_conllu(process(server, data=SAMPLE, tagger=""))
    (parsed,) = Sentence.from_conllu(process(server, data=SAMPLE, parser=""))
    assert tagged.arcs == next(Sentence.from_conllu(SAMPLE)).arcs
    assert [word.upos for word in tagged.words[1:]] == ["ADP", "DET", "NOUN", "PUNCT"]
    assert [word.upos for word in parsed.words] == ["VERB", None, None, None, None]


@pytest.mark.parametrize(
    ("kind", "data"), [("horizontal", "La 1\xa02\r\n\r\nVa .\r\n"), ("vertical", "La\n1 2\tx\n\n\nVa\n.")]
)
def test_words_can_come_in_lines_or_columns(server, kind, data):
    sentences = Sentence.from_conllu(process(server, data=data, input=kind, parser=""))
    assert [sentence.forms for sentence in sentences] == [["La", "1 2"], ["Va", "."]]


@pytest.mark.parametrize(
    ("form", "named"),
    [
        ({"tokenizer": "joint_with_parsing"}, "joint_with_parsing"),
        ({"output": "matxin"}, "matxin"),
        ({"model": "de"}, "'de'"),
        ({"model": "bracket", "tokenizer": "", "tagger": ""}, "tagger"),
        ({"colour": ""}, "colour"),
        ({}, "line 1"),
    ],
)
def test_what_is_not_supported_is_a_400_that_names_it(server, form, named):
    response = server.client.post("/udpipe/process", data={"data": "Piove."} | form)
    assert (response.status_code, response.headers["content-type"][:10]) == (400, "text/plain")
    assert named in response.text


def every_way(server, data):
    """The answers to these bytes in the query, in a URL-encoded form, in a multipart field and in a file."""
    encoded = f"tokenizer&data={quote(data)}"
    return [
        server.client.get(f"/udpipe/process?{encoded}"),
        server.client.post("/udpipe/process", content=encoded),
        server.client.post("/udpipe/process?tokenizer", files={"data": (None, data)}),
        server.client.post("/udpipe/process?tokenizer", files={"data": ("a.txt", data)}),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("La città è là.".encode("latin-1"), "not UTF-8"),
        ("L’ha detto.".encode("cp1252"), "not UTF-8"),
        ("La nave apre.".encode("utf-16-le"), "UTF-16"),
        ("La nave apre.".encode("utf-16-be"), "UTF-16"),
        ("La nave apre.".encode("utf-32-le"), "NUL"),
        ("La città è là.".encode("utf-16"), "UTF-16"),
        ("Поезд уходит завтра.".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_data_in_another_encoding_is_refused_however_it_is_sent(server, data, cause):
    for answer in every_way(server, data):
        assert (answer.status_code, cause in answer.text) == (400, True), answer.text


def test_utf8_with_a_stray_nul_is_read_however_it_is_sent(server):
    for answer in every_way(server, "La città\0è là.".encode()):
        (sentence,) = Sentence.from_conllu(answer.json()["result"])
        assert sentence.forms == ["La", "città", "è", "là", "."]


PART = b'--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nPiove.\r\n'


@pytest.mark.parametrize(
    ("boundary", "body", "cause"),
    [
        ("", PART + b"--b--", "malformed"),
        ("; boundary=b", PART.replace(b"name=", b"x=") + b"--b--", "malformed"),
        ("; boundary=b", PART + PART, "closing boundary"),
        ("; boundary=b", PART * 101 + b"--b--", "100 parts"),
        ("; boundary=b", PART.replace(b'"data"', b'"\xe8"') + b"--b--", "not UTF-8"),
    ],
    ids=["no boundary", "no name", "cut short", "many parts", "name"],
)
def test_a_broken_multipart_body_is_told_why(server, boundary, body, cause):
    headers = {"Content-Type": f"multipart/form-data{boundary}"}
    answer = server.client.post("/udpipe/process?tokenizer", content=body, headers=headers)
    assert (answer.status_code, cause in answer.text) == (400, True), answer.text

"""Documents, paragraphs and spacing, over HTTP and through `Parser(url=...)`."""

import codecs
import pickle
import subprocess
import sys

import pytest

from fronda import Parser
from fronda.errors import InputError
from fronda.ud.sentence import Sentence
from tests.support.checks import assert_valid_conllu

TEXT = "\n La nave  apre.\tLa gatta della\r\nvicina vede.\n\n\nLa casa\xa0cerca.La scuola apre.\n"
GERMAN = "Der Zug fährt morgen früh nach Berlin."


def rebuilt(rows):
    def spaces(misc, name, default):
        items = dict(item.split("=") for item in misc.split("|") if "=" in item)
        return codecs.decode(items[name].replace("\\s", " "), "unicode_escape") if name in items else default

    text, covered = "", 0
    for id, form, *_, misc in (line.split("\t") for line in rows.split("\n") if "\t" in line):
        if "-" in id or not covered:
            text += spaces(misc, "SpacesBefore", "") + form
            text += spaces(misc, "SpacesAfter", "" if "SpaceAfter=No" in misc else " ")
        covered = 1 - int(id.split("-")[0]) + int(id.split("-")[1]) if "-" in id else max(0, covered - 1)
    return text


@pytest.mark.parametrize("options", [{"model": "pointer"}, {"model": "bracket", "tokenizer": "model"}])
def test_the_text_can_be_rebuilt_from_its_conllu(server, options):
    rows = server.parse("conllu", text=TEXT, **options)
    assert (rebuilt(rows), rows.count("# newpar\n"), "# newdoc" in rows) == (TEXT, 2, False)
    assert_valid_conllu(rows, has_upos=options["model"] == "pointer")


def test_sentences_have_their_paragraph_and_words_their_offsets(server):
    sentences = server.parse(text=TEXT + "\nVoglio dirglielo.")["sentences"]
    assert [(s["paragraph"], s["lang"], s["foreign"]) for s in sentences] == [
        (p, "it", None) for p in (0, 0, 1, 1, 2)
    ]
    assert [TEXT[w["start"] : w["end"]] for w in sentences[1]["words"][1:5]] == [
        "gatta",
        "della",
        "della",
        "vicina",
    ]
    assert [w["end"] - w["start"] for w in sentences[-1]["words"]] == [6, 3, 4, 2, 1]
    assert server.parse(sentences=["La nave apre."])["sentences"][0]["paragraph"] is None


def test_each_document_is_what_its_text_alone_would_give(server, model):
    texts = [TEXT, "", "La casa\nvede", "La gatta apre."]
    found = server.parse(documents=[*texts[:-1], {"text": texts[-1], "id": "x"}], model=model)["documents"]
    assert [document.pop("id") for document in found] == [None, None, None, "x"]
    for document, text in zip(found, texts):
        alone = server.parse(text=text, model=model)
        for sentence in (*document["sentences"], *alone["sentences"]):  # The batch changes the rounding.
            del sentence["score"]
            for word in sentence["words"]:
                del word["confidence"]
        assert document == alone


def test_a_foreign_document_is_marked_and_fails_no_other(server):
    found = server.parse(documents=[GERMAN, "La nave apre.", {"text": GERMAN, "lang": "it"}])["documents"]
    assert [(d["lang"], d["sentences"][0]["foreign"]) for d in found] == [
        ("it", "de"),
        ("it", None),
        ("it", None),
    ]
    assert "'de'" in server.refusal(422, text=GERMAN)


def test_an_id_stays_text_and_the_whole_is_valid_conllu(server):
    documents = [{"text": "La nave apre.", "id": "a\n1\tb\r\n# c"}, "", "La gatta vede."]
    rows = server.parse("conllu", documents=documents)
    assert [line for line in rows.splitlines() if "newdoc" in line] == ["# newdoc id = a 1 b # c", "# newdoc"]
    assert_valid_conllu(rows)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (5, "a document is a string"),
        ({"id": "a"}, "text: Field required"),
        ({"text": "a", "id": 5}, "id: "),
        ({"text": "a", "title": "b"}, "title: unknown field; the fields are text, id, lang"),
        ({"text": "a", "lang": "zz"}, "unknown language 'zz'"),
    ],
)
def test_a_wrong_document_is_refused_by_its_place(server, document, message):
    assert server.refusal(422, documents=["La nave.", document]).startswith(f"documents[1]: {message}")


def test_the_limit_counts_all_the_documents_together(server):
    assert "max_request_words" in server.refusal(413, documents=["la casa " * 50] * 60, model="bracket")


def test_a_parser_with_a_url_gives_what_a_local_one_gives(server, parser):
    def results(parser):
        documents = list(parser.documents([TEXT, {"text": "La gatta vede.", "id": "b"}] * 60))
        sentences = [
            *parser.parse(TEXT),
            *parser.stream(["La nave apre.", ""]),
            *parser.stream_text(TEXT.splitlines(True)),
        ]
        sentences += parser.parse(conllu=Sentence.from_words(["La", "nave", "apre"]).to_conllu())
        sentences += parser.parse("La nave della casa.", tokenizer="model", n_best=8)[0].trees()
        places = [(s.paragraph, s.lang, [w.start for w in s.words]) for s in sentences]
        return [(d.id, d.lang, d.to_conllu()) for d in documents], [s.to_conllu() for s in sentences], places

    with Parser(url=server.url) as remote:
        assert results(pickle.loads(pickle.dumps(remote))) == results(parser)
        found = []
        with pytest.raises(InputError, match=r"documents\[400\]: a document is"):
            found.extend(remote.documents(["La nave apre."] * 400 + [5]))
        assert len(found) == 400
    assert Parser("bracket", url=server.url).parse("La nave apre.")[0].words[0].upos is None
    with pytest.raises(InputError, match="device is for models that are loaded here"):
        Parser(url=server.url, device="cpu")


def test_it_imports_no_torch(server):
    code = f"import sys, fronda; fronda.Parser(url={server.url!r}).parse('La nave.'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

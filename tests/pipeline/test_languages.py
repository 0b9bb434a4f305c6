"""Mixed languages, with the bundled models. Most only segment, which is quick."""

import random
from functools import partial

import pytest

from fronda.pipeline.chunks import item_chunks
from fronda.pipeline.request import Request
from fronda.pipeline.streaming import stream
from fronda.pipeline.text_chunks import stream_text
from tests.segment.test_cases import cases
from tests.support.segmenting import words_only

SHORT = ["No.", "OK", "12", "Mario", "La casa."]
TEXTS = {
    lang: [case.values[2].replace("‖", "") for case in cases() if case.values[:2] == ("open", lang)]
    + SHORT * 4
    for lang in ("it", "en", "fr", "es")
}


def mixed(seed):
    rng = random.Random(seed)
    return [
        text
        for _ in range(40)
        for text in rng.choices(rng.choice(list(TEXTS.values())), k=rng.choice((1, 5, 60)))
    ]


def test_an_english_item_among_italian_ones_is_parsed_as_english(bundled):
    items = [
        "Il treno parte domani mattina.",
        "I don't know where he is.",
        "Sì.",
        "Nessuno dorme nella casa.",
    ]
    found = bundled.parse(sentences=items)
    assert ([s.lang for s in found], found[1].forms[1:3]) == (["it", "en", "it", "it"], ["do", "n't"])
    assert {s.lang for s in bundled.parse(sentences=items, lang="it")} == {"it"}


def test_each_document_is_decided_alone(bundled):
    found = bundled.documents(["The train leaves.", "Piove.", {"text": "Piove.", "lang": "es"}])
    assert [document.lang for document in found] == ["en", "it", "es"]


@pytest.mark.parametrize("gaps", [["\n\n"], [" ", " ", "\n", "\n\n"], [" "] * 99 + ["\n\n"]], ids=len)
def test_a_text_has_the_same_languages_wherever_its_chunks_end(bundled, gaps):
    rng, backend = random.Random(0), words_only(bundled)
    text = "".join(part + rng.choice(gaps) for part in mixed(len(gaps)))
    whole = backend.submit(Request(text=text)).result().sentences
    assert [s for _, answer in stream_text([text], {}, backend) for s in answer.sentences] == whole
    assert len({sentence.lang for sentence in whole}) >= 4


def test_items_have_the_same_languages_wherever_their_chunks_end(bundled):
    items, backend = (
        [text.split() if len(text) % 3 else text for text in mixed(0)],
        words_only(bundled),
    )
    whole = backend.submit(Request(sentences=items)).result().sentences
    assert [
        s for _, answer in stream(partial(item_chunks, items), {}, backend) for s in answer.sentences
    ] == whole

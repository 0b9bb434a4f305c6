"""Inputs that break other parsers, through both methods."""

import unicodedata

import pytest

from fronda.ud.sentence import Sentence
from tests.support import treebank
from tests.support.checks import assert_sentence, assert_valid_conllu

FAMILY, FLAG = "👨\u200d👩\u200d👧", "🇮🇹"
WORDS = {
    "Il treno\nparte\tdomani.": "Il treno parte domani .",
    "Il\xa0treno\u2009parte\u2028domani.": "Il treno parte domani .",
    "Il\x1ftreno\u200bpar\xadte\x00domani.": "Il treno par\xadte domani .",
    f"Ciao{FAMILY}{FLAG}{FLAG} a tutti": f"Ciao {FAMILY} {FLAG} {FLAG} a tutti",
    "Vedi https://example.org/a?b=1.": "Vedi https://example.org/a?b=1 .",
    "Scrivi a io.me@example.org, @tu_lei o (#città_2).": "Scrivi a io.me@example.org , @tu_lei o ( #città_2 ) .",
    "Vedi [www.example.org/a_(b)?c[]=1].": "Vedi [ www.example.org/a_(b)?c[]=1 ] .",
    "Vedi `https://example.org/a` o **www.example.org**.": "Vedi ` https://example.org/a ` o ** www.example.org ** .",
    "un po' d'acqua": "un po' d' acqua",
    "Ha detto «sì» alla fine dell’anno.": "Ha detto « sì » a la fine di l’ anno .",
    "Voglio dirglielo.": "Voglio dir glie lo .",
    "nulla nella stalla": "nulla in la stalla",
    "  Il   𝐭reno \r\n parte.  ": "Il 𝐭reno parte .",
    f"Ecco {'a' * 20_000}.": f"Ecco {'a' * 20_000} .",
}
GIVEN = [
    ["[", "]", ")", "-LRB-", ":)", "</s>"],
    ["#", "_", "1-2"],
    ["Costa", "12 000", "euro"],
    ["<b>", "&", "\u200b", "e\u0301", " a  b "],
]


def forms(sentence):
    return [word["form"] for word in sentence["words"]]


def trees(answer):
    return [
        [(word["head"], word["deprel"]) for word in sentence["words"]] for sentence in answer["sentences"]
    ]


@pytest.mark.parametrize("body", [{"text": ""}, {"text": " \n"}, {"sentences": []}, {"conllu": "\n"}])
def test_no_text_gives_no_sentences(server, model, body):
    assert server.parse(**body, model=model)["sentences"] == []


def test_a_blank_item_keeps_its_place(server, model):
    sentences = server.parse(sentences=["Piove.", "", [], "Esco."], model=model)["sentences"]
    assert list(map(forms, sentences)) == [["Piove", "."], [], [], ["Esco", "."]]


@pytest.mark.parametrize("text", WORDS, ids=lambda text: text[:12])
def test_odd_text_gives_the_right_words_and_offsets(server, model, text):
    for body in ({"text": text}, {"sentences": [text]}):
        (sentence,) = server.parse(**body, model=model, lang="it")["sentences"]
        assert forms(sentence) == WORDS[text].split(" ")
        assert_sentence(sentence, text)


def test_odd_text_is_covered_when_the_model_finds_the_words(server):
    for text, sentence in zip(
        WORDS, server.parse(sentences=list(WORDS), tokenizer="model", lang="it")["sentences"]
    ):
        assert_sentence(sentence, text)
        assert sentence["tokens"][-1]["end"] == len(text.rstrip())


def test_given_words_come_back_exactly_and_all_of_it_is_valid_conllu(server, model):
    assert list(map(forms, server.parse(sentences=GIVEN, model=model, lang="it")["sentences"])) == GIVEN
    text = server.parse("conllu", sentences=[*GIVEN, *WORDS], model=model, lang="it")
    assert_valid_conllu(text, has_upos=model == "pointer")
    assert [sentence.forms for sentence in Sentence.from_conllu(text)][:3] == GIVEN[:3]


def test_capitals_do_not_hide_a_multiword_token(server):
    (sentence,) = server.parse(sentences=["LA PORTA DELLA CASA"], lang="it")["sentences"]
    assert [form.lower() for form in forms(sentence)] == ["la", "porta", "di", "la", "casa"]


@pytest.mark.parametrize("retype", [lambda t: unicodedata.normalize("NFD", t), lambda t: t.replace("'", "’")])
def test_other_ways_to_type_a_text_give_its_tree(server, model, retype):
    text = "Perché la città dell'anno è già là? L'hanno detto."
    assert trees(server.parse(text=retype(text), model=model)) == trees(server.parse(text=text, model=model))


def test_text_with_no_sentence_end_loses_no_word(server, model):
    text = "la casa vede la porta e " * 200
    sentences = server.parse(text=text, model=model, beam_size=1)["sentences"]
    assert [form for sentence in sentences for form in forms(sentence)] == text.split()
    assert max(len(sentence["words"]) for sentence in sentences) <= 400
    assert "400" in server.refusal(422, sentences=[text], model=model, beam_size=1)


def test_the_batch_does_not_change_the_answer(server, model):
    others = [sentence.forms for sentence in treebank.make(200, seed=3)]
    among = trees(server.parse(sentences=others[:90] + GIVEN + others[90:], model=model))[90:94]
    assert among == [trees(server.parse(sentences=[words], model=model, lang="it"))[0] for words in GIVEN]

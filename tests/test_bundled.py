"""The models that ship, on their real bases."""

import shutil
from collections import Counter

import pytest

from fronda import Parser, Sentence
from fronda.engine.runner import Listener
from fronda.errors import InputError
from fronda.pipeline.request import Request
from fronda.store.folder import (
    BUNDLED,
    BUNDLED_MODELS,
    DRAFT_TABLE,
    MULTI_SEGMENTER,
    OPEN_SEGMENTER,
    PIECES,
    Adapter,
)
from fronda.ud.formats import conllu
from tests.api.test_inputs import GIVEN, WORDS
from tests.support import treebank
from tests.support.checks import assert_valid_conllu

TEXT = "Il cane della signora dorme. Il treno arriva domani."
TREES = [
    "[root[nsubj[det[Il]][cane][nmod[case[di]][det[la]][signora]]][dorme][punct[.]]]",
    "[root[nsubj[det[Il]][treno]][arriva][advmod[domani]][punct[.]]]",
]


def known_fault(*case, reason):
    return pytest.param(*case, marks=pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason))


def answer(parser, **fields):
    return parser.backend.submit(Request(**fields)).result().documents[0]


@pytest.mark.parametrize(
    ("options", "model"),
    [({}, "pointer-multi"), ({"model": "bracket-it"}, "bracket-it"), ({"tokenizer": "model"}, "bracket-it")],
)
def test_plain_italian_gets_its_trees(bundled, options, model):
    found = answer(bundled, text=TEXT, **options)
    assert (found.model, [sentence.to_brackets() for sentence in found.sentences]) == (model, TREES)


@pytest.mark.parametrize(
    "model", [known_fault("pointer-multi", reason="abbaia is read as a noun"), "bracket-it"]
)
def test_a_verb_may_end_a_short_sentence(bundled, model):
    (sentence,) = bundled.parse("Il cane della vicina abbaia.", model=model)
    assert (
        sentence.to_brackets()
        == "[root[nsubj[det[Il]][cane][nmod[case[di]][det[la]][vicina]]][abbaia][punct[.]]]"
    )


@pytest.mark.parametrize("model", ["pointer-multi", "bracket-it"])
def test_the_first_example_of_the_page_gets_its_trees(bundled, model):
    assert [
        s.to_brackets()
        for s in bundled.parse("Il treno della notte parte domani. Nessuno dorme.", model=model)
    ] == [
        "[root[nsubj[det[Il]][treno][nmod[case[di]][det[la]][notte]]][parte][advmod[domani]][punct[.]]]",
        "[root[nsubj[Nessuno]][dorme][punct[.]]]",
    ]


@pytest.mark.parametrize(
    ("text", "options", "relations"),
    [
        ("Parlo della casa.", {}, "root case det obl punct"),
        known_fault(
            "Parlo della casa.", {"tokenizer": "model"}, "root case det obl punct", reason="casa is nmod"
        ),
        known_fault(
            "Vorrei dirglielo prima che parta dall’isola.",
            {"tokenizer": "model"},
            "aux root iobj obj advmod mark advcl case det obl punct",
            reason="its tree is wrong",
        ),
    ],
)
def test_a_sentence_has_its_relations(bundled, text, options, relations):
    assert [word.deprel for word in bundled.parse(text, **options)[0].words] == relations.split()


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="it is read as a name")
def test_a_verb_may_be_a_whole_sentence(bundled):
    assert bundled.parse("Piove.")[0].words[0].upos == "VERB"


@pytest.mark.parametrize(
    ("place", "upos", "feats"),
    [(1, "NOUN", "Number"), (1, "VERB", "VerbForm=Fin"), (2, "VERB", "VerbForm"), (1, "ADP", "_")],
)
def test_features_go_with_a_given_upos(bundled, place, upos, feats):
    sentence = Sentence.from_words(["She", "eats", "apples", "."])
    sentence.words[place].upos = upos
    word = bundled.parse(conllu=sentence.to_conllu(), lang="en")[0].words[place]
    assert (word.upos, feats in word.feats, "VerbForm" in word.feats) == (upos, True, upos == "VERB")


@pytest.mark.parametrize(
    ("lang", "text", "lemmas", "heads"),
    [
        ("it", "Parlo della casa.", "parlare di il casa .", [0, 4, 4, 1, 1]),
        ("en", "The cats didn't sleep.", "the cat do not sleep .", [2, 5, 5, 5, 0, 5]),
        ("fr", "Le chat du voisin arrive.", "le chat de le voisin arriver .", [2, 6, 5, 5, 2, 0, 6]),
        ("fr", "Il a des amis.", "il avoir un ami .", [2, 0, 4, 2, 2]),
        ("es", "Los niños llegan al mercado.", "el niño llegar a el mercado .", [2, 3, 0, 6, 6, 3, 3]),
        known_fault(
            "fr",
            "Le chat des voisins dort.",
            "le chat de le voisin dormir .",
            [2, 6, 5, 5, 2, 0, 6],
            reason="dort",
        ),
        known_fault(
            "fr",
            "Le chat du voisin mange.",
            "le chat de le voisin manger .",
            [2, 6, 5, 5, 2, 0, 6],
            reason="mange",
        ),
        known_fault("fr", "Il y a des pommes.", "il y avoir un pomme .", [3, 3, 0, 5, 3, 3], reason="y"),
        known_fault(
            "es",
            "Los niños van al mercado.",
            "el niño ir a el mercado .",
            [2, 3, 0, 6, 6, 3, 3],
            reason="van",
        ),
    ],
)
def test_each_language_is_detected_segmented_and_parsed(bundled, lang, text, lemmas, heads):
    found = answer(bundled, text=text)
    words = found.sentences[0].words
    assert (found.lang, [w.lemma for w in words], [w.head for w in words]) == (lang, lemmas.split(), heads)
    assert all(word.upos and word.features is not None and word.confidence for word in words)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("de", "Die Katze schläft auf dem Sofa."),
        ("nl", "De trein vertrekt morgen vroeg."),
        ("pt", "Não tenho tempo para isso hoje."),
    ],
)
def test_a_neighbouring_language_is_refused_by_name(bundled, lang, text):
    with pytest.raises(InputError, match=f"language '{lang}'"):
        bundled.parse(text)


def test_a_preface_in_another_language_does_not_decide_a_long_paragraph(bundled):
    preface = "This book is for the use of anyone, at no cost and with almost no restrictions. " * 25
    book = " ".join([*(sentence.text for sentence in treebank.make(100)), *list(WORDS)[:-1], TEXT] * 6)
    assert answer(bundled, text=preface + book).lang == "it"


@pytest.mark.parametrize("lang", ["it", "en", "fr", "es"])
def test_odd_input_gives_valid_conllu_in_every_language(bundled, lang):
    items = [*GIVEN, *WORDS, ["J̌AN", "ΐ", "<B>", "https://t.co/AbC"]]
    sentences = bundled.parse(sentences=items, lang=lang)
    assert_valid_conllu(conllu.write(sentences))
    assert [word.lemma for word in sentences[-1].words[2:]] == items[-1][2:]


@pytest.mark.long
@treebank.needs_shared
@pytest.mark.parametrize("name", ["it_isdt", "it_partut", "it_postwita", "en_ewt", "fr_sequoia", "es_gsd"])
def test_the_text_of_every_dev_file_gives_valid_conllu(bundled, name):
    found = answer(bundled, text=" ".join(s.text for s in treebank.dev(name)))
    assert found.lang == name[:2]
    assert_valid_conllu(conllu.write(found.sentences).replace("\ufffd", "?"))


def test_they_are_small_pinned_and_licensed():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*") if file.is_file()) < 53e6
    assert sum(file.stat().st_size for file in (PIECES, OPEN_SEGMENTER, MULTI_SEGMENTER)) < 20e6
    for adapter in map(Adapter.find, BUNDLED_MODELS):
        assert len(adapter.manifest.revision) == 40
        assert adapter.manifest.license == "CC-BY-NC-SA-4.0"
        assert {adapter.segmenters[lang] for lang in adapter.manifest.languages} == {MULTI_SEGMENTER}


@pytest.mark.long
@treebank.needs_shared
@pytest.mark.parametrize("together", [1, 64])
def test_without_its_draft_table_bracket_it_takes_at_most_1_2_steps_a_word(tmp_path, together):
    bare = shutil.copytree(
        BUNDLED / "bracket-it", tmp_path / "bare", ignore=shutil.ignore_patterns(DRAFT_TABLE)
    )
    items, steps, trees = [s.forms for s in treebank.dev("it_isdt")[::9][:64]], Counter(), {}

    class Counting(Listener):
        def stepped(self, model, sentences, *_):
            steps[model] += sentences

    with Parser([bare, "bracket-it"], beam_size=1, dtype="float32", listener=Counting()) as parser:
        for name in parser.backend.catalog.models:
            batches = (items[i : i + together] for i in range(0, len(items), together))
            trees[name] = [
                s.arcs for batch in batches for s in parser.parse(sentences=batch, model=name, lang="it")
            ]
    per_word = {name: count / sum(map(len, items)) for name, count in steps.items()}
    print(per_word)
    assert trees["bare"] == trees["bracket-it"]
    assert per_word["bare"] <= 1.2

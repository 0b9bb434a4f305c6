"""The bundled models must not get worse. Each floor is a little under what they reach, since CPUs round differently."""

from collections import defaultdict
from pathlib import Path

import pytest

from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from fronda_trainer import score
from tests.support import treebank


@pytest.fixture(scope="module")
def own():
    """By language, the sentences of sentences.txt."""
    found = defaultdict(list)
    for block in Path(__file__).with_name("sentences.txt").read_text("utf-8").split("\n\n")[1:]:
        first, tree, lemmas = block.splitlines()
        forms, arcs = brackets.read(tree)
        sentence = Sentence.from_words(forms).with_arcs(arcs)
        for word, lemma in zip(sentence.words, lemmas.split(), strict=True):
            word.lemma = lemma
        found[first[:2]].append((first[3:], sentence))
    return found


@pytest.mark.parametrize(
    ("model", "lang", "las", "lemmas"),
    [
        ("pointer-multi", "it", 96, 96),
        ("pointer-multi", "en", 96, 96),
        ("pointer-multi", "fr", 96, 96),
        ("pointer-multi", "es", 94, 94),
        ("bracket-it", "it", 95, 0),
    ],
)
def test_las_and_lemmas_on_our_own_sentences(bundled, own, model, lang, las, lemmas):
    gold = [sentence for _, sentence in own[lang]]
    scores = score.compare(gold, bundled.parse(sentences=[s.forms for s in gold], model=model, lang=lang))
    assert scores["LAS"] >= las
    assert scores["Lemmas"] >= lemmas


@pytest.mark.parametrize("lang", ["it", "en", "fr", "es"])
def test_our_own_sentences_are_found_in_running_text(bundled, own, lang):
    found = bundled.parse(" ".join(text for text, _ in own[lang]), lang=lang)
    assert [(s.text, s.forms) for s in found] == [(text, s.forms) for text, s in own[lang]]


@pytest.mark.long
@treebank.needs_shared
@pytest.mark.parametrize(
    ("model", "name", "sentences", "floors"),
    [
        ("pointer-multi", "it_isdt", None, {"LAS": 90.8, "Lemmas": 97.4, "Sentences": 92.5}),
        ("pointer-multi", "en_ewt", None, {"LAS": 82, "Lemmas": 94.2, "Sentences": 68}),
        ("pointer-multi", "fr_sequoia", None, {"LAS": 83, "Lemmas": 95.9, "Sentences": 79.5}),
        ("pointer-multi", "es_gsd", None, {"LAS": 85, "Lemmas": 96.4, "Sentences": 98}),
        ("bracket-it", "it_isdt", 60, {"LAS": 78.5}),
    ],
)
def test_scores_on_the_running_text_of_dev_files(bundled, model, name, sentences, floors):
    gold = treebank.dev(name)[:sentences]
    scores = score.compare(gold, score.parse(bundled, gold, "text", model=model, lang=name[:2]))
    assert {metric: scores[metric] for metric, floor in floors.items() if scores[metric] < floor} == {}

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from fronda.segment.neural.rules import Rules
from fronda.segment.neural.segmenter import NeuralSegmenter, load_network
from fronda.store.folder import own_segmenters
from fronda_trainer.cli import app
from fronda_trainer.segmenter.clitics import Clitics
from fronda_trainer.segmenter.edit_rules import induce
from fronda_trainer.segmenter.gold import read_gold
from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.raw_text import RawText
from fronda_trainer.segmenter.saving import inherit_segmenters
from fronda_trainer.treebank import Treebank, running_text
from tests.store.test_format_1 import FOLDERS
from tests.support import treebank
from tests.support.segmenting import sentences

WORDS = st.lists(st.text("abé'", min_size=1, max_size=4), min_size=2, max_size=3)


def train(*arguments):
    """What it prints, or its error."""
    result = CliRunner().invoke(app, ["segmenter", *map(str, arguments)])
    return str(result.exception or result.output)


def forms(folder, lang, text):
    segmenter = NeuralSegmenter(*load_network(own_segmenters(folder)[lang]), lang)
    return [sentence.forms for sentence in sentences(segmenter, text)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Italian, and a new language that spells `della` as `zuka`."""
    folder = tmp_path_factory.mktemp("treebanks")
    italian = treebank.write(folder / "it_mine.conllu", 150)
    (folder / "xx_mine.conllu").write_text(italian.read_text().replace("della", "zuka"))
    (folder / "xx.txt").write_bytes("La nave vede la casa.\r\n\r\nLa gatta apre.\r\n".encode("utf-8-sig"))
    return italian, folder / "xx_mine.conllu", folder / "xx.txt"


def test_the_bundled_segmenter_is_tuned_to_a_new_language_and_replaces_nothing_unasked(files, tmp_path):
    italian, new, raw = files
    shutil.copytree(FOLDERS / "pointer/segmenters", tmp_path / "segmenters")
    arguments = ["--train", italian, new, "--dev", new, "--text", raw, "--out", tmp_path, "--epochs", 1]
    assert "has a segmenter for it already; give --overwrite" in train(*arguments)
    assert "Sentences" in train(*arguments, "--overwrite")
    assert [file.name for file in (tmp_path / "segmenters").iterdir()] == ["it-xx.safetensors"]
    assert forms(tmp_path, "xx", "La casa zuka nave vede. La gatta apre.") == [
        ["La", "casa", "di", "la", "nave", "vede", "."],
        ["La", "gatta", "apre", "."],
    ]
    assert forms(tmp_path, "it", "Il dott. Neri vuole dirtelo.") == [
        ["Il", "dott.", "Neri", "vuole", "dir", "te", "lo", "."]
    ]

    again = ["--train", italian, "--dev", italian, "--from-scratch", "--max-minutes", 0.001, "--overwrite"]
    assert "wrote" in train(*again, "--out", tmp_path)
    assert {lang: file.name for lang, file in own_segmenters(tmp_path).items()} == {
        "it": "it.safetensors",
        "xx": "it-xx.safetensors",
    }
    shutil.copytree(FOLDERS / "pointer/segmenters", tmp_path / "child/segmenters")
    inherit_segmenters(tmp_path, tmp_path / "child")
    assert {lang: file.suffix for lang, file in own_segmenters(tmp_path / "child").items()} == {
        "it": ".udpipe",
        "xx": ".safetensors",
    }


def test_dev_files_of_another_language_are_refused(files, tmp_path):
    assert "no treebank for xx" in train("--train", files[0], "--dev", files[1], "--out", tmp_path)


@given(st.text("abé'", min_size=1, max_size=8), WORDS, st.sampled_from(["VERB", "ADP"]))
def test_a_tokens_own_rule_gives_its_words(token, words, tag):
    rule = induce(token, words, [tag, *["PRON"] * (len(words) - 1)])
    assert Rules({0: rule}).fitting(token) == {0: tuple(words)}


@pytest.mark.parametrize(
    ("learnt", "words", "tags", "token", "expected"),
    [
        ("dámelo", "da me lo", "VERB PRON PRON", "CUÉNTAMELO", "CUENTA ME LO"),
        ("don't", "do n't", "AUX PART", "Isn’t", "Is n’t"),
        ("dell'", "di l'", "ADP DET", "Dell’", "Di l’"),
        ("dei", "di i", "ADP DET", "fidei", ""),
    ],
)
def test_a_rule_carries_over_to_other_hosts_and_keeps_their_look(learnt, words, tags, token, expected):
    found = Rules({0: induce(learnt, words.split(), tags.split())}).fitting(token)
    assert " ".join(found.get(0, ())) == expected


def test_raw_text_teaches_its_abbreviations(files):
    text = "La nave vede la sig. Esposito. La sig. vede la casa. «Vede?» cerca la gatta.\n\nLa sig. Neri apre la casa"
    lexicon = Lexicon(read_gold(Treebank.read(files[0])), text)
    found = RawText(lexicon, Clitics("it", lexicon)).sentences(text)
    assert [" ".join(token.text for token in tokens) for tokens in found] == [
        "La nave vede la sig. Esposito .",
        "La sig. vede la casa .",
        "« Vede ? » cerca la gatta .",
        "La sig. Neri apre la casa",
    ]


def test_running_text_has_a_blank_line_before_each_paragraph_and_nowhere_else(tmp_path):
    blocks = [sentence.to_conllu() for sentence in treebank.make(4)]
    (path := tmp_path / "it_a.conllu").write_text(
        "# newdoc id = a\n{}{}# newpar\n{}# newdoc\n{}".format(*blocks)
    )
    gold = Treebank.read(path).sentences
    assert running_text(gold) == "{} {}\n\n{}\n\n{}".format(*(sentence.text for sentence in gold))

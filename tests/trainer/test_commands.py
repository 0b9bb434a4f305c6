import subprocess
from dataclasses import replace

import pytest

from fronda.errors import InputError
from fronda_trainer import score
from fronda_trainer.output import Output
from fronda_trainer.treebank import Treebank
from tests.support import treebank
from tests.support.checks import command

ROWS = "# text = a b\n1\ta\t_\t_\t_\t_\t{}\t_\t_\n2\tb\t_\t_\t_\t_\t{}\t_\t_\n\n"


def train(*arguments):
    return subprocess.run([command("fronda-train"), *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("2\tobj", "1\tobj", "line 2: the heads form a cycle"),
        ("0\troot", "0\troot", "line 3: .*second root"),
        ("0\troot", "5\tobj", "line 3: HEAD 5"),
        ("0\troot", "_\t_", "line 3: HEAD or DEPREL is missing"),
        ("0\troot", "1\to[bj", "line 3: the relation"),
    ],
)
def test_a_malformed_treebank_is_refused_by_file_and_line(tmp_path, first, second, message):
    (path := tmp_path / "it_bad.conllu").write_text(ROWS.format(first, second))
    with pytest.raises(InputError, match=f"it_bad.conllu, {message}"):
        Treebank.read(path)


def test_that_happens_before_any_model_is_looked_for(tmp_path, treebanks):
    (bad := tmp_path / "it_bad.conllu").write_text("1 a\n")
    files = ["--train", treebanks[0], bad, "--dev", treebanks[1], "--out", tmp_path / "out"]
    result = train("fit", "bracket-small", "--base", "/nowhere", *files)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"error: {bad}, line 1:")


def test_score_prints_the_official_metrics(bracket, treebanks):
    head, _, row = train("score", bracket, treebanks[1], "--raw", "--beam-size", "2").stdout.splitlines()
    scores = dict(zip(head.replace("|", " ").split(), row.replace("|", " ").split()))
    assert (scores["Words"], "UPOS" in scores) == ("100.00", False)
    assert float(scores["LAS"]) > 97  # With some seeds, the tiny model gets a word or two wrong.


def test_the_model_cannot_see_the_gold_columns_and_every_error_counts(parser):
    gold = [
        replace(s, words=[replace(w, upos="X") for w in s.words]) for s in treebank.make(10, modifier="obl")
    ]
    scores = score.score(gold, score.parse(parser, gold, "words"), "words")
    labels = [word.deprel for sentence in gold for word in sentence.words]
    assert (scores["UAS"], scores["UPOS"]) == (100, 0)
    assert scores["LAS"] == pytest.approx(100 - 100 * labels.count("obl") / len(labels))
    assert scores["ECE"] == pytest.approx(100 - scores["LAS"], abs=3)


def test_a_kill_between_the_two_renames_is_undone(tmp_path):
    (tmp_path / "out.work/replaced").mkdir(parents=True)
    (tmp_path / "out.work/replaced/adapter_config.json").write_text("old")
    Output(tmp_path / "out", overwrite=True)
    assert (tmp_path / "out/adapter_config.json").read_text() == "old"


def test_a_folder_of_other_things_is_never_written_to(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="not an adapter folder"):
        Output(tmp_path, overwrite=True)


def test_two_runs_cannot_share_a_folder_and_other_settings_cannot_resume_it(tmp_path):
    (first := Output(tmp_path / "out", False)).claim("mine")
    with pytest.raises(InputError, match="another run"):
        Output(tmp_path / "out", False).claim("mine")
    (first.work / "checkpoint-1.pt").touch()
    del first
    with pytest.raises(InputError, match="other settings"):
        Output(tmp_path / "out", False).claim("yours")

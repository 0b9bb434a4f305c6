import json
import shutil

import pytest
from typer.testing import CliRunner

from fronda import Parser
from fronda.errors import InputError
from fronda.store.folder import Adapter
from fronda_trainer.cli import app
from fronda_trainer.recipe import BUILT_IN
from tests.support import models, treebank

GOLD = treebank.make(30, seed=7)


def distill(teacher, text, train, dev, out, *others):
    arguments = ["distill", teacher, "--text", text, "--train", train, "--dev", dev, "--out", out, *others]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def student(pointer, treebanks, tmp_path_factory):
    """Its treebank has no `nmod`, which it can learn only from the teacher's trees."""
    folder = tmp_path_factory.mktemp("distill")
    teacher = shutil.copytree(pointer, folder / "teacher")
    manifest = json.loads((teacher / "fronda.json").read_text())
    (teacher / "fronda.json").write_text(json.dumps(manifest | {"license": "CC-BY-SA-4.0"}))
    plain = [s.to_conllu() for s in treebank.make(60, seed=3) if "di" not in s.forms]
    (train := folder / "it_plain.conllu").write_text("".join(plain))
    (text := folder / "it.txt").write_text(
        "\r\n\r\n".join(s.text for s in treebank.make(150, 4)), "utf-8-sig"
    )
    recipe = (BUILT_IN / "pointer-fast.toml").read_text()
    for usual, small in (("160_000", "2000"), ("= 256", "= 64"), ("= 2048", "= 200"), ("= 30", "= 2")):
        recipe = recipe.replace(usual, small)
    (folder / "small.toml").write_text(recipe)
    distill(teacher, text, train, treebanks[1], folder / "fast", "--recipe", folder / "small.toml")
    return folder / "fast"


def test_a_student_learns_what_only_its_teacher_knows(student):
    with Parser(student) as parser:
        parsed = parser.parse(sentences=[s.forms for s in GOLD], n_best=2)
    assert any("di" in sentence.forms for sentence in GOLD)
    for found, gold in zip(parsed, GOLD):
        assert [(w.head, w.deprel, w.upos, w.lemma) for w in found.words] == [
            (w.head, w.deprel, w.upos, w.lemma) for w in gold.words
        ]
        assert len(found.alternatives) == 1


def test_it_has_no_base_and_keeps_its_teachers_licence_and_credit(student):
    manifest, card = Adapter.find(str(student)).manifest, (student / "README.md").read_text()
    assert (manifest.base, manifest.license, manifest.pointer.treebanks) == ("", "CC-BY-SA-4.0", ["it_plain"])
    assert all(fact in card for fact in ("Its teacher", "it_train.conllu | 200", "it_text_model_labelled"))
    assert not student.with_name("fast.work").exists()


def test_it_can_be_tuned_with_its_own_recipe_and_no_other(student, treebanks, tmp_path):
    own = [treebank.write(tmp_path / "it_own.conllu", 80, modifier="nmod:own"), treebanks[1]]
    start = Adapter.find(str(student))
    with Parser(
        models.train("pointer-fast", None, own, tmp_path / "own", start, epochs=3, batch_tokens=100)
    ) as p:
        assert p.parse("La gatta della vicina vede.")[0].arcs[4] == (2, "nmod:own")
    with pytest.raises(InputError, match="try pointer-fast"):
        models.train("pointer-small", None, own, tmp_path / "other", start)


@pytest.mark.parametrize(
    ("teacher", "name", "text", "message"),
    [
        ("bracket-it", "it.txt", "Piove.", "must be a pointer"),
        (None, "de.txt", "Es regnet.", "lacks the language de"),
        (None, "it.txt", " \n", "no words in it"),
    ],
)
def test_what_cannot_be_distilled_is_refused(pointer, treebanks, tmp_path, teacher, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        distill(teacher or pointer, tmp_path / name, *treebanks, tmp_path / "out")

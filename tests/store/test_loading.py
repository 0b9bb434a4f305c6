import json
import shutil

import pytest

from fronda import Parser
from fronda.errors import ModelError
from tests.support import models


@pytest.fixture
def edited(bracket, tmp_path):
    def edited(**changes):
        folder = shutil.copytree(bracket, tmp_path / "edited", dirs_exist_ok=True)
        (folder / "fronda.json").write_text(
            json.dumps(json.loads((bracket / "fronda.json").read_text()) | changes)
        )
        return folder

    return edited


def refusal(*arguments, **settings):
    with pytest.raises(ModelError) as error:
        Parser(*arguments, **settings)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_base_of_another_shape_or_family_is_the_wrong_base(edited, tmp_path, xlmr):
    wider = models.llama(tmp_path / "wider", models.tokenizer_of("bracket-small"), hidden_size=128)
    assert "wrong base" in refusal(edited(base=str(wider)))
    assert "wrong base" in refusal(edited(base=str(xlmr)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format": 3}, "upgrade"), ({"labels": 3}, "fronda.json: labels"), ({"base": "/nowhere"}, "missing")],
)
def test_a_bad_manifest_is_named(edited, changes, message):
    assert message in refusal(edited(**changes))


def test_other_faults_are_named(bracket, tmp_path):
    assert "not an adapter folder" in refusal(tmp_path)
    assert "out of memory" in refusal(bracket, cache_tokens=10**15)
    assert "cuda:99" in refusal(bracket, device="cuda:99")


def test_a_pointer_folder_without_its_manifest_is_told_so(pointer, tmp_path):
    folder = shutil.copytree(pointer, tmp_path / "copy", ignore=shutil.ignore_patterns("fronda.json"))
    assert "fronda.json is missing" in refusal(folder)


@pytest.mark.parametrize("path", ["/home/someone/llama-2-7b", "models/llama-2-7b"])
def test_the_base_can_be_named_where_the_adapter_has_a_local_path(llama, tmp_path, path):
    file = models.published(tmp_path / "adapter", llama) / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"base_model_name_or_path": path}))
    if path.startswith("/"):
        assert "--base" in refusal(file.parent)
    with Parser(file.parent, base=str(llama)) as parser:
        assert parser.parse(sentences=[["Piove"]])[0].arcs == [(0, "root")]


def test_a_base_that_would_apply_to_no_model_is_refused(llama):
    assert "base is for adapters" in refusal("bracket-it", base=str(llama))

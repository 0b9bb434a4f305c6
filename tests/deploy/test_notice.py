"""NOTICE against the bundled models' own cards."""

import json
import re

import pytest
from iso639 import Lang

from tests.support.processes import ROOT

MODELS = sorted(card.parent for card in (ROOT / "service/fronda/bundled").glob("*/adapter_config.json"))


def credited():
    """The names, in lower case, of the entries that give a licence and the authors."""
    entries = re.findall(r"^(\S+)\n((?:  .*\n)+)", (ROOT / "NOTICE").read_text("utf-8"), re.MULTILINE)
    return {name.lower() for name, text in entries if "  Licence: " in text and "  By: " in text}


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_it_credits_the_base_and_every_treebank_in_the_card(model):
    card = (model / "README.md").read_text("utf-8")
    files = re.findall(r"([^\s|/`]+)\.conllu", card)
    assert files
    for file in files:
        language, treebank = re.split("[_-]", file)[:2]
        assert f"UD_{Lang(language).name}-{treebank}".lower() in credited(), file
    base = json.loads((model / "adapter_config.json").read_text())["base_model_name_or_path"]
    assert base.lower() in credited()


def test_it_names_every_bundled_model():
    assert MODELS
    assert all(model.name in (ROOT / "NOTICE").read_text("utf-8") for model in MODELS)

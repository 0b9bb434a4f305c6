"""NOTICE against the bundled models' own cards."""

import json
import re

import pytest
from iso639 import Lang

from fronda.store.folder import MULTI_SEGMENTER, OPEN_SEGMENTER
from fronda.store.segmenter import SegmenterSpec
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


@pytest.mark.parametrize("file", [OPEN_SEGMENTER, MULTI_SEGMENTER], ids=lambda file: file.stem)
def test_it_credits_every_treebank_of_a_segmenter_and_the_open_one_has_only_open_ones(file):
    notice = (ROOT / "NOTICE").read_text("utf-8")
    italian, _, tables = notice.partition("More treebanks")
    if file == OPEN_SEGMENTER:
        italian, tables = italian.partition("Treebanks that allow")[2], tables.partition("These forbid")[0]
    for name in SegmenterSpec.read(file).treebanks:
        is_italian = name.startswith("it_")
        assert (
            f"\nud_italian-{name.split('_')[1]}\n" in italian.lower()
            if is_italian
            else f"\n  {name} " in tables
        )

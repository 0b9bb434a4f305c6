"""Adapter folders that commit 36172a3 wrote, and the answers that it gave with them in float32.

They were trained on the rule-made treebank of `tests.support.treebank`, with `della` spelt `dela`, which only the
pointer's own segmenter splits. Never make them again: every later release has to open these very files.
"""

import json
from pathlib import Path

import pytest

from fronda import Parser
from fronda.pipeline.request import Request
from fronda.store.folder import Adapter
from tests.support import models

FOLDERS = Path(__file__).parent / "format_1"


def assert_contains(found, stored):
    """A later answer may have more fields."""
    if isinstance(stored, dict):
        for key in stored:
            assert_contains(found[key], stored[key])
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_contains(*pair)
    else:
        assert found == (pytest.approx(stored, abs=0.02) if isinstance(stored, float) else stored)


@pytest.mark.parametrize("name", ["bracket", "pointer"])
def test_a_released_folder_gives_the_answers_that_it_gave(name):
    with Parser(FOLDERS / name, dtype="float32", device="cpu") as parser:
        for case in json.loads((FOLDERS / f"{name}.json").read_bytes()):
            assert_contains(
                parser.backend.submit(Request(**case["request"])).result().as_dict(), case["answer"]
            )


def test_training_goes_on_from_a_released_folder_and_keeps_its_segmenter(treebanks, tmp_path):
    start, few = Adapter.find(str(FOLDERS / "pointer")), [treebanks[1]] * 2
    with Parser(models.train("pointer-small", None, few, tmp_path / "out", start, epochs=1)) as parser:
        (sentence,) = parser.parse("La nave dela scuola vede.", lang="it")
    assert (
        sentence.to_brackets()
        == "[root[nsubj[det[La]][nave][nmod[case[di]][det[la]][scuola]]][vede][punct[.]]]"
    )

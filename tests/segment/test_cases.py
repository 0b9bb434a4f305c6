"""The cases of cases.txt, through both bundled segmenters."""

from pathlib import Path

import pytest

from tests.support.segmenting import bundled, sentences


def cases():
    for line in Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            failing, _, case = line.rpartition("!!")
            lang, text = case.strip().replace("\\n", "\n").split(" ", 1)
            text, _, tokens = text.partition(" ⇒ ")
            for name in ("open", "multi"):
                marks = [pytest.mark.xfail(strict=True, raises=AssertionError)] * (name in failing)
                yield pytest.param(name, lang, text, tokens, marks=marks, id=f"{name}-{lang}-{text[:30]}")


@pytest.mark.parametrize(("name", "lang", "text", "tokens"), list(cases()))
def test_a_case_is_cut_as_it_says(name, lang, text, tokens):
    found = sentences(bundled(lang, name), text.replace("‖", ""))
    assert [sentence.text for sentence in found] == [part.strip() for part in text.split("‖")]
    has = {"+".join(s.parts(token)) or token.text for s in found for token in s.tokens}
    assert set(filter(None, tokens.split(", "))) <= has

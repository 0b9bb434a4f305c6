import re

import fronda
from tests.support.processes import ROOT


def test_the_recipes_print_what_their_page_says(bundled, monkeypatch, capsys):
    monkeypatch.setattr(fronda, "Parser", lambda _: bundled, raising=False)  # It is loaded already.
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    code, output = (
        "".join(re.findall(f"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("python", "text")
    )
    exec(code, {})
    assert capsys.readouterr().out == output

"""The package as a user gets it: in a new environment, outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.processes import ROOT, free_port, serving

pytestmark = pytest.mark.long


def test_from_git_and_from_a_wheel_it_serves_and_parses_and_then_needs_no_network(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, fronda = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/fronda"
    cache = {"HF_HOME": str(tmp_path / "cache")}

    def run(*arguments, **environment):
        options = {"input": "The train leaves.", "capture_output": True, "text": True, "cwd": tmp_path}
        result = subprocess.run(arguments, env=os.environ | cache | environment, **options)
        assert result.returncode == 0, result.stderr
        return result

    run(pip, "install", "--constraint", ROOT / "constraints.txt", f"git+file://{ROOT}")
    first = run(fronda, "parse")
    assert "downloading the base model FacebookAI/xlm-roberta-base" in first.stderr
    assert "\tleave\tVERB\t" in first.stdout

    run("git", "clone", ROOT, "clone")
    run(pip, "wheel", "--no-deps", "./clone")
    [wheel] = tmp_path.glob("fronda-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert any(name.endswith(".dist-info/licenses/NOTICE") for name in archive.namelist())
    run(pip, "install", "--no-deps", "--force-reinstall", wheel)
    run(fronda, "parse", "--model", "bracket-it", "--lang", "it")
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    again = run(fronda, "parse", **offline)
    assert (again.stdout, again.stderr) == (first.stdout, "")
    with serving(tmp_path, executable=fronda, **cache | offline) as server:
        assert server.parse("conllu", text="The train leaves.") == first.stdout
        assert server.parse(text="Il treno arriva.", model="bracket-it")["sentences"]
        first, second, *_ = server.log.read_text().splitlines()
        assert " INFO the models run on " in first
        assert " INFO serving pointer-multi, bracket-it" in second

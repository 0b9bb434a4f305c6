"""What `fit --from pointer-multi` gains on a small treebank with conventions and labels of its own."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import typer

from bench.processes import command
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda_trainer.treebank import Treebank


def with_prepositions_as_heads(sentence: Sentence) -> Sentence:
    """As in the Stanford scheme: `prep` leads to the preposition, and `pobj` from there to its noun."""
    arcs = sentence.arcs
    for noun in sentence.words:
        case = next((word for word in sentence.children(noun) if word.deprel == "case"), None)
        if case and noun.deprel.startswith(("obl", "nmod")):
            arcs[case.id - 1], arcs[noun.id - 1] = (noun.head, "prep"), (case.id, "pobj")
    return replace(sentence.with_arcs(arcs), verbatim=None)


def main(dev: Path, test: Path, minutes: float = 1) -> None:
    own, held_out = Treebank.read(dev), Treebank.read(test)
    parts = {"train": own.sentences[:-100][:300], "dev": own.sentences[-100:], "test": held_out.sentences}
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{own.lang}_mine-{name}.conllu") for name in parts}
        for name, sentences in parts.items():
            files[name].write_text(conllu.write(map(with_prepositions_as_heads, sentences)), "utf-8")
        out, data = Path(folder, "mine"), ["--train", files["train"], "--dev", files["dev"]]
        for arguments in (
            ["score", "pointer-multi", files["test"]],
            [
                "fit",
                "pointer-small",
                "--from",
                "pointer-multi",
                *data,
                "--out",
                out,
                "--max-minutes",
                str(minutes),
            ],
            ["score", out, files["test"]],
        ):
            subprocess.run([command("fronda-train"), *arguments], check=True)


if __name__ == "__main__":
    typer.run(main)

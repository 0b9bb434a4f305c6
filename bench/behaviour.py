"""How often the batch changes a tree."""

from pathlib import Path

import typer

from fronda import Parser
from fronda_trainer.treebank import Treebank


def main(treebank: Path, sentences: int = 100) -> None:
    with Parser(beam_size=1) as parser:
        first = Treebank.read(treebank)
        items, lang = [sentence.forms for sentence in first.sentences[:sentences]], first.lang
        for model in parser.backend.catalog.models:
            together = parser.parse(sentences=items, model=model, lang=lang)
            alone = [parser.parse(sentences=[item], model=model, lang=lang)[0] for item in items]
            changed = [sum(map(tuple.__ne__, a.arcs, b.arcs)) for a, b in zip(together, alone)]
            print(f"{model}: the batch changes {sum(map(bool, changed))} of {len(items)} trees", end=", ")
            print(f"{sum(changed)} of {sum(map(len, items))} arcs")


if __name__ == "__main__":
    typer.run(main)

"""For each treebank: how single sentences fare in language detection, and how often the batch changes a tree."""

from collections import Counter
from pathlib import Path

import typer

from fronda import Parser
from fronda.errors import InputError
from fronda.pipeline.request import Request
from fronda_trainer.treebank import Treebank

_WORDS = 5  # A sentence of fewer is often only a name, a date or an address.


def main(treebanks: list[Path], sentences: int = 100) -> None:
    with Parser(beam_size=1) as parser:
        for treebank in map(Treebank.read, treebanks):
            print(treebank.path.name, dict(_detection(parser, treebank)))
        first = Treebank.read(treebanks[0])
        items, lang = [sentence.forms for sentence in first.sentences[:sentences]], first.lang
        for model in parser.backend.catalog.models:
            together = parser.parse(sentences=items, model=model, lang=lang)
            alone = [parser.parse(sentences=[item], model=model, lang=lang)[0] for item in items]
            changed = [sum(map(tuple.__ne__, a.arcs, b.arcs)) for a, b in zip(together, alone)]
            print(f"{model}: the batch changes {sum(map(bool, changed))} of {len(items)} trees", end=", ")
            print(f"{sum(changed)} of {sum(map(len, items))} arcs")


def _detection(parser: Parser, treebank: Treebank) -> Counter[str]:
    counts = Counter[str]()
    for sentence in treebank.sentences:
        try:
            answer = parser.backend.submit(Request(text=sentence.text), words_only=True).result()
            lang = answer.documents[0].lang
        except InputError:
            lang = None
        outcome = "right" if lang == treebank.lang else "confused" if lang else "refused"
        counts[outcome + " (short)" * (outcome != "right" and len(sentence.words) < _WORDS)] += 1
    return counts


if __name__ == "__main__":
    typer.run(main)

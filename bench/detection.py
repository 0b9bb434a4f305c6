"""Language detection on treebanks: of each sentence alone, and of each paragraph in its text."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import typer

from fronda.text.detection import Passage, detect, passages
from fronda.text.language import MAIN_LANGUAGES, Identifier
from fronda_trainer.treebank import Treebank, begins_paragraph, running_text

_WORDS = 5  # A sentence of fewer is often only a name, a date or an address.


def main(files: list[Path]) -> None:
    treebanks = list(map(Treebank.read, files))
    known = list(dict.fromkeys([*MAIN_LANGUAGES, *(treebank.lang for treebank in treebanks)]))
    identifier = Identifier(known, lambda _: ())
    right, switched = defaultdict[str, list[bool]](list), defaultdict[str, list[bool]](list)
    for treebank in treebanks:
        sentences, own = treebank.sentences, (treebank.lang, None)
        group = treebank.lang if treebank.lang in MAIN_LANGUAGES else "the others"
        for text in (sentence.text for sentence in sentences if len(sentence.words) >= _WORDS):
            right[group].append(next(detect(identifier, text, [Passage(0, len(text))], known)) == own)
        has_paragraphs = sum(map(begins_paragraph, sentences)) > 10
        text = running_text(sentences) if has_paragraphs else "\n\n".join(s.text for s in sentences)
        switched[group] += [choice != own for choice in detect(identifier, text, passages(text), known)]
    print("| language | single sentences of five words or more, right | paragraphs in their text, switched |")
    print("|---|---:|---:|")
    for group in (*MAIN_LANGUAGES, "the others"):
        print(f"| {group} | {fmean(right[group]):.1%} | {fmean(switched[group]):.2%} |")


if __name__ == "__main__":
    typer.run(main)

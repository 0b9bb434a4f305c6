"""`fronda-train distill`: a teacher labels raw text, and a small student learns from that and from treebanks."""

import hashlib
import math
import os
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from fronda.errors import InputError
from fronda.nn.device import Placement
from fronda.pipeline.parser import Parser
from fronda.store.folder import Adapter
from fronda.text.atoms import is_blank
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda_trainer import checkpoints
from fronda_trainer.fit import fit
from fronda_trainer.output import Output, write_atomically
from fronda_trainer.run import Run
from fronda_trainer.treebank import MODEL_LABELLED, Treebank

_LONGEST = 100  # words. A longer run is seldom one sentence.


def distill(run: Run, texts: Mapping[str, str], output: Output, placement: Placement) -> None:
    """`texts` are by language. Labelling may take half of the run's time, and training has the other half."""
    assert run.teacher
    if not run.recipe.heads:
        raise InputError("a student is a pointer, and the recipe is not")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("distill runs in one process; leave torchrun out")
    _check(run.teacher, texts, run.train)
    output.lock()
    minutes = run.max_minutes and run.max_minutes / 2
    labelled = _label(run.teacher, texts, output.work, placement, minutes)
    assert run.teacher.manifest.pointer
    follow = run.recipe.heads.follow or list(run.teacher.manifest.pointer.follows.values())
    recipe = run.recipe.model_copy(update={"heads": run.recipe.heads.model_copy(update={"follow": follow})})
    fit(replace(run, recipe=recipe, train=[*run.train, *labelled], max_minutes=minutes), output, placement)


def _check(teacher: Adapter, texts: Mapping[str, str], train: list[Treebank]) -> None:
    if not teacher.manifest.pointer:
        raise InputError(
            f"{teacher.name} is a {teacher.manifest.method} model, and a teacher must be a pointer"
        )
    for lang, text in texts.items():
        if lang not in teacher.manifest.languages:
            raise InputError(f"{teacher.name} lacks the language {lang}, which --text has")
        if all(treebank.lang != lang for treebank in train):
            raise InputError(f"--train has no treebank for {lang}, which --text has")
        if is_blank(text):
            raise InputError(f"--text has no words in {lang}")


def _label(
    teacher: Adapter, texts: Mapping[str, str], work: Path, placement: Placement, minutes: float | None
) -> list[Treebank]:
    """The teacher's trees for as much of each text as the time allows. A run that is resumed finds them in `work`."""
    digest = hashlib.sha256(repr((teacher.path.resolve(), teacher.manifest, minutes, texts)).encode())
    folder = work / f"labelled-{digest.hexdigest()[:12]}"
    files = {lang: folder / f"{lang}_text{MODEL_LABELLED}.conllu" for lang in texts}
    if not all(file.exists() for file in files.values()):
        if checkpoints.latest(work):
            raise InputError(
                f"{work} holds a run with other settings or data; repeat its command, or delete it"
            )
        folder.mkdir(parents=True, exist_ok=True)
        trees = {lang: list[str]() for lang in texts}
        with Parser(teacher.path, base="", placement=placement) as parser:
            for sentence in _in_turns(parser, texts, 60 * minutes if minutes else math.inf):
                if len(sentence.words) <= _LONGEST:
                    trees[sentence.lang or ""].append(conllu.write([sentence]))
        for lang, file in files.items():
            if not trees[lang]:
                raise InputError(f"--text has no sentence of up to {_LONGEST} words in {lang}")
            write_atomically(file, "".join(trees[lang]).encode())
    labelled = [Treebank.read(file) for file in files.values()]
    counts = ", ".join(f"{treebank.words:,} in {treebank.lang}" for treebank in labelled)
    print(f"words that {teacher.name} has labelled: {counts}", file=sys.stderr, flush=True)
    return labelled


def _in_turns(parser: Parser, texts: Mapping[str, str], seconds: float) -> Iterator[Sentence]:
    """A sentence of each language in turn, until the time is up."""
    end = time.monotonic() + seconds
    for sentences in zip_longest(*(parser.stream_text(text, lang=lang) for lang, text in texts.items())):
        yield from filter(None, sentences)
        if time.monotonic() > end:
            return

"""A small Italian treebank, made by rule, that a tiny model can learn in seconds."""

import random
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no shared folder beside the checkout")

NOUNS = ["casa", "porta", "vicina", "gatta", "nave", "strada", "scuola", "piazza"]
VERBS = {"vede": "vedere", "cerca": "cercare", "apre": "aprire", "trova": "trovare"}


def shared(pattern):
    files = sorted((SHARED / "treebanks").glob(pattern))
    assert files
    return [sentence for file in files for sentence in Sentence.from_conllu(file.read_text("utf-8"))]


def dev(name):
    """A dev file of the shared folder: an Italian one, or one from the archive of the other languages."""
    if name.startswith("it_"):
        return shared(f"dev/{name}.conllu")
    with tarfile.open(SHARED / "ud/dev.tar.xz") as archive:
        return list(Sentence.from_conllu(archive.extractfile(f"dev/{name}.conllu").read().decode()))


def make(count, seed=0, modifier="nmod"):
    rng = random.Random(seed)
    return [_sentence(rng, modifier) for _ in range(count)]


def write(path, count, seed=0, **options):
    path.write_text(conllu.write(make(count, seed, **options)), "utf-8")
    return path


def _sentence(rng, modifier):
    rows = []  # form, lemma, UPOS, relation, and the row of the head

    def phrase(article, relation, head):
        noun = [*[rng.choice(NOUNS)] * 2, "NOUN", relation, head]
        if relation == modifier:
            rows.append(["di", "di", "ADP", "case", noun])
        rows.extend([[article, "il", "DET", "det", noun], noun])
        if relation != modifier and rng.random() < 0.4:
            phrase("la", modifier, noun)

    verb = [*rng.choice(list(VERBS.items())), "VERB", "root", None]
    phrase("La", "nsubj", verb)
    rows.append(verb)
    if rng.random() < 0.7:
        phrase("la", "obj", verb)
    rows.append([".", ".", "PUNCT", "punct", verb])

    text, spans = "", []
    for form in " ".join(row[0] for row in rows).replace("di la", "della").split():
        text += " " * (form != "." and bool(text)) + form
        spans.append((len(text) - len(form), len(text), ("di", "la") * (form == "della")))
    ids = {id(row): i for i, row in enumerate(rows, 1)}
    sentence = Sentence.from_spans(text, spans)
    sentence.words = [
        replace(word, lemma=lemma, upos=upos, deprel=deprel, head=ids.get(id(head), 0))
        for word, (_, lemma, upos, deprel, head) in zip(sentence.words, rows)
    ]
    for word in sentence.words:
        word.feats = "Gender=Fem|Number=Sing" if word.upos in ("NOUN", "DET") else None
    return sentence

"""Oracles that share no code with what they check."""

import subprocess

from bench.processes import command


def assert_tree(arcs):
    heads = [head for head, _ in arcs]
    assert heads.count(0) == 1
    for word, (head, deprel) in enumerate(arcs, 1):
        assert (head == 0) == (deprel == "root")
        assert "^" not in deprel
        for _ in heads:
            word = word and heads[word - 1]
        assert word == 0


def assert_sentence(sentence, source=None):
    """A sentence of the JSON answer."""
    source = sentence["text"] if source is None else source
    ids = [word["id"] for word in sentence["words"]]
    assert ids == list(range(1, len(ids) + 1)) == [i for token in sentence["tokens"] for i in token["words"]]
    assert all(source[token["start"] : token["end"]] == token["text"] for token in sentence["tokens"])
    assert all(word["form"].strip() for word in sentence["words"])
    for tree in [sentence, *sentence["alternatives"]] if ids else ():
        assert_tree([(word["head"], word["deprel"]) for word in tree["words"]])


def assert_valid_conllu(text, has_upos=True):
    """By the official validator. It wants a UPOS, so a model that predicts none is given one here."""
    if not has_upos:
        rows = [line.split("\t") for line in text.split("\n")]
        text = "\n".join("\t".join([*r[:3], "X", *r[4:]] if r[0].isdecimal() else r) for r in rows)
    result = subprocess.run(
        [command("udvalidate"), "--lang", "ud", "--level", "2"], input=text.encode(), capture_output=True
    )
    assert result.returncode == 0, (result.stdout + result.stderr).decode()

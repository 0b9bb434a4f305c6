"""The table of tag columns. Each entry gets a classifier in the heads, a loss in training, and a field of `Word`."""

from collections.abc import Callable
from typing import NamedTuple

from fronda.methods.pointer import lemmas
from fronda.methods.pointer.lemmas import Lemmatizer
from fronda.ud.word import Word


class TagColumn(NamedTuple):
    """One classifier over each word's vector."""

    name: str
    """Of its layer in the weights, and of its list of classes in the manifest."""
    field: str
    """The field of `Word` that it fills."""
    encode: Callable[[Word], str | None]
    """The class of a word of a treebank, or None if the treebank does not say."""
    decode: Callable[[Word, list[str], Lemmatizer], str] = lambda _, classes, __: classes[0]
    """The field's value, from the likeliest classes and the word's earlier columns."""
    candidates: int = 1
    """How many classes `decode` is given."""
    needs_spelling: bool = True
    """Whether it cannot be told from the context alone, as when the word is masked in training."""
    min_forms: int = 1
    min_uses: int = 1
    """A class that is below both of these counts in the training data is left out."""


TAG_COLUMNS = (
    TagColumn("upos", "upos", lambda word: word.upos, needs_spelling=False),
    TagColumn("feats", "feats", lambda word: word.feats or "_"),
    TagColumn(
        "rules",
        "lemma",
        lambda word: word.lemma and lemmas.rule(word.form, word.lemma, word.upos),
        lambda word, rules, lemmatizer: lemmatizer.lemma(word.form, word.upos, rules),
        candidates=4,
        min_forms=2,
        min_uses=5,
    ),
)

"""The table of tag columns. Each gets a layer in the heads and a loss in training, and is chosen given the UPOS."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from fronda.methods.pointer import edit_rules
from fronda.ud.word import Word

NO_UPOS = "_"
"""What the other columns are chosen by, where a treebank has no UPOS."""


class TagColumn(NamedTuple):
    """One classifier over each word's vector. A class's score is the sum of its units' scores."""

    name: str
    """Of its layer in the weights, and of its lists in the manifest and in each language's data."""
    field: str
    """The field of `Word` that it fills."""
    encode: Callable[[Word], str | None]
    """The class of a word of a treebank, or None if the treebank does not say."""
    parts: Callable[[str], list[str]] = lambda _: []
    """What a class shares with others, such as a bundle's features."""

    def units(self, name: str) -> list[str]:
        """Those that could score a class: its own, and its parts'. Only the frequent ones have a row."""
        return [name, *(f"+{part}" for part in self.parts(name))]

    def rows(self, name: str, row_of: Mapping[str, int]) -> list[int]:
        return [row_of[unit] for unit in self.units(name) if unit in row_of]


FEATS = TagColumn("feats", "feats", lambda word: word.feats or "_", lambda bundle: bundle.split("|"))
XPOS = TagColumn("xpos", "xpos", lambda word: word.xpos)
RULES = TagColumn(
    "rules",
    "lemma",
    lambda word: word.lemma and edit_rules.induce(word.form, word.lemma, word.upos),
    edit_rules.parts,
)
TAG_COLUMNS = (FEATS, XPOS, RULES)

"""The text that a bracket model reads and writes. Training and serving both take it from here."""

from fronda.model.manifest import Prompt
from fronda.text.standin import stand_in
from fronda.ud import brackets
from fronda.ud.sentence import Sentence


def question(prompt: Prompt, sentence: Sentence, raw: bool) -> str:
    """The prompt for a sentence: its words, or its text with single spaces."""
    if raw:
        text = "".join(stand_in(token.text) + " " * token.space_after for token in sentence.tokens).rstrip()
    else:
        text = " ".join(map(stand_in, sentence.forms))
    return (prompt.raw if raw else prompt.words).replace("{sentence}", brackets.escape(text))


def leaf(prompt: Prompt, form: str) -> str:
    """A word as it stands in the model's tree, before its brackets are escaped."""
    return prompt.leaf_prefix + stand_in(form)


def answer(prompt: Prompt, sentence: Sentence) -> str:
    return brackets.write([leaf(prompt, form) for form in sentence.forms], sentence.arcs)

"""The text that a bracket model reads and writes. Training and serving both take it from here."""

from fronda.store.manifest import Prompt
from fronda.text.normalize import normalize_word
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence


def question(prompt: Prompt, sentence: Sentence, raw: bool) -> str:
    """The prompt for a sentence: its words, or its text with single spaces."""
    if raw or prompt.verbatim:
        tokens = (normalize_word(t.text, prompt.verbatim) + " " * t.space_after for t in sentence.tokens)
        text = "".join(tokens).rstrip()
    else:
        text = " ".join(map(normalize_word, sentence.forms))
    template = prompt.raw if raw else prompt.words
    return template.replace("{sentence}", text if prompt.verbatim else brackets.escape(text))


def leaf(prompt: Prompt, form: str) -> str:
    """A word as it stands in the model's tree, before its brackets are escaped."""
    word = normalize_word(form, prompt.verbatim)
    return prompt.leaf_prefix + (normalize_word(word.replace(" ", ""), True) if prompt.verbatim else word)


def answer(prompt: Prompt, sentence: Sentence) -> str:
    return brackets.write([leaf(prompt, form) for form in sentence.forms], sentence.arcs)

"""Self-training data: `python trainer/label_isdt.py MODEL WORDS.txt OUT.conllu`.

WORDS.txt has the words of one Italian sentence on each line. The model gives them trees, so the result is
model-labelled. Multiword tokens and spacing are then restored by rule, so that the raw prompt can be learnt too.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from fronda import Parser, Sentence, Word
from fronda.ud.formats import conllu

MAX_WORDS = 60  # Attention makes longer sentences cost more for each word.

_PREPOSITIONS = {"a": "a", "da": "da", "di": "de", "in": "ne", "su": "su"}
_ARTICLES = {"il": "l", "lo": "llo", "la": "lla", "l'": "ll'", "i": "i", "gli": "gli", "le": "lle"}


def tokens(sentence: Sentence) -> Iterator[tuple[str, list[str]]]:
    """Each token's text and its words. An article joins its preposition, and an enclitic its verb."""
    first = sentence.words[0]
    text, parts = first.form, [first.form]
    for before, word in pairwise(sentence.words):
        stem, ending = _PREPOSITIONS.get(before.form.lower()), _ARTICLES.get(word.form.lower())
        if stem and ending and word.upos == "DET" and len(parts) == 1:
            text = stem + ending
            text = (
                text.upper()
                if word.form.isupper()
                else text.capitalize()
                if before.form[0].isupper()
                else text
            )
            parts = [before.form, word.form]
        elif _is_enclitic(word, first):
            text, parts = text + word.form, [*parts, word.form]
        else:
            yield text, parts
            first, text, parts = word, word.form, [word.form]
    yield text, parts


def _is_enclitic(word: Word, host: Word) -> bool:
    if "Clitic=Yes" not in (word.feats or "") or host.upos not in ("VERB", "AUX"):
        return False
    return word.head == host.id or host.form.endswith("r")


def detokenize(sentence: Sentence) -> Sentence:
    source, spans, is_quoted, is_open = "", [], False, True
    for text, parts in tokens(sentence):
        is_quoted ^= text == '"'
        closes = not text.strip(",.:;?!)]»%") or (text == '"' and not is_quoted)
        source += "" if is_open or closes else " "
        spans.append((len(source), len(source) + len(text), parts if len(parts) > 1 else []))
        source += text
        is_elided = text.endswith("'") and len(text) > 1 and text.lower() not in ("po'", "e'")
        is_open = text in ("(", "[", "«") or (text == '"' and is_quoted) or is_elided
    return replace(Sentence.from_spans(source, spans), words=sentence.words)


if __name__ == "__main__":
    lines = dict.fromkeys(Path(sys.argv[2]).read_text("utf-8-sig").splitlines())
    wanted = [words for line in lines if 0 < len(words := line.split()) <= MAX_WORDS]
    with Parser(sys.argv[1]) as parser:
        trees = map(detokenize, parser.stream(wanted, lang="it"))
        Path(sys.argv[3]).write_text(conllu.write(trees), "utf-8")

"""The official UD metrics of a model, through the code that serves."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from udtools import udeval

from fronda.errors import InputError
from fronda.pipeline.parser import Parser
from fronda.segment.protocol import Segmenter, sentence_spans
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Word
from fronda_trainer.treebank import running_text

Given = Literal["words", "sentences", "text"]
"""What the parser is given: the gold words, each sentence's raw text, or all of it as running text."""

_ALWAYS = ("UAS", "LAS", "CLAS")
_SEGMENTING = ("Tokens", "Sentences", "Words")
_TAGGING = ("UPOS", "UFeats", "Lemmas", "MLAS", "BLEX")


def parse(parser: Parser, gold: Sequence[Sentence], given: Given, **options: Any) -> list[Sentence]:
    if given == "text":
        return parser.parse(running_text(gold), **options)
    if given == "sentences":
        return parser.parse(sentences=[sentence.text for sentence in gold], **options)
    return parser.parse(conllu=conllu.write(map(_blank, gold)), **options)


def score(gold: Sequence[Sentence], parsed: Sequence[Sentence], given: Given) -> dict[str, float]:
    """In percent, each metric that the model has a say in. Every sentence counts."""
    scores, word = compare(gold, parsed), parsed[0].words[0]
    names = _SEGMENTING * (given != "words") + _ALWAYS + _TAGGING * bool(word.upos)
    is_calibrated = given == "words" and word.confidence is not None
    return {name: scores[name] for name in names} | (
        {"ECE": _calibration_error(gold, parsed)} if is_calibrated else {}
    )


def segmenting(gold: Sequence[Sentence], segmenter: Segmenter) -> dict[str, float]:
    """The metrics of a segmenter alone, on running text. The scorer wants trees, so each sentence gets a flat one."""
    text = running_text(gold)
    found = [Sentence.from_spans(text, spans) for spans in sentence_spans(segmenter.segment(text))]
    scores = compare(gold, [s.with_arcs([(0, "root"), *[(1, "dep")] * (len(s.words) - 1)]) for s in found])
    return {name: scores[name] for name in _SEGMENTING}


def _calibration_error(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> float:
    """How far confidence is from accuracy, on average over the words, in ten bins of equal width."""
    gaps, count = [0.0] * 10, 0
    for truth, guess in zip(gold, parsed):
        for word, arc, right in zip(guess.words, guess.arcs, truth.arcs):
            confidence, count = word.confidence or 0.0, count + 1
            gaps[min(9, int(10 * confidence))] += confidence - (arc == right)
    return 100 * sum(map(abs, gaps)) / count


def compare(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> dict[str, float]:
    try:
        # Both are written afresh, so that they are normalised alike and have no enhanced graphs.
        files = [
            udeval.load_conllu(io.StringIO(conllu.write(map(_basic, sentences))), name, {})
            for name, sentences in (("gold", gold), ("parsed", parsed))
        ]
        return {name: 100 * result.f1 for name, result in udeval.evaluate(*files).items()}
    except udeval.UDError as error:
        raise InputError(f"the official scorer cannot compare these: {error}") from None


def table(rows: dict[str, dict[str, float]]) -> str:
    """Markdown, with one row for each file."""
    columns = list(next(iter(rows.values())))
    width = max(map(len, [*rows, "file"]))
    lines = [["file".ljust(width), *(name.rjust(6) for name in columns)]]
    lines.append(["-" * width, *("-" * (len(name) - 1) + ":" for name in lines[0][1:])])
    lines += [
        [name.ljust(width), *(f"{row[c]:{max(6, len(c))}.2f}" for c in columns)] for name, row in rows.items()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _blank(sentence: Sentence) -> Sentence:
    return replace(sentence, words=[Word(word.id, word.form, misc=word.misc) for word in sentence.words])


def _basic(sentence: Sentence) -> Sentence:
    return replace(sentence, words=[replace(word, deps=None) for word in sentence.words], verbatim=None)

"""Sentence ends that a tokenizer's few characters of context get wrong, in any language."""

import regex

from fronda.ud.word import Span

_NUMBER = regex.compile(r"(?!(?:1[5-9]|20)\d\d)\d{1,4}\.|\(\d{1,3}\)")  # not a year
_BEGINNING = regex.compile(r'(?<=[\p{Ll}\d)][.?])(?= "\p{Lu}| \d{1,4}\. \p{Lu})')


def fix_sentence_ends(sentences: list[list[Span]], text: str) -> list[list[Span]]:
    """A quotation or a numbered item after a full stop begins a sentence. An item's number is none."""
    beginnings = {match.start() for match in _BEGINNING.finditer(text)}
    fixed, current = list[list[Span]](), list[Span]()
    for spans in sentences:
        for span in spans:
            current.append(span)
            start, end, _ = span
            is_end = span is spans[-1] or (end in beginnings and end - start == 1)
            if is_end and not _NUMBER.fullmatch(text, current[0][0], end):
                fixed.append(current)
                current = []
    return [*fixed, current] if current else fixed

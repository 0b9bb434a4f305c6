"""Sentences, tokens and words from raw text, by a UDPipe 1 tokenizer."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from ufal import udpipe

from fronda.errors import ModelError
from fronda.segment.protocol import Segment
from fronda.segment.udpipe.ambiguous import rejoin
from fronda.segment.udpipe.normalized_text import PLACEHOLDER, NormalizedText
from fronda.text.lines import LineBreaks, certain_ends
from fronda.ud.word import Span

_ROW = re.compile(r"^\d+(?:-\d+)?\t([^\t]*)\t[^\n]*?(?:TokenRange=(\d+):(\d+))?$", re.MULTILINE)
_WINDOW = 10_000  # characters in one call of UDPipe, which holds Python's lock
_FORCED_END = 400  # From this many tokens on, UDPipe ends a sentence only to be rid of it.


class UDPipeSegmenter:
    """A UDPipe 1 tokenizer for one language, from `LANG.udpipe` and its table of ambiguous tokens, `LANG.json`."""

    def __init__(self, path: Path) -> None:
        self._model = udpipe.Model.load(str(path))
        if not self._model:
            raise ModelError(f"{path.name} is not a UDPipe tokenizer")
        table = path.with_suffix(".json")
        self._wholes = json.loads(table.read_bytes()) if table.exists() else {}

    def segment(self, text: str, line_breaks: LineBreaks = "auto") -> Iterator[Segment]:
        """It was trained on no line breaks, so `auto` takes them for spaces."""
        start = 0
        for end in [*(match.end() for match in certain_ends(line_breaks).finditer(text)), len(text)]:
            paragraph = text[start:end]
            normalized = NormalizedText(paragraph)
            for spans, is_end in self._windows(normalized.text):
                yield Segment([_restore(span, normalized, paragraph, start) for span in spans], is_end)
            start = end

    def _windows(self, text: str) -> Iterator[tuple[list[Span], bool]]:
        start = 0
        while start < len(text):
            window = text[start : start + _WINDOW]
            found = [
                [
                    (start + first, start + last, parts)
                    for first, last, parts in rejoin(spans, window, self._wholes)
                ]
                for spans in self._tokenize(window)
            ]
            start, closed = start + _WINDOW, False
            if start >= len(text):
                closed = True
            elif len(found) > 1:  # The last sentence is cut short, so the next window begins with it.
                start = found.pop()[0][0]
                yield from ((spans, len(spans) < _FORCED_END) for spans in found)
                continue
            elif found and len(found[0]) > 1:
                start = found[0].pop()[0]
            for spans in found:
                yield spans, closed if spans is found[-1] else len(spans) < _FORCED_END

    def _tokenize(self, text: str) -> list[list[Span]]:
        tokenizer, sentence = self._model.newTokenizer("ranges;normalized_spaces"), udpipe.Sentence()
        writer = udpipe.OutputFormat.newConlluOutputFormat()  # Far quicker than reading word by word.
        tokenizer.setText(text)
        found = []
        while tokenizer.nextSentence(sentence):
            tokens = list[tuple[int, int, list[str]]]()
            for form, start, end in _ROW.findall(writer.writeSentence(sentence)):
                if start and (not tokens or int(start) >= tokens[-1][1]):
                    tokens.append((int(start), int(end), []))
                else:
                    tokens[-1][2].append(form)
            found.append(list[Span](tokens))
        return found


def _restore(span: Span, normalized: NormalizedText, source: str, offset: int) -> Span:
    """A token of the normalized text as one of the source, with its words as they were typed where they can be."""
    start, end, parts = span
    first, last = normalized.source_offset(start), normalized.source_offset(end)
    if parts and PLACEHOLDER in normalized.text[start:end]:
        parts = ()
    elif parts and "".join(parts) == normalized.text[start:end]:
        cuts = map(normalized.source_offset, accumulate(map(len, parts), initial=start))
        parts = [source[a:b] for a, b in pairwise(cuts)]
    elif parts and normalized.text[end - 1] == "'":
        parts = [part.replace("'", source[normalized.source_offset(end - 1)]) for part in parts]
    return offset + first, offset + last, parts

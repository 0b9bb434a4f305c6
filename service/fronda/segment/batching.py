"""Segmenting many short texts in one pass, which costs little more than one of them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from fronda.segment.protocol import Segment, Segmenter, shifted
from fronda.text.lines import LineBreaks


class Text(NamedTuple):
    """A text, and how it is to be segmented."""

    segmenter: Segmenter
    text: str
    line_breaks: LineBreaks


def segment_together(texts: Iterable[Text]) -> dict[Text, list[Segment]]:
    """Each text's segments, as it would get them alone. The texts of one segmenter become its paragraphs."""
    found = {text: list[Segment]() for text in texts}
    groups = defaultdict[tuple[Segmenter, LineBreaks], list[Text]](list)
    for text in found:
        groups[text.segmenter, text.line_breaks].append(text)
    for (segmenter, line_breaks), group in groups.items():
        starts = list(accumulate((len(text.text) + 2 for text in group), initial=0))
        for spans, ends_sentence in segmenter.segment("\n\n".join(text.text for text in group), line_breaks):
            i = bisect_right(starts, spans[0][0]) - 1
            found[group[i]].append(Segment(shifted(spans, -starts[i]), ends_sentence))
    return found

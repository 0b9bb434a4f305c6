"""The segmenter for a language that has none."""

from collections.abc import Iterator
from itertools import islice

from fronda.segment.protocol import Segment
from fronda.text.atoms import ATOM_OR_WHOLE
from fronda.text.lines import LineBreaks
from fronda.ud.word import Span

_SEGMENT_ATOMS = 1000


class AtomSegmenter:
    """Makes each atom a token and ends no sentence. It proposes cuts to a model that finds the words itself."""

    def segment(self, text: str, line_breaks: LineBreaks = "auto") -> Iterator[Segment]:
        spans: Iterator[Span] = ((match.start(), match.end(), ()) for match in ATOM_OR_WHOLE.finditer(text))
        while some := list(islice(spans, _SEGMENT_ATOMS)):
            yield Segment(some, False)

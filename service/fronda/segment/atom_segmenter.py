"""The segmenter for a language that has none."""

from collections.abc import Iterator
from itertools import islice

from fronda.segment.normalized_text import NormalizedText
from fronda.segment.protocol import Segment
from fronda.text.atoms import atoms
from fronda.ud.word import Span

_SEGMENT_ATOMS = 1000


class AtomSegmenter:
    """Makes each atom a token and ends no sentence. It proposes cuts to a model that finds the words itself."""

    def segment(self, text: str) -> Iterator[Segment]:
        normalized = NormalizedText(text)
        offset = normalized.source_offset
        spans: Iterator[Span] = ((offset(start), offset(end), ()) for start, end in atoms(normalized.text))
        while some := list(islice(spans, _SEGMENT_ATOMS)):
            yield Segment(some, False)

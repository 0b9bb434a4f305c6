"""From a request's sources to sentences with words and a language, within the limits.

All the text of one model and language is segmented in one pass, however many documents or items it is from.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import NamedTuple

from fronda.errors import InputError
from fronda.pipeline.catalog import Model, Routing
from fronda.pipeline.limits import Limits
from fronda.pipeline.request import Request
from fronda.pipeline.source import CONTEXT_WORDS, Source
from fronda.segment.atom_segmenter import AtomSegmenter
from fronda.segment.batching import Text
from fronda.segment.keep_whole import KeepWhole
from fronda.segment.protocol import Segment, sentence_spans, shifted
from fronda.text.atoms import is_blank
from fronda.text.detection import Choice
from fronda.text.lines import LINE_BREAK, PARAGRAPH_BREAK
from fronda.text.splitting import split
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Span

_CONTEXT = 1500  # characters before a range that can bear on its cuts


class InputSentence(NamedTuple):
    """A sentence of the request, before it is parsed."""

    sentence: Sentence
    place: dict[str, int]
    """Its item, line or document, for errors."""
    has_given_words: bool = False
    may_be_split: bool = False


@dataclass(slots=True)
class _Part:
    """An item, or a run of paragraphs in one language."""

    choice: Choice
    place: dict[str, int]
    raw: str = ""
    """What is to be segmented."""
    offset: int = 0
    """Where that begins in its source."""
    sentences: list[Sentence] = field(default_factory=list)


class Intake:
    """Segments one request, counting its words against the limits as it goes."""

    def __init__(
        self,
        request: Request,
        sources: Sequence[Source],
        routings: Sequence[Routing],
        limits: Mapping[str, Limits],
        check_cancelled: Callable[[], None],
    ) -> None:
        self._request, self.keep_whole = request, KeepWhole(request.keep_whole)
        self._limits, self._check_cancelled = limits, check_cancelled
        self._sources = [
            (source, list(self._parts(source, routing))) for source, routing in zip(sources, routings)
        ]
        models, groups = dict[str, Model](), defaultdict[tuple[str, str | None], list[_Part]](list)
        for (_, own), routing in zip(self._sources, routings):
            models[routing.model.name] = routing.model
            for part in (part for part in own if not is_blank(part.raw)):
                groups[routing.model.name, part.choice.lang].append(part)
        self._groups = [(parts, limits[name]) for (name, _), parts in groups.items()]
        self.texts = [self._text(models[name], lang, parts) for (name, lang), parts in groups.items()]
        """What is to be segmented: one for each model and language."""

    def sentences(self, segmented: Mapping[Text, list[Segment]]) -> list[list[InputSentence]]:
        """For each source."""
        for text, (parts, limits) in zip(self.texts, self._groups):
            segments = self._segments(text, segmented.get(text))
            (_running_text if self._request.sentences is None else _items)(parts, segments, limits)
        return [list(_labelled(source, own)) for source, own in self._sources]

    def _parts(self, source: Source, routing: Routing) -> Iterator[_Part]:
        limits = self._limits[routing.model.name]
        if source.text is not None:
            limits.words -= CONTEXT_WORDS * bool(source.range)
            low, high = _paragraphs_around(source.text, source.wanted)
            for choice, run in groupby(zip(routing.choices, source.passages), lambda pair: pair[0]):
                passages = [passage for _, passage in run]
                start, end = max(low, passages[0].start), min(high, passages[-1].end)
                yield _Part(choice, source.place, source.text[start:end], start)
        for i, item in list(enumerate(source.items or ()))[source.wanted]:
            self._check_cancelled()
            if isinstance(item, str):
                yield _Part(routing.choices[i], {"item": i}, item, sentences=[Sentence(item)])
            else:
                limits.count_sentence(len(item), {"item": i})
                yield _Part(routing.choices[i], {"item": i}, sentences=[Sentence.from_words(item)])
        for sentence in source.conllu or ():
            self._check_cancelled()
            limits.count_sentence(len(sentence.words), place := {"line": conllu.line_of(sentence, 1)})
            yield _Part(routing.choices[0], place, sentences=[sentence])

    def _text(self, model: Model, lang: str | None, parts: list[_Part]) -> Text:
        """Runs of paragraphs are joined as paragraphs, and raw items as lines."""
        has_items = self._request.sentences is not None
        finds_words = self._request.tokenizer == "model" and has_items
        if not (segmenter := model.segmenters.get(lang or "") or (AtomSegmenter() if finds_words else None)):
            raise InputError(
                f"{model.name} has no segmenter for {lang!r}; send lists of words or conllu, or train one"
            )
        if not has_items:
            return Text(segmenter, "\n\n".join(part.raw for part in parts), self._request.line_breaks)
        lines = (LINE_BREAK.sub(lambda match: " " * len(match[0]), part.raw) for part in parts)
        return Text(segmenter, "\n".join(lines), "end")

    def _segments(self, text: Text, found: list[Segment] | None) -> Iterator[Segment]:
        segments = text.segmenter.segment(text.text, text.line_breaks) if found is None else iter(found)
        for segment in self.keep_whole.apply(segments, text.text, text.line_breaks):
            self._check_cancelled()
            yield segment


def _running_text(parts: list[_Part], segments: Iterator[Segment], limits: Limits) -> None:
    starts = list(accumulate((len(part.raw) + 2 for part in parts), initial=0))

    def counted(segment: Segment) -> Segment:
        limits.count(_words(segment.spans))
        return segment

    for spans in sentence_spans(map(counted, segments)):
        i = bisect_right(starts, spans[0][0]) - 1
        part = parts[i]
        sentence = Sentence.from_spans(part.raw, shifted(spans, part.offset - starts[i]), part.offset)
        most = limits.sentence_words
        part.sentences += split(sentence, most) if len(sentence.words) > most else [sentence]


def _items(parts: list[_Part], segments: Iterator[Segment], limits: Limits) -> None:
    """Each item is one sentence, whatever the segmenter finds."""
    spans = (span for segment in segments for span in segment.spans)
    span, offset = next(spans, None), 0
    for part in parts:
        found = list[Span]()
        while span and span[0] < offset + len(part.raw) and len(found) <= limits.sentence_words:
            found.append(span)
            span = next(spans, None)
        limits.count_sentence(_words(found), part.place)
        part.sentences = [Sentence.from_spans(part.raw, shifted(found, -offset))]
        part.sentences[0].text = part.raw
        offset += len(part.raw) + 1


def _labelled(source: Source, parts: list[_Part]) -> Iterator[InputSentence]:
    is_text, wanted = source.text is not None, source.wanted
    for part in parts:
        for sentence in part.sentences:
            if not is_text or wanted.start <= sentence.tokens[0].start < wanted.stop:
                sentence.lang, sentence.foreign = part.choice
                yield InputSentence(sentence, part.place, not (is_text or part.raw), is_text)


def _paragraphs_around(text: str, wanted: slice) -> tuple[int, int]:
    """The part of the text that bears on the sentences that begin in a range."""
    low = max(0, wanted.start - _CONTEXT)
    breaks = [match.end() for match in PARAGRAPH_BREAK.finditer(text, low, wanted.start)]
    last = (
        len(text[wanted.start : wanted.stop].rstrip()) + wanted.start
        if wanted.stop < len(text)
        else len(text)
    )
    following = PARAGRAPH_BREAK.search(text, last)
    return max([low, *breaks]), following.start() if following else len(text)


def _words(spans: list[Span]) -> int:
    return len(spans) + sum([len(span[2]) - 1 for span in spans if span[2]])

from functools import cache, partial
from types import SimpleNamespace

from fronda.segment.neural.segmenter import NeuralSegmenter, load_network
from fronda.segment.protocol import sentence_spans
from fronda.store.folder import BUNDLED
from fronda.ud.sentence import Sentence

network = cache(load_network)


def bundled(lang, name="multi"):
    return NeuralSegmenter(*network(BUNDLED / f"segmenters/{name}.safetensors"), lang)


def sentences(segmenter, text, line_breaks="auto"):
    return [
        Sentence.from_spans(text, spans) for spans in sentence_spans(segmenter.segment(text, line_breaks))
    ]


def words_only(parser):
    """A back end that stops after segmenting. Its chunks grow only once, so that a short text has several."""
    return SimpleNamespace(submit=partial(parser.backend.submit, words_only=True), chunk_characters=6000)

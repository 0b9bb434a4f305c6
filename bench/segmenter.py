"""The bundled segmenter on one core, with every word new to it."""

import time
from collections.abc import Iterator

from bench.measure import Row, Setup
from fronda.nn import word_embedding
from fronda.segment.loading import load_segmenters
from fronda.store.folder import Adapter

_WORK = "running text to words, one core"


def measure(setup: Setup) -> Iterator[Row]:
    adapter, gold = Adapter.find(setup.pointer), setup.treebank.sentences
    for dtype in ("auto", "float32"):
        segmenter = load_segmenters([adapter], dtype)[adapter.name][setup.treebank.lang]
        rounds = []
        for _ in range(5):
            word_embedding._features.cache_clear()
            began = time.perf_counter()
            list(segmenter.segment(setup.text))
            rounds.append(time.perf_counter() - began)
        yield Row(
            _WORK,
            f"Fronda, {dtype}",
            setup.treebank.words / sorted(rounds)[2],
            note="an empty cache of words",
        )
        began = time.perf_counter()
        for sentence in gold:
            list(segmenter.segment(sentence.text))
        yield Row(
            "one sentence to words",
            f"Fronda, {dtype}",
            1000 * (time.perf_counter() - began) / len(gold),
            "ms",
        )

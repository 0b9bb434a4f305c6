"""The bundled segmenter on one core, from text to the spans of tokens and words."""

from collections.abc import Iterator

from bench.measure import Row, Setup, median_ms
from fronda.nn import word_embedding
from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.segment.loading import load_segmenters
from fronda.segment.protocol import Segmenter
from fronda.store.folder import Adapter

_ROUNDS = 15


def measure(setup: Setup) -> Iterator[Row]:
    adapter, texts = Adapter.find(setup.pointer), [sentence.text for sentence in setup.treebank.sentences]
    reuse_freed_memory(64)  # as a Parser does
    for dtype in ("auto", "float32"):
        segmenter = load_segmenters([adapter], dtype)[adapter.name][setup.treebank.lang]

        def segment(text: str, is_cold: bool = False, segmenter: Segmenter = segmenter) -> None:
            if is_cold:
                word_embedding._features.cache_clear()
            list(segmenter.segment(text))

        for work, is_cold in (
            ("running text, the cache of words empty", True),
            ("the same, with it full", False),
        ):
            ms = median_ms(lambda text, is_cold=is_cold: segment(text, is_cold), [setup.text] * _ROUNDS)
            yield Row(
                work,
                f"Fronda, {dtype}",
                1000 * setup.treebank.words / ms,
                note=f"{setup.treebank.words:,} words",
            )
        yield Row("one sentence", f"Fronda, {dtype}", median_ms(segment, texts), "ms")

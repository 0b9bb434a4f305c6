"""Training and serving both methods on a large base in 4 bits, with the GPU memory that each takes."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

from bench.measure import Row, Setup, median_ms, timed, words
from bench.training import epoch_seconds, one_epoch
from fronda import Parser
from fronda.store.folder import Adapter
from fronda.ud.sentence import Sentence

_SENTENCES = {"paper-7b-ita": 64, "pointer-7b": 560}


def measure(setup: Setup) -> Iterator[Row]:
    base, everything = Adapter.find(setup.bracket).manifest.base, setup.treebank.sentences
    with tempfile.TemporaryDirectory() as folder, _only_free(setup.free_gb):

        def peak() -> str:
            taken = torch.cuda.max_memory_allocated()
            gc.unfreeze()
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            return f"at most {taken / 1e9:.1f} GB"

        for name, count in _SENTENCES.items():
            gold = everything[:count]
            seconds = epoch_seconds(one_epoch(setup, name, gold, base), setup.placement, Path(folder, name))
            yield Row(f"training {name}", "Fronda", words(gold) / seconds, note=peak())
        for model, gold in ((Path(folder, "pointer-7b"), everything), (setup.bracket, everything[:128])):
            row = _serving(setup, Path(model), gold)
            yield replace(row, note=f"{peak()}, {row.note}")


def _serving(setup: Setup, model: Path, gold: list[Sentence]) -> Row:
    with Parser(model, placement=setup.placement) as parser:

        def parse(*sentences: Sentence) -> None:
            parser.parse(sentences=[sentence.forms for sentence in sentences], lang=setup.treebank.lang)

        alone, speed = median_ms(parse, setup.nearest(5)), words(gold) / timed(parse, *gold)[0]
        slots = parser.backend.catalog.models[model.name].method.memory
    note = f"{alone:.0f} ms for one sentence" + f"; beam 4, {slots:,} slots in the KV cache" * bool(slots)
    return Row(f"serving {model.name}, sentences of any length", "Fronda", speed, note=note)


@contextmanager
def _only_free(gigabytes: float) -> Iterator[None]:
    """Let torch allocate only so much, and see only that much as free, so that the card stands in for a smaller one."""
    torch.cuda.empty_cache()
    free, total = torch.cuda.mem_get_info()
    limit = min(free, int(gigabytes * 1e9))
    torch.cuda.set_per_process_memory_fraction(limit / total)
    torch.cuda.reset_peak_memory_stats()
    with patch("torch.cuda.mem_get_info", lambda _: (limit - torch.cuda.memory_reserved(), limit)):
        yield
    torch.cuda.set_per_process_memory_fraction(1.0)

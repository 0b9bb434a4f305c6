"""The bracket method over HTTP, beside `transformers` generate and llama.cpp on the same model."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import suppress

import torch

from bench.measure import CLIENTS, Row, Setup, median_ms, scored, timed
from bench.peers import Missing
from bench.peers.generate import Generate
from bench.peers.llama_cpp import llama_cpp
from bench.processes import Server
from bench.service import send_all, service
from fronda.store.folder import Adapter
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from fronda.ud.word import Arc

_BEAMS = (1, 4)
_SEQUENCES = (32, 128)  # sentences times beams, in the batches that generate is tried with
_MANY, _ONE = "beam {}, many sentences", "beam {}, one sentence"


def measure(setup: Setup) -> Iterator[Row]:
    """Fronda runs just after generate, since a shared machine's speed drifts."""
    adapter = Adapter.find(setup.bracket)
    peers, generate = list(_llama_cpp(setup, adapter)), Generate(adapter, setup.placement)
    generate.parse([min(setup.treebank.sentences, key=lambda sentence: len(sentence.words))], 1)
    peers += [row for beams in _BEAMS for row in _generate(setup, generate, beams)]
    del generate
    gc.collect()
    torch.cuda.empty_cache()
    with service("--model", adapter.path.resolve(), *setup.options) as server:
        for row in (row for beams in _BEAMS for row in _fronda(setup, server, beams)):
            row.against = [peer for peer in reversed(peers) if peer.work == row.work]
            yield from (*row.against, row)


def _fronda(setup: Setup, server: Server, beams: int) -> Iterator[Row]:
    gold, options = setup.nearest(setup.sample_size), {"beam_size": beams, "lang": setup.treebank.lang}

    def parse(sentences: Sequence[Sentence]) -> list[list[Arc]]:
        bodies = [{"sentences": [sentence.forms]} | options for sentence in sentences]
        return [brackets.read(line.decode())[1] for line in send_all(server, bodies, CLIENTS, "bracket")]

    # A GPU captures a graph for each size of step.
    parse(setup.nearest(2 * setup.sample_size)[-CLIENTS if setup.placement.device.type == "cuda" else -2 :])
    yield scored(_MANY.format(beams), "Fronda", gold, *timed(parse, gold), f"{CLIENTS} clients")
    yield Row(_ONE.format(beams), "Fronda", median_ms(lambda s: parse([s]), gold[:3]), "ms")


def _generate(setup: Setup, peer: Generate, beams: int) -> Iterator[Row]:
    """Each batch size is timed on one batch, since generate is slow. Its LAS is of that batch."""
    work, tried = _MANY.format(beams), list[Row]()
    alone = median_ms(lambda sentence: peer.parse([sentence], beams), setup.nearest(3))
    yield Row(_ONE.format(beams), "generate", alone, "ms")
    for size in {min(setup.sample_size, sequences // beams) for sequences in _SEQUENCES}:
        with suppress(torch.OutOfMemoryError):
            batch = setup.nearest(size)
            tried.append(
                scored(work, "generate", batch, *timed(peer.parse, batch, beams), f"batch of {size}")
            )
    yield max(tried, key=lambda row: row.value)


def _llama_cpp(setup: Setup, adapter: Adapter) -> Iterator[Row]:
    """Which type is faster depends on how it was built."""
    gold, many, alone = setup.nearest(setup.sample_size), list[Row](), list[float]()
    try:
        if setup.placement.device.type != "cpu":
            raise Missing("it is run only on a CPU")
        for kind in ("BF16", "Q8_0"):
            with llama_cpp(adapter, kind, CLIENTS) as parse:
                alone.append(median_ms(lambda s: parse([s]), gold[:3]))
                many.append(
                    scored(
                        _MANY.format(1), "llama.cpp", gold, *timed(parse, gold), f"{CLIENTS} clients, {kind}"
                    )
                )
    except Missing as reason:
        yield Row(_MANY.format(1), "llama.cpp", None, note=str(reason))
    else:
        yield max(many, key=lambda row: row.value)
        yield Row(_ONE.format(1), "llama.cpp", min(alone), "ms")

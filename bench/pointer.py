"""The pointer method over HTTP, beside the same adapter in plain `transformers`, and spaCy."""

import json
from collections.abc import Iterator

from bench.measure import CLIENTS, Row, Setup, median_ms, medians, scored, timed, words
from bench.peers import Missing, spacy_it
from bench.peers.plain import Plain
from bench.service import send_all, service
from fronda.store.folder import Adapter

_LARGE, _ONE = "raw text, large requests", "one raw sentence"
_COPIES = 4  # of the text, from two clients
_BATCHES = (16, 64)


def measure(setup: Setup) -> Iterator[Row]:
    adapter, gold = Adapter.find(setup.pointer), setup.treebank.sentences
    plain = Plain(adapter, setup.placement, setup.treebank.lang)
    plain.parse(gold[:32], 32)
    with service("--model", adapter.path.resolve(), *setup.options) as server:
        given = server.parse(sentences=[sentence.forms for sentence in gold], lang=setup.treebank.lang)
        trees = [[(word["head"], word["deprel"]) for word in s["words"]] for s in given["sentences"]]

        def one_round() -> Iterator[Row]:
            yield from _spacy(setup)
            for size in _BATCHES:
                note = f"given words, batches of {size}"
                yield scored(_LARGE, "plain peft", gold, *timed(plain.parse, gold, size), note)
            seconds, answers = timed(send_all, server, [{"text": setup.text}] * _COPIES, 2)
            assert all(json.loads(answer)["sentences"] for answer in answers)
            yield scored(_LARGE, "Fronda", gold, seconds / _COPIES, trees)
            seconds, _ = timed(send_all, server, [{"text": sentence.text} for sentence in gold] * 2, CLIENTS)
            yield Row(f"{CLIENTS} clients, a raw sentence each", "Fronda", 2 * words(gold) / seconds)
            yield Row(_ONE, "bare base", median_ms(plain.bare_forward, setup.nearest(30)), "ms")
            alone = median_ms(lambda s: send_all(server, [{"text": s.text}], 1), setup.nearest(30))
            yield Row(_ONE, "Fronda", alone, "ms")

        spacy, *plains, large, many, bare, one = medians(one_round)
    large.against, one.against = [spacy, max(plains, key=lambda row: row.value)], [bare]
    many.note = f"{many.value / large.value:.0%} of large requests"
    yield from (*large.against, large, many, bare, one)


def _spacy(setup: Setup) -> Iterator[Row]:
    gold = setup.treebank.sentences
    try:
        if setup.treebank.lang != "it":
            raise Missing("its model is for Italian")
        seconds, trees = spacy_it.seconds([s.text for s in gold], 1), spacy_it.arcs([s.forms for s in gold])
        yield scored(_LARGE, "spaCy", gold, seconds, trees, "it_core_news_md, one process")
    except Missing as reason:
        yield Row(_LARGE, "spaCy", None, note=str(reason))

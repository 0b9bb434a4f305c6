"""The pointer method over HTTP, beside the same adapter in plain `transformers`, and spaCy."""

import json
from collections.abc import Iterator

from bench.measure import CLIENTS, Row, Setup, median_ms, scored, timed, words
from bench.peers import Missing, program, spacy_it
from bench.peers.plain import Plain
from bench.service import send_all, service
from fronda.model.device import Placement
from fronda.model.folder import Adapter

_LARGE, _ONE = "raw text, large requests", "one raw sentence"
_COPIES = 4  # of the text, from two clients


def measure(setup: Setup) -> Iterator[Row]:
    adapter, gold = Adapter.find(setup.pointer), setup.treebank.sentences
    *peers, bare = *_spacy(setup), *_plain(setup, adapter)
    with service("--model", adapter.path.resolve(), "--device", setup.device) as server:
        given = server.parse(sentences=[sentence.forms for sentence in gold], lang=setup.treebank.lang)
        trees = [[(word["head"], word["deprel"]) for word in s["words"]] for s in given["sentences"]]
        seconds, answers = timed(send_all, server, [{"text": setup.text}] * _COPIES, 2)
        assert all(json.loads(answer)["sentences"] for answer in answers)
        large = scored(_LARGE, "Fronda", gold, seconds / _COPIES, trees)
        large.against = peers
        yield from (*peers, large)
        seconds, _ = timed(send_all, server, [{"text": sentence.text} for sentence in gold] * 2, CLIENTS)
        many = Row(f"{CLIENTS} clients, a raw sentence each", "Fronda", 2 * words(gold) / seconds)
        many.note = f"{many.value / large.value:.0%} of large requests"
        yield from (many, bare)
        alone = median_ms(lambda sentence: send_all(server, [{"text": sentence.text}], 1), setup.nearest(30))
        yield Row(_ONE, "Fronda", alone, "ms", [bare])


def _spacy(setup: Setup) -> Iterator[Row]:
    gold = setup.treebank.sentences
    try:
        if setup.treebank.lang != "it":
            raise Missing("its model is for Italian")
        seconds, trees = spacy_it.run(
            program("spacy").removesuffix("spacy") + "python", [s.text for s in gold], [s.forms for s in gold]
        )
        yield scored(_LARGE, "spaCy", gold, seconds, trees, "it_core_news_md, one process")
    except Missing as reason:
        yield Row(_LARGE, "spaCy", None, note=str(reason))


def _plain(setup: Setup, adapter: Adapter) -> Iterator[Row]:
    peer, gold = Plain(adapter, Placement.choose(setup.device), setup.treebank.lang), setup.treebank.sentences
    peer.parse(gold[:32], 32)
    tried = [
        scored(_LARGE, "plain peft", gold, *timed(peer.parse, gold, size), f"given words, batches of {size}")
        for size in (16, 64)
    ]
    yield max(tried, key=lambda row: row.value)
    yield Row(_ONE, "bare base", median_ms(peer.bare_forward, setup.nearest(30)), "ms")

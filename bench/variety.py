"""Each format, kind of input and option, over HTTP, to show which is the slowest."""

from collections.abc import Iterator, Sequence
from typing import Any

from bench.measure import Row, Setup, timed, words
from bench.processes import Server
from bench.service import send_all, service
from fronda.store.folder import Adapter
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence

_Case = tuple[str, int, dict[str, Any]]
"""A name, its words, and the request."""


def measure(setup: Setup) -> Iterator[Row]:
    everything = setup.treebank.sentences
    pointer, bracket = (Adapter.find(source) for source in (setup.pointer, setup.bracket))
    some, few = everything[::4], everything[::24]
    one = [form for sentence in everything for form in sentence.forms][:400]
    copies, fits = 240_000 // setup.treebank.words, 20_000 // words(few)
    cases: dict[str, list[_Case]] = {
        pointer.name: [
            *(
                (f"text to {format}", words(some), _text(some) | {"format": format})
                for format in ("json", "conllu", "bracket", "svg")
            ),
            ("raw sentences", words(some), {"sentences": [sentence.text for sentence in some]}),
            ("one long text", 2 * words(everything), _text(everything * 2)),
            (
                "the same, each sentence a document",
                2 * words(everything),
                {"documents": [s.text for s in everything * 2]},
            ),
            ("word lists", words(some), _lists(some)),
            ("CoNLL-U", words(some), {"conllu": conllu.write(some)}),
            ("keep_heads", words(some), {"conllu": conllu.write(some), "keep_heads": True}),
            ("n_best 16", words(some), _lists(some) | {"n_best": 16}),
            ("a 400-word sentence", 400, {"sentences": [one]}),
            ("the same, n_best 16", 400, {"sentences": [one], "n_best": 16}),
            (
                "text, a tenth of the size limit",
                copies // 10 * words(everything),
                _text(everything * (copies // 10)),
            ),
            ("text at the size limit", copies * words(everything), _text(everything * copies)),
        ],
        bracket.name: [
            ("word lists of any length, beam 1", words(few), _lists(few) | {"beam_size": 1}),
            ("the same, beam 4", words(few), _lists(few) | {"beam_size": 4}),
            ("the same, n_best 4", words(few), _lists(few) | {"n_best": 4}),
            ("ten times the input, beam 1", 10 * words(few), _lists(few * 10) | {"beam_size": 1}),
            ("at the size limit, beam 1", fits * words(few), _lists(few * fits) | {"beam_size": 1}),
            ("the model tokenizes, beam 1", words(few), _text(few) | {"beam_size": 1, "tokenizer": "model"}),
            ("a 400-word sentence, beam 1", 400, {"sentences": [one], "beam_size": 1}),
        ],
    }
    models = ["--model", pointer.path.resolve(), "--model", bracket.path.resolve(), *setup.options]
    with service(*models) as server:
        for model, found in cases.items():
            _time(server, model, *found[0])
            yield from (_time(server, model, *case) for case in found)
    with service(*models, "--dtype", "float32") as server:
        for model, ((name, count, body), *_) in cases.items():
            server.parse(**_text(few[:2]), model=model)
            yield _time(server, model, f"{name}, in float32", count, body)


def _text(sentences: Sequence[Sentence]) -> dict[str, Any]:
    return {"text": " ".join(sentence.text for sentence in sentences)}


def _lists(sentences: Sequence[Sentence]) -> dict[str, Any]:
    return {"sentences": [sentence.forms for sentence in sentences]}


def _time(server: Server, model: str, name: str, count: int, case: dict[str, Any]) -> Row:
    body = case | {"model": model}
    seconds, _ = timed(send_all, server, [body], 1, body.pop("format", "json"))
    return Row(name, model, count / seconds, note=f"{count:,} words")

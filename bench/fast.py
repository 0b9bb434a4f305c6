"""The fast model beside spaCy, through each interface. Every figure is from a new process, whose caches are empty."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.measure import CLIENTS, Row, Setup, median_ms, medians, scored, timed, words
from bench.peers import Missing, spacy_it
from bench.processes import clock_output, command
from bench.service import send_all, service
from fronda.store.folder import Adapter

_FILE, _START = "a large file to CoNLL-U", "start to first tree"
_FIRST = "Il cane della vicina abbaiava rumorosamente ai passanti."
_PARTS = 8  # in which a client sends the file, two at a time
_IN_PYTHON = """
import sys, time, fronda
model, device, dtype, first, file, interface = sys.argv[1:]
if interface == "Parser":
    parser = fronda.Parser(model, device=device, dtype=dtype)
    work = lambda text: (sentence.to_conllu() for sentence in parser.stream_text(text))
else:
    import fronda.spacy
    nlp = fronda.spacy.load(model, device=device, dtype=dtype)
    work = lambda text: nlp.pipe(text.split("\\n\\n"))
list(work(first))
began = time.perf_counter()
for _ in work(open(file).read()):
    pass
print(time.perf_counter() - began)
"""


def measure(setup: Setup) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (large := Path(folder, "large.txt")).write_text("\n\n".join(setup.paragraphs))
        (small := Path(folder, "small.txt")).write_text(_FIRST)
        rows = medians(lambda: _one_round(setup, small, large))
    peers = [row for row in rows if row.parser.startswith("spaCy")]
    for row in rows:
        row.against = peers if row.unit == peers[0].unit and row not in peers else []
    rows[-1].against = rows[-2:-1]
    yield from rows


def _one_round(setup: Setup, small: Path, large: Path) -> Iterator[Row]:
    model, count = str(Adapter.find(setup.fast).path.resolve()), words(setup.unseen)
    yield from _spacy(setup)
    parse = [command("fronda"), "parse", "--model", model, *setup.options]
    yield Row(_FILE, "fronda parse", count / clock_output(*parse, small, large)[1], note=f"{count:,} words")
    for work, interface in ((_FILE, "Parser"), ("its paragraphs, by nlp.pipe", "fronda.spacy")):
        script = [
            sys.executable,
            "-c",
            _IN_PYTHON,
            model,
            setup.device,
            setup.dtype,
            _FIRST,
            large,
            interface,
        ]
        yield Row(work, interface, count / float(subprocess.check_output(script)))
    yield from _over_http(setup, model, count)
    yield Row(_START, "import torch", clock_output(sys.executable, "-uc", "import torch; print()")[0], "s")
    yield Row(_START, "fronda parse", clock_output(*parse, small)[0], "s")


def _spacy(setup: Setup) -> Iterator[Row]:
    gold, work = setup.treebank.sentences, "the same text, with no output"
    try:
        if setup.treebank.lang != "it":
            raise Missing("its model is for Italian")
        las = scored(work, "", gold, 1, spacy_it.arcs([sentence.forms for sentence in gold])).las
        yield Row(work, "spaCy", words(setup.unseen) / spacy_it.seconds(setup.paragraphs, 1), las=las)
        yield Row(work, "spaCy, 2 processes", words(setup.unseen) / spacy_it.seconds(setup.paragraphs, 2))
    except Missing as reason:
        yield Row(work, "spaCy", None, note=str(reason))


def _over_http(setup: Setup, model: str, count: int) -> Iterator[Row]:
    gold, size = setup.treebank.sentences, -(-len(setup.paragraphs) // _PARTS)
    parts = [{"text": "\n\n".join(setup.paragraphs[i * size :][:size])} for i in range(_PARTS)]
    for work, format in ((_FILE, "conllu"), ("large requests to JSON", "json")):
        with service("--model", model, *setup.options) as server:
            server.parse(text=_FIRST)
            row = Row(work, "HTTP", count / timed(send_all, server, parts, 2, format)[0])
            if format == "conllu":
                bodies = [{"text": sentence.text} for sentence in gold]
                clients = words(gold) / timed(send_all, server, bodies, CLIENTS)[0]
                given = json.loads(send_all(server, [{"sentences": [s.forms for s in gold]}], 1)[0])
                trees = [[(w["head"], w["deprel"]) for w in s["words"]] for s in given["sentences"]]
                row.las = scored(work, "", gold, 1, trees).las
            else:
                alone = median_ms(lambda s, to=server: send_all(to, [{"text": s.text}], 1), setup.nearest(60))
        yield row
    yield Row(f"{CLIENTS} clients, a raw sentence each", "HTTP", clients)
    yield Row("one raw sentence of 20 words", "HTTP", alone, "ms")

"""The default model through each interface, the start, and memory with every default model at work."""

import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.measure import CLIENTS, Row, Setup, median_ms, timed
from bench.peers import Missing, program
from bench.processes import Server, clock_output, command
from bench.service import resident_mb, send_all, service
from fronda import Parser
from fronda.pipeline.request import Request
from fronda.store.folder import DEFAULT_MODELS, Adapter
from fronda.store.hub import fetch_base

_FILE, _START, _COPIES = "a large file to CoNLL-U", "start to first answer", 3
_LOAD_BASES = """
import sys, torch, transformers
for base in sys.argv[1:]:
    transformers.AutoTokenizer.from_pretrained(base), transformers.AutoModel.from_pretrained(base)
"""


def measure(setup: Setup) -> Iterator[Row]:
    text, count = "\n\n".join([setup.text] * _COPIES), _COPIES * setup.treebank.words
    adapters = list(map(Adapter.find, DEFAULT_MODELS))
    bases = [fetch_base(a.manifest.base, a.manifest.revision) for a in adapters if a.manifest.base]
    yield (
        loading := Row(
            _START, "loading the bases", timed(_run, sys.executable, "-c", _LOAD_BASES, *bases)[0], "s"
        )
    )
    began = time.perf_counter()
    with service(*setup.options) as server, tempfile.TemporaryDirectory() as folder:
        server.parse(text=setup.nearest(1)[0].text)
        yield Row(_START, "fronda serve", time.perf_counter() - began, "s", [loading])
        server.parse(text=setup.text[:20_000])
        yield (http := Row(_FILE, "HTTP", count / timed(send_all, server, [{"text": text}], 1, "conllu")[0]))
        (large := Path(folder, "large.txt")).write_text(text)
        (small := Path(folder, "small.txt")).write_text(setup.nearest(1)[0].text)
        for name, options in (
            ("fronda parse", [*setup.options]),
            ("fronda parse --url", ["--url", server.url]),
        ):
            start, rest = clock_output(command("fronda"), "parse", *options, small, large)
            yield Row(_FILE, name, count / rest, against=[http], note=f"after {start:.1f} s to start")
        yield from _in_python(setup, text, count, http)
        yield _page(setup, server)
        yield _memory(setup, server)


def _run(*arguments: Any) -> None:
    subprocess.run(arguments, check=True, capture_output=True)


def _in_python(setup: Setup, text: str, count: int, http: Row) -> Iterator[Row]:
    with Parser(DEFAULT_MODELS[0], placement=setup.placement) as parser:
        parser.parse(setup.text[:20_000])
        gc.freeze()  # as the service does; this process holds much else
        method, spent = parser.backend.catalog.models[DEFAULT_MODELS[0]].method, list[float]()
        method._encoder.encode = _clocked(method._encoder.encode, spent)
        method._heads.forward = _clocked(method._heads.forward, spent)
        method._heads.relations = _clocked(method._heads.relations, spent)
        seconds, _ = timed(lambda: parser.backend.submit(Request(text=text)).result().write("conllu"))
    yield Row(_FILE, "Parser", count / seconds, against=[http])
    yield Row("all but the model, of that time", "Parser", 100 * (1 - sum(spent) / seconds), "%")


def _clocked(work: Callable[..., Any], spent: list[float]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        seconds, result = timed(work, *arguments)
        spent.append(seconds)
        return result

    return run


def _page(setup: Setup, server: Server) -> Row:
    from playwright.sync_api import sync_playwright  # The other parts run without it.

    work = "one sentence, from the click to its picture"
    draw = """text => new Promise((drawn, failed) => {
        document.getElementById("text").value = text;
        new MutationObserver(() => requestAnimationFrame(drawn)).observe(trees, {childList: true});
        setTimeout(() => failed(new Error("nothing was drawn")), 10000);
        document.getElementById("parse").click();
    })"""
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
            page.goto(server.url, wait_until="networkidle")
            return Row(
                work, "the page", median_ms(lambda s: page.evaluate(draw, s.text), setup.nearest(15)), "ms"
            )
    except Missing as reason:
        return Row(work, "the page", None, note=str(reason))


def _memory(setup: Setup, server: Server) -> Row:
    bodies = [
        {"text": s.text, "model": name, "lang": "it"}
        for s in setup.treebank.sentences[:CLIENTS]
        for name in DEFAULT_MODELS
    ]
    with ThreadPoolExecutor() as threads:
        load, peak = threads.submit(send_all, server, [{"text": setup.text}, *bodies], CLIENTS), 0.0
        while not load.done():
            peak = max(peak, resident_mb(server))
            time.sleep(0.2)
        load.result()
    return Row(f"peak memory, all default models, {CLIENTS} clients", "fronda serve", peak, "MB")

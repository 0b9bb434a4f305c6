"""Fronda beside its peers, in one run on the same sentences and cores."""

import gc
import tempfile
from pathlib import Path
from typing import Annotated

import torch
import typer

from bench import bracket, fast, gpu, interfaces, memory, pointer, report, segmenter, training, variety
from bench.large import random_7b
from bench.measure import Row, Setup
from fronda.runtime import in_thread
from fronda.store.folder import Adapter
from fronda_trainer.treebank import Treebank

PARTS = {
    part.__name__.partition(".")[2]: part
    for part in (fast, pointer, bracket, segmenter, interfaces, variety, memory, training, gpu)
}


def main(
    treebank: Path,
    part: Annotated[
        list[str] | None, typer.Option(help=f"Of {', '.join(PARTS)}; all but gpu by default.")
    ] = None,
    bracket_model: str = "bracket-it",
    pointer_model: str = "pointer-multi",
    fast_model: str = "pointer-fast",
    corpus: Annotated[
        list[Path] | None, typer.Option(help="Treebanks with much more text, for the fast and memory parts.")
    ] = None,
    random_layers: Annotated[
        int, typer.Option(help="Make the bracket model of random weights in 7B's shape, which has 32.")
    ] = 0,
    sentences: Annotated[int, typer.Option(help="For the bracket part.")] = 128,
    device: str = "auto",
    dtype: str = "auto",
    free_gb: Annotated[float, typer.Option(help="Of the card's memory, for the gpu part. A T4 has 15.")] = 15,
    out: Annotated[
        Path | None, typer.Option(help="By default docs, or build for a model or device of your own.")
    ] = None,
) -> None:
    if unknown := set(part or ()) - PARTS.keys():
        raise typer.BadParameter(f"no part is called {unknown.pop()}")
    setup = Setup(Treebank.read(treebank), bracket_model, pointer_model, device, dtype, sentences, free_gb)
    setup.corpus, setup.fast = corpus or [treebank], fast_model
    choices, found = (bracket_model, pointer_model, fast_model, random_layers, device, dtype), {}
    is_usual = choices == ("bracket-it", "pointer-multi", "pointer-fast", 0, "auto", "auto")
    out = out or Path("docs" if is_usual else "build")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        if random_layers:
            like = Adapter.find(bracket_model)
            setup.bracket = str(random_7b(Path(folder), like, setup.placement, random_layers))
        for name in part or [name for name in PARTS if name != "gpu"]:
            # A thread's OpenMP threads end with it, and so do not slow down the next part.
            found[name] = in_thread(lambda name=name: _rows(name, setup)).result()
            report.write_tables(found, out / "speed.md")
    if found.keys() >= {"fast", "pointer", "bracket"}:
        report.plot(found, out / "speed.svg")


def _rows(name: str, setup: Setup) -> list[Row]:
    rows = []
    gc.collect()
    torch.cuda.empty_cache()
    for row in PARTS[name].measure(setup):
        print(report.line(row), flush=True)
        rows.append(row)
    return rows


if __name__ == "__main__":
    typer.run(main)

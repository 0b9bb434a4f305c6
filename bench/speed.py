"""Fronda over HTTP beside `transformers` generate: one run, the same model, sentences and cores."""

import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import typer

from bench.generate import Generate
from bench.service import resident_mb, send_all, service
from fronda.model.device import Placement
from fronda.model.folder import Adapter
from fronda.ud import brackets
from fronda.ud.sentence import Sentence
from fronda_trainer.treebank import Treebank


def words_a_second(sentences: Sequence[Sentence], work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return sum(len(sentence.words) for sentence in sentences) / (time.perf_counter() - began), result


def main(treebank: Path, model: str = "bracket-it", sentences: int = 128, device: str = "auto") -> None:
    everything = Treebank.read(treebank)
    shuffled = random.Random(0).sample(everything.sentences, len(everything.sentences))
    gold = shuffled[:sentences]

    peer = Generate(Adapter.find(model), Placement.choose(device))
    peer.parse([min(shuffled, key=lambda sentence: len(sentence.words))], 16, 1)
    baseline, malformed = words_a_second(gold, lambda: peer.parse(gold, 16, 1))
    print("| parser | work | words/s | ratio | not a tree over the words |\n|---|---|---:|---:|---:|")
    print(
        f"| generate | beam 1, batches of 16 | {baseline:.0f} | 1.0 | {malformed} |",
        flush=True,
    )
    peer = None

    with service(
        "--model", Path(model).resolve() if Path(model).is_dir() else model, "--device", device
    ) as server:

        def ask(sentences: Sequence[Sentence], beams: int, clients: int) -> list[bytes]:
            items = [sentence.forms for sentence in sentences]
            groups = [items] if clients == 1 else [[item] for item in items]
            bodies = [{"sentences": group, "beam_size": beams, "lang": everything.lang} for group in groups]
            return b"".join(send_all(server, bodies, clients, "bracket")).splitlines()

        ask([sentence for sentence in shuffled if len(sentence.words) < 10][-8:], 1, 1)
        trees = []
        for beams, clients in ((1, 1), (1, 64), (4, 1)):
            speed, found = words_a_second(gold, partial(ask, gold, beams, clients))
            malformed = sum(
                brackets.read(tree.decode())[0] != s.forms for tree, s in zip(found, gold, strict=True)
            )
            work = f"beam {beams}, " + (
                "one request" if clients == 1 else f"{clients} clients, a sentence each"
            )
            print(f"| Fronda | {work} | {speed:.0f} | {speed / baseline:.1f} | {malformed} |", flush=True)
            trees.append(found)
        print(
            f"\nTrees that differ between the two batchings at beam 1: {sum(map(bytes.__ne__, *trees[:2]))}"
        )
        print(f"Fronda's resident memory: {resident_mb(server):.0f} MB")


if __name__ == "__main__":
    typer.run(main)

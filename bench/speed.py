"""Fronda over HTTP beside `transformers` generate: one run, the same model, sentences and cores."""

import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import typer

from bench.generate import Generate
from bench.service import resident_mb, send_all, service
from fronda.model.device import Placement
from fronda.model.folder import Adapter
from fronda.ud.sentence import Sentence
from fronda_trainer.treebank import Treebank


def words_a_second(sentences: Sequence[Sentence], work: Callable[[], object]) -> tuple[float, object]:
    began = time.perf_counter()
    result = work()
    return sum(len(sentence.words) for sentence in sentences) / (time.perf_counter() - began), result


def main(treebank: Path, model: str = "bracket-it", sentences: int = 128, device: str = "auto") -> None:
    everything = Treebank.read(treebank)
    shuffled = random.Random(0).sample(everything.sentences, len(everything.sentences))
    gold, warm_up = shuffled[:sentences], shuffled[-8:]

    peer = Generate(Adapter.find(model), Placement.choose(device))
    peer.parse(warm_up[:1], 16, 1)
    baseline, malformed = words_a_second(gold, lambda: peer.parse(gold, 16, 1))
    print("| parser | work | words/s | ratio | not a tree over the words |\n|---|---|---:|---:|---:|")
    print(
        f"| generate | beam 1, batches of 16 | {baseline:.0f} | 1.0 | {malformed} of {len(gold)} |",
        flush=True,
    )
    peer = None

    with service(
        "--model", Path(model).resolve() if Path(model).is_dir() else model, "--device", device
    ) as server:

        def ask(sentences: Sequence[Sentence], beams: int, clients: int) -> None:
            items = [sentence.forms for sentence in sentences]
            groups = [items] if clients == 1 else [[item] for item in items]
            send_all(
                server,
                [{"sentences": g, "beam_size": beams, "lang": everything.lang} for g in groups],
                clients,
            )

        ask(warm_up, 1, 1)
        for beams, clients in ((1, 1), (1, 64), (4, 1), (4, 64)):
            speed, _ = words_a_second(gold, partial(ask, gold, beams, clients))
            work = f"beam {beams}, " + (
                "one request" if clients == 1 else f"{clients} clients, a sentence each"
            )
            print(f"| Fronda | {work} | {speed:.0f} | {speed / baseline:.1f} | |", flush=True)
        print(f"\nFronda's resident memory: {resident_mb(server):.0f} MB")


if __name__ == "__main__":
    typer.run(main)

"""200 clients for ten minutes. Some leave early; every other one must get the answer to its own request."""

import asyncio
import json
import random
import statistics
import time
from collections import Counter
from pathlib import Path

import typer

from bench.processes import Server, wait_for
from bench.service import Connection, resident_mb, service
from fronda.ud import tree
from fronda.ud.document import Answer
from fronda.ud.sentence import Sentence
from fronda_trainer.treebank import Treebank

PATIENCE = 600  # seconds, after which a request counts as timed out


class Soak:
    """The clients of one soak test, and their counts."""

    def __init__(self, server: Server, sentences: list[list[str]], seconds: float) -> None:
        self.server, self.sentences, self.end = server, sentences, time.monotonic() + seconds
        self.models = [model["name"] for model in server.client.get("/models").json()["models"]]
        self.counts, self.latencies, self.memory = Counter[str](), list[float](), list[float]()

    async def run(self, clients: int) -> None:
        await asyncio.gather(self.watch(), *(self.client(random.Random(i)) for i in range(clients)))

    async def watch(self) -> None:
        while time.monotonic() < self.end:
            await asyncio.sleep(1)
            self.memory.append(resident_mb(self.server))

    async def client(self, rng: random.Random) -> None:
        while time.monotonic() < self.end:
            # A word that was never seen marks each sentence as this request's, and tries every cache.
            chosen = rng.sample(self.sentences, rng.choice([1] * 17 + [2, 3, 8]))
            items = [[f"q{rng.getrandbits(32):x}", *words] for words in chosen]
            body = {
                "sentences": items,
                "model": rng.choice(self.models),
                "beam_size": rng.choice([1, 1, 2, 4]),
            }
            leaves, began = rng.random() < 0.1, time.monotonic()
            self.counts["sent"] += 1
            try:
                async with Connection(self.server.url) as connection:
                    pending = connection.parse(body | {"lang": "it"})
                    status, headers, answer = await asyncio.wait_for(
                        pending, rng.uniform(0, 5) if leaves else PATIENCE
                    )
            except TimeoutError:
                self.counts["left" if leaves else "timed out"] += 1
                continue
            except (OSError, EOFError):
                self.counts["lost"] += 1
                continue
            if status == 200:
                self.latencies.append(time.monotonic() - began)
                self.check(items, Answer.from_dict(json.loads(answer)).sentences)
            else:
                self.counts[f"status {status}"] += 1
                await asyncio.sleep(int(headers.get("retry-after", 0)))

    def check(self, items: list[list[str]], sentences: list[Sentence]) -> None:
        are_trees = not any(tree.fault(sentence.words) for sentence in sentences)
        is_own = are_trees and [sentence.forms for sentence in sentences] == items
        self.counts["answered" if is_own else "wrong"] += 1
        self.counts["words"] += sum(map(len, items))


def main(treebank: Path, minutes: float = 10, clients: int = 200) -> None:
    sentences = [sentence.forms for sentence in Treebank.read(treebank).sentences]
    with service() as server:
        soak, began = Soak(server, sentences, 60 * minutes), time.monotonic()
        asyncio.run(soak.run(clients))
        seconds = time.monotonic() - began
        wait_for(
            lambda: server.metric("fronda_cache_use_ratio") + server.metric("fronda_queue_use_ratio") == 0
        )
    fifth, percentiles = len(soak.memory) // 5, statistics.quantiles(soak.latencies, n=100)
    print(dict(soak.counts), f"in {seconds:.0f} s; every cache slot came back")
    print("latency p50, p95, p99 in s:", *(f"{percentiles[p - 1]:.1f}" for p in (50, 95, 99)))
    print("peak resident MB by fifths:", *(f"{max(soak.memory[i * fifth :][:fifth]):.0f}" for i in range(5)))
    raise typer.Exit(bool(soak.counts.keys() - {"sent", "left", "answered", "words", "status 429"}))


if __name__ == "__main__":
    typer.run(main)

"""The fast model's memory while `fronda parse` reads ten million words, with new ones in every paragraph."""

import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import psutil

from bench.measure import Row, Setup, words
from bench.processes import command

_WORDS = 10_000_000


def measure(setup: Setup) -> Iterator[Row]:
    rng, sizes = random.Random(0), list[float]()
    count = _WORDS * len(setup.paragraphs) // words(setup.unseen)
    with tempfile.TemporaryDirectory() as folder:
        with (file := Path(folder, "large.txt")).open("w") as text:
            for _, paragraph in zip(range(count), cycle(setup.paragraphs)):
                new = "".join(rng.choices("abcdefgilmnoprstuvz", k=7))
                text.write(f"Il {new}o {new[::-1]}ava. {paragraph}\n\n")
        arguments = [command("fronda"), "parse", "--model", setup.fast, *setup.options, file]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
                time.sleep(0.5)
    assert process.returncode == 0
    fifths = ", ".join(f"{max(sizes[i * len(sizes) // 5 :][: len(sizes) // 5]):.0f}" for i in range(5))
    yield Row(
        "peak memory on ten million words", "fronda parse", max(sizes), "MB", note=f"by fifths: {fifths}"
    )

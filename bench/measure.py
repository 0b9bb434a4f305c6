"""What the parts of the benchmark share: their input, the clock, and a row of the table."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fronda.nn.device import Placement
from fronda.ud.sentence import Sentence
from fronda.ud.word import Arc
from fronda_trainer.treebank import Treebank

CLIENTS = 64
SPEED = "words/s"
_ROUNDS = 3


@dataclass
class Row:
    """One measurement, and the peers' that it is compared `against`."""

    work: str
    parser: str
    value: float | None
    """None for a peer that was skipped."""
    unit: str = SPEED
    against: Sequence["Row"] = ()
    las: float | None = None
    note: str = ""


@dataclass
class Setup:
    """The treebank, the models and the device that a run measures."""

    treebank: Treebank
    bracket: str
    pointer: str
    device: str
    dtype: str
    sample_size: int
    free_gb: float
    corpus: Sequence[Path] = ()
    """Treebanks whose text the fast model has not met."""
    fast: str = "pointer-fast"

    @property
    def placement(self) -> Placement:
        return Placement.choose(self.device, self.dtype)

    @property
    def options(self) -> list[str]:
        """The same, for a command."""
        return ["--device", self.device, "--dtype", self.dtype]

    def nearest(self, count: int) -> list[Sentence]:
        """The sentences whose length is nearest to 20 words, as they would meet in a sorted corpus."""
        return sorted(self.treebank.sentences, key=lambda sentence: abs(len(sentence.words) - 20))[:count]

    @cached_property
    def unseen(self) -> list[Sentence]:
        return [sentence for path in self.corpus for sentence in Treebank.read(path).sentences]

    @cached_property
    def paragraphs(self) -> list[str]:
        """The text of `unseen`, four sentences at a time."""
        return [" ".join(s.text for s in self.unseen[i : i + 4]) for i in range(0, len(self.unseen), 4)]

    @cached_property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.treebank.sentences)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


def median_ms(work: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return 1000 * statistics.median(timed(work, item)[0] for item in inputs)


def medians(one_round: Callable[[], Iterable[Row]]) -> list[Row]:
    """Each row's median over rounds in which all take their turn, since a shared machine's speed drifts."""
    rounds = [list(one_round()) for _ in range(_ROUNDS)]
    return [sorted(rows, key=lambda row: row.value or 0)[_ROUNDS // 2] for rows in zip(*rounds, strict=True)]


def words(sentences: Iterable[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def scored(
    work: str,
    parser: str,
    gold: Sequence[Sentence],
    seconds: float,
    trees: Sequence[list[Arc] | None],
    note: str = "",
) -> Row:
    """LAS as the official scorer counts it for given words. What is not a tree has no word right."""
    right = sum(
        head == true_head and label.partition(":")[0] == true_label.partition(":")[0]
        for sentence, arcs in zip(gold, trees, strict=True)
        for (head, label), (true_head, true_label) in zip(arcs or (), sentence.arcs)
    )
    if malformed := list(trees).count(None):
        note += f"; {malformed} of {len(gold)} outputs are no tree"
    return Row(work, parser, words(gold) / seconds, las=100 * right / words(gold), note=note)

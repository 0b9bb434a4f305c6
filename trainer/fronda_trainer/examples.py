"""From sentences to batches of tokens, and the tables that the manifest keeps of the training data."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

from fronda.bracket import prompt as prompts
from fronda.bracket.vocabulary import Vocabulary
from fronda.model.manifest import Prompt
from fronda.text.standin import stand_in
from fronda.ud import tree
from fronda.ud.sentence import Sentence
from fronda_trainer.recipe import Training

IGNORE = -100


class Example(NamedTuple):
    question: list[int]
    answer: list[int]

    @property
    def length(self) -> int:
        return len(self.question) + len(self.answer)


class Pair(NamedTuple):
    """One sentence under each of the two prompts."""

    words: Example
    raw: Example


def encode(sentences: Iterable[Sentence], prompt: Prompt, vocabulary: Vocabulary, limit: int) -> list[Pair]:
    """The sentences that take at most `limit` tokens under both prompts."""
    pairs = []
    for sentence in sentences:
        answer = [*vocabulary.split(prompts.answer(prompt, sentence)), vocabulary.end]
        words, raw = (vocabulary.encode(prompts.question(prompt, sentence, raw)) for raw in (False, True))
        pairs.append(Pair(Example(words, answer), Example(raw, answer)))
    return [pair for pair in pairs if max(pair.words.length, pair.raw.length) <= limit]


def epoch(
    pairs: Sequence[Pair], training: Training, rng: random.Random, together: int = 1
) -> list[list[Example]]:
    """Every sentence once, under one prompt, in shuffled batches of like length.

    Each run of `together` batches has about one length, so that processes do not wait for each other.
    """
    examples = [pair.raw if rng.random() < training.raw_share else pair.words for pair in pairs]
    rng.shuffle(examples)
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: -example.length):
        last = batches[-1] if batches else []
        if last and len(last) < min(training.batch_sentences, training.batch_tokens // last[0].length):
            last.append(example)
        else:
            batches.append([example])
    runs = [batches[i : i + together] for i in range(0, len(batches), together)]
    rng.shuffle(runs)
    return [batch for run in sorted(runs, key=len, reverse=True) for batch in run]


def collate(batches: Sequence[Sequence[Example]]) -> dict[str, torch.Tensor]:
    """`input_ids` and the `labels` that follow them, both [sentences, tokens]. Only the tree has labels.

    Padding is on the right, where causal attention never looks, so there is no mask.
    """
    examples = [example for batch in batches for example in batch]
    width = -(-(max(example.length for example in examples) - 1) // 8) * 8  # Few shapes, few kernels.
    ids = torch.zeros(len(examples), width, dtype=torch.long)
    labels = torch.full_like(ids, IGNORE)
    for row, example in enumerate(examples):
        ids[row, : example.length - 1] = torch.tensor(example.question + example.answer[:-1])
        labels[row, len(example.question) - 1 : example.length - 1] = torch.tensor(example.answer)
    return {"input_ids": ids, "labels": labels}


def labels(sentences: Iterable[Sentence]) -> set[str]:
    return {label for sentence in sentences for _, label in tree.lift(sentence.arcs)}


def multiwords(sentences: Iterable[Sentence]) -> dict[str, list[str]]:
    """The commonest words of each multiword token."""
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence in sentences:
        for token in sentence.tokens:
            if parts := sentence.parts(token):
                seen[stand_in(token.text).lower()][tuple(stand_in(part).lower() for part in parts)] += 1
    return {text: list(parts.most_common(1)[0][0]) for text, parts in sorted(seen.items())}

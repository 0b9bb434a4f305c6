"""Teaching a LLaMA to write trees: the loss is on the tree's tokens alone."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

from fronda.bracket import habits
from fronda.bracket import prompt as prompts
from fronda.bracket.grammar import Grammar, Spelling
from fronda.bracket.lattice import Lattice
from fronda.bracket.vocabulary import Vocabulary
from fronda.errors import InputError
from fronda.model.folder import HABITS
from fronda.model.loading import load_tokenizer
from fronda.model.shapes import ROWS, rounded
from fronda.text.standin import stand_in
from fronda.ud import tree
from fronda.ud.sentence import Sentence
from fronda_trainer.course import IGNORE
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank
from fronda_trainer.weights import save_table

_HABIT_SENTENCES = 6000  # at most; more would add only rare contexts


class Example(NamedTuple):
    questions: Sequence[list[int]]
    """Under the prompt for given words, and under that for raw text; or just the one that was drawn."""
    answer: list[int]

    @property
    def length(self) -> int:
        return max(map(len, self.questions)) + len(self.answer)


class BracketCourse:
    task_type: str | None = "CAUSAL_LM"

    def __init__(self, run: Run) -> None:
        assert run.recipe.prompt
        self._prompt, self._training, self._sentences = run.recipe.prompt, run.recipe.training, run.sentences
        self.manifest = run.manifest(
            (label for sentence in run.sentences for _, label in tree.lift(sentence.arcs)),
            multiwords=(run.start.manifest.multiwords if run.start else {}) | _multiwords(run.sentences),
        )
        self.heads = torch.nn.Module()
        self._vocabulary = Vocabulary(load_tokenizer(self.manifest))
        self._seen: torch.Tensor | None = None

    def encode(self, sentence: Sentence, treebank: Treebank) -> Example:
        vocabulary = self._vocabulary
        questions = [
            vocabulary.encode(prompts.question(self._prompt, sentence, raw)) for raw in (False, True)
        ]
        return Example(questions, [*self._answer(sentence), vocabulary.end])

    def vary(self, example: Example, rng: random.Random) -> Example:
        return example._replace(questions=[example.questions[rng.random() < self._training.raw_share]])

    def attach(self, base: Any, examples: Iterable[Example]) -> None:
        self._head, self._device = base.lm_head, base.device
        if self._device.type == "cpu":
            base.set_attn_implementation("eager")  # The backward pass of SDPA is slow on a CPU.
        if self._training.softmax == "seen":
            if hasattr(self._head, "lora_A"):
                raise InputError('a LoRA on lm_head needs softmax = "vocabulary" in the recipe')
            tokens = {token for example in examples for token in example.answer}
            self._seen = torch.tensor(sorted(tokens), device=self._device)
            self._rows = self._head.weight[self._seen]

    def loss(self, model: Any, examples: Sequence[Example]) -> torch.Tensor:
        ids, labels = (tensor.to(self._device) for tensor in collate(examples))
        output = model(
            input_ids=ids, use_cache=False, logits_to_keep=ids.new_empty(0), output_hidden_states=True
        )
        scored = labels != IGNORE
        hidden, targets = output.hidden_states[-1][scored], labels[scored]  # [tokens of the trees, ...]
        if self._seen is None:
            return F.cross_entropy(self._head(hidden).float(), targets)
        return F.cross_entropy(F.linear(hidden, self._rows).float(), torch.searchsorted(self._seen, targets))

    def write(self, folder: Path) -> None:
        spelling = Spelling(self._vocabulary, self.manifest.labels)
        trees = (
            (Grammar(spelling, Lattice(sentence, self._prompt)), self._answer(sentence))
            for sentence in self._sentences[:: 1 + len(self._sentences) // _HABIT_SENTENCES]
        )
        save_table(habits.learn(trees), folder / HABITS)

    def calibrate(self, gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
        """A bracket model gives no confidences."""

    def _answer(self, sentence: Sentence) -> list[int]:
        return self._vocabulary.split(prompts.answer(self._prompt, sentence))


def collate(examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    """Tokens, and the labels that follow them, both [sentences, tokens]. Only the tree has labels.

    Padding is on the right, where causal attention never looks, so there is no mask.
    """
    width = rounded(max(example.length for example in examples) - 1, ROWS)
    ids = torch.zeros(len(examples), width, dtype=torch.long)
    labels = torch.full_like(ids, IGNORE)
    for row, ((question,), answer) in enumerate(examples):
        end = len(question) + len(answer) - 1
        ids[row, :end] = torch.tensor(question + answer[:-1])
        labels[row, len(question) - 1 : end] = torch.tensor(answer)
    return ids, labels


def _multiwords(sentences: Iterable[Sentence]) -> dict[str, list[str]]:
    """The commonest words of each multiword token."""
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence in sentences:
        for token in sentence.tokens:
            if parts := sentence.parts(token):
                seen[stand_in(token.text).lower()][tuple(stand_in(part).lower() for part in parts)] += 1
    return {text: list(parts.most_common(1)[0][0]) for text, parts in sorted(seen.items())}

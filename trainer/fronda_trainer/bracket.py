"""The bracket method's training objective: next-token cross-entropy, on the tree's tokens alone."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

from fronda.errors import InputError
from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.draft import DraftTable
from fronda.methods.bracket.grammar import Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.nn.backbones.decoder import check_against_transformers
from fronda.nn.backbones.loading import load_tokenizer
from fronda.nn.shapes import ROWS, rounded
from fronda.store.folder import DRAFT_TABLE
from fronda.text.normalize import normalize_word
from fronda.ud import tree
from fronda.ud.sentence import Sentence
from fronda_trainer.objective import IGNORE
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank
from fronda_trainer.weights import save_table

_DRAFT_SENTENCES = 6000  # at most, for the draft table; more would add only rare contexts
_DRAFT_MIN_COUNT = 4


class Example(NamedTuple):
    """The tokens of one sentence's prompts, and of its tree."""

    questions: Sequence[list[int]]
    """Under the prompt for given words, and under that for raw text; or just the one that was drawn."""
    answer: list[int]

    @property
    def length(self) -> int:
        return max(map(len, self.questions)) + len(self.answer)


class BracketObjective:
    """Trains a decoder's LoRA to write trees, from given words and from raw text."""

    task_type: str | None = "CAUSAL_LM"

    def __init__(self, run: Run) -> None:
        assert run.recipe.prompt
        self._prompt, self._training, self._sentences = run.recipe.prompt, run.recipe.training, run.sentences
        self.manifest = run.manifest(
            (label for sentence in run.sentences for _, label in tree.lift(sentence.arcs)),
            open_subtypes=bool(run.start and run.start.manifest.open_subtypes),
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

    def sample(self, example: Example, rng: random.Random) -> Example:
        return example._replace(questions=[example.questions[rng.random() < self._training.raw_share]])

    def attach(self, base: Any, examples: Iterable[Example]) -> None:
        check_against_transformers(base)
        self._body, self._head, self._device = base.base_model, base.get_output_embeddings(), base.device
        if self._device.type == "cpu":
            base.set_attn_implementation("eager")  # The backward pass of SDPA is slow on a CPU.
        if self._training.softmax == "seen":
            if hasattr(self._head, "lora_A"):
                raise InputError('a LoRA on lm_head needs softmax = "vocabulary" in the recipe')
            tokens = {token for example in examples for token in example.answer}
            self._seen = torch.tensor(sorted(tokens), device=self._device)
            bias = self._head.bias
            self._rows = self._head.weight[self._seen], None if bias is None else bias[self._seen]

    def loss(self, examples: Sequence[Example]) -> torch.Tensor:
        ids, labels = (tensor.to(self._device) for tensor in collate(examples))
        states = self._body(input_ids=ids, use_cache=False).last_hidden_state
        scored = labels != IGNORE
        hidden, targets = states[scored], labels[scored]  # [tokens of the trees, ...]
        if self._seen is None:
            return F.cross_entropy(self._head(hidden).float(), targets)
        return F.cross_entropy(F.linear(hidden, *self._rows).float(), torch.searchsorted(self._seen, targets))

    def write(self, folder: Path) -> None:
        tries = TokenTries(self._vocabulary, self.manifest.labels, self.manifest.open_subtypes)
        table = DraftTable(min_count=_DRAFT_MIN_COUNT)
        for sentence in self._sentences[:: 1 + len(self._sentences) // _DRAFT_SENTENCES]:
            table.observe_tree(Grammar(tries, Lattice(sentence, self._prompt)), self._answer(sentence))
        save_table(dict(sorted(table.entries.items())), folder / DRAFT_TABLE)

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
                seen[normalize_word(token.text).lower()][
                    tuple(normalize_word(part).lower() for part in parts)
                ] += 1
    return {text: list(parts.most_common(1)[0][0]) for text, parts in sorted(seen.items())}

"""The pointer's training objective: cross-entropy on each word's head, its relation, and each tag column."""

import random
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from fronda.methods.pointer.heads import Heads
from fronda.methods.pointer.tags import NO_UPOS, RULES, TAG_COLUMNS
from fronda.nn.int8_weights import load_weights
from fronda.store.folder import HEADS, Adapter
from fronda.store.language import FORMAT_1_LEXICON, LANGUAGES
from fronda.ud.sentence import Sentence
from fronda_trainer.objective import IGNORE
from fronda_trainer.pointer.backbones import Backbone, BiLstmBackbone, TransformerBackbone
from fronda_trainer.pointer.calibration import platt
from fronda_trainer.pointer.candidates import Candidates
from fronda_trainer.pointer.inventory import Inventory
from fronda_trainer.pointer.language_data import language_data
from fronda_trainer.pointer.noise import retyped
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank
from fronda_trainer.weights import save_weights

_TAG_WEIGHT = 0.5  # of each tag column, where heads and relations have 1


class Example(NamedTuple):
    """One sentence, with its gold classes."""

    forms: list[str]
    encoder_input: Any
    treebank: int
    served_treebank: int
    """The one whose conventions the sentence's language is served in."""
    targets: np.ndarray
    """[1 + words, 3]: head, relation and UPOS. The root's row is ignored."""
    tags: np.ndarray
    """[1 + words, tag columns, 2], as `Candidates.target` gives them."""

    @property
    def length(self) -> int:
        return self.encoder_input.length


class PointerObjective:
    """Trains an encoder, or its LoRA, together with the pointer's heads, and keeps each language's data."""

    task_type: str | None = None

    def __init__(self, run: Run) -> None:
        assert run.recipe.heads
        self._run, self._settings, self._inventory = run, run.recipe.heads, Inventory(run)
        self._shape = self._inventory.shape()
        self._candidates = Candidates(self._shape, self._inventory.classes)
        labels = (label for sentence in run.sentences for _, label in sentence.arcs)
        self.manifest = run.manifest(labels, pointer=self._shape)
        self._backbone: Backbone = (BiLstmBackbone if run.recipe.bilstm else TransformerBackbone)(
            self.manifest
        )
        self.heads: Heads = Heads(self.manifest, self._backbone.hidden_size, self._settings.dropout)
        self._labels = {name: row for row, name in enumerate(self.manifest.labels)}
        self._upos = {name: row for row, name in enumerate(self._shape.units["upos"])}
        if run.start:
            self._start_from(run.start)

    def encode(self, sentence: Sentence, treebank: Treebank) -> Example:
        targets, tags = [(IGNORE, IGNORE, IGNORE)], [(IGNORE, IGNORE)] * len(TAG_COLUMNS)
        for word, (head, label) in zip(sentence.words, sentence.arcs):
            upos = word.upos or NO_UPOS
            targets.append((head, self._labels.get(label, IGNORE), self._upos.get(upos, IGNORE)))
            tags += [
                self._candidates.target(
                    treebank.lang, column, upos, name, word.form if column is RULES else ""
                )
                for column, name in zip(TAG_COLUMNS, self._inventory.gold(word, treebank))
            ]
        names, follows = self._shape.treebanks, self._shape.follows
        served = names.index(follows.get(treebank.lang, names[0]))
        is_own = treebank in self._run.train and treebank.name in names
        return Example(
            forms := sentence.forms,
            self._backbone.tokenize(forms),
            names.index(treebank.name) if is_own else served,
            served,
            np.array(targets, np.int16),
            np.array(tags, np.int32).reshape(len(targets), -1, 2),
        )

    def sample(self, example: Example, rng: random.Random) -> Example:
        """The treebank embedding that is served must also meet the kinds of text that only other treebanks have."""
        if rng.random() < self._settings.style_dropout:
            example = example._replace(treebank=example.served_treebank)
        if rng.random() >= self._settings.typing_noise:
            return example
        forms = retyped(example.forms, example.targets[1:, 0].tolist(), rng)
        targets, tags = example.targets[: 1 + len(forms)], example.tags[: 1 + len(forms)]
        return example._replace(encoder_input=self._backbone.tokenize(forms), targets=targets, tags=tags)

    def attach(self, base: Any, examples: Iterable[Example]) -> None:
        self._backbone.attach(base, self._settings.base_dropout)
        self.heads.to(device := next(base.parameters()).device)
        self._candidates.freeze(device)

    def loss(self, examples: Sequence[Example]) -> torch.Tensor:
        """Of a word that was hidden, the only tag that is asked for is the UPOS."""
        sizes = np.array([len(example.targets) for example in examples])
        gold = np.concatenate([example.targets for example in examples], dtype=np.int64)
        (rows,) = (gold[:, 0] != IGNORE).nonzero()
        roots = (sizes.cumsum() - sizes).repeat(sizes)[rows]
        moved = np.stack([rows, roots + gold[rows, 0], *gold[rows].T])
        words, head_nodes, heads, labels, upos = torch.from_numpy(moved).to(self.heads.norm.weight.device)
        nodes, is_hidden = self._backbone.encode(
            [example.encoder_input for example in examples],
            self._settings.token_dropout * self.heads.training,
        )
        scores = self.heads(nodes, sizes.tolist(), [example.treebank for example in examples])
        trees = _entropy(self.heads.relations(scores, words, head_nodes), labels) + _entropy(
            scores.arcs, heads
        )
        vectors = scores.tags.index_select(0, words)
        units = {name: layer(vectors) for name, layer in self.heads.tag_layers.items()}
        tags = _entropy(units.pop("upos"), upos) if "upos" in units else 0
        if in_order := [units[column.name] for column in TAG_COLUMNS if column.name in units]:
            classes = np.concatenate([example.tags for example in examples])
            classes[is_hidden] = IGNORE
            tags += self._candidates.loss(in_order, classes[rows])
        return (trees + _TAG_WEIGHT * tags) / len(rows)

    def write(self, folder: Path) -> None:
        save_weights(self.heads.state_dict(), folder / HEADS, self._run.recipe.training.store_in_8_bits)
        (folder / FORMAT_1_LEXICON).unlink(missing_ok=True)
        shutil.rmtree(folder / LANGUAGES, ignore_errors=True)
        for lang in self._shape.follows:
            treebanks = [treebank for treebank in self._run.train if treebank.lang == lang]
            language_data(lang, treebanks, self._inventory).write(folder, lang)

    def calibrate(self, gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
        self._shape.calibration = platt(gold, parsed)

    def _start_from(self, parent: Adapter) -> None:
        """Old classes keep their weights. A new treebank begins with the embedding that its language had."""
        assert parent.manifest.pointer
        weights = self.heads.state_dict()
        for name, old in load_weights(parent.path / HEADS).items():
            if len(old):
                weights[name][: len(old)] = old
        known, embedding = parent.manifest.pointer, weights["style.weight"]
        for treebank in self._run.train:
            is_new = treebank.name in self._shape.treebanks[len(known.treebanks) :]
            if is_new and treebank.lang in known.follows:
                like = known.treebanks.index(known.follows[treebank.lang])
                embedding[self._shape.treebanks.index(treebank.name)] = embedding[like]


def _entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return F.cross_entropy(logits.float(), targets, reduction="sum")

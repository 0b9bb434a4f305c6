"""The pointer's training objective: cross-entropy on each word's head, its relation, and each tag column."""

import random
import shutil
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from fronda.methods.pointer.heads import Heads
from fronda.methods.pointer.tags import NO_UPOS, RULES, TAG_COLUMNS
from fronda.nn.backbones.encoder import TransformerEncoder
from fronda.nn.backbones.loading import load_config
from fronda.nn.backbones.protocol import Encoder
from fronda.nn.backbones.subwords import Subwords, SubwordTokenizer
from fronda.nn.int8_weights import load_weights
from fronda.store.folder import HEADS, Adapter
from fronda.store.language import FORMAT_1_LEXICON, LANGUAGES
from fronda.ud.sentence import Sentence
from fronda_trainer.objective import IGNORE
from fronda_trainer.pointer.calibration import platt
from fronda_trainer.pointer.candidates import Candidates
from fronda_trainer.pointer.inventory import Inventory
from fronda_trainer.pointer.language_data import language_data
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank
from fronda_trainer.weights import save_weights

_TAG_WEIGHT = 0.5  # of each tag column, where heads and relations have 1


class Example(NamedTuple):
    """One sentence, with its gold classes."""

    subwords: Subwords
    treebank: int
    served_treebank: int
    """The one whose conventions the sentence's language is served in."""
    targets: torch.Tensor
    """[1 + words, 3]: head, relation and UPOS. The root's row is ignored."""
    tags: torch.Tensor
    """[1 + words, tag columns, 2], as `Candidates.target` gives them."""

    @property
    def length(self) -> int:
        return self.subwords.length


class PointerObjective:
    """Trains an encoder's LoRA together with the pointer's heads, and keeps each language's data."""

    task_type: str | None = None

    def __init__(self, run: Run) -> None:
        assert run.recipe.heads
        self._run, self._settings, self._inventory = run, run.recipe.heads, Inventory(run)
        self._shape = self._inventory.shape()
        self._candidates = Candidates(self._shape, self._inventory.classes)
        labels = (label for sentence in run.sentences for _, label in sentence.arcs)
        self.manifest = run.manifest(labels, pointer=self._shape)
        config = load_config(self.manifest)
        self._tokenizer = SubwordTokenizer(self.manifest, config)
        self.heads: Heads = Heads(self.manifest, config.hidden_size, self._settings.dropout)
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
        own = names.index(treebank.name) if treebank in self._run.train else served
        by_column = torch.tensor(tags, dtype=torch.int32).view(len(targets), -1, 2)
        return Example(
            self._tokenizer.tokenize(sentence.forms), own, served, torch.tensor(targets), by_column
        )

    def sample(self, example: Example, rng: random.Random) -> Example:
        """The treebank embedding that is served must also meet the kinds of text that only other treebanks have."""
        is_dropped = rng.random() < self._settings.style_dropout
        return example._replace(treebank=example.served_treebank) if is_dropped else example

    def attach(self, base: Any, examples: Iterable[Example]) -> None:
        self.encoder: Encoder = TransformerEncoder(base, self._tokenizer)
        self.heads.to(base.device)
        for name, layer in base.named_modules():
            if isinstance(layer, torch.nn.Dropout) and "lora_" not in name:
                layer.p = self._settings.base_dropout

    def loss(self, examples: Sequence[Example]) -> torch.Tensor:
        if self.heads.training:
            examples = list(map(self._with_token_dropout, examples))
        sizes = [len(example.targets) for example in examples]
        nodes = self.encoder.encode([example.subwords for example in examples])
        scores = self.heads(nodes, sizes, [example.treebank for example in examples])
        targets = torch.cat([example.targets for example in examples]).to(nodes.device)
        roots = torch.tensor(list(accumulate(sizes[:-1], initial=0))).repeat_interleave(torch.tensor(sizes))
        words = (targets[:, 0] != IGNORE).nonzero()[:, 0]
        relations = self.heads.relations(scores, words, roots.to(nodes.device)[words] + targets[words, 0])
        arcs = zip(scores.arcs, targets[:, 0].split(sizes))
        trees = _entropy(relations, targets[words, 1]) + sum(
            _entropy(logits, heads[1:]) for logits, heads in arcs
        )
        units = {name: layer(scores.tags) for name, layer in self.heads.tag_layers.items()}
        tags = _entropy(units.pop("upos"), targets[:, 2]) if "upos" in units else 0
        if in_order := [units[column.name] for column in TAG_COLUMNS if column.name in units]:
            tags += self._candidates.loss(in_order, torch.cat([example.tags for example in examples]))
        return (trees + _TAG_WEIGHT * tags) / len(words)

    def write(self, folder: Path) -> None:
        save_weights(self.heads.state_dict(), folder / HEADS)
        (folder / FORMAT_1_LEXICON).unlink(missing_ok=True)
        shutil.rmtree(folder / LANGUAGES, ignore_errors=True)
        for lang in self._shape.follows:
            treebanks = [treebank for treebank in self._run.train if treebank.lang == lang]
            language_data(lang, treebanks, self._inventory).write(folder, lang)

    def calibrate(self, gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
        self._shape.calibration = platt(gold, parsed)

    def _with_token_dropout(self, example: Example) -> Example:
        """A masked token must be told from its context. Of its tags, only the UPOS is then asked for."""
        windows, ends = example.subwords
        is_masked = (torch.rand(example.length) < self._settings.token_dropout).numpy()
        is_masked[0] = False  # It stands for the root.
        tokens = np.where(is_masked, self._tokenizer.mask, np.concatenate(windows))
        masked = [part.tolist() for part in np.split(tokens, np.cumsum(list(map(len, windows)))[:-1])]
        is_unknown = torch.from_numpy(is_masked[ends].any(1))[:, None, None]
        return example._replace(
            subwords=Subwords(masked, ends), tags=example.tags.masked_fill(is_unknown, IGNORE)
        )

    def _start_from(self, parent: Adapter) -> None:
        """Old classes keep their weights. A new treebank begins with the embedding that its language had."""
        assert parent.manifest.pointer
        weights = self.heads.state_dict()
        for name, old in load_weights(parent.path / HEADS).items():
            if len(old):
                weights[name][: len(old)] = old
        known, embedding = parent.manifest.pointer, weights["style.weight"]
        for treebank in self._run.train:
            if treebank.name not in known.treebanks and treebank.lang in known.follows:
                like = known.treebanks.index(known.follows[treebank.lang])
                embedding[self._shape.treebanks.index(treebank.name)] = embedding[like]


def _entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return F.cross_entropy(logits.float(), targets, reduction="sum")

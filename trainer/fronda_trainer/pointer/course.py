"""Teaching a base and its heads to point: one cross-entropy for each column."""

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from fronda.model.attention import IMPLEMENTATION
from fronda.model.folder import HEADS, LEXICON, Adapter
from fronda.model.loading import load_config
from fronda.pointer.encoding import Encoded, Encoder
from fronda.pointer.heads import Heads
from fronda.ud.sentence import Sentence
from fronda_trainer.course import IGNORE
from fronda_trainer.pointer import tables
from fronda_trainer.pointer.calibration import platt
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank
from fronda_trainer.weights import save_table, save_weights

_TAG_WEIGHT = 0.5  # of UPOS, features and lemmas, where heads and relations have 1


class Example(NamedTuple):
    encoded: Encoded
    style: int
    served_style: int
    """That of the treebank which the sentence's language follows."""
    targets: torch.Tensor
    """[1 + words, 5]: head, relation, UPOS, features and lemma rule. The root's row is ignored."""

    @property
    def length(self) -> int:
        return self.encoded.length


class PointerCourse:
    task_type: str | None = None

    def __init__(self, run: Run) -> None:
        assert run.recipe.heads
        self._run, self._settings, self._classes = run, run.recipe.heads, tables.classes(run)
        labels = (label for sentence in run.sentences for _, label in sentence.arcs)
        self.manifest = run.manifest(labels, pointer=self._classes)
        config = load_config(self.manifest)
        self._encoder = Encoder(self.manifest, config)
        self.heads: Heads = Heads(self.manifest, config.hidden_size, self._settings.dropout)
        lists = (self.manifest.labels, self._classes.upos, self._classes.feats, self._classes.rules)
        self._rows = [{name: row for row, name in enumerate(names)} for names in lists]
        if run.start:
            self._go_on_from(run.start)

    def encode(self, sentence: Sentence, treebank: Treebank) -> Example:
        targets = [[IGNORE] * 5] + [
            [head, *(rows.get(name or "", IGNORE) for rows, name in zip(self._rows, (label, *columns)))]
            for (head, label), columns in zip(sentence.arcs, tables.columns(sentence, treebank.has_feats))
        ]
        names, follows = self._classes.treebanks, self._classes.follows
        served = names.index(follows.get(treebank.lang, names[0]))
        style = names.index(treebank.name) if treebank in self._run.train else served
        return Example(self._encoder.encode(sentence.forms), style, served, torch.tensor(targets))

    def vary(self, example: Example, rng: random.Random) -> Example:
        """The style that is served must also meet the kinds of text that only other treebanks have."""
        is_dropped = rng.random() < self._settings.style_dropout
        return example._replace(style=example.served_style) if is_dropped else example

    def attach(self, base: Any, examples: Iterable[Example]) -> None:
        base.set_attn_implementation(IMPLEMENTATION)
        self._base = base
        self.heads.to(base.device)
        for name, layer in base.named_modules():
            if isinstance(layer, torch.nn.Dropout) and "lora_" not in name:
                layer.p = self._settings.base_dropout

    def loss(self, model: Any, examples: Sequence[Example]) -> torch.Tensor:
        row, ends = self._encoder.pack([example.encoded for example in examples], self._base)
        targets = torch.cat([example.targets for example in examples]).to(ends.device)
        is_word = targets[:, 0] != IGNORE
        if self.heads.training:  # A hidden token must be guessed from its context.
            ids = row["input_ids"]
            is_hidden = torch.rand(ids.shape, device=ids.device) < self._settings.token_dropout
            is_hidden[0, ends[~is_word, 0]] = False
            ids.masked_fill_(is_hidden, self._encoder.blank)
            targets[is_hidden[0, ends].any(1), 3:] = IGNORE  # Its spelling cannot be.
        sizes = [len(example.targets) for example in examples]
        scores = self.heads(model(**row).last_hidden_state[0], ends, sizes, [e.style for e in examples])
        roots = torch.tensor(list(accumulate(sizes[:-1], initial=0))).repeat_interleave(torch.tensor(sizes))
        words = is_word.nonzero()[:, 0]
        relations = self.heads.relations(scores, words, roots.to(ends.device)[words] + targets[words, 0])
        arcs = zip(scores.arcs, targets[:, 0].split(sizes))
        trees = sum(_entropy(logits, heads[1:]) for logits, heads in arcs) + _entropy(
            relations, targets[words, 1]
        )
        tags = zip((scores.upos, scores.feats, scores.rules), targets[:, 2:].T)
        return (trees + _TAG_WEIGHT * sum(_entropy(*pair) for pair in tags)) / len(words)

    def write(self, folder: Path) -> None:
        save_weights(self.heads.state_dict(), folder / HEADS)
        save_table(tables.lexicons(self._run, self._classes.follows), folder / LEXICON)

    def calibrate(self, gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
        self._classes.calibration = platt(gold, parsed)

    def _go_on_from(self, start: Adapter) -> None:
        """Old classes keep their weights. A new treebank begins with the style that its language had."""
        assert start.manifest.pointer
        weights = self.heads.state_dict()
        for name, old in load_file(start.path / HEADS).items():
            weights[name][: len(old)] = old
        known, styles = start.manifest.pointer, weights["style.weight"]
        for treebank in self._run.train:
            if treebank.name not in known.treebanks and treebank.lang in known.follows:
                like = known.treebanks.index(known.follows[treebank.lang])
                styles[self._classes.treebanks.index(treebank.name)] = styles[like]


def _entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return F.cross_entropy(logits.float(), targets, reduction="sum") if logits.shape[1] else logits.sum()

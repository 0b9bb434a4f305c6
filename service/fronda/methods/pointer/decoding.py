"""From the heads' scores to labelled trees and UPOS, for a batch of sentences in one language.

All the sentences are decoded at once, on arrays with a row for each word. Tensors leave the device a few times in a
step, however many sentences it has, since each time the CPU waits for a GPU.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from fronda.methods.pointer import agreement
from fronda.methods.pointer.heads import Heads, Scores
from fronda.methods.pointer.job import PointerJob, Tree
from fronda.methods.pointer.language import FORBIDDEN, Language
from fronda.methods.pointer.layout import Layout
from fronda.methods.pointer.mst import BANNED, LOWEST, best_heads, best_trees

_SEARCHES = 5
_RULED_OUT = 100  # off an arc that breaks a constraint, which can still be used where no other makes a tree


class Arcs(NamedTuple):
    """Each word's head, and the rows of its relation and its UPOS."""

    heads: np.ndarray
    labels: np.ndarray
    upos: np.ndarray
    label_probs: np.ndarray


class TreeDecoder:
    """Finds each sentence's best trees, labels their arcs, and gives each a confidence by Platt scaling."""

    def __init__(self, heads: Heads, language: Language, jobs: Sequence[PointerJob], scores: Scores) -> None:
        self._heads, self._language, self._jobs, self._scores = heads, language, jobs, scores
        self.layout = layout = Layout.of(np.array([len(job.task.sentence.words) for job in jobs]))
        self._words = [word for job in jobs for word in job.task.sentence.words]
        self.forms = [word.form for word in self._words]
        self.nodes = np.arange(len(self.forms)) + layout.sentences + 1
        """Each word's row in `scores`, which has the roots too."""
        log_probs = scores.arcs.log_softmax(1).cpu().numpy()
        if np.isnan(log_probs).any():
            raise FloatingPointError("the model's scores are not finite")
        self._log_probs = np.maximum(log_probs, LOWEST + _SEARCHES * _RULED_OUT)
        self._log_probs[log_probs == -np.inf] = BANNED
        self._arc_scores = self._log_probs.copy()
        """The same, less the arcs that are ruled out."""
        self._is_free = np.array([job.allowed is None for job in jobs])
        self._kept = dict[int, str]()
        """The relations that are to be kept, by row."""
        for sentence in (~self._is_free).nonzero()[0].tolist():
            self._keep_heads(sentence)
        self.overruled = list[int]()
        """The rows of the words whose given UPOS is not the model's own."""
        self._tag_scores = self._upos_scores()

    def best(self) -> Arcs:
        """Each sentence's best tree. One that breaks a constraint is searched again without the arcs at fault."""
        layout, rows = self.layout, np.arange(len(self.forms))
        found = best = self._label(layout, rows, best_heads(self._arc_scores, layout), self._tag_scores)
        for _ in range(_SEARCHES - 1):
            if not len(sentences := self._rule_out(layout, rows, found)):
                break
            layout, rows = self.layout.select(sentences)
            heads = best_heads(self._arc_scores[rows], layout)
            found = self._label(layout, rows, heads, self._tag_scores[rows])
            for column, values in zip(best, found):
                column[rows] = values
        return best

    def trees(self, best: Arcs, calibration: tuple[float, float]) -> list[list[Tree]]:
        """For each sentence, the best tree and as many others as it asks for. Those have the tags of the best."""
        firsts = self._trees(self.layout, np.arange(len(self.forms)), best, calibration)
        others = [
            (i, heads)
            for i, job in enumerate(self._jobs)
            if job.task.n_best > 1
            for _, heads in islice(best_trees(self._own(i)), 1, job.task.n_best)
        ]
        found = defaultdict[int, list[Tree]](list)
        if others:
            sentences, heads = zip(*others)
            layout, rows = self.layout.select(np.array(sentences))
            tags = np.where(np.arange(len(self._language.upos)) == best.upos[rows, None], 0, 2 * FORBIDDEN)
            arcs = self._label(layout, rows, np.concatenate(heads), tags)
            for sentence, tree in zip(sentences, self._trees(layout, rows, arcs, calibration)):
                found[sentence].append(tree)
        return [[tree, *found.get(i, ())] for i, tree in enumerate(firsts)]

    def _own(self, sentence: int) -> np.ndarray:
        """A view of one sentence's arc scores: [words, 1 + words]."""
        return self._arc_scores[self.layout.rows(sentence), : self.layout.sizes[sentence] + 1]

    def _keep_heads(self, sentence: int) -> None:
        """The scores become the log-probabilities of each word's head, given that it is one of those allowed."""
        scores, rows = self._own(sentence), self.layout.rows(sentence)
        scores[np.logical_not(self._jobs[sentence].allowed)] = BANNED  # type: ignore[arg-type]
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        self._kept |= {row: w.deprel for row, w in enumerate(self._words[rows], rows.start) if w.deprel}

    def _upos_scores(self) -> np.ndarray:
        tags, layer = self._language.upos, self._heads.tag_layers.get("upos")
        scores = np.zeros((len(self.forms), 1), np.float32)
        if layer:
            scores = layer(self._scores.tags).float().log_softmax(1).cpu().numpy()[self.nodes]
        scores += self._language.upos_penalties
        if given := {
            row: tags.index(w.upos) for row, w in enumerate(self._words) if w.upos and w.upos in tags
        }:
            rows, upos = np.array([*given]), np.array([*given.values()])
            self.overruled = rows[scores[rows].argmax(1) != upos].tolist()
            scores[rows] = np.where(np.arange(len(tags)) == upos[:, None], 0, 2 * FORBIDDEN)
        return scores

    def _label(self, layout: Layout, rows: np.ndarray, heads: np.ndarray, tag_scores: np.ndarray) -> Arcs:
        """For a tree of each sentence of `layout`, whose words are these `rows` of the batch."""
        language, nodes = self._language, self.nodes[rows]
        pairs = torch.from_numpy(np.stack([nodes, nodes - layout.ids + heads])).to(self._scores.tags.device)
        logits = self._heads.relations(self._scores, *pairs).float().cpu()
        logits += torch.from_numpy(language.root_penalties[(heads == 0).view(np.uint8)])
        log_probs = logits.log_softmax(1).numpy()
        label_scores, places = log_probs + language.label_penalties, rows.tolist()
        kept = {i: language.classes_of(label) for i, label in self._kept_at(places).items()}
        for i, classes in kept.items():
            label_scores[i] = np.where(classes, 0, 3 * FORBIDDEN)
        forms = [self.forms[row] for row in places]
        labels, upos = agreement.choose(language, forms, layout.head_rows(heads), label_scores, tag_scores)
        probs = np.exp(log_probs[np.arange(len(heads)), labels])
        for i, classes in kept.items():
            probs[i] = np.exp(log_probs[i, classes]).sum()
        return Arcs(heads, labels, upos, probs)

    def _kept_at(self, rows: list[int]) -> dict[int, str]:
        return {i: self._kept[row] for i, row in enumerate(rows) if row in self._kept} if self._kept else {}

    def _rule_out(self, layout: Layout, rows: np.ndarray, arcs: Arcs) -> np.ndarray:
        """Lower the arcs that break a constraint, and return their sentences. Kept heads are exempt."""
        heads, sentences = arcs.heads, self.layout.sentences[rows]
        wrong = agreement.misattached(self._language, layout.head_rows(heads), arcs.labels)
        wrong = wrong[self._is_free[sentences[wrong]]]
        self._arc_scores[rows[wrong], heads[wrong]] -= _RULED_OUT
        is_checked = self._is_free.copy()
        is_checked[sentences[wrong]] = False
        signs = agreement.crossing_signs(self._language, layout, heads, arcs.labels)
        signs = signs[is_checked[sentences[signs]]]
        others = heads.copy()
        others[signs] = layout.ids[signs]  # An arc to itself crosses none.
        for sign in signs.tolist():
            own = others[layout.rows(layout.sentences[sign])]
            (crossed,) = agreement.crossing(own, layout.ids[sign], np.arange(len(own) + 1)).nonzero()
            self._arc_scores[rows[sign], crossed] -= _RULED_OUT
        return np.union1d(sentences[wrong], sentences[signs])

    def _trees(
        self, layout: Layout, rows: np.ndarray, arcs: Arcs, calibration: tuple[float, float]
    ) -> list[Tree]:
        slope, shift = calibration
        probs = (np.exp(self._log_probs[rows, arcs.heads], dtype=float) * arcs.label_probs).clip(
            1e-7, 1 - 1e-7
        )
        confidences = (1 / (1 + np.exp(-slope * np.log(probs / (1 - probs)) - shift))).round(4).tolist()
        heads, labels = arcs.heads.tolist(), self._language.label_names[arcs.labels].tolist()
        for i, label in self._kept_at(rows.tolist()).items():
            labels[i] = label
        scores = np.add.reduceat(self._arc_scores[rows, arcs.heads].astype(float), layout.starts).tolist()
        parts = map(slice, layout.starts.tolist(), (layout.starts + layout.sizes).tolist())
        return [Tree(score, heads[own], labels[own], confidences[own]) for score, own in zip(scores, parts)]

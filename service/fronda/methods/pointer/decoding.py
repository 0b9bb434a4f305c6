"""From the heads' scores to tags and labelled trees, for a whole batch.

Tensors leave the device a fixed number of times in a step, since each time the CPU has to wait for a GPU.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, islice, pairwise

import numpy as np
import torch
from torch import Tensor

from fronda.methods.pointer.heads import Heads, Scores
from fronda.methods.pointer.job import PointerJob, Tags, Tree
from fronda.methods.pointer.mst import BANNED, LOWEST, best_trees
from fronda.methods.pointer.tags import TAG_COLUMNS
from fronda.store.manifest import Manifest
from fronda.ud import features, tree

_UNUSUAL = -1e4  # added to the logit of features that do not go with a given UPOS


class TagDecoder:
    """Takes each word's likeliest classes. Where a user's UPOS overrules the model's, the features follow it."""

    def __init__(self, classes: dict[str, list[str]]) -> None:
        self._classes = classes
        self._penalties = lru_cache(maxsize=32)(self._penalties_for)

    def decode(self, jobs: Sequence[PointerJob], scores: Scores) -> list[Tags]:
        given = [upos for job in jobs for upos in (None, *(word.upos for word in job.task.sentence.words))]
        found, predicted = Tags(), [list[str]()] * len(given)
        for column in (column for column in TAG_COLUMNS if column.name in scores.tags):
            logits, names = scores.tags[column.name], self._classes[column.name]
            if column.name == "feats":
                logits = self._follow_upos(logits, given, predicted)
            best = logits.topk(min(column.candidates, len(names))).indices.tolist()
            found[column] = [[names[i] for i in row] for row in best]
            predicted = found[column] if column.name == "upos" else predicted
        return [
            {column: classes[root + 1 : end] for column, classes in found.items()}
            for root, end in pairwise(_roots(scores))
        ]

    def _follow_upos(self, logits: Tensor, given: list[str | None], predicted: list[list[str]]) -> Tensor:
        nodes = [node for node, upos in enumerate(given) if upos and upos not in predicted[node]]
        if not nodes:
            return logits
        logits = logits.to(torch.float32, copy=True)
        logits[nodes] += torch.stack([self._penalties(given[node]) for node in nodes]).to(logits.device)
        return logits

    def _penalties_for(self, upos: str) -> Tensor:
        return torch.tensor(
            [0 if features.is_usual(upos, feats) else _UNUSUAL for feats in self._classes["feats"]]
        )


class TreeDecoder:
    """Finds each sentence's best trees, labels their arcs, and gives each a confidence by Platt scaling."""

    def __init__(self, manifest: Manifest, heads: Heads) -> None:
        assert manifest.pointer
        self._heads, self._labels, self._calibration = heads, manifest.labels, manifest.pointer.calibration
        self._is_root = torch.tensor([tree.is_root(label) for label in self._labels])

    def decode(self, jobs: Sequence[PointerJob], scores: Scores) -> list[list[Tree]]:
        flat = torch.cat([logits.log_softmax(1).flatten() for logits in scores.arcs]).cpu().numpy()
        if np.isnan(flat).any():
            raise FloatingPointError("the model's scores are not finite")
        flat = np.where(flat == -np.inf, BANNED, flat.clip(min=LOWEST))
        matrices = np.split(flat, np.cumsum([logits.numel() for logits in scores.arcs[:-1]], dtype=int))
        roots, found, arcs, kept = _roots(scores), [], [], list[str | None]()
        for job, matrix, root in zip(jobs, matrices, roots):
            words = np.arange(len(job.task.sentence.words))
            log_probs = matrix.reshape(len(words), -1)
            found.append(list(islice(best_trees(_constrained(log_probs, job.allowed)), job.task.n_best)))
            for _, heads in found[-1]:
                arcs.append((root + 1 + words, root + heads, heads == 0, log_probs[words, heads]))
                kept += [word.deprel if job.task.keep_heads else None for word in job.task.sentence.words]
        labelled = iter(self._label(scores, kept, *(torch.from_numpy(np.concatenate(a)) for a in zip(*arcs))))
        return [
            [Tree(score, [(head, *next(labelled)) for head in heads.tolist()]) for score, heads in trees]
            for trees in found
        ]

    def _label(
        self,
        scores: Scores,
        kept: list[str | None],
        dependents: Tensor,
        heads: Tensor,
        from_root: Tensor,
        log_probs: Tensor,
    ) -> list[tuple[str, float]]:
        """For each arc, its relation (the `kept` one, or else the best) and the confidence in head and relation."""
        device = scores.as_head.device
        logits = self._heads.relations(scores, dependents.to(device), heads.to(device)).float().cpu()
        probs = logits.masked_fill(from_root[:, None] != self._is_root, -torch.inf).softmax(1)
        chosen, best = probs.max(1)
        for arc, label in enumerate(kept):
            if label:
                chosen[arc] = probs[arc, self._classes_of(label)].sum()
        slope, shift = self._calibration
        odds = (log_probs.double().exp() * chosen).logit(eps=1e-7)
        confidences = (slope * odds + shift).sigmoid().round(decimals=4).tolist()
        return [(label or self._labels[i], p) for label, i, p in zip(kept, best.tolist(), confidences)]

    def _classes_of(self, label: str) -> list[int]:
        """A subtype that the model does not know counts as any subtype of its relation."""
        if label in self._labels:
            return [self._labels.index(label)]
        return [
            i for i, known in enumerate(self._labels) if known.partition(":")[0] == label.partition(":")[0]
        ]


def _roots(scores: Scores) -> list[int]:
    """The first node of each sentence, and the number of all nodes."""
    return list(accumulate((logits.shape[1] for logits in scores.arcs), initial=0))


def _constrained(log_probs: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """The log-probabilities of each word's head, given that it is one of those allowed."""
    if allowed is None:
        return log_probs
    log_probs = np.where(allowed, log_probs, BANNED)
    return log_probs - np.logaddexp.reduce(log_probs, axis=1, keepdims=True)

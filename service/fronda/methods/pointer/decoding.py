"""From the heads' scores to labelled trees and UPOS, for a batch of sentences in one language.

Tensors leave the device a few times in a step, however many sentences it has, since each time the CPU waits for a GPU.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice

import numpy as np
import torch

from fronda.methods.pointer import agreement
from fronda.methods.pointer.heads import Heads, Scores
from fronda.methods.pointer.job import PointerJob, Tree
from fronda.methods.pointer.language import FORBIDDEN, Language
from fronda.methods.pointer.mst import BANNED, LOWEST, best_trees

_SEARCHES = 5
_RULED_OUT = (
    100  # taken off an arc that breaks a constraint. It can still be used where no other makes a tree.
)


@dataclass(slots=True)
class Parse:
    """One sentence while it is decoded. Its arrays have a row for each word."""

    job: PointerJob
    root: int
    """Its first node in the batch."""
    log_probs: np.ndarray
    """Of each head."""
    scores: np.ndarray
    """The same, less the arcs that are ruled out."""
    tag_scores: np.ndarray
    overruled: list[int] = field(default_factory=list)
    """The rows of the words whose given UPOS is not the model's own."""
    upos: np.ndarray = field(init=False)
    labels: np.ndarray = field(init=False)
    trees: list[Tree] = field(default_factory=list)


class TreeDecoder:
    """Finds each sentence's best trees, labels their arcs, and gives each a confidence by Platt scaling."""

    def __init__(self, heads: Heads, calibration: tuple[float, float]) -> None:
        self._heads, self._calibration = heads, calibration

    def decode(self, language: Language, jobs: Sequence[PointerJob], scores: Scores) -> list[Parse]:
        parses = pending = self._begin(language, jobs, scores)
        for search in range(_SEARCHES):
            found = [next(best_trees(parse.scores)) for parse in pending]
            labelled = self._label(language, scores, pending, found)
            for parse, (tree, labels, upos) in zip(pending, labelled):
                parse.trees, parse.labels, parse.upos = [tree], labels, upos
            if search == _SEARCHES - 1:
                break
            if not (
                pending := [
                    parse for parse, (_, heads) in zip(pending, found) if _rule_out(language, parse, heads)
                ]
            ):
                break
        others = [
            (parse, tree)
            for parse in parses
            if parse.job.task.n_best > 1
            for tree in islice(best_trees(parse.scores), 1, parse.job.task.n_best)
        ]
        for parse, _ in others:  # An alternative has the tags of the best tree.
            parse.tag_scores = np.where(
                np.arange(len(language.upos)) == parse.upos[:, None], 0, 2 * FORBIDDEN
            )
        for (parse, _), (tree, _, _) in zip(
            others, self._label(language, scores, *zip(*others)) if others else ()
        ):
            parse.trees.append(tree)
        return parses

    def _begin(self, language: Language, jobs: Sequence[PointerJob], scores: Scores) -> list[Parse]:
        flat = torch.cat([logits.log_softmax(1).flatten() for logits in scores.arcs]).cpu().numpy()
        if np.isnan(flat).any():
            raise FloatingPointError("the model's scores are not finite")
        flat = np.where(flat == -np.inf, BANNED, flat.clip(min=LOWEST + _SEARCHES * _RULED_OUT))
        matrices = np.split(flat, np.cumsum([logits.numel() for logits in scores.arcs[:-1]], dtype=int))
        layer = self._heads.tag_layers.get("upos")
        tags = (
            layer(scores.tags).float().log_softmax(1).cpu().numpy()
            if layer
            else np.zeros((len(scores.tags), 1))
        )
        tags = tags + language.upos_penalties
        parses = []
        for job, matrix, root in zip(
            jobs, matrices, accumulate((m.shape[1] for m in scores.arcs), initial=0)
        ):
            words = job.task.sentence.words
            log_probs, own = matrix.reshape(len(words), -1), tags[root + 1 : root + 1 + len(words)]
            parses.append(parse := Parse(job, root, log_probs, _constrained(log_probs, job.allowed), own))
            for row, upos in ((word.id - 1, word.upos) for word in words if word.upos in language.upos):
                parse.overruled += [row] * (language.upos[own[row].argmax()] != upos)
                own[row] = np.where(np.array(language.upos) == upos, 0, 2 * FORBIDDEN)
        return parses

    def _label(
        self,
        language: Language,
        scores: Scores,
        parses: Sequence[Parse],
        trees: Sequence[tuple[float, np.ndarray]],
    ) -> list[tuple[Tree, np.ndarray, np.ndarray]]:
        """For a tree of each parse: the tree with relations and confidences, and the rows of its relations and UPOS."""
        sizes = [len(parse.scores) for parse in parses]
        cuts = np.cumsum(sizes)
        heads = np.concatenate([heads for _, heads in trees])
        roots, firsts = np.repeat([parse.root for parse in parses], sizes), np.repeat(cuts - sizes, sizes)
        nodes = torch.from_numpy(np.stack([roots + 1 + np.arange(len(heads)) - firsts, roots + heads]))
        logits = self._heads.relations(scores, *nodes.to(scores.as_head.device)).float().cpu()
        is_impossible = torch.from_numpy((heads == 0)[:, None] != language.is_root)
        log_probs = logits.masked_fill(is_impossible, -torch.inf).log_softmax(1).numpy()

        words = [word for parse in parses for word in parse.job.task.sentence.words]
        keeps = np.repeat([parse.job.task.keep_heads for parse in parses], sizes)
        kept = {i: label for i in keeps.nonzero()[0].tolist() if (label := words[i].deprel)}
        label_scores = log_probs + language.label_penalties
        for i, label in kept.items():
            label_scores[i] = np.where(_classes_of(language, label), 0, 3 * FORBIDDEN)
        tag_scores = np.concatenate([parse.tag_scores for parse in parses])
        places = np.where(heads == 0, -1, firsts + heads - 1)
        labels, upos = agreement.choose(
            language, [word.form for word in words], places, label_scores, tag_scores
        )

        chosen, names = (
            np.exp(log_probs[np.arange(len(heads)), labels]),
            [language.labels[i] for i in labels.tolist()],
        )
        for i, label in kept.items():
            chosen[i], names[i] = np.exp(log_probs[i, _classes_of(language, label)]).sum(), label
        attached = np.concatenate([p.log_probs[np.arange(len(h)), h] for p, (_, h) in zip(parses, trees)])
        arcs = list(zip(heads.tolist(), names, self._calibrated(np.exp(attached.astype(float)) * chosen)))
        return [
            (Tree(score, arcs[end - size : end]), labels[end - size : end], upos[end - size : end])
            for (score, _), size, end in zip(trees, sizes, cuts.tolist())
        ]

    def _calibrated(self, probs: np.ndarray) -> list[float]:
        slope, shift = self._calibration
        probs = probs.clip(1e-7, 1 - 1e-7)
        return (1 / (1 + np.exp(-slope * np.log(probs / (1 - probs)) - shift))).round(4).tolist()


def _rule_out(language: Language, parse: Parse, heads: np.ndarray) -> bool:
    """Lower the arcs by which the tree breaks a constraint, and say whether there were any. Kept heads are exempt."""
    if parse.job.allowed is not None:
        return False
    wrong = agreement.misattached(language, heads - 1, parse.labels)
    signs = (language.universal[parse.labels] == "punct").nonzero()[0]
    if not len(wrong) and language.constraints.has_projective_punctuation:
        signs = signs[agreement.crossing(heads, signs + 1, heads[signs])]
    else:
        signs = signs[:0]
    if len(wrong) or len(signs):
        parse.scores = parse.scores.copy()
        parse.scores[wrong, heads[wrong]] -= _RULED_OUT
        for sign in signs:
            others = np.where(np.isin(np.arange(len(heads)), signs), np.arange(1, len(heads) + 1), heads)
            parse.scores[sign, agreement.crossing(others, np.array(sign + 1), np.arange(len(heads) + 1))] -= (
                _RULED_OUT
            )
        return True
    return False


def _classes_of(language: Language, label: str) -> np.ndarray:
    """A subtype that the model does not know counts as any subtype of its relation."""
    is_same = np.array(language.labels) == label
    return is_same if is_same.any() else language.universal == label.partition(":")[0]


def _constrained(log_probs: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """The log-probabilities of each word's head, given that it is one of those allowed."""
    if allowed is None:
        return log_probs
    log_probs = np.where(allowed, log_probs, BANNED)
    return log_probs - np.logaddexp.reduce(log_probs, axis=1, keepdims=True)

"""The pointer method as the engine sees it: every job is done in one step."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

import numpy as np
import torch
from safetensors.torch import load_file

from fronda.engine.method import Task
from fronda.model import products
from fronda.model.folder import HEADS, Adapter
from fronda.model.network import Network
from fronda.pointer.constraints import allowed_arcs
from fronda.pointer.encoding import Encoder
from fronda.pointer.heads import Heads, Scores
from fronda.pointer.job import PointerJob, Tags, Tree
from fronda.pointer.lemmas import Lemmatizer
from fronda.pointer.search import BANNED, LOWEST, best_trees
from fronda.ud import tree

_RULES_TRIED = 4


class PointerMethod:
    memory = memory_used = 0

    def __init__(self, adapter: Adapter, network: Network) -> None:
        manifest, placement = adapter.manifest, network.placement
        assert manifest.pointer
        self._network, self._classes, self._labels = network, manifest.pointer, manifest.labels
        self._encoder = Encoder(manifest, network.body.config)
        self._heads = Heads(manifest, network.body.config.hidden_size)
        self._heads.load_state_dict(load_file(adapter.path / HEADS))
        self._heads.to(placement.device, placement.dtype).eval()
        if placement.has_fast_products:
            products.speed_up(self._heads)
        self._lemmatizers = {
            lang: Lemmatizer(adapter.lexicons.get(lang, {})) for lang in self._classes.follows
        }
        self._is_root = torch.tensor([tree.is_root(label) for label in self._labels], device=placement.device)
        self.max_words = manifest.max_words
        self.step_tokens = 1024 if placement.device.type == "cpu" else 4096

    def trees(self, beam_size: int, n_best: int) -> int:
        return n_best

    def prepare(self, task: Task) -> PointerJob:
        encoded = self._encoder.encode(task.sentence.forms)
        allowed = allowed_arcs(task.sentence.words) if task.keep_heads else None
        lang = task.lang or ""
        style = self._classes.treebanks.index(self._classes.follows[lang])
        return PointerJob(task, encoded, style, self._lemmatizers[lang], allowed, encoded.length)

    @torch.inference_mode()
    def forward(self, jobs: Sequence[PointerJob]) -> list[tuple[list[Tags], list[Tree]]]:
        row, ends = self._encoder.pack([job.encoded for job in jobs], self._network.body)
        sizes = [len(job.encoded.ends) for job in jobs]
        hidden = self._network.run(row)
        scores = self._heads(hidden, ends, sizes, [job.style for job in jobs])
        if not scores.as_head.isfinite().all():
            raise FloatingPointError("the model's scores are not finite")
        roots = list(accumulate(sizes, initial=0))
        tags, trees = self._tags(scores), self._trees(jobs, scores, roots)
        return [(tags[root + 1 : end], found) for root, end, found in zip(roots, roots[1:], trees)]

    def probe(self) -> None:
        self._network.probe()

    def _tags(self, scores: Scores) -> list[Tags]:
        """For every node. A column that the training data lacked has no classes."""
        classes = self._classes
        upos, feats, rules = (
            [[names[i] for i in row] for row in logits.topk(min(count, len(names))).indices.tolist()]
            for names, logits, count in (
                (classes.upos, scores.upos, 1),
                (classes.feats, scores.feats, 1),
                (classes.rules, scores.rules, _RULES_TRIED),
            )
        )
        return [Tags(u[0] if u else None, f[0] if f else None, r) for u, f, r in zip(upos, feats, rules)]

    def _trees(self, jobs: Sequence[PointerJob], scores: Scores, roots: list[int]) -> list[list[Tree]]:
        """Search each sentence, and then label the arcs of all the trees at once."""
        found, dependents, heads, sure = [], [], [], []
        for job, logits, root in zip(jobs, scores.arcs, roots):
            if job.allowed is not None:
                logits = logits.masked_fill(~torch.from_numpy(job.allowed).to(logits.device), -torch.inf)
            arcs = logits.log_softmax(1).cpu().numpy()
            arcs = np.where(arcs == -np.inf, BANNED, arcs.clip(min=LOWEST))
            found.append(list(islice(best_trees(arcs), job.task.n_best)))
            words = np.arange(len(arcs))
            for _, tree_heads in found[-1]:
                dependents.append(root + 1 + words)
                heads.append(root + tree_heads)
                sure.append(arcs[words, tree_heads])
        labelled = iter(self._label(scores, roots, *map(np.concatenate, (dependents, heads, sure))))
        return [
            [Tree(score, self._arcs(job, tree_heads.tolist(), labelled)) for score, tree_heads in trees]
            for job, trees in zip(jobs, found)
        ]

    def _label(
        self, scores: Scores, roots: list[int], dependents: np.ndarray, heads: np.ndarray, sure: np.ndarray
    ) -> list[tuple[str, float, float]]:
        """For each arc: its relation, the confidence in both, and the confidence in the head alone."""
        device = self._is_root.device
        logits = self._heads.relations(
            scores, *(torch.from_numpy(ids).to(device) for ids in (dependents, heads))
        )
        from_root = torch.from_numpy(np.isin(heads, roots)).to(device)
        best = (
            logits.float()
            .masked_fill(from_root[:, None] != self._is_root, -torch.inf)
            .softmax(1)
            .cpu()
            .max(1)
        )
        of_head = torch.from_numpy(sure).double().exp()
        slope, shift = self._classes.calibration
        both, alone = (
            (slope * p.logit(eps=1e-7) + shift).sigmoid().round(decimals=4).tolist()
            for p in (of_head * best.values, of_head)
        )
        return list(zip((self._labels[i] for i in best.indices.tolist()), both, alone))

    def _arcs(
        self, job: PointerJob, heads: list[int], labelled: Iterator[tuple[str, float, float]]
    ) -> list[tuple[int, str, float]]:
        arcs = []
        for word, head, (label, both, alone) in zip(job.task.sentence.words, heads, labelled):
            if job.task.keep_heads and word.deprel:
                label, both = word.deprel, alone if word.head is None else 1.0
            arcs.append((head, label, both))
        return arcs

"""The pointer method as the engine sees it: every job is done in one step."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from fronda.engine.method import Task
from fronda.methods.pointer.constraints import allowed_arcs
from fronda.methods.pointer.decoding import TreeDecoder
from fronda.methods.pointer.heads import Heads
from fronda.methods.pointer.job import Output, PointerJob
from fronda.methods.pointer.language import Language
from fronda.methods.pointer.tagging import tag
from fronda.nn.backbones.protocol import Encoder
from fronda.nn.cpu import onednn_linear
from fronda.nn.cpu.threads import one_thread
from fronda.nn.device import Placement
from fronda.nn.int8_weights import load_weights
from fronda.runtime import in_thread
from fronda.store.folder import HEADS, Adapter

_LEAST_SPLIT = 1000  # tokens


class PointerMethod:
    """Graph-based parsing: an encoder's word vectors, biaffine arc scores, and a maximum spanning tree."""

    can_tokenize, can_keep_heads = False, True
    max_request_words = 250_000
    memory = memory_used = 0

    def __init__(self, adapter: Adapter, encoder: Encoder, placement: Placement) -> None:
        manifest = adapter.manifest
        assert manifest.pointer
        self._encoder, self._shape, self._dtype = encoder, manifest.pointer, placement.dtype
        self._heads = Heads(manifest, encoder.hidden_size)
        # A tag column with no classes may be stored as a layer with no rows.
        self._heads.load_state_dict({k: w for k, w in load_weights(adapter.path / HEADS).items() if len(w)})
        self._heads.to(placement.device, placement.dtype).eval()
        if onednn_linear.works(placement):
            onednn_linear.speed_up(self._heads)
        self._language = cache(
            lambda lang: Language(adapter.language(lang), manifest, self._heads.tag_layers)
        )
        self.can_tag = bool(self._shape.units.get("upos"))
        self.max_words = manifest.max_words
        is_on_cpu = placement.device.type == "cpu"
        self._splits_steps = is_on_cpu and encoder.is_small
        self.step_tokens = 8000 if encoder.is_small else 1024 if is_on_cpu else 4096
        self.probe = placement.probe

    def trees(self, beam_size: int, n_best: int) -> int:
        return n_best

    def prepare(self, task: Task) -> PointerJob:
        tokens = self._encoder.tokenize(task.sentence.forms)
        allowed = allowed_arcs(task.sentence.words) if task.keep_heads else None
        lang = task.lang or ""
        treebank = self._shape.treebanks.index(self._shape.follows[lang])
        return PointerJob(task, tokens, treebank, self._language(lang), allowed, tokens.length)

    def forward(self, jobs: Sequence[PointerJob]) -> list[Output]:
        """A small encoder gains little from torch's threads. Each half of its step gets a thread instead.

        One can then decode, which holds the GIL, while the other multiplies.
        """
        if not self._splits_steps:
            return self._forward(jobs)
        alone = one_thread()(self._forward)
        if sum(job.tokens for job in jobs) < _LEAST_SPLIT or len(jobs) < 2 or torch.get_num_threads() < 2:
            return alone(jobs)
        other, outputs = in_thread(lambda: alone(jobs[1::2])), list[Any](jobs)
        try:
            outputs[::2] = alone(jobs[::2])
        finally:
            outputs[1::2] = other.result()
        return outputs

    @torch.inference_mode()
    def _forward(self, jobs: Sequence[PointerJob]) -> list[Output]:
        by_language = defaultdict[Language, list[PointerJob]](list)
        for job in jobs:
            by_language[job.language].append(job)
        groups = by_language.values()
        nodes = self._encoder.encode([job.encoder_input for group in groups for job in group]).to(self._dtype)
        sizes = [[1 + len(job.task.sentence.words) for job in group] for group in groups]
        outputs = dict[int, Output]()
        for (language, group), own, own_sizes in zip(
            by_language.items(), nodes.split(list(map(sum, sizes))), sizes
        ):
            scores = self._heads(own, own_sizes, [job.treebank for job in group])
            decoder = TreeDecoder(self._heads, language, group, scores)
            best = decoder.best()
            found = zip(
                tag(language, decoder, best, scores.tags), decoder.trees(best, self._shape.calibration)
            )
            outputs.update(zip(map(id, group), found))
        return [outputs[id(job)] for job in jobs]

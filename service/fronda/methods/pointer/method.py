"""The pointer method as the engine sees it: every job is done in one step."""

from collections.abc import Sequence

import torch
from safetensors.torch import load_file

from fronda.engine.method import Task
from fronda.methods.pointer.constraints import allowed_arcs
from fronda.methods.pointer.decoding import TagDecoder, TreeDecoder
from fronda.methods.pointer.heads import Heads
from fronda.methods.pointer.job import PointerJob, Tags, Tree
from fronda.methods.pointer.lemmas import Lemmatizer
from fronda.nn.backbones.protocol import Encoder
from fronda.nn.cpu import onednn_linear
from fronda.nn.device import Placement
from fronda.store.folder import HEADS, Adapter


class PointerMethod:
    """Graph-based parsing: an encoder's word vectors, biaffine arc scores, and a maximum spanning tree."""

    can_tokenize, can_keep_heads = False, True
    max_request_words = 250_000
    memory = memory_used = 0

    def __init__(self, adapter: Adapter, encoder: Encoder, placement: Placement) -> None:
        manifest = adapter.manifest
        assert manifest.pointer
        self._encoder, self._shape = encoder, manifest.pointer
        self._heads = Heads(manifest, encoder.hidden_size)
        # A tag column with no classes may be stored as a layer with no rows.
        self._heads.load_state_dict({k: w for k, w in load_file(adapter.path / HEADS).items() if len(w)})
        self._heads.to(placement.device, placement.dtype).eval()
        if onednn_linear.works(placement):
            onednn_linear.speed_up(self._heads)
        self._tags, self._trees = TagDecoder(self._shape.tags), TreeDecoder(manifest, self._heads)
        self._lemmatizers = {lang: Lemmatizer(adapter.lexicons.get(lang, {})) for lang in self._shape.follows}
        self.can_tag = bool(self._shape.tags.get("upos"))
        self.max_words = manifest.max_words
        self.step_tokens = 1024 if placement.device.type == "cpu" else 4096
        self.probe = placement.probe

    def trees(self, beam_size: int, n_best: int) -> int:
        return n_best

    def prepare(self, task: Task) -> PointerJob:
        tokens = self._encoder.tokenize(task.sentence.forms)
        allowed = allowed_arcs(task.sentence.words) if task.keep_heads else None
        lang = task.lang or ""
        treebank = self._shape.treebanks.index(self._shape.follows[lang])
        return PointerJob(task, tokens, treebank, self._lemmatizers[lang], allowed, tokens.length)

    @torch.inference_mode()
    def forward(self, jobs: Sequence[PointerJob]) -> list[tuple[Tags, list[Tree]]]:
        nodes = self._encoder.encode([job.encoder_input for job in jobs])
        sizes = [1 + len(job.task.sentence.words) for job in jobs]
        scores = self._heads(nodes, sizes, [job.treebank for job in jobs])
        return list(zip(self._tags.decode(jobs, scores), self._trees.decode(jobs, scores)))

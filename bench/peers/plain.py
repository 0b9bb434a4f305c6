"""The pointer adapter in plain `transformers` and peft, in padded batches sorted by length.

In its favour, it is given the words, and makes no lemmas, confidences or output.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch.nn.utils.rnn import pad_sequence

from fronda.methods.pointer.heads import Heads
from fronda.methods.pointer.mst import LOWEST, best_trees
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base
from fronda.nn.backbones.subwords import SubwordTokenizer
from fronda.nn.device import Placement
from fronda.nn.int8_weights import load_weights
from fronda.store.folder import HEADS, Adapter
from fronda.ud.sentence import Sentence
from fronda.ud.word import Arc


class Plain:
    """Parses given words with an unmerged, unfused pointer model."""

    def __init__(self, adapter: Adapter, placement: Placement, lang: str) -> None:
        self._manifest = manifest = adapter.manifest
        self._bare, self._device = load_base(manifest, placement), placement.device
        self._model = peft.PeftModel.from_pretrained(load_base(manifest, placement), adapter.path).eval()
        self._tokenizer = SubwordTokenizer(manifest, self._bare.config)
        self._heads = Heads(manifest, self._bare.config.hidden_size)
        self._heads.load_state_dict(load_weights(adapter.path / HEADS))
        self._heads.to(placement.device, placement.dtype).eval()
        self._treebank = manifest.pointer.treebanks.index(manifest.pointer.follows[lang])

    @torch.inference_mode()
    def bare_forward(self, sentence: Sentence) -> float:
        ids = torch.tensor(self._tokenizer.tokenize(sentence.forms).windows, device=self._device)
        return self._bare(input_ids=ids).last_hidden_state[0, 0, 0].item()

    def parse(self, sentences: Sequence[Sentence], batch_size: int) -> list[list[Arc]]:
        encoded = sorted(
            enumerate(self._tokenizer.tokenize(s.forms) for s in sentences), key=lambda e: e[1].length
        )
        found = {}
        for start in range(0, len(encoded), batch_size):
            places, batch = zip(*encoded[start : start + batch_size])
            found.update(zip(places, self._batch(batch)))
        return [found[place] for place in range(len(sentences))]

    @torch.inference_mode()
    def _batch(self, batch: Sequence) -> list[list[Arc]]:
        pad, sizes = self._bare.config.pad_token_id, [len(sentence.ends) for sentence in batch]
        ids = pad_sequence([torch.tensor(s.windows[0]) for s in batch], True, pad).to(self._device)
        hidden = self._model(input_ids=ids, attention_mask=ids != pad).last_hidden_state
        ends = torch.cat([torch.from_numpy(s.ends) + row * ids.shape[1] for row, s in enumerate(batch)])
        scores = self._heads(hidden.flatten(0, 1)[ends].mean(1), sizes, [self._treebank] * len(batch))
        arcs = scores.arcs.log_softmax(1).clip(min=LOWEST).cpu().split([size - 1 for size in sizes])
        trees = [next(best_trees(own[:, : len(own) + 1].numpy()))[1] for own in arcs]
        roots = list(accumulate(sizes, initial=0))
        words = torch.cat([torch.arange(root + 1, end) for root, end in pairwise(roots)])
        heads = torch.cat([root + torch.from_numpy(tree) for root, tree in zip(roots, trees)])
        labels = iter(self._heads.relations(scores, words, heads).argmax(1).tolist())
        return [[(head, self._manifest.labels[next(labels)]) for head in tree.tolist()] for tree in trees]

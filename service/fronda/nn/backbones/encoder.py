"""The encoder backbone: any Hugging Face encoder, or a decoder that is made to read in both directions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fronda.nn.attention import IMPLEMENTATION, AttentionView, PackedBatch, without_cudnn
from fronda.nn.backbones import families
from fronda.nn.backbones.lora import LoraModel, SharedBases
from fronda.nn.backbones.subwords import Subwords, SubwordTokenizer
from fronda.nn.device import Placement
from fronda.store.folder import Adapter


class TransformerEncoder:
    """A word's vector is the mean of the last hidden states of its first and its last subword."""

    def __init__(
        self, base: Any, tokenizer: SubwordTokenizer, activate: Callable[[], None] | None = None
    ) -> None:
        """`activate` is called before each forward pass."""
        self._base, self._tokenizer, self._activate = base, tokenizer, activate
        self._is_packed = families.uses_packed_attention(base.config)
        if self._is_packed:
            base.set_attn_implementation(IMPLEMENTATION)
        self.hidden_size: int = base.config.hidden_size
        self.tokenize = tokenizer.tokenize

    @classmethod
    def load(cls, adapter: Adapter, placement: Placement, bases: SharedBases) -> "TransformerEncoder":
        model = LoraModel(adapter, placement, bases)
        return cls(model.base, SubwordTokenizer(adapter.manifest, model.base.config), model.activate)

    def encode(self, sentences: Sequence[Subwords]) -> Tensor:
        if self._activate:
            self._activate()
        starts = accumulate((sentence.length for sentence in sentences), initial=0)
        ends = np.concatenate([sentence.ends + start for sentence, start in zip(sentences, starts)])
        ends_there = torch.from_numpy(ends).to(self._base.device)
        windows = [window for sentence in sentences for window in sentence.windows]
        return (self._packed(windows) if self._is_packed else self._padded(windows))[ends_there].mean(1)

    def _packed(self, windows: list[list[int]]) -> Tensor:
        """[tokens, hidden size], from one row that holds all the windows."""
        sizes, first = list(map(len, windows)), self._tokenizer.first_position
        views = [
            AttentionView(np.arange(start, start + size), np.ones((size, size), bool))
            for start, size in zip(accumulate(sizes, initial=0), sizes)
        ]
        positions = [position for size in sizes for position in range(first, first + size)]
        return PackedBatch(views, self._base).run(list(chain.from_iterable(windows)), positions)

    def _padded(self, windows: list[list[int]]) -> Tensor:
        """The same from padded batches. In each, no window is twice as long as another."""
        batches, states = defaultdict[int, list[int]](list), dict[int, Tensor]()
        for i, window in enumerate(windows):
            batches[max(len(window), 16).bit_length()].append(i)
        for batch in batches.values():
            ids = pad_sequence([torch.tensor(windows[i]) for i in batch], True, -1).to(self._base.device)
            is_token = ids >= 0
            ids = ids.where(is_token, self._tokenizer.padding)
            with without_cudnn():
                hidden = self._base(input_ids=ids, attention_mask=is_token.long()).last_hidden_state
            states |= {i: row[: len(windows[i])] for i, row in zip(batch, hidden)}
        return torch.cat([states[i] for i in range(len(windows))])

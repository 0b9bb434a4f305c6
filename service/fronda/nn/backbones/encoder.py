"""The encoder backbone: any Hugging Face encoder, or a decoder that is made to read in both directions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fronda.nn.attention import AttentionView, PackedBatch, without_cudnn
from fronda.nn.backbones import families
from fronda.nn.backbones.lora import LoraModel, SharedBases
from fronda.nn.backbones.packed import IMPLEMENTATION
from fronda.nn.backbones.subwords import Joined, Subwords, SubwordTokenizer
from fronda.nn.device import Placement
from fronda.nn.shapes import padded_batches, unpadding
from fronda.store.folder import Adapter


class TransformerEncoder:
    """A word's vector is the mean of the last hidden states of its first and its last subword."""

    is_small = False

    def __init__(
        self,
        base: Any,
        tokenizer: SubwordTokenizer,
        activate: Callable[[], None] | None = None,
        prefers_padding: bool = False,
    ) -> None:
        """`activate` is called before each forward pass. A decoder is packed whatever is preferred."""
        self._base, self._tokenizer, self._activate = base, tokenizer, activate
        self._is_packed = (families.is_decoder if prefers_padding else families.uses_packed_attention)(
            base.config
        )
        if self._is_packed:
            base.set_attn_implementation(IMPLEMENTATION)
        self.hidden_size: int = base.config.hidden_size
        self.tokenize = tokenizer.tokenize

    @classmethod
    def load(cls, adapter: Adapter, placement: Placement, bases: SharedBases) -> "TransformerEncoder":
        model = LoraModel(adapter, placement, bases)
        return cls(model.base, SubwordTokenizer(adapter.manifest, model.base.config), model.activate)

    def encode(self, sentences: Sequence[Subwords]) -> Tensor:
        return self.encode_joined(Joined.of(sentences))

    def encode_joined(self, joined: Joined) -> Tensor:
        if self._activate:
            self._activate()
        ends = torch.from_numpy(joined.ends).to(self._base.device)
        states = (self._packed if self._is_packed else self._padded)(joined.tokens, joined.sizes)
        return states.index_select(0, ends.flatten()).view(len(ends), 2, -1).mean(1)

    def _packed(self, tokens: np.ndarray, sizes: np.ndarray) -> Tensor:
        """[tokens, hidden size], from one row that holds all the windows."""
        starts = sizes.cumsum() - sizes
        views = [
            AttentionView(np.arange(start, start + size), np.ones((size, size), bool))
            for start, size in zip(starts.tolist(), sizes.tolist())
        ]
        positions = np.arange(len(tokens)) - starts.repeat(sizes) + self._tokenizer.first_position
        return PackedBatch(views, self._base).run(tokens.tolist(), positions.tolist())

    def _padded(self, tokens: np.ndarray, sizes: np.ndarray) -> Tensor:
        """The same from padded batches."""
        batches, states, device = list(padded_batches(sizes)), [], self._base.device
        for places, is_token in batches:
            ids = np.where(is_token, tokens[places], self._tokenizer.padding)
            ids, mask = torch.from_numpy(np.stack([ids, is_token])).to(device)
            with without_cudnn():
                states.append(self._base(input_ids=ids, attention_mask=mask).last_hidden_state.flatten(0, 1))
        return torch.cat(states).index_select(0, torch.from_numpy(unpadding(batches)).to(device))

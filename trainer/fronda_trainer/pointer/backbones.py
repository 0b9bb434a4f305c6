"""The pointer's encoders in training, each with its own way to hide words, which must then be told from context."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from fronda.nn.backbones.bilstm import BiLstmEncoder, Forms
from fronda.nn.backbones.encoder import TransformerEncoder
from fronda.nn.backbones.loading import load_config
from fronda.nn.backbones.protocol import EncoderInput
from fronda.nn.backbones.subwords import Joined, Subwords, SubwordTokenizer
from fronda.nn.word_embedding import HASHES, PIECES, SPECIFIC, word_features
from fronda.store.manifest import Manifest


class Backbone(Protocol):
    """What the pointer's objective needs of an encoder."""

    hidden_size: int
    tokenize: Callable[[Sequence[str]], EncoderInput]

    def attach(self, base: Any, dropout: float) -> None: ...

    def encode(self, sentences: Sequence[Any], token_dropout: float) -> tuple[torch.Tensor, np.ndarray]:
        """The nodes' vectors, and whether each is hidden so well that only its UPOS can be asked for."""


class TransformerBackbone:
    """Token dropout puts the mask token in place of a subword."""

    def __init__(self, manifest: Manifest) -> None:
        config = load_config(manifest)
        self._tokenizer = SubwordTokenizer(manifest, config)
        self.hidden_size: int = config.hidden_size
        self.tokenize: Callable[[Sequence[str]], EncoderInput] = self._tokenizer.tokenize

    def attach(self, base: Any, dropout: float) -> None:
        # Batches are sorted by length, and a GPU runs padded ones faster.
        self.encoder = TransformerEncoder(base, self._tokenizer, prefers_padding=base.device.type == "cuda")
        for name, layer in base.named_modules():
            if isinstance(layer, torch.nn.Dropout) and "lora_" not in name:
                layer.p = dropout

    def encode(self, sentences: Sequence[Subwords], token_dropout: float) -> tuple[torch.Tensor, np.ndarray]:
        tokens, sizes, ends = Joined.of(sentences)
        is_masked = (torch.rand(len(tokens)) < token_dropout).numpy()
        is_masked[sizes.cumsum() - sizes] = False  # It stands for the root.
        masked = Joined(np.where(is_masked, self._tokenizer.mask, tokens), sizes, ends)
        return self.encoder.encode_joined(masked), is_masked[ends].any(1)


class BiLstmBackbone:
    """Token dropout hides the hashes that few words share, so the word looks like one that was never seen."""

    def __init__(self, manifest: Manifest) -> None:
        assert manifest.bilstm
        self.hidden_size = manifest.bilstm.width
        self.tokenize: Callable[[Sequence[str]], EncoderInput] = BiLstmEncoder.tokenize
        self._rows = dict[str, int]()
        self._features = torch.zeros(0, HASHES + PIECES, dtype=torch.int32)
        """Of every form so far, since the usual cache is too small for a whole corpus."""

    def attach(self, base: BiLstmEncoder, dropout: float) -> None:
        self._encoder, base.dropout.p = base, dropout
        self._features = self._features.to(base.special.device)

    def encode(self, sentences: Sequence[Forms], token_dropout: float) -> tuple[torch.Tensor, np.ndarray]:
        forms, device = [form for sentence in sentences for form in sentence.forms], self._features.device
        if new := sorted(set(forms).difference(self._rows)):
            self._rows.update(zip(new, range(len(self._rows), len(self._rows) + len(new))))
            self._features = torch.cat([self._features, word_features(new).to(device)])
        rows = torch.from_numpy(np.fromiter(map(self._rows.__getitem__, forms), np.int64)).to(device)
        kept = torch.rand(len(forms), HASHES + PIECES, device=device) >= token_dropout / 2
        kept[:, :SPECIFIC] &= torch.rand(len(forms), 1, device=device) >= token_dropout
        self._encoder.wire_reset()
        vectors = self._encoder.words(self._features.index_select(0, rows), kept)
        nodes = self._encoder(vectors, np.arange(len(forms)), sentences)
        return nodes, np.zeros(len(nodes), bool)

"""All that the methods know of a backbone."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

from fronda.nn.attention import AttentionView
from fronda.nn.kv_cache import CacheShape, KVCache


class EncoderInput(Protocol):
    """A sentence in the form that its encoder reads."""

    @property
    def length(self) -> int:
        """How many tokens it adds to a step."""


class Encoder(Protocol):
    """Turns words into vectors, for the pointer method."""

    hidden_size: int
    is_small: bool
    """Whether it takes no longer than the decoding, and may be called by several threads at once."""

    def tokenize(self, forms: Sequence[str]) -> EncoderInput:
        """This runs in callers' threads, and touches no tensor."""

    def encode(self, sentences: Sequence[Any]) -> Tensor:
        """[nodes, hidden size]: for each sentence in turn, a vector for its root and one for each word."""


class Decoder(Protocol):
    """Turns tokens into the next token's logits, for the bracket method."""

    tokenizer: Any
    """A Hugging Face tokenizer."""
    cache_shape: CacheShape
    max_positions: int
    exact_context: tuple[int, str] | None
    """A number of tokens that prompt and tree together must not pass, and its name."""

    def decode(
        self,
        tokens: list[int],
        positions: list[int],
        views: Sequence[AttentionView],
        cache: KVCache,
        slots: Sequence[int],
    ) -> Tensor:
        """Store each token's keys and values in its slot, and return the hidden states: [tokens, hidden size]."""

    def logits(self, hidden: Tensor, tokens: Tensor) -> Tensor:
        """[rows of `hidden`, tokens] in float32."""

"""Piecewise CUDA graphs: all of a decoder's forward pass but its attention is captured once and then replayed.

A 4-bit LLaMA launches thousands of small kernels in each pass, and a GPU would mostly wait for Python to do so.
Attention stays outside the graphs, since its shapes change with every step.
"""

import logging
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fronda.nn.attention import PackedBatch
from fronda.nn.kv_cache import CacheShape
from fronda.nn.shapes import ROWS, rounded

logger = logging.getLogger(__name__)

_TOLERANCE = 0.05  # of the relative error. Another number of rows rounds differently.
_MOST_TOKENS = 1024
"""In a step that is replayed. A larger one keeps the GPU busy anyway."""


class _Pass(NamedTuple):
    """A captured forward pass, for one number of rows."""

    graphs: list[torch.cuda.CUDAGraph]
    attentions: list[tuple[int, float]]
    """The layer and the scale of the attention between each graph and the next."""
    hidden: Tensor


class PiecewiseGraphs:
    """Runs steps on a GPU. Each size of step is captured when it first comes, and checked against a plain pass."""

    def __init__(self, body: Any) -> None:
        heads, (_, key_heads, size) = body.config.num_attention_heads, CacheShape.of(body.config)
        self._body, self._passes = body, dict[int, _Pass]()
        self._can_capture = True
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(body.device)
        self._inputs = torch.zeros(2, 1, _MOST_TOKENS, dtype=torch.long, device=body.device)
        self._vectors, self._attended = (
            torch.zeros(_MOST_TOKENS, count, size, dtype=body.dtype, device=body.device)
            for count in (heads + 2 * key_heads, heads)
        )

    def run(self, batch: PackedBatch, tokens: list[int], positions: list[int]) -> Tensor:
        """As `batch.run`, which it is left to where there is no graph. The next call overwrites the result."""
        count = rounded(len(tokens), ROWS)
        rows = rounded(count, max(ROWS, 1 << count.bit_length() >> 3))  # four sizes for each doubling
        with torch.cuda.device(self._body.device):
            if rows in self._passes:
                return self._replay(self._passes[rows], batch, tokens, positions)
            if rows > _MOST_TOKENS or not self._can_capture:
                return batch.run(tokens, positions)
            try:
                found = self._replay(captured := self._capture(rows), batch, tokens, positions).float()
            except RuntimeError as error:  # as when the memory is short
                self._give_up(str(error))
                return batch.run(tokens, positions)
            expected = batch.run(tokens, positions)  # It comes last, so the cache has its keys and values.
        if (found - expected).norm() <= _TOLERANCE * expected.float().norm():
            self._passes[rows] = captured
        else:
            self._give_up("a graph computes something else than the model")
        return expected

    def _give_up(self, cause: str) -> None:
        self._can_capture = False
        logger.warning("no more CUDA graphs are captured, so steps are slower: %s", cause)

    def _replay(self, captured: _Pass, batch: PackedBatch, tokens: list[int], positions: list[int]) -> Tensor:
        count = rounded(len(tokens), ROWS)
        vectors, attended = self._vectors[:count], self._attended[:count]
        self._inputs[:, 0, : len(tokens)] = torch.tensor([tokens, positions])
        for graph, (layer, scale) in zip(captured.graphs, captured.attentions):
            graph.replay()
            attended.copy_(batch.attend(layer, vectors, scale))
        captured.graphs[-1].replay()
        return captured.hidden[: len(tokens)]

    def _capture(self, rows: int) -> _Pass:
        ids, positions = self._inputs[..., :rows]
        recorder = _Recorder(self._vectors[:rows], self._attended[:rows], self._pool)

        def forward() -> Tensor:
            output = self._body(input_ids=ids, position_ids=positions, use_cache=False, packed_batch=recorder)
            return output.last_hidden_state[0]

        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            forward()  # The libraries choose their kernels, which they may not do in a capture.
            torch.cuda.synchronize()
            torch.cuda.empty_cache()  # The graphs' pool cannot use what is cached.
            recorder.begin()
            try:
                hidden = forward()
            finally:
                recorder.graphs[-1].capture_end()
        torch.cuda.synchronize()
        return _Pass(recorder.graphs, recorder.attentions, hidden)


class _Recorder:
    """Stands in for a `PackedBatch`. Where attention would run, it ends one graph and begins the next."""

    def __init__(self, vectors: Tensor, attended: Tensor, pool: Any) -> None:
        self._vectors, self._attended, self._pool = vectors, attended, pool
        self.graphs, self.attentions = list[torch.cuda.CUDAGraph](), list[tuple[int, float]]()

    def begin(self) -> None:
        self.graphs.append(torch.cuda.CUDAGraph())
        self.graphs[-1].capture_begin(self._pool, capture_error_mode="thread_local")

    def attend(self, layer: int, vectors: Tensor, scale: float) -> Tensor:
        if self.graphs:
            self._vectors.copy_(vectors)
            self.graphs[-1].capture_end()
            self.attentions.append((layer, scale))
            self.begin()
        return self._attended

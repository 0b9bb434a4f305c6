"""From the decoder's hidden states to the log-probabilities of each beam's allowed tokens."""

from collections.abc import Collection, Sequence

import numpy as np
import torch

from fronda.nn.backbones.protocol import Decoder

_TOP_K = 64  # Of more allowed tokens, as inside an open subtype, only the likeliest are given to the search.


class MoveScorer:
    """The softmax is over a beam's moves and all tokens of brackets and labels, whether those are allowed or not.

    So a beam pays when the grammar keeps the model from the structure that it wanted.
    """

    def __init__(self, decoder: Decoder, structure: Collection[int], vocabulary_size: int) -> None:
        self._decoder = decoder
        self._is_structure = np.zeros(vocabulary_size, bool)
        self._is_structure[list(structure)] = True

    def score(self, hidden: torch.Tensor, moves: Sequence[Collection[int]]) -> list[dict[int, float]]:
        """For each row of `hidden`, the score of each of its moves. Rows with thousands of moves are scored apart."""
        found: dict[int, dict[int, float]] = {}
        for is_wide in (False, True):
            if rows := [row for row, tokens in enumerate(moves) if (len(tokens) > 16 * _TOP_K) == is_wide]:
                allowed = [np.fromiter(moves[row], np.int64, len(moves[row])) for row in rows]
                for row, tokens, scores in zip(rows, allowed, self._log_softmax(hidden[rows], allowed)):
                    kept = np.argpartition(-scores, _TOP_K)[:_TOP_K] if is_wide else slice(None)
                    found[row] = dict(zip(tokens[kept].tolist(), scores[kept].tolist()))
        return [found[row] for row in range(len(moves))]

    def _log_softmax(self, hidden: torch.Tensor, allowed: list[np.ndarray]) -> list[np.ndarray]:
        sizes, tokens = list(map(len, allowed)), np.concatenate(allowed)
        is_used = self._is_structure.copy()
        is_used[tokens] = True
        used = np.flatnonzero(is_used)
        logits = self._decoder.logits(hidden, torch.from_numpy(used)).cpu()
        if not logits.isfinite().all():
            raise FloatingPointError("the model's scores are not finite")
        column_of = np.empty(len(is_used), np.int64)
        column_of[used] = np.arange(len(used))
        cells = np.arange(len(sizes)).repeat(sizes), column_of[tokens]
        is_counted = np.tile(self._is_structure[used], (len(sizes), 1))
        is_counted[cells] = True
        scores = logits.masked_fill_(~torch.from_numpy(is_counted), -torch.inf).log_softmax(-1).numpy()
        return np.split(scores[cells], np.cumsum(sizes)[:-1])

"""Pretrained vectors of subword pieces, for the small networks that run without XLM-R."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from fronda.store.folder import PIECES

WORD_START = "▁"
_LONGEST = 16  # characters in a piece


class Pieces:
    """Part of XLM-R's vocabulary, with its input vectors reduced. Row 0 is zero, and stands for no piece."""

    def __init__(self, path: Path) -> None:
        stored = load_file(path)
        names = stored["vocabulary"].numpy().tobytes().decode().split("\n")
        self._rows = {name: row for row, name in enumerate(names)}
        self._on = cache(lambda device: (stored["codes"].to(device), stored["scale"].to(device)))
        self.size: int = stored["codes"].shape[1]

    def vectors(self, rows: Tensor) -> Tensor:
        """[..., size] in float32."""
        codes, scale = self._on(rows.device)
        return torch.nn.functional.embedding(rows, codes) * scale

    def first(self, text: str) -> tuple[int, int]:
        """The row and the length of the longest piece that begins `text`."""
        for length in range(min(len(text), _LONGEST), 0, -1):
            if row := self._rows.get(text[:length]):
                return row, length
        return 0, 0

    def last(self, text: str) -> tuple[int, int]:
        """The row and the length of the longest piece that ends `text`."""
        for length in range(min(len(text), _LONGEST), 0, -1):
            if row := self._rows.get(text[-length:]):
                return row, length
        return 0, 0


@cache
def bundled_pieces() -> Pieces:
    return Pieces(PIECES)

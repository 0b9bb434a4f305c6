"""From words to the tokens that the base reads, and back. Training and serving both take it from here."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from fronda.model.attention import Packing, View
from fronda.model.hub import fetch_base
from fronda.model.manifest import Manifest
from fronda.text.standin import PLACEHOLDER, READ_LENGTH, stand_in

_WORD_TOKENS = 8  # Of a longer word, the model reads the beginning and the end.
_HANDLE = re.compile(r"@\w+")


class Encoded(NamedTuple):
    windows: list[list[int]]
    """The tokens. There are several overlapping windows only if the base has too few positions."""
    ends: np.ndarray
    """[1 + words, 2]: where the root and each word begin and end, counting through all the windows."""

    @property
    def length(self) -> int:
        return sum(map(len, self.windows))


class Encoder:
    def __init__(self, manifest: Manifest, config: Any) -> None:
        # Through transformers, XLM-R's tokenizer would take five times as long to load.
        self._backend = Tokenizer.from_file(
            str(fetch_base(manifest.base, manifest.revision) / "tokenizer.json")
        )
        self._backend.no_truncation()
        self._backend.no_padding()
        self._start = config.bos_token_id
        self._end = int(np.ravel(config.eos_token_id)[0])  # It may list several.
        self.blank: int = self._backend.token_to_id("<mask>") or self._end
        """What hides a token in training."""
        self._first_position = config.pad_token_id + 1 if config.model_type == "xlm-roberta" else 0
        self._room = config.max_position_embeddings - self._first_position - 2
        self._word = lru_cache(maxsize=1 << 16)(self._tokenize)

    def encode(self, forms: Sequence[str]) -> Encoded:
        words = [self._word(form[:READ_LENGTH]) for form in forms]
        starts = list(accumulate(map(len, words), initial=0))
        windows, ends, offset = list[list[int]](), [(0, 0)], 0
        while (done := len(ends) - 1) < len(words):
            # A window gives vectors only for the words that have a quarter of it on either side.
            first = next(i for i in range(done + 1) if starts[done] - starts[i] <= self._room // 4)
            last = max(i for i in range(done + 1, len(words) + 1) if starts[i] - starts[first] <= self._room)
            shift = offset + 1 - starts[first]
            for i in range(done, last):
                if i == done or last == len(words) or starts[last] - starts[i + 1] >= self._room // 4:
                    ends.append((shift + starts[i], shift + starts[i + 1] - 1))
            windows.append([self._start, *(token for word in words[first:last] for token in word), self._end])
            offset += len(windows[-1])
        return Encoded(windows, np.array(ends))

    def pack(self, sentences: Sequence[Encoded], body: Any) -> tuple[dict[str, Any], torch.Tensor]:
        """The arguments of the base for one row of all the sentences, and all their `ends` in that row."""
        tokens, positions, views, ends = list[int](), list[int](), [], []
        for sentence in sentences:
            ends.append(sentence.ends + len(tokens))
            for window in sentence.windows:
                size = len(window)
                views.append(View(np.arange(len(tokens), len(tokens) + size), np.ones((size, size), bool)))
                tokens += window
                positions += range(self._first_position, self._first_position + size)
        row = Packing(views, body).row(tokens, positions)
        return row, torch.from_numpy(np.concatenate(ends)).to(body.device)

    def _tokenize(self, form: str) -> list[int]:
        """As the word would stand after another. A space that is a token by itself is left out."""
        form = "@user" if _HANDLE.fullmatch(form) else stand_in(form)  # as in treebanks of tweets
        encoding = self._backend.encode("a " + form, add_special_tokens=False)
        tokens = [
            token for token, name in zip(encoding.ids[1:], encoding.tokens[1:]) if name not in ("▁", "Ġ")
        ]
        if not tokens:
            return self._tokenize(PLACEHOLDER)
        return tokens if len(tokens) <= _WORD_TOKENS else tokens[: _WORD_TOKENS - 2] + tokens[-2:]

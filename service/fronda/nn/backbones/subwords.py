"""Subword tokenization of a sentence's words for an encoder. Training and serving both take it from here."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from fronda.nn.backbones import families
from fronda.nn.backbones.loading import load_tokenizer
from fronda.store.hub import fetch_base
from fronda.store.manifest import BaseSpec
from fronda.text.normalize import PLACEHOLDER, READ_LENGTH, normalize_word

_WORD_TOKENS = 8  # Of a longer word, the model reads the beginning and the end.
_USUAL_POSITIONS = 512  # for a base that states no limit
_HANDLE = re.compile(r"@\w+")


class Subwords(NamedTuple):
    """The tokens of one sentence, and where its words are among them."""

    windows: list[list[int]]
    """The tokens. There are several overlapping windows only if the base has too few positions."""
    ends: np.ndarray
    """[1 + words, 2]: the first and last token of the root and of each word, counting through all the windows."""

    @property
    def length(self) -> int:
        return sum(map(len, self.windows))


class Joined(NamedTuple):
    """The windows of several sentences, one after another."""

    tokens: np.ndarray
    sizes: np.ndarray
    """Of each window."""
    ends: np.ndarray
    """[nodes, 2], counting through all the tokens."""

    @classmethod
    def of(cls, sentences: Sequence[Subwords]) -> "Joined":
        windows = [window for sentence in sentences for window in sentence.windows]
        starts = np.cumsum([0, *(sentence.length for sentence in sentences[:-1])])
        shifts = starts.repeat([len(sentence.ends) for sentence in sentences])
        return cls(
            np.fromiter(chain.from_iterable(windows), np.int64),
            np.array(list(map(len, windows))),
            np.concatenate([sentence.ends for sentence in sentences]) + shifts[:, None],
        )


class SubwordTokenizer:
    """Tokenizes word by word, with a cache, and puts the base's start and end tokens around each window."""

    def __init__(self, spec: BaseSpec, config: Any) -> None:
        file = fetch_base(spec.base, spec.revision) / "tokenizer.json"
        self.first_position = config.pad_token_id + 1 if config.model_type == "xlm-roberta" else 0
        positions = max(getattr(config, "max_position_embeddings", 0), 0) or _USUAL_POSITIONS
        if families.uses_packed_attention(config) and file.exists():
            # Through transformers, XLM-R's tokenizer would take five times as long to load.
            backend = Tokenizer.from_file(str(file))
            backend.no_truncation()
            backend.no_padding()
            self._ids = lambda text: backend.encode(text, add_special_tokens=False).ids
            self._name = backend.id_to_token
            start, end, mask = config.bos_token_id, config.eos_token_id, backend.token_to_id("<mask>")
        else:
            tokenizer = load_tokenizer(spec)
            self._ids = lambda text: tokenizer.encode(text, add_special_tokens=False)
            self._name = tokenizer.convert_ids_to_tokens
            start = _first(tokenizer.cls_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id)
            end, mask = _first(tokenizer.sep_token_id, tokenizer.eos_token_id), tokenizer.mask_token_id
            positions -= 2  # RoBERTa and its like keep two for padding.
        self._end = int(np.ravel(end)[0])  # A configuration may list several.
        self._start = _first(start, self._end)
        self.mask = _first(mask, self._end)
        """The token that hides another in training."""
        self.padding = _first(getattr(config, "pad_token_id", None), self._end)
        self._room = positions - self.first_position - 2
        self._prefix = len(self._ids("a"))
        self._word = lru_cache(maxsize=1 << 16)(self._tokenize_word)

    def tokenize(self, forms: Sequence[str]) -> Subwords:
        words = [self._word(form[:READ_LENGTH]) for form in forms]
        starts = list(accumulate(map(len, words), initial=0))
        if starts[-1] <= self._room:
            ends = np.array([[0, *starts[:-1]], starts]).T + np.array([1, 0])
            ends[0] = 0
            return Subwords([[self._start, *chain.from_iterable(words), self._end]], ends)
        return self._in_windows(words, starts)

    def _in_windows(self, words: list[list[int]], starts: list[int]) -> Subwords:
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
        return Subwords(windows, np.array(ends))

    def _tokenize_word(self, form: str) -> list[int]:
        """As the word would stand after another. A space that is a token by itself is left out."""
        form = "@user" if _HANDLE.fullmatch(form) else normalize_word(form)  # as in treebanks of tweets
        tokens = [
            token for token in self._ids("a " + form)[self._prefix :] if self._name(token) not in ("▁", "Ġ")
        ]
        if not tokens:
            return [self.mask] if form == PLACEHOLDER else self._tokenize_word(PLACEHOLDER)
        return tokens if len(tokens) <= _WORD_TOKENS else tokens[: _WORD_TOKENS - 2] + tokens[-2:]


def _first(*tokens: int | None) -> int:
    return next(token for token in tokens if token is not None)

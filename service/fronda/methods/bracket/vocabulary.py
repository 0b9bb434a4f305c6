"""A tokenizer as the grammar sees it: the bytes of each token, and where tokens can never join."""

import re
from itertools import pairwise
from typing import Any

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


class Vocabulary:
    """The ordinary tokens of a Hugging Face tokenizer, as bytes. Special tokens can never be written or read."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        self.end: int = tokenizer.eos_token_id
        self.pieces = _pieces(self._backend)
        self.pairs = {pair for piece in self.pieces.values() for pair in pairwise(piece)}
        """Bytes that follow each other in some token. Between any other two, every split has a cut."""
        # Where a byte has a token of its own, the tokenizer never takes the <0x..> one.
        fallback = {self._backend.token_to_id(f"<0x{byte:02X}>") for byte in range(256)}
        self._ids = {piece: token for token, piece in self.pieces.items() if token in fallback}
        self._ids |= {piece: token for token, piece in self.pieces.items() if token not in fallback}
        self.stems = {piece[:n] for piece in self._ids for n in range(1, len(piece))}
        """The bytes that a longer token can begin with."""
        self._line_start = len(self._backend.encode("\n", add_special_tokens=False).ids)

    def token(self, piece: bytes) -> int | None:
        return self._ids.get(piece)

    def encode(self, text: str) -> list[int]:
        """The tokens of a prompt, with the tokenizer's start token if it has one."""
        return self._backend.encode(text).ids

    def split(self, text: str) -> list[int]:
        """The tokens of text that stands at the start of a line, as the tree does."""
        return self._backend.encode("\n" + text, add_special_tokens=False).ids[self._line_start :]

    def spell(self, tokens: list[int]) -> bytes:
        return b"".join(self.pieces[token] for token in tokens)


def _pieces(backend: Any) -> dict[int, bytes]:
    """The bytes of every ordinary token, for byte-level and for SentencePiece vocabularies."""
    special = backend.get_added_tokens_decoder()
    names = {token: name for name, token in backend.get_vocab().items() if token not in special}
    if "ByteLevel" in repr(backend.decoder):
        # Printable bytes stand for themselves, and the rest are numbered from 256.
        printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
        moved = dict(enumerate(sorted(set(range(256)) - set(printable)), 256))
        return {token: name.translate(moved).encode("latin-1") for token, name in names.items()}
    return {
        token: bytes.fromhex(byte[1])
        if (byte := _BYTE_TOKEN.fullmatch(name))
        else name.replace("▁", " ").encode()
        for token, name in names.items()
    }

"""Learning the edit rule of a multiword token."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from fronda.segment.neural.rules import lowered, without_acute
from fronda.store.segmenter import EditRule

_HOSTS = {"VERB", "NOUN", "PROPN", "ADJ", "ADV", "NUM"}


def induce(token: str, words: Sequence[str], tags: Sequence[str | None]) -> EditRule:
    """The rule leaves the host word's letters alone, and so fits any other host with the same clitics."""
    token, words = lowered(token), [lowered(word) for word in words]
    host = next((i for i, tag in enumerate(tags) if tag in _HOSTS), 0 if token == "".join(words) else None)
    if host is None:
        return EditRule("", token, "", "\t".join(words), is_exact=True)
    return _induce(token, tuple(words), host)


@lru_cache(maxsize=1 << 16)
def _induce(token: str, words: tuple[str, ...], host: int) -> EditRule:
    def rule(text: str) -> EditRule:
        start, at, size = SequenceMatcher(None, text, words[host]).find_longest_match()
        before, after = [*words[:host], words[host][:at]], [words[host][at + size :], *words[host + 1 :]]
        parts = token[:start], token[start + size :], "\t".join(before), "\t".join(after)
        return EditRule(*parts, drops_accent=text != token, is_exact=False)

    texts = [text for text in (token, without_acute(token)) if len(text) == len(token)]
    return min(map(rule, texts), key=lambda found: len(found.prefix + found.suffix))

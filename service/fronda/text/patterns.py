"""Patterns of the `regex` library that keep the GIL.

By default it lets go of the GIL for each match, and must then wait to have it back from a thread that parses.
"""

from functools import partial

import regex


class Pattern:
    """A compiled pattern, with the methods that we use."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        compiled = regex.compile(pattern, flags)
        self.pattern, self.flags = pattern, flags
        self.search, self.match, self.fullmatch, self.findall, self.finditer, self.sub = (
            partial(getattr(compiled, name), concurrent=False)
            for name in ("search", "match", "fullmatch", "findall", "finditer", "sub")
        )

"""Telling UTF-16 that was read as UTF-8, which it often is without any error."""

import re

from fronda.errors import InputError

# The high bytes of the Latin, Greek, Cyrillic, Hebrew and Arabic scripts. They are half of such a text.
_HIGH_BYTES = re.compile(r"[\0-\x08]")
_SAMPLE = 4096


def refuse_utf16(text: str, **place: int) -> None:
    """A stray NUL is let through."""
    start = text[:_SAMPLE]
    if "\0" in start and len(_HIGH_BYTES.findall(start)) > max(3, len(start) // 4):
        raise InputError("the text is full of NUL characters, as UTF-16 is; it must be UTF-8").at(**place)

"""A parser is pickled as its settings, and each process that unpickles it loads the models at most once."""

import os
import weakref
from collections.abc import Callable
from typing import Any, Protocol, TypeVar


class Closable(Protocol):
    """What is needed of a `Parser` here."""

    @property
    def is_closed(self) -> bool: ...


T = TypeVar("T", bound=Closable)

_created = weakref.WeakKeyDictionary[Any, tuple[str, int]]()
"""Each parser's arguments, and the process that made it."""
_unpickled: dict[str, Any] = {}


def register(parser: Closable, arguments: dict[str, Any]) -> None:
    _created[parser] = repr(arguments), os.getpid()


def restore(create: Callable[..., T], arguments: dict[str, Any]) -> T:
    """A parser with these arguments: one that was unpickled before or inherited through a fork, or else a new one.

    A pool pickles its function anew for each task, and loading takes seconds.
    """
    key = repr(arguments)
    inherited = [parser for parser, (own, pid) in _created.items() if own == key and pid != os.getpid()]
    usable = (parser for parser in (_unpickled.get(key), *inherited) if parser and not parser.is_closed)
    _unpickled[key] = next(usable, None) or create(**arguments)
    return _unpickled[key]

"""Keeping engines usable across `os.fork`, as `multiprocessing` and `datasets.map` need."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 60  # seconds that a fork waits for a step, which may be stuck

_guards = weakref.WeakSet["ForkGuard"]()
_paused = list["ForkGuard"]()
_forking = threading.Lock()


class ForkGuard:
    """Makes a fork wait for the end of the engine's step, so that the child inherits no half-changed state.

    Threads do not survive a fork, so `reset` is then called in the child.
    """

    def __init__(self, reset: Callable[[], None]) -> None:
        self._reset = reset
        self._turnstile, self._busy = threading.Lock(), threading.Lock()
        _guards.add(self)

    @contextmanager
    def stepping(self) -> Iterator[None]:
        with self._turnstile:  # Locks are not fair, so without this the engine could starve a fork.
            self._busy.acquire()
        try:
            yield
        finally:
            self._busy.release()


def _before() -> None:
    _forking.acquire()
    for guard in list(_guards):
        guard._turnstile.acquire()
        _paused.append(guard)  # Before the wait, which Ctrl-C may end.
        if guard._busy.acquire(timeout=_PATIENCE):
            guard._busy.release()


def _after_in_parent() -> None:
    while _paused:
        _paused.pop()._turnstile.release()
    _forking.release()


def _after_in_child() -> None:
    for guard in _paused:
        guard._busy = threading.Lock()
        guard._reset()
    _after_in_parent()


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(before=_before, after_in_parent=_after_in_parent, after_in_child=_after_in_child)

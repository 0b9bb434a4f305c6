"""The Python process: how our own commands tune it, and work in a thread of its own.

A `Parser` inside another program tunes nothing that is here.
"""

import gc
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def starting() -> Iterator[None]:
    """Tune a process that does nothing but parse, around its import of torch and its loading of the models.

    The libraries' objects live for ever. Garbage collections that visit them slow the start, and later pause requests.
    """
    limit_kernel_caches(512)
    with frozen_objects():
        yield
    gc.set_threshold(100_000)  # Sentences hold no cycles, and a step makes tens of thousands of objects.
    # The engine releases the GIL at each tensor operation, and must soon have it back.
    sys.setswitchinterval(0.0002)


@contextmanager
def frozen_objects() -> Iterator[None]:
    """Collect no garbage while objects that last are made, and keep those out of later collections."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def limit_kernel_caches(kernels: int) -> None:
    """oneDNN compiles a kernel for each shape of matrix product, and its default of 1,024 takes much memory."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(kernels))


def once(load: Callable[..., T]) -> Callable[..., T]:
    """`functools.cache` for slow work, which a second thread waits for and does not repeat."""
    cached, locks = cache(load), defaultdict[object, threading.Lock](threading.Lock)

    def loaded(*arguments: Hashable) -> T:
        with locks[os.getpid(), arguments]:  # A fork may come while a lock is held.
            return cached(*arguments)

    return cache(loaded)


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Run `work` in a daemon thread. Unlike with a pool, neither Ctrl-C nor an exit has to wait for it."""
    future = Future[T]()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future

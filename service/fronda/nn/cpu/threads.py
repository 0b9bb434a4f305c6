"""Small computations outside the engine's thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to the calling thread, which `torch.set_num_threads` would do for the whole process.

    Each thread that computes in parallel keeps its own OpenMP threads, and these would slow the engine's.
    """
    torch.get_num_threads()  # A thread's first call sets its number, and so must not come later.
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")

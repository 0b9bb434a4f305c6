"""How a process that does nothing but parse sets Python up."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    """For importing torch and loading the models.

    The libraries' objects live for ever. Collections that go through them slow the start, and then pause requests.
    """
    gc.disable()
    try:
        yield
        gc.collect()
        gc.freeze()
    finally:
        gc.enable()
    # The engine lets go of Python's lock at each tensor operation, and must soon have it back.
    sys.setswitchinterval(0.0002)

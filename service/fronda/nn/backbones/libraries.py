"""bitsandbytes and peft, imported with no request to the hub. Import them from here and nowhere else."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import transformers

__all__ = ["bnb", "peft", "quietly"]

_quiet = threading.RLock()  # Otherwise one thread would put back what another had changed.


@contextmanager
def quietly(*loggers: str) -> Iterator[None]:
    """Hide these loggers' warnings and the progress bars of transformers, and then put all back as it was."""

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    with _quiet:
        hook = transformers.logging.set_tqdm_hook(
            lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
        )
        for name in loggers:
            logging.getLogger(name).addFilter(is_error)
        try:
            yield
        finally:
            transformers.logging.set_tqdm_hook(hook)
            for name in loggers:
                logging.getLogger(name).removeFilter(is_error)


@contextmanager
def _unimportable(name: str) -> Iterator[None]:
    module = sys.modules.get(name)
    sys.modules[name] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[name]
        if module:
            sys.modules[name] = module


# On some CPUs bitsandbytes, as it is imported, downloads and runs code through the `kernels` package.
with _unimportable("kernels"), quietly("bitsandbytes.backends.cpu.ops"):
    import bitsandbytes as bnb

import peft  # noqa: E402

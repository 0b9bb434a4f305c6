"""Tuning glibc's malloc for tensors. It holds for the whole process, so the setting `tune_malloc` turns it off."""

import ctypes
import platform

_TOP_PAD, _MMAP_THRESHOLD = -2, -3  # the parameters of mallopt(3)


def reuse_freed_memory(megabytes: int) -> None:
    """Keep this much freed memory. By default it goes back to the system, and the next layer faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)  # what loading has left
        libc.mallopt(_TOP_PAD, megabytes << 20)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)

"""Rounding the shapes of tensors, since oneDNN takes a millisecond to compile a kernel for each new one."""

ROWS = 8
"""The tokens of a step come in multiples of this."""


def rounded(count: int, unit: int) -> int:
    return count + -count % unit

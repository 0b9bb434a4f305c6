"""Rounding the shapes of tensors, since each new one costs a CPU's products a millisecond to compile."""

ROWS = 8
"""The tokens of a step come in multiples of this."""


def rounded(count: int, unit: int) -> int:
    return count + -count % unit

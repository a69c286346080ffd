"""Limits on work count products of short numbers. A product of long ones counts as many."""

from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import common_multiple


def effort(bits: int) -> int:
    return 1 + (bits // 512) ** 2


def shared_bits(*matrices: Matrix) -> int:
    """The length of the denominator that they share, which no probability's numerator exceeds."""
    return common_multiple(own for each in matrices for own in each.denominators).bit_length()


def longest_bits(*matrices: Matrix) -> int:
    """The length of the longest numerator and the longest denominator together."""
    tops = [abs(a) for each in matrices for row in each.numerators for a in row if type(a) is int]
    bottom = max(max(each.denominators) for each in matrices)
    return max(tops, default=0).bit_length() + bottom.bit_length()

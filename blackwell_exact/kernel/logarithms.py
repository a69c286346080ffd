"""Logarithms of whole numbers in fixed point, for rules that need thousands of them."""

from functools import lru_cache

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require

BITS = 30_000
LOG_ERROR = 2


def require_bits(bits: int) -> None:
    limits.at_most(BITS, bits, "bits in a logarithm")
    require(bits >= 8, "logarithms cannot have {} bits", bits)


def scaled_log(number: int, bits: int) -> int:
    """2**bits times the natural logarithm of a positive number, to within LOG_ERROR.

    The number is 2**shift times a head of nine bits times a ratio near 1. That makes at most
    |shift| + 10 series, whose errors the guard absorbs as long as bits <= BITS.
    """
    shift = number.bit_length() - 9
    guard = 16 + (abs(shift) + 256).bit_length()
    work = bits + guard
    if shift <= 0:
        head, rest = number << -shift, 0
    else:
        head = number >> shift
        rest = _series(number, head << shift, work)
    return (rest + _known(head, 256, work) + (shift + 8) * _known(2, 1, work)) >> guard


def _series(top: int, bottom: int, bits: int) -> int:
    """2**bits ln(top / bottom) for a ratio from 1 to 2, too low by less than `2 * bits`.

    It is 2 (u + u**3 / 3 + ...), with u <= 1/3. Each term is too low by less than 4.
    """
    term = ((top - bottom) << (bits + 1)) // (top + bottom)
    square, total, odd = (term * term) >> (bits + 2), 0, 1
    while term > 0:
        total += term // odd
        term, odd = (term * square) >> bits, odd + 2
    return total


_known = lru_cache(maxsize=2048)(_series)

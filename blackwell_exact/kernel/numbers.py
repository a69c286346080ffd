"""Exact numbers: the few operations beyond + - * /, and their text."""

from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from math import gcd, lcm
from typing import Any

from blackwell_exact.kernel import limits


class Symbolic:
    """A number from a larger ordered field, such as a rational function of a parameter.

    It passes for its own numerator over 1. So code written with + - *, comparisons, `ratio`,
    `common_denominator` and `without_common_factor` serves instances and whole regions alike.
    """

    __slots__ = ()
    denominator = 1
    numerator: Any = property(lambda self: self)
    as_integer_ratio: Any = lambda self: (self, 1)
    nearby: Any  # gives a rational that compares as this number does; it only guides searches


def are_whole(numerators: Iterable[Any]) -> bool:
    """False if any is symbolic. The sum is a quick test: even e + (1 - e) is no int."""
    return type(sum(numerators)) is int


def ratio(numerator: Any, denominator: Any) -> Fraction:
    both_whole = type(numerator) is int and type(denominator) is int
    return Fraction(numerator, denominator) if both_whole else numerator / denominator


def common_multiple(denominators: Iterable[int]) -> int:
    multiple = 1
    for denominator in set(denominators):
        multiple = lcm(multiple, denominator)
        if (bits := multiple.bit_length()) > 1000:
            limits.at_most(limits.CERTIFICATE_DIGITS, bits * 3 // 10, "digits in a denominator")
    return multiple


def common_denominator(values: Sequence[Fraction | int]) -> tuple[list[int], int]:
    """Numerators over the least common denominator, and that denominator."""
    pairs = [value.as_integer_ratio() for value in values]
    common = common_multiple([below for _, below in pairs])
    return [above * (common // below) for above, below in pairs], common


def without_common_factor(values: Sequence[int]) -> Sequence[int]:
    """The values divided by a positive number, as far as whole numbers allow."""
    try:
        factor = gcd(*values)
    except TypeError:  # symbolic entries have no common factor to remove
        return values
    return values if factor <= 1 else [value // factor for value in values]


def as_text(value: Fraction | int) -> str:
    """The exact text of a number, however long."""
    try:
        return str(value)
    except ValueError:  # Python refuses to print an int of more than 4,300 digits; Decimal does not
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")


def show(value: Any) -> str:
    """A number exactly if it has at most about 42 digits, else as a decimal marked with '~'."""
    if not isinstance(value, Fraction | int):
        return str(value)
    bits = value.numerator.bit_length() + value.denominator.bit_length()
    return str(value) if bits <= 140 else "~" + decimal(value, digits=10)


def decimal(value: Fraction | int, digits: int = 4) -> str:
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return f"{context.divide(value.numerator, value.denominator):g}"


def fingerprint(text: str) -> str:
    from hashlib import sha256

    return "#" + sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]


def printable(text: str) -> str:
    """Users' text with line breaks and terminal controls spelt out, so it cannot pose as ours."""
    spelt = (char if char.isprintable() else repr(char)[1:-1] for char in text)
    return text if text.isprintable() else "".join(spelt)

"""Exact square roots. The sign of a + b sqrt(r) is found by squaring, which always settles it.

Logarithms, exponentials and longer sums of roots are for `kernel.reals`, which loads when it is
first needed.
"""

from collections.abc import Iterable
from fractions import Fraction
from importlib import import_module
from itertools import count
from math import isqrt, sqrt
from typing import Any, NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import Symbolic, show

ROOTS = 5  # distinct square roots in a Surd; each multiplies the work by five

_serial = count()


class RealNumber(Symbolic):
    """An irrational number, or a function with logarithms: see `kernel.reals.number`."""

    __slots__ = ()
    rough: Any  # gives a short text for readers


def reals() -> Any:
    return import_module(f"{__package__}.reals.number")


class Radical(NamedTuple):
    key: tuple[int, bool, Any]  # sorts after the key of every root in the radicand
    radicand: Any


class Surd:
    """a + b sqrt(r), with r > 0. Every root in a and b sorts before this one."""

    def __init__(self, a: Any, b: Any, root: Radical) -> None:
        self.a, self.b, self.root = a, b, root
        inner = [part.keys for part in (a, b, root.radicand) if isinstance(part, Surd)]
        self.keys: set[object] = {root.key}.union(*inner)
        self.digits: int = max(digits(a), digits(b))
        limits.at_most(limits.INPUT_DIGITS, self.digits, "digits beside a root")

    def __add__(self, other: Any) -> Any:
        root, a, b, c, d = _over_one_root(self, other)
        return _surd(a + c, b + d, root)

    def __mul__(self, other: Any) -> Any:
        root, a, b, c, d = _over_one_root(self, other)
        return _surd(a * c + b * d * root.radicand, a * d + b * c, root)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (Fraction(1) / other)

    def __rtruediv__(self, other: Any) -> Any:
        if sign(self) == 0:
            raise ZeroDivisionError
        norm = self.norm()
        if sign(norm) == 0:  # the root is no new number: b sqrt(r) = a
            return other / (self.a * 2)
        return _surd(self.a / norm, -self.b / norm, self.root) * other

    def norm(self) -> Any:
        return self.a * self.a - self.b * self.b * self.root.radicand

    def __float__(self) -> float:
        return float(self.a) + float(self.b) * sqrt(self.root.radicand)

    def __str__(self) -> str:
        root = f"sqrt({show(self.root.radicand)})"
        term = root if self.b == 1 else f"({show(self.b)})*{root}"
        return term if self.a == 0 else f"{show(self.a)} + {term}"


def sign(value: Any) -> int:
    if not isinstance(value, Surd):
        return 1 if value > 0 else -1 if value < 0 else 0
    first, second = sign(value.a), sign(value.b)
    return first * sign(value.norm()) if first * second < 0 else first or second


def square_root(value: Any) -> Any:
    """Of a number that is at least 0. A rational root comes back as a Fraction."""
    if sign(value) == 0:
        return Fraction(0)
    if isinstance(value, RealNumber):
        return real_power(value, Fraction(1, 2))
    if isinstance(value, Fraction):
        root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
        if root * root == value:
            return root
        return Surd(Fraction(0), Fraction(1), Radical((0, False, value), value))
    if isinstance(value, Surd) and len(value.keys) >= ROOTS:
        return real_power(value, Fraction(1, 2))
    height = value.root.key[0] + 1 if isinstance(value, Surd) else 0
    return Surd(Fraction(0), Fraction(1), Radical((height, True, next(_serial)), value))


def real_power(base: Any, exponent: Any) -> Any:
    """Of a positive base."""
    return reals().exp(reals().log_sum([(exponent, base)]))


def digits(value: Any) -> int:
    """About how many digits its longest numerator or denominator has, radicands aside."""
    if type(value) is not Fraction and type(value) is not int:
        return value.digits if type(value) is Surd else 0
    return max(value.numerator.bit_length(), value.denominator.bit_length()) * 3 // 10


def _surd(a: Any, b: Any, root: Radical) -> Any:
    return a if isinstance(b, Fraction) and b == 0 else Surd(a, b, root)


def _over_one_root(x: Surd, y: Any) -> tuple[Radical, Any, Any, Any, Any]:
    """The later root of the two numbers, and each as a + b times that root."""
    root = y.root if isinstance(y, Surd) and y.root.key > x.root.key else x.root
    a, b, c, d = (
        part
        for each in (x, y)
        for part in (
            (each.a, each.b)
            if isinstance(each, Surd) and each.root.key == root.key
            else (each, Fraction(0))
        )
    )
    return root, a, b, c, d


def made_alike(x: Any, y: Any) -> Iterable[Any]:
    """Surds become real numbers beside one, and where they would have too many roots."""
    roots = [each.keys for each in (x, y) if type(each) is Surd]
    is_real = isinstance(x, RealNumber) or isinstance(y, RealNumber)
    if roots and (is_real or len(set().union(*roots)) > ROOTS):
        return map(reals().as_real, (x, y))
    return x, y

"""Polynomials in one variable: exact signs, and root counts by Sturm's theorem.

Only + - * / and comparisons touch the coefficients, so they may be `Symbolic`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.meter import longest, spend
from blackwell_exact.model.numbers import common_denominator, ratio, without_common_factor
from blackwell_exact.model.surds import sign

DEGREE = 400
STURM_SIZE = 5_000_000  # the degree squared, times the bits of the longest coefficient


class Polynomial:
    """Coefficients from the constant term up. Supports + - *, with numbers too, and `p(x)`."""

    def __init__(self, coefficients: Iterable[Any] = ()) -> None:
        kept = list(coefficients)
        while kept and kept[-1] == 0:
            kept.pop()
        self.coefficients = tuple(kept)
        self.degree = len(kept) - 1

    def __bool__(self) -> bool:
        return self.degree >= 0

    def __add__(self, other: Any) -> "Polynomial":
        pairs = zip_longest(self.coefficients, _coefficients(other), fillvalue=0)
        return Polynomial([a + b for a, b in pairs])

    def __mul__(self, other: Any) -> "Polynomial":
        factor = _coefficients(other)
        product = [0] * (self.degree + len(factor))
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(factor, i):
                product[j] += a * b
        return Polynomial(product)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: Any) -> "Polynomial":
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> "Polynomial":
        return (-self).__add__(other)

    def __call__(self, x: Any) -> Any:
        value = 0
        for coefficient in reversed(self.coefficients):
            value = value * x + coefficient
        return value

    def __repr__(self) -> str:
        return f"Polynomial({list(self.coefficients)})"

    def derivative(self) -> "Polynomial":
        return Polynomial([power * c for power, c in enumerate(self.coefficients)][1:])

    def scaled(self) -> "Polynomial":
        """A positive multiple with small coefficients: whole numbers, unless they are symbolic."""
        scaled = common_denominator(self.coefficients)[0]
        if set(map(type, scaled)) <= {int}:
            return Polynomial(without_common_factor(scaled))
        size = abs(scaled[-1])
        return Polynomial([ratio(coefficient, size) for coefficient in scaled])

    def remainder(self, divisor: "Polynomial") -> "Polynomial":
        """A positive multiple of the remainder."""
        *lower, leading = (divisor if divisor.coefficients[-1] > 0 else -divisor).coefficients
        rest, bits = list(self.coefficients), longest(divisor.coefficients)
        while len(rest) > len(lower):
            spend(2 * len(rest), longest(rest), bits)
            top = rest.pop()
            shifted = [0] * (len(rest) - len(lower)) + lower
            rest = [a * leading - top * b for a, b in zip(rest, shifted)]
        return Polynomial(rest).scaled()

    @cached_property
    def sturm_chain(self) -> list["Polynomial"]:
        """Its last member has the repeated roots, each with one multiplicity less."""
        return _remainders(self.scaled(), self.derivative().scaled())


def _coefficients(value: Any) -> Sequence[Any]:
    return value.coefficients if isinstance(value, Polynomial) else (value,)


def _remainders(first: Polynomial, second: Polynomial) -> list[Polynomial]:
    limits.at_most(DEGREE, first.degree, "powers in a polynomial")
    bits = longest(first.coefficients + second.coefficients)
    limits.at_most(STURM_SIZE, first.degree**2 * bits, "steps in counting roots")
    chain = [first]
    while second:
        chain.append(second)
        second = -chain[-2].remainder(second)
    return chain


@dataclass(frozen=True)
class Root:
    """A real algebraic number: the polynomial's only root between `lower` and `upper`."""

    coefficients: tuple[Fraction, ...]
    lower: Fraction
    upper: Fraction

    @cached_property
    def polynomial(self) -> Polynomial:
        return Polynomial(self.coefficients).scaled()

    def check(self) -> None:
        p, ends = self.polynomial, (self.lower, self.upper)
        crosses = self.lower < self.upper and sign_at(p, self.lower) * sign_at(p, self.upper) < 0
        require(crosses, "a root's polynomial does not change sign from {} up to {}", *ends)
        require(count_roots(p, *ends) == 1, "there are several roots between {} and {}", *ends)

    def sign_of(self, q: Polynomial) -> int:
        """From bounds on q if they are clear of zero, else by the Sturm-Tarski theorem."""
        reach = int(max(-self.lower, self.upper)) + 1
        near, scale = _value_at(q, self.lower)
        slope, _ = _value_at(Polynomial(map(abs, q.derivative().coefficients)), Fraction(reach))
        if abs(near) > slope * scale * (self.upper - self.lower):
            return sign(near)
        p = self.polynomial
        return _drop(_remainders(p, (p.derivative() * q).remainder(p)), self.lower, self.upper)

    def halved(self) -> "Root":
        """The same number in half the enclosure, unless the middle is the number itself."""
        middle = (self.lower + self.upper) / 2
        side = sign_at(self.polynomial, middle) * sign_at(self.polynomial, self.lower)
        ends = (middle, self.upper) if side > 0 else (self.lower, middle)
        return Root(self.coefficients, *ends) if side else self

    def rough(self) -> Fraction:
        """The number to 50 bits, for display."""
        if self.lower < 0 < self.upper and self.coefficients[0] == 0:
            return Fraction(0)
        root = self
        while (root.upper - root.lower) * 2**50 >= abs(root.lower):
            if root is (root := root.halved()):
                break
        return (root.lower + root.upper) / 2

    def __float__(self) -> float:
        return float(self.rough())


Point = Fraction | Root
End = Point | None  # None is minus infinity as a lower end, and plus infinity as an upper one


def enclosure(point: Point) -> tuple[Fraction, Fraction]:
    return (point.lower, point.upper) if isinstance(point, Root) else (point, point)


def sign_at(p: Polynomial, point: Point) -> int:
    return point.sign_of(p) if isinstance(point, Root) else sign(_value_at(p, point)[0])


def _value_at(p: Polynomial, x: Fraction) -> tuple[Any, int]:
    """p(x) as a numerator and a positive denominator, which spares a gcd at every step."""
    top, bottom, bits = 0, 1, longest((x.numerator, x.denominator))
    spend(len(p.coefficients), max(p.degree, 0) * bits + longest(p.coefficients), 2 * bits)
    for coefficient in reversed(p.coefficients):
        bottom *= x.denominator
        top = top * x.numerator + coefficient * bottom
    return top, bottom


def sign_beside(p: Polynomial, end: End, side: int) -> int:
    """The sign just above a lower end (side 1), or just below an upper end (side -1)."""
    if not p:
        return 0
    if end is None:
        return sign(p.coefficients[-1]) * (-side if p.degree % 2 else 1)
    return sign_at(p, end) or side * sign_beside(p.derivative(), end, side)


def _drop(chain: Sequence[Polynomial], lower: End, upper: End) -> int:
    """How many fewer changes of sign the chain has at the upper end than at the lower."""
    before, after = (
        sum(a != b for a, b in pairwise(sign_beside(p, end, side) for p in chain))
        for end, side in ((lower, 1), (upper, -1))
    )
    return before - after


def count_roots(p: Polynomial, lower: End, upper: End) -> int:
    """The distinct roots of a nonzero p strictly between the ends, where lower < upper."""
    return _drop(p.sturm_chain, lower, upper)


def count_crossings(p: Polynomial, lower: End, upper: End) -> int:
    """The points strictly between the ends where p changes sign: roots of odd multiplicity."""
    if p.degree < 1:
        return 0
    return count_roots(p, lower, upper) - count_crossings(p.sturm_chain[-1], lower, upper)


def is_nonnegative(p: Polynomial, lower: End, upper: End) -> bool:
    """Is p >= 0 from lower to upper, ends included, where lower < upper?"""
    return sign_beside(p, lower, 1) >= 0 and count_crossings(p, lower, upper) == 0

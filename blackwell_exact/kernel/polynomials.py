"""Polynomials: whole coefficients in several variables, and exact signs and roots in one.

In one variable only + - * / and comparisons touch the coefficients, so they may be `Symbolic`. The
methods for several are those of python-flint's `fmpz_mpoly`, which searches use in its place.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import gcd
from operator import add, sub
from typing import Any

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.meter import longest, spend
from blackwell_exact.kernel.numbers import (
    Symbolic,
    are_whole,
    as_text,
    common_denominator,
    ratio,
    without_common_factor,
)
from blackwell_exact.kernel.reading import read_rational
from blackwell_exact.kernel.surds import sign

DEGREE = 400
STURM_SIZE = 5_000_000  # the degree squared, times the bits of the longest coefficient

TERM_PAIRS = 2_000_000  # in one product of polynomials
_GCD_BITS = 2_000_000
_CALL = 20  # the work of an operation on the shortest polynomials
_POWER = re.compile(r"([^\W\d]\w*)(?:\^([0-9]{1,3}))?")

Powers = tuple[int, ...]


class Polynomial:
    """A map from the powers of the variables to a coefficient. Supports + - *, with numbers too."""

    def __init__(self, terms: Mapping[Powers, Any]) -> None:
        # Asking whether a symbolic coefficient is 0 would split its region for nothing.
        self.terms: dict[Powers, Any] = {
            powers: c for powers, c in terms.items() if isinstance(c, Symbolic) or c
        }

    @staticmethod
    def of(coefficients: Iterable[Any]) -> "Polynomial":
        """In one variable, from the constant term up."""
        kept = list(coefficients)
        while kept and kept[-1] == 0:
            kept.pop()
        made = Polynomial({(power,): c for power, c in enumerate(kept)})
        made.coefficients = tuple(kept)
        return made

    @staticmethod
    def total(terms: Iterable[tuple[Powers, int]]) -> "Polynomial":
        sums: dict[Powers, int] = {}
        for powers, coefficient in terms:
            sums[powers] = sums.get(powers, 0) + coefficient
        return Polynomial(sums)

    def to_dict(self) -> dict[Powers, int]:
        return self.terms

    def coeffs(self) -> list[int]:
        return list(self.terms.values())

    def is_constant(self) -> bool:
        return not any(map(any, self.terms))

    def leading_coefficient(self) -> int:
        return int(self.terms[max(self.terms)]) if self.terms else 0

    def total_degree(self) -> int:
        return max(map(sum, self.terms), default=-1)

    def content(self) -> int:
        return gcd(*self.terms.values())

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Any) -> "Polynomial":
        other = other if isinstance(other, Polynomial) else Polynomial.of([other])
        spend(_CALL + len(self) + len(other))
        return self.total([*self.terms.items(), *other.terms.items()])

    def __mul__(self, other: Any) -> "Polynomial":
        if not isinstance(other, Polynomial):
            return Polynomial({powers: c * other for powers, c in self.terms.items()})
        limits.at_most(TERM_PAIRS, len(self) * len(other), "terms in a product of polynomials")
        spend(_CALL + 2 * len(self) * len(other), longest(self.coeffs()), longest(other.coeffs()))
        return self.total(
            (tuple(map(add, own, powers)), a * b)
            for own, a in self.terms.items()
            for powers, b in other.terms.items()
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: Any) -> "Polynomial":
        return self.__add__(other * -1)

    def __truediv__(self, divisor: "Polynomial") -> "Polynomial":
        quotient = self.quotient(divisor)
        if quotient is None:
            raise ArithmeticError("the division is not exact")
        return quotient

    def quotient(self, divisor: "Polynomial") -> "Polynomial | None":
        """self / divisor if that is a polynomial with whole coefficients, else None."""
        lead, rest, found = max(divisor.terms), dict(self.terms), {}
        most, bits = self.total_degree() - divisor.total_degree(), longest(divisor.coeffs())
        spend(_CALL + len(self))
        while rest:
            top = max(rest)
            shift = tuple(map(sub, top, lead))
            found[shift], left = divmod(rest[top], divisor.terms[lead])
            if left or min(shift) < 0 or sum(shift) > most:
                return None
            limits.at_most(TERM_PAIRS, len(found) * len(rest), "terms in a quotient of polynomials")
            spend(2 * len(divisor) + len(rest) // 8, found[shift].bit_length(), bits)
            for own, c in divisor.terms.items():
                powers = tuple(map(add, own, shift))
                rest[powers] = rest.get(powers, 0) - c * found[shift]
                if not rest[powers]:
                    del rest[powers]
        return Polynomial(found)

    def gcd(self, other: "Polynomial") -> "Polynomial":
        """A common divisor of two nonzero polynomials, nearly always the greatest.

        The heuristic of Char, Geddes and Gonnet: give one parameter a large value, and read the
        divisor off the digits. A miss only leaves a fraction unreduced.
        """
        both = self.terms | other.terms
        whole = gcd(self.content(), other.content())
        plain = Polynomial({(0,) * len(next(iter(both))): whole})
        if self.is_constant() or other.is_constant():
            return plain
        place = next(i for powers in both for i, power in enumerate(powers) if power)
        largest = max(map(abs, [*self.terms.values(), *other.terms.values()]))
        base = 2**32 * largest + 1
        bits = base.bit_length() * max(powers[place] for powers in both)
        if bits > _GCD_BITS:
            return plain
        spend(2, bits, bits)
        guess = self._at(place, base).gcd(other._at(place, base))._digits(place, base)
        if guess.is_constant():
            return plain
        content = guess.content()
        guess = Polynomial({powers: c // content * whole for powers, c in guess.terms.items()})
        return guess if self.quotient(guess) and other.quotient(guess) else plain

    # The rest is for one variable.

    @cached_property
    def coefficients(self) -> tuple[Any, ...]:
        """From the constant term up to the last that is not 0."""
        listed = [self.terms.get((power,), 0) for power in range(self.total_degree() + 1)]
        return Polynomial.of(listed).coefficients

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def __call__(self, x: Any) -> Any:
        value = 0
        for coefficient in reversed(self.coefficients):
            value = value * x + coefficient
        return value

    def derivative(self) -> "Polynomial":
        return Polynomial.of([power * c for power, c in enumerate(self.coefficients)][1:])

    def scaled(self) -> "Polynomial":
        """A positive multiple with small coefficients: whole numbers, unless they are symbolic."""
        scaled = common_denominator(self.coefficients)[0]
        if are_whole(scaled):
            return Polynomial.of(without_common_factor(scaled))
        size = abs(scaled[-1])
        return Polynomial.of([ratio(coefficient, size) for coefficient in scaled])

    def remainder(self, divisor: "Polynomial") -> "Polynomial":
        """A positive multiple of the remainder."""
        *lower, leading = (divisor if divisor.coefficients[-1] > 0 else divisor * -1).coefficients
        rest, bits = list(self.coefficients), longest(divisor.coefficients)
        while len(rest) > len(lower):
            spend(2 * len(rest), longest(rest), bits)
            top = rest.pop()
            shifted = [0] * (len(rest) - len(lower)) + lower
            rest = [a * leading - top * b for a, b in zip(rest, shifted)]
        return Polynomial.of(rest).scaled()

    @cached_property
    def sturm_chain(self) -> list["Polynomial"]:
        """Its last member has the repeated roots, each with one multiplicity less."""
        return _remainders(self.scaled(), self.derivative().scaled())

    def _at(self, place: int, value: int) -> "Polynomial":
        return self.total(
            (_with(p, place, 0), c * value ** p[place]) for p, c in self.terms.items()
        )

    def _digits(self, place: int, base: int) -> "Polynomial":
        terms = {}
        for powers, value in self.terms.items():
            power = 0
            while value:
                value, digit = divmod(value + base // 2, base)
                terms[_with(powers, place, power)], power = digit - base // 2, power + 1
        return Polynomial(terms)


def _with(powers: Powers, place: int, power: int) -> Powers:
    return (*powers[:place], power, *powers[place + 1 :])


def _remainders(first: Polynomial, second: Polynomial) -> list[Polynomial]:
    limits.at_most(DEGREE, first.degree, "powers in a polynomial")
    bits = longest(first.coefficients + second.coefficients)
    limits.at_most(STURM_SIZE, first.degree**2 * bits, "steps in counting roots")
    chain = [first]
    while second.coefficients:
        chain.append(second)
        second = chain[-2].remainder(second) * -1
    return chain


@dataclass(frozen=True)
class Root:
    """A real algebraic number: the polynomial's only root between `lower` and `upper`."""

    coefficients: tuple[Fraction, ...]
    lower: Fraction
    upper: Fraction

    @cached_property
    def polynomial(self) -> Polynomial:
        return Polynomial.of(self.coefficients).scaled()

    def check(self) -> None:
        p, ends = self.polynomial, (self.lower, self.upper)
        crosses = self.lower < self.upper and sign_at(p, self.lower) * sign_at(p, self.upper) < 0
        require(crosses, "a root's polynomial does not change sign from {} up to {}", *ends)
        require(count_roots(p, *ends) == 1, "there are several roots between {} and {}", *ends)

    def sign_of(self, q: Polynomial) -> int:
        """From bounds on q if they are clear of zero, else by the Sturm-Tarski theorem."""
        reach = int(max(-self.lower, self.upper)) + 1
        near, scale = _value_at(q, self.lower)
        slope, _ = _value_at(Polynomial.of(map(abs, q.derivative().coefficients)), Fraction(reach))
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
    if p.degree < 0:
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


def polynomial_text(terms: Mapping[Powers, Any], names: Sequence[str]) -> str:
    """Such as '1 - 2*e + e**2*p'. A positive term comes first if there is one."""
    order = sorted(terms, key=lambda powers: (sum(powers), powers[::-1]))
    if order and terms[order[0]] < 0:
        order.reverse()
        order.insert(0, order.pop(next((i for i, p in enumerate(order) if terms[p] > 0), 0)))
    parts = []
    for powers in order:
        size = abs(int(terms[powers]))
        factors = [name + f"**{n}" * (n > 1) for name, n in zip(names, powers) if n]
        factors = [as_text(size)] * (size != 1 or not factors) + factors
        parts.append(("-" if terms[powers] < 0 else "") + "*".join(factors))
    return " + ".join(parts).replace(" + -", " - ") or "0"


def read_polynomial(text: str, names: Sequence[str]) -> Polynomial:
    terms = text.replace(" - ", " + -").split(" + ")
    return Polynomial.total(_read_term(term, names) for term in terms)


def _read_term(text: str, names: Sequence[str]) -> tuple[Powers, int]:
    factors = text.removeprefix("-").replace("**", "^").split("*")
    size = read_rational(factors.pop(0)).numerator if factors[0].isdigit() else 1
    found = [_POWER.fullmatch(factor) for factor in factors]
    known = [(match[1], int(match[2] or 1)) for match in found if match and match[1] in names]
    require(len(known) == len(found), "{} is not a term such as -2*e**3", repr(text[:40]))
    powers = tuple(sum(power for name, power in known if name == own) for own in names)
    limits.at_most(DEGREE, sum(powers), "powers in a polynomial")
    return powers, -size if text.startswith("-") else size

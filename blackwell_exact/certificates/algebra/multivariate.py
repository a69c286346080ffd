"""Polynomials with whole coefficients in any number of parameters, and their text.

The methods are those of python-flint's `fmpz_mpoly`, which searches use in its place for speed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import gcd
from operator import add, sub
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.polynomials import DEGREE, Polynomial
from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.format import read_rational
from blackwell_exact.certificates.meter import longest, spend
from blackwell_exact.model.numbers import as_text

TERM_PAIRS = 2_000_000  # in one product of polynomials
_GCD_BITS = 2_000_000
_CALL = 20  # the work of an operation on the shortest polynomials
_POWER = re.compile(r"([^\W\d]\w*)(?:\^([0-9]{1,3}))?")

Powers = tuple[int, ...]


class Multivariate:
    """A map from the powers of the parameters to a nonzero whole coefficient."""

    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Powers, int]) -> None:
        self.terms = {powers: c for powers, c in terms.items() if c}

    @staticmethod
    def total(terms: Iterable[tuple[Powers, int]]) -> "Multivariate":
        sums: dict[Powers, int] = {}
        for powers, coefficient in terms:
            sums[powers] = sums.get(powers, 0) + coefficient
        return Multivariate(sums)

    def to_dict(self) -> dict[Powers, int]:
        return self.terms

    def coeffs(self) -> list[int]:
        return list(self.terms.values())

    def is_constant(self) -> bool:
        return not any(map(any, self.terms))

    def leading_coefficient(self) -> int:
        return self.terms[max(self.terms)] if self.terms else 0

    def total_degree(self) -> int:
        return max(map(sum, self.terms), default=-1)

    def content(self) -> int:
        return gcd(*self.terms.values())

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Multivariate) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Multivariate") -> "Multivariate":
        spend(_CALL + len(self) + len(other))
        return self.total([*self.terms.items(), *other.terms.items()])

    def __mul__(self, other: "Multivariate | int") -> "Multivariate":
        if isinstance(other, int):
            return Multivariate({powers: c * other for powers, c in self.terms.items()})
        limits.at_most(TERM_PAIRS, len(self) * len(other), "terms in a product of polynomials")
        spend(_CALL + 2 * len(self) * len(other), longest(self.coeffs()), longest(other.coeffs()))
        return self.total(
            (tuple(map(add, own, powers)), a * b)
            for own, a in self.terms.items()
            for powers, b in other.terms.items()
        )

    def __truediv__(self, divisor: "Multivariate") -> "Multivariate":
        quotient = self.quotient(divisor)
        if quotient is None:
            raise ArithmeticError("the division is not exact")
        return quotient

    def quotient(self, divisor: "Multivariate") -> "Multivariate | None":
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
        return Multivariate(found)

    def gcd(self, other: "Multivariate") -> "Multivariate":
        """A common divisor of two nonzero polynomials, nearly always the greatest.

        The heuristic of Char, Geddes and Gonnet: give one parameter a large value, and read the
        divisor off the digits. A miss only leaves a fraction unreduced.
        """
        both = self.terms | other.terms
        whole = gcd(self.content(), other.content())
        plain = Multivariate({(0,) * len(next(iter(both))): whole})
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
        content = guess.content()
        guess = Multivariate({powers: c // content * whole for powers, c in guess.terms.items()})
        return guess if self.quotient(guess) and other.quotient(guess) else plain

    def _at(self, place: int, value: int) -> "Multivariate":
        return self.total(
            (_with(p, place, 0), c * value ** p[place]) for p, c in self.terms.items()
        )

    def _digits(self, place: int, base: int) -> "Multivariate":
        terms = {}
        for powers, value in self.terms.items():
            power = 0
            while value:
                value, digit = divmod(value + base // 2, base)
                terms[_with(powers, place, power)], power = digit - base // 2, power + 1
        return Multivariate(terms)


def _with(powers: Powers, place: int, power: int) -> Powers:
    return (*powers[:place], power, *powers[place + 1 :])


def dense(p: Any) -> Polynomial:
    """A polynomial in a single parameter, as one whose roots can be counted."""
    terms = p.to_dict()
    return Polynomial([int(terms.get((power,), 0)) for power in range(p.total_degree() + 1)])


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


def read_polynomial(text: str, names: Sequence[str]) -> Multivariate:
    terms = text.replace(" - ", " + -").split(" + ")
    return Multivariate.total(_read_term(term, names) for term in terms)


def _read_term(text: str, names: Sequence[str]) -> tuple[Powers, int]:
    factors = text.removeprefix("-").replace("**", "^").split("*")
    size = read_rational(factors.pop(0)).numerator if factors[0].isdigit() else 1
    found = [_POWER.fullmatch(factor) for factor in factors]
    known = [(match[1], int(match[2] or 1)) for match in found if match and match[1] in names]
    require(len(known) == len(found), "{} is not a term such as -2*e**3", repr(text[:40]))
    powers = tuple(sum(power for name, power in known if name == own) for own in names)
    limits.at_most(DEGREE, sum(powers), "powers in a polynomial")
    return powers, -size if text.startswith("-") else size

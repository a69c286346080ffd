"""Rational functions of real parameters, as numbers that the rest of the code can compute with.

Each belongs to a `Domain`, a set of parameter values, which answers every comparison. A divisor
must be nonzero there, so a function never has a pole in its domain. Hence any computation on these
numbers is, at each point of the domain, the same computation on that point's real numbers.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.errors import InputError
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.kernel.polynomials import (
    DEGREE,
    Polynomial,
    Powers,
    polynomial_text,
    read_polynomial,
)

FUNCTION_BITS = 500_000  # in all its coefficients, counting 64 more for each

Signs = frozenset[int]
NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
ANY_SIGN = NEGATIVE | ZERO | POSITIVE
_ZERO = Fraction(0)
_QUOTIENT = re.compile(r"(?:\(([^()/]+)\)|([^()/ ]+))/(?:\(([^()/]+)\)|([^()/ *]+))")


class MisplacedParameter(InputError, TypeError):
    """A parameter stands where only a fixed number will do."""


class Domain(ABC):
    """A set of values of the named parameters."""

    def __init__(self, names: Sequence[str]) -> None:
        require(all(map(str.isidentifier, names)), "a parameter's name is not a plain name")
        require(len(set(names)) == len(names), "two parameters have one name")
        self.names = tuple(names)
        self.one = self.polynomial({(0,) * len(names): 1})

    @abstractmethod
    def has_sign(self, top: Any, bottom: Any, signs: Signs) -> bool:
        """Whether the sign of top / bottom is among `signs`. One answer must serve the domain."""

    def polynomial(self, terms: Mapping[Powers, int]) -> Any:
        return Polynomial(terms)

    def nearby(self, function: "RationalFunction") -> Fraction:
        """Its value at some point in or near the domain. Only a hint for searches, so 0 will do."""
        return _ZERO

    def only_point(self) -> Fraction | None:
        """The rational that its one parameter is fixed at, if any. Only a hint, so None will do."""
        return None

    def parameters(self) -> dict[str, Any]:
        return {name: self.read(name) for name in self.names}

    def read(self, text: str) -> Any:
        """The number that text such as '(1 - 2*e)/(1 + e**2)' spells."""
        match = _QUOTIENT.fullmatch(text)
        parts = (match[1] or match[2], match[3] or match[4]) if match else (text, "1")
        top, bottom = (self.polynomial(read_polynomial(part, self.names).terms) for part in parts)
        require(not self.has_sign(bottom, self.one, ZERO), "{} divides by zero", repr(text[:40]))
        return self.number(top, bottom)

    def number(self, top: Any, bottom: Any) -> Any:
        """top / bottom in lowest terms, as a Fraction if it is constant."""
        if not top:
            return _ZERO
        if bottom != self.one:
            common = top.gcd(bottom)
            if common != self.one:
                top, bottom = top / common, bottom / common
            if bottom.leading_coefficient() < 0:
                top, bottom = top * -1, bottom * -1
        degree = max(top.total_degree(), bottom.total_degree())
        if degree == 0:
            return Fraction(int(top.leading_coefficient()), int(bottom.leading_coefficient()))
        coefficients = top.coeffs() + bottom.coeffs()
        bits = max(map(abs, coefficients)).bit_length()
        if degree > DEGREE or len(coefficients) * (bits + 64) > FUNCTION_BITS:
            limits.at_most(DEGREE, int(degree), "powers of the parameters")
            limits.at_most(FUNCTION_BITS, len(coefficients) * (bits + 64), "bits in a function")
        return RationalFunction(top, bottom, self)


def _comparison(signs: Signs) -> Callable[[Any, Any], Any]:
    def compare(self: "RationalFunction", other: Any) -> Any:
        if type(other) is float:  # searches rank their choices by rough values
            other = Fraction(other)
        if type(other) not in _NUMBERS:
            return NotImplemented
        difference = self - other
        if type(difference) is Fraction:
            return (difference > 0) - (difference < 0) in signs
        return self.domain.has_sign(difference.top, difference.bottom, signs)

    return compare


class RationalFunction(Symbolic):
    __slots__ = ("bottom", "domain", "top")

    def __init__(self, top: Any, bottom: Any, domain: Domain) -> None:
        self.top, self.bottom, self.domain = top, bottom, domain

    __lt__, __le__ = _comparison(NEGATIVE), _comparison(NEGATIVE | ZERO)
    __gt__, __ge__ = _comparison(POSITIVE), _comparison(POSITIVE | ZERO)
    __eq__, __ne__ = _comparison(ZERO), _comparison(NEGATIVE | POSITIVE)

    def __bool__(self) -> bool:
        return not self.domain.has_sign(self.top, self.bottom, ZERO)

    def __hash__(self) -> int:
        # A dict would keep e and 1/2 apart without comparing them, which is wrong at e = 1/2.
        raise MisplacedParameter(
            f"{self} depends on a real parameter, which may stand in probabilities, losses and "
            "comparisons, but not here"
        )

    def nearby(self) -> Fraction:
        return self.domain.nearby(self)

    def _parts(self, other: Any) -> tuple[Any, Any]:
        if isinstance(other, RationalFunction):
            return other.top, other.bottom
        return self.domain.one * other.numerator, self.domain.one * other.denominator

    def __add__(self, other: Any) -> Any:
        if type(other) not in _NUMBERS:
            return NotImplemented
        if type(other) is not RationalFunction and not other:
            return self
        top, bottom = self._parts(other)
        if bottom == self.bottom:
            return self.domain.number(self.top + top, bottom)
        return self.domain.number(self.top * bottom + top * self.bottom, self.bottom * bottom)

    def __mul__(self, other: Any) -> Any:
        if type(other) not in _NUMBERS:
            return NotImplemented
        if type(other) is not RationalFunction and other in (0, 1):
            return self if other else _ZERO
        top, bottom = self._parts(other)
        return self.domain.number(self.top * top, self.bottom * bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(self.top * -1, self.bottom, self.domain)

    def __pos__(self) -> "RationalFunction":
        return self

    def __abs__(self) -> "RationalFunction":
        return self if self >= 0 else -self

    def __sub__(self, other: Any) -> Any:
        return self + -other if type(other) in _NUMBERS else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (Fraction(1) / other) if type(other) in _NUMBERS else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        if not self:
            raise ZeroDivisionError("division by zero")
        return self.domain.number(self.bottom, self.top) * other

    def __pow__(self, exponent: Any) -> Any:
        if not isinstance(exponent, int | Fraction) or exponent.denominator != 1:
            raise MisplacedParameter(f"a power of {self} must be a fixed whole number")
        limits.at_most(DEGREE, abs(int(exponent)), "powers of the parameters")
        power: Any = Fraction(1)
        for _ in range(abs(int(exponent))):
            power = power * self
        return power if exponent >= 0 else 1 / power

    def __str__(self) -> str:
        flip = (
            -1 if max(self.top.to_dict().values()) < 0 < -min(self.bottom.to_dict().values()) else 1
        )
        top, bottom = (
            polynomial_text((part * flip).to_dict(), self.domain.names)
            for part in (self.top, self.bottom)
        )
        if bottom == "1":
            return top
        top = f"({top})" if " " in top else top
        return f"{top}/({bottom})" if " " in bottom or "*" in bottom else f"{top}/{bottom}"

    __repr__ = __str__


_NUMBERS = {bool, int, Fraction, RationalFunction}

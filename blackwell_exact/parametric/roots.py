"""Finding and ordering real algebraic numbers. The checker confirms whatever is found here."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import floor
from typing import Any

from flint import arb, fmpq, fmpq_poly, fmpz_poly

from blackwell_exact.certificates.algebra.polynomials import (
    End,
    Point,
    Polynomial,
    Root,
    enclosure,
    sign_at,
)
from blackwell_exact.model.surds import sign


@lru_cache(maxsize=4096)
def real_roots(coefficients: tuple[int, ...]) -> tuple[Point, ...]:
    """The roots of an irreducible polynomial. Equal numbers always come out as equal values."""
    if len(coefficients) == 2:
        return (Fraction(-coefficients[0], coefficients[1]),)
    exact = tuple(map(Fraction, coefficients))
    roots: Any = fmpz_poly(list(coefficients)).complex_roots()
    balls = [z.real for z, _ in roots if z.imag.is_zero()]
    enclosures = [(_dyadic(ball.mid()), _dyadic(ball.rad())) for ball in balls]
    return tuple(Root(exact, middle - radius, middle + radius) for middle, radius in enclosures)


def _dyadic(value: Any) -> Fraction:
    mantissa, exponent = value.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def signs_at(point: Point) -> Callable[[Any], int]:
    """`sign_at` for FLINT's polynomials. A Root must have come from `real_roots`."""
    lower, upper = (fmpq(end.numerator, end.denominator) for end in enclosure(point))
    if not isinstance(point, Root):
        return lambda p: sign(p(lower))
    ball, minimal = arb(lower).union(arb(upper)), fmpq_poly(list(point.polynomial.coefficients))

    def sign_of(p: Any) -> int:
        if 0 not in (value := p(ball)):
            return 1 if value > 0 else -1
        rest = (fmpq_poly(p) % minimal).numer()
        return sign_at(Polynomial(map(int, rest.coeffs())), point) if rest else 0

    return sign_of


def signs_above(x: Fraction) -> Callable[[Any], int]:
    """The sign of a nonzero FLINT polynomial just above x."""
    at_x = signs_at(x)

    def sign_of(p: Any) -> int:
        return at_x(p) or sign_of(p.derivative())

    return sign_of


def _halved(point: Point) -> Point:
    return point.halved() if isinstance(point, Root) else point


def _apart(first: Point, second: Point) -> tuple[Point, Point]:
    """Two different numbers, with enclosures narrowed until they do not meet."""
    while (
        enclosure(first)[0] <= enclosure(second)[1] and enclosure(second)[0] <= enclosure(first)[1]
    ):
        first, second = _halved(first), _halved(second)
    return first, second


def is_below(first: Point, second: Point) -> bool:
    if first == second:
        return False
    first, second = _apart(first, second)
    return enclosure(first)[0] < enclosure(second)[0]


def separated(rising: Sequence[Point]) -> tuple[Point, ...]:
    points = list(rising)
    for index in range(len(points) - 1):
        points[index], points[index + 1] = _apart(points[index], points[index + 1])
    return tuple(points)


def rational_between(lower: End, upper: End) -> Fraction:
    """A rational with a small denominator strictly between the ends."""
    if lower is not None and upper is not None:
        lower, upper = _apart(lower, upper)
    return _simplest(
        None if lower is None else enclosure(lower)[1],
        None if upper is None else enclosure(upper)[0],
    )


def _simplest(lower: Fraction | None, upper: Fraction | None) -> Fraction:
    """By the continued fraction that the ends share."""
    if lower is None or lower < 0:
        if upper is None or upper > 0:
            return Fraction(0)
        return -_simplest(-upper, None if lower is None else -lower)
    top, bottom, earlier_top, earlier_bottom = 1, 0, 0, 1
    while upper is not None and (whole := floor(lower)) + 1 >= upper:
        top, earlier_top = whole * top + earlier_top, top
        bottom, earlier_bottom = whole * bottom + earlier_bottom, bottom
        lower, upper = 1 / (upper - whole), 1 / (lower - whole) if lower != whole else None
    whole = floor(lower) + 1
    return Fraction(whole * top + earlier_top, whole * bottom + earlier_bottom)

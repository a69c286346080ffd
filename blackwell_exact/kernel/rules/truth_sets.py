"""Sets of values of one real parameter: unions of points and intervals with algebraic ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from math import gcd, isqrt
from typing import Any

from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import as_text, decimal
from blackwell_exact.kernel.polynomials import (
    End,
    Point,
    Powers,
    Root,
    count_roots,
    polynomial_text,
    sign_at,
)

_LARGEST_SQUARE_TRIED = 10_000


@dataclass(frozen=True)
class Span:
    """An interval, or a single point if its ends are equal. An end of None is unbounded."""

    lower: End
    upper: End
    lower_closed: bool
    upper_closed: bool

    def __contains__(self, x: Fraction) -> bool:
        above = 1 if self.lower is None else _side(x, self.lower)
        below = 1 if self.upper is None else -_side(x, self.upper)
        return above + self.lower_closed > 0 and below + self.upper_closed > 0

    def text(self, name: str) -> str:
        lower, upper = ("" if end is None else point_text(end) for end in (self.lower, self.upper))
        if not (lower or upper):
            return f"every real {name}"
        if self.lower == self.upper:
            return f"{name} = {lower}"
        if not upper:
            return f"{name} >{'=' * self.lower_closed} {lower}"
        start = f"{lower} <{'=' * self.lower_closed} " if lower else ""
        return f"{start}{name} <{'=' * self.upper_closed} {upper}"


@dataclass(frozen=True, repr=False)
class Spans:
    """Disjoint `spans` of a parameter, in rising order."""

    parameter: str
    spans: tuple[Span, ...]

    @classmethod
    def of_cells(cls, parameter: str, cuts: Sequence[Point], chosen: Sequence[bool]) -> "Spans":
        return cls(parameter, tuple(span for span, inside in runs(cuts, chosen) if inside))

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __repr__(self) -> str:
        return " or ".join(s.text(self.parameter) for s in self.spans) or f"no {self.parameter}"


def cell_span(cuts: Sequence[Point], first: int, last: int) -> Span:
    """The cuts divide the line into cells, numbered from 0: interval, cut, ..., cut, interval."""
    lower = cuts[(first - 1) // 2] if first else None
    upper = cuts[last // 2] if last < 2 * len(cuts) else None
    return Span(lower, upper, first % 2 == 1, last % 2 == 1)


def runs(cuts: Sequence[Point], labels: Sequence[Any]) -> list[tuple[Span, Any]]:
    """Join neighbouring cells that have one label."""
    found = []
    for label, group in groupby(range(len(labels)), labels.__getitem__):
        cells = list(group)
        found.append((cell_span(cuts, cells[0], cells[-1]), label))
    return found


def _side(x: Fraction, point: Point) -> int:
    """The sign of x - point."""
    if not isinstance(point, Root):
        return (x > point) - (x < point)
    if not point.lower < x < point.upper:
        return 1 if x >= point.upper else -1
    return sign_at(point.polynomial, x) * sign_at(point.polynomial, point.upper)


@metered()
def point_text(point: Point) -> str:
    """Exact: '1/3', '(sqrt(3) - 1)/2', or from degree 3 up the polynomial and the root's rank."""
    if not isinstance(point, Root):
        return as_text(point)
    if point.polynomial.degree == 2:
        return _surd_text(*as_surd(point))
    terms: dict[Powers, int] = {
        (power,): c for power, c in enumerate(point.polynomial.coefficients) if c
    }
    near = decimal(point.rough(), 6)
    return f"(about {near}: real root {rank(point) + 1} of {polynomial_text(terms, 'x')})"


def rank(root: Root) -> int:
    return count_roots(root.polynomial, None, root.lower)


def as_surd(root: Root) -> tuple[int, int, int, int]:
    """A quadratic's root as (whole + scale * sqrt(radicand)) / bottom."""
    p = root.polynomial
    c, b, a = (p if p.coefficients[-1] > 0 else -p).coefficients
    scale, radicand = 1 if rank(root) else -1, b * b - 4 * a * c
    for factor in range(2, min(isqrt(radicand), _LARGEST_SQUARE_TRIED) + 1):
        while radicand % factor**2 == 0:
            scale, radicand = scale * factor, radicand // factor**2
    common = gcd(b, scale, 2 * a)
    return -b // common, scale // common, radicand, 2 * a // common


def _surd_text(whole: int, scale: int, radicand: int, bottom: int) -> str:
    terms: dict[Powers, int] = {powers: c for powers, c in (((0,), whole), ((1,), scale)) if c}
    top = polynomial_text(terms, [f"sqrt({as_text(radicand)})"])
    if bottom == 1:
        return top
    return f"({top})/{as_text(bottom)}" if whole else f"{top}/{as_text(bottom)}"

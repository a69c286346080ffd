"""Real parameters: pieces that cover every value, on which each comparison has one answer.

Every point gives each polynomial (a factor) a sign. So it is enough that each pattern of signs lies
in a piece or cannot occur. A pattern cannot occur if it makes some sum of products of factors
nonzero, when that sum is the zero polynomial: an identity.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, pairwise, zip_longest
from math import gcd, isqrt, prod
from typing import Any

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.meter import metered, spend
from blackwell_exact.kernel.numbers import as_text, common_denominator, decimal
from blackwell_exact.kernel.polynomials import (
    DEGREE,
    End,
    Point,
    Polynomial,
    Powers,
    Root,
    count_roots,
    enclosure,
    polynomial_text,
    read_polynomial,
    sign_at,
    sign_beside,
)
from blackwell_exact.kernel.rational_functions import ANY_SIGN, POSITIVE, Domain, Signs
from blackwell_exact.kernel.rules.search import Verdict
from blackwell_exact.kernel.surds import sign

_LARGEST_SQUARE_TRIED = 10_000

PIECES = 5_001

CASE_STEPS = 5_000_000  # cases, times the conditions and terms to look at in each

Product = tuple[int, ...]  # positions in the list of factors, rising, with repeats
Pattern = Mapping[int, Signs]  # what is known of the factors' signs

PARAMETERS = 12
FACTORS = 300
COVER_PIECES = 300
_RELATIONS = {(-1,): "<", (-1, 0): "<=", (0,): "==", (-1, 1): "!=", (0, 1): ">=", (1,): ">"}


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
        is_long_decimal = abs(point.numerator) > 10**6 and 10**40 % point.denominator == 0
        rounded = decimal(point, 60)
        return rounded if is_long_decimal and Fraction(rounded) == point else as_text(point)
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
    c, b, a = (p if p.coefficients[-1] > 0 else p * -1).coefficients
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


class Cell(Domain):
    """An open interval, or the single point `lower` if `upper` is the same."""

    def __init__(self, name: str, lower: End, upper: End) -> None:
        super().__init__([name])
        self.lower, self.upper = lower, upper
        self._signs = {self.one: 1}

    def has_sign(self, top: Polynomial, bottom: Polynomial, signs: Signs) -> bool:
        return self._sign(top) * self._sign(bottom) in signs

    def only_point(self) -> Fraction | None:
        return self.lower if isinstance(self.lower, Fraction) and self.lower == self.upper else None

    def _sign(self, polynomial: Polynomial) -> int:
        if polynomial not in self._signs:
            p = polynomial
            if self.lower is not None and self.lower == self.upper:
                self._signs[polynomial] = sign_at(p, self.lower)
            else:
                roots = p.degree > 0 and count_roots(p, self.lower, self.upper)
                require(not roots, "a comparison has no single answer on a piece of the range")
                self._signs[polynomial] = sign_beside(p, self.lower, 1)
        return self._signs[polynomial]


def require_rising(points: Sequence[Point]) -> None:
    for point in points:
        if isinstance(point, Root):
            point.check()
    rising = all(enclosure(a)[1] < enclosure(b)[0] for a, b in pairwise(points))
    require(rising, "the cuts are not in rising order with enclosures apart")


def cells_of(name: str, cuts: Sequence[Point], count: int) -> list[Cell]:
    """The whole line: an interval, a cut, ..., a cut, an interval."""
    limits.at_most(PIECES, count, "pieces of the parameter's range")
    require(count == 2 * len(cuts) + 1, "{} pieces do not cover the line", count)
    require_rising(cuts)
    spans = [cell_span(cuts, index, index) for index in range(count)]
    return [Cell(name, span.lower, span.upper) for span in spans]


@dataclass(frozen=True)
class Partition:
    """The verdict on each cell (interval, cut, ..., interval), and which statement it is about."""

    parameter: str
    cuts: tuple[Point, ...]
    verdicts: tuple[Verdict, ...]
    cases: tuple[int | None, ...] = ()

    def where(self, *wanted: Verdict, case: int | None = None) -> Spans:
        cells = zip_longest(self.verdicts, self.cases)
        chosen = [verdict in wanted and case in (None, own) for verdict, own in cells]
        return Spans.of_cells(self.parameter, self.cuts, chosen)


@dataclass(frozen=True)
class SignCondition:
    """The product of these factors has one of these signs."""

    factors: tuple[int, ...]
    signs: tuple[int, ...]

    def under(self, pattern: Pattern) -> bool | None:
        possible = possible_signs(self.factors, pattern)
        return possible.issubset(self.signs) or (False if possible.isdisjoint(self.signs) else None)


@dataclass(frozen=True)
class Monomial:
    coefficient: Fraction
    factors: tuple[int, ...]


def possible_signs(product: Product, pattern: Pattern, start: Signs = POSITIVE) -> Signs:
    spend(2 * len(product))
    found = start
    for factor, repeats in groupby(product):
        found = _times(found, pattern.get(factor, ANY_SIGN), len(list(repeats)))
    return found


@cache
def _times(first: Signs, second: Signs, power: int) -> Signs:
    return frozenset([a * b**power for a in first for b in second])


def rules_out(identity: Sequence[Monomial], pattern: Pattern) -> bool:
    """Would the terms have a sum that is certainly positive?"""
    strict = False
    for term in identity:
        possible = possible_signs(term.factors, pattern, frozenset({sign(term.coefficient)}))
        if -1 in possible:
            return False
        strict = strict or possible == POSITIVE
    return strict


def gaps(
    pieces: Sequence[Sequence[SignCondition]], identities: Sequence[Sequence[Monomial]]
) -> Iterator[Pattern]:
    """Patterns that are in no piece and that no identity rules out.

    A search may add to the lists after each one, which is then looked at again.
    """
    waiting: list[Pattern] = [{}]
    steps = 0
    while waiting:
        pattern = waiting.pop()
        steps += 1 + sum(map(len, [*pieces, *identities]))
        limits.at_most(CASE_STEPS, steps, "steps in going through the cases of signs")
        unknowns = [_unknown_in(piece, pattern) for piece in pieces]
        if [] in unknowns or any(rules_out(identity, pattern) for identity in identities):
            continue
        unknown = next(filter(None, unknowns), None)
        if unknown:
            factor = min(set(unknown[0].factors) - pattern.keys())
            waiting += [{**pattern, factor: frozenset({each})} for each in (0, -1, 1)]
        else:
            yield pattern
            waiting.append(pattern)


def _unknown_in(piece: Sequence[SignCondition], pattern: Pattern) -> list[SignCondition] | None:
    """The conditions that the pattern leaves open, or None if it breaks one."""
    unknown = []
    for condition in piece:
        answer = condition.under(pattern)
        if answer is False:
            return None
        unknown += [condition] * (answer is None)
    return unknown


class SignedPiece(Domain):
    """The points that meet the conditions. A sign is known by dividing out the listed factors."""

    def __init__(
        self,
        names: Sequence[str],
        factors: Sequence[Polynomial],
        conditions: Sequence[SignCondition],
    ) -> None:
        super().__init__(names)
        self._factors = factors
        self._given = {each.factors: ANY_SIGN.intersection(each.signs) for each in conditions}
        self._known: dict[Polynomial, Signs] = {}

    def has_sign(self, top: Polynomial, bottom: Polynomial, signs: Signs) -> bool:
        possible = {a * b for a in self._signs(top) for b in self._signs(bottom)}
        settled = possible <= signs or possible.isdisjoint(signs)
        require(settled, "a piece's conditions do not settle a comparison")
        return possible <= signs

    def _signs(self, polynomial: Polynomial) -> Signs:
        if polynomial not in self._known:
            rest, product = polynomial, []
            for index, factor in enumerate(self._factors):
                while not rest.is_constant() and (quotient := rest.quotient(factor)):
                    rest = quotient
                    product.append(index)
            given = self._given.get(tuple(product), possible_signs(tuple(product), {}))
            scales = [sign(rest.leading_coefficient())] if rest.is_constant() else ANY_SIGN
            self._known[polynomial] = frozenset(a * b for a in given for b in scales)
        return self._known[polynomial]


def signed_pieces(
    parameters: Sequence[str],
    texts: Sequence[str],
    pieces: Sequence[Sequence[SignCondition]],
    identities: Sequence[Sequence[Monomial]],
    excused: Sequence[Sequence[SignCondition]] = (),
) -> list[SignedPiece]:
    """The pieces as domains, once they are shown to hold every point that is not `excused`."""
    limits.at_most(PARAMETERS, len(parameters), "real parameters")
    limits.at_most(FACTORS, len(texts), "polynomials whose signs matter")
    limits.at_most(COVER_PIECES, len(pieces), "pieces of the region")
    factors = [read_polynomial(text, parameters) for text in texts]
    require(not any(factor.is_constant() for factor in factors), "a factor is constant")
    used = [each.factors for piece in pieces for each in piece]
    for product in used + [term.factors for terms in identities for term in terms]:
        require(set(product) <= set(range(len(factors))), "a factor is not in the list")
        degree = sum(factors[index].total_degree() for index in product)
        limits.at_most(DEGREE, degree, "powers of the parameters")
    one = Polynomial({(0,) * len(parameters): 1})
    for terms in identities:
        weights, _ = common_denominator([term.coefficient for term in terms])
        products = [
            prod([factors[index] for index in term.factors], start=one * weight)
            for term, weight in zip(terms, weights)
        ]
        require(not sum(products, one * 0), "an identity does not sum to zero")
    gap = next(gaps([*pieces, *excused], identities), None)
    require(gap is None, "the pieces are not shown to cover every point")
    return [SignedPiece(parameters, factors, conditions) for conditions in pieces]


def conditions_text(factors: Sequence[str], conditions: Sequence[SignCondition]) -> str:
    parts = [
        ("*".join(f"({factors[index]})" for index in each.factors) or "1")
        + f" {_RELATIONS.get(each.signs, f'has a sign in {each.signs} against')} 0"
        for each in conditions
    ]
    return " and ".join(parts) or "0 == 0"

"""Running ordinary code on rational functions, with each comparison decided at one sample point.

The comparisons are recorded. Wherever they all come out the same, the run is the same, so its
witness serves that whole piece of the region.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from math import floor, prod
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_poly, fmpz_mpoly_ctx, fmpz_poly

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.polynomials import (
    End,
    Point,
    Polynomial,
    Powers,
    Root,
    enclosure,
    sign_at,
)
from blackwell_exact.kernel.rational_functions import (
    ANY_SIGN,
    ZERO,
    Domain,
    RationalFunction,
    Signs,
)
from blackwell_exact.kernel.rules.parametric import point_text
from blackwell_exact.kernel.rules.search import DECISIVE, Verdict
from blackwell_exact.kernel.surds import sign
from blackwell_exact.language.arguments import OnParameters
from blackwell_exact.language.certificate import (
    AtPoint,
    Witness,
    read_witness,
    witness_of,
)
from blackwell_exact.language.run import RUN
from blackwell_exact.language.sentence import Bindings, Instance, Sentence
from blackwell_exact.model.numbers import PROPOSING, Number, exact

TRIES = 300

Bounds = Sequence[tuple[Fraction | None, Fraction | None]]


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
        return sign_at(Polynomial.of(map(int, rest.coeffs())), point) if rest else 0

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


class Sample(Domain):
    """`conditions` holds each polynomial that was compared with 0, and the signs that agree."""

    def __init__(
        self, names: Sequence[str], sign_of: Callable[[Any], int], near: Sequence[Fraction]
    ) -> None:
        self._ring = fmpz_mpoly_ctx.get(("x", len(names)), "lex")
        self._sign_of, self._near = sign_of, near
        self.conditions: dict[str, tuple[Any, Signs]] = {}
        super().__init__(names)

    def polynomial(self, terms: Mapping[Powers, int]) -> Any:
        return self._ring.from_dict(dict(terms))

    def has_sign(self, top: Any, bottom: Any, signs: Signs) -> bool:
        below = 1 if bottom == self.one else self._sign_of(bottom)
        answer = self._sign_of(top) * below in signs
        if not PROPOSING.get():
            agreeing = signs if answer else ANY_SIGN - signs
            self._record(top, frozenset(each * below for each in agreeing))
            self._record(bottom, frozenset({below}))
        return answer

    def number(self, top: Any, bottom: Any) -> Any:
        """A witness does not serve at a pole, even one that cancels while it is checked."""
        found = super().number(top, bottom)
        if not (bottom.is_constant() or PROPOSING.get()):
            kept = found.bottom if isinstance(found, RationalFunction) else self.one
            if kept.total_degree() < bottom.total_degree():
                for factor, _ in (bottom / kept).factor()[1]:
                    self._record(factor, ANY_SIGN - ZERO)
        return found

    def nearby(self, function: RationalFunction) -> Fraction:
        top, bottom = (value_at(part, self._near) for part in (function.top, function.bottom))
        return Fraction(top, bottom) if bottom else Fraction(0)

    def only_point(self) -> Fraction | None:
        if len(self.names) > 1:
            return None
        (x,) = self._near
        offset = self.polynomial({(1,): x.denominator, (0,): -x.numerator})
        return None if self._sign_of(offset) else x

    def meets(self, other: "Sample") -> bool:
        """Would the other's comparisons all come out the same here?"""
        return all(self._sign_of(p) in signs for p, signs in other.conditions.values())

    def _record(self, polynomial: Any, signs: Signs) -> None:
        if not polynomial.is_constant():
            key = repr(polynomial)
            self.conditions[key] = polynomial, self.conditions.get(key, (0, signs))[1] & signs


@dataclass(frozen=True)
class Run:
    """What the claim came to at a sample. `error` is set if it could not be evaluated."""

    verdict: Verdict = "unsettled"
    instance: Instance | None = None
    witness: Witness | None = None
    error: InputError | None = None


def run(sentence: Sentence, values: Bindings, sample: Sample) -> Run:
    try:
        instance = sentence.evaluate(values)
    except InputError as error:
        return Run(error=error)
    except Undecided:
        return Run()
    if instance.verdict == "unsettled" or "trust" in RUN.get().notes.values():
        return Run()
    witness = witness_of(instance)
    read_witness(witness, sample)  # as the kernel will, so that its comparisons are recorded too
    return Run(instance.verdict, instance, witness)


def value_at(polynomial: Any, point: Sequence[Any], number: Callable[[int], Any] = int) -> Any:
    """The coordinates may be numbers, or anything else that adds and multiplies."""
    return sum(
        prod(
            [x for x, power in zip(point, powers) for _ in range(power)],
            start=number(int(coefficient)),
        )
        for powers, coefficient in polynomial.to_dict().items()
    )


def symbols_near(**values: Number) -> dict[str, Any]:
    """Parameters that compare as the given values do, for trying code on symbolic numbers."""
    point = list(map(exact, values.values()))
    return Sample(list(values), lambda p: sign(value_at(p, point)), point).parameters()


class Location(NamedTuple):
    """A point whose coordinates are polynomials in one real algebraic number, t."""

    coordinates: tuple[Polynomial, ...]
    at: Point = Fraction(0)

    @classmethod
    def rational(cls, point: Sequence[Fraction]) -> "Location":
        return cls(tuple(Polynomial.of([x]) for x in point))

    def values(self, names: Sequence[str], t: Any) -> dict[str, Any]:
        return {name: x(t) + Fraction(0) for name, x in zip(names, self.coordinates)}

    def sample_of_t(self) -> Sample:
        return Sample(
            ["t"],
            lambda polynomial: sign_at(
                Polynomial({tuple(map(int, x)): int(c) for x, c in polynomial.terms()}), self.at
            ),
            enclosure(self.at)[:1],
        )

    def sample_of(self, names: Sequence[str]) -> Sample:
        def sign_of(polynomial: Any) -> int:
            return sign_at(Polynomial({}) + value_at(polynomial, self.coordinates), self.at)

        return Sample(names, sign_of, list(self.values(names, enclosure(self.at)[0]).values()))

    def text(self, names: Sequence[str]) -> str:
        values = self.values(names, self.sample_of_t().parameters()["t"])
        listed = ", ".join(f"{name} = {value}" for name, value in values.items())
        return listed + f", where t = {point_text(self.at)}" * isinstance(self.at, Root)


class Exploration(NamedTuple):
    """The verdict on the quantified claim. One that rests on z3's word has no `argument`."""

    verdict: Verdict
    argument: OnParameters | None = None
    location: Location | None = None  # the counterexample, or under `exists` the example
    instance: Instance | None = None  # the claim there
    notes: tuple[str, ...] = ()


def at_location(sentence: Sentence, location: Location) -> Exploration | None:
    """The claim there, if that settles it."""
    sample = location.sample_of_t()
    found = run(sentence, location.values(sentence.parameters, sample.read("t")), sample)
    if found.verdict != DECISIVE[sentence.quantifier] or found.witness is None:
        return None
    coordinates = tuple(tuple(map(Fraction, x.coefficients)) for x in location.coordinates)
    argument = AtPoint(coordinates, location.at, found.witness)
    return Exploration(argument.settle(sentence).verdict, argument, location, found.instance)


def try_points(sentence: Sentence, count: int = TRIES) -> Exploration | None:
    """The ranges only guide the choice of points: the sentence knows its region."""
    bounds = [(each.low, each.high) for each in map(sentence.range_of, sentence.parameters)]
    points = dict.fromkeys(islice(_simple_points(bounds), count))
    return next(filter(None, (at_location(sentence, Location.rational(x)) for x in points)), None)


def _simple_points(bounds: Bounds) -> Iterator[tuple[Fraction, ...]]:
    """Seeded random points whose denominators, and reach where unbounded, grow slowly."""
    source, steps = random.Random(0), 2
    while True:
        point = []
        for low, high in bounds:
            start = low if low is not None else min(high or 0, 0) - steps
            stop = high if high is not None else max(start, 0) + steps
            point.append(start + (stop - start) * Fraction(source.randint(0, steps), steps))
        yield tuple(point)
        steps += source.random() < 0.25

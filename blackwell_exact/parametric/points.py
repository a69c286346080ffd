"""Single points of a region, and looking among simple ones for a counterexample or an example."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from blackwell_exact.certificates.algebra.multivariate import dense
from blackwell_exact.certificates.algebra.polynomials import (
    Point,
    Polynomial,
    Root,
    enclosure,
    sign_at,
)
from blackwell_exact.certificates.checker import Fact
from blackwell_exact.certificates.facts.regions.pieces import DECISIVE, verdict_of
from blackwell_exact.certificates.facts.regions.truth_sets import point_text
from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.errors import InputError
from blackwell_exact.parametric.samples import Judge, Sample, value_at

TRIES = 300

Bounds = Sequence[tuple[Fraction | None, Fraction | None]]


class Location(NamedTuple):
    """A point whose coordinates are polynomials in one real algebraic number, t."""

    coordinates: tuple[Polynomial, ...]
    at: Point = Fraction(0)

    @classmethod
    def rational(cls, point: Sequence[Fraction]) -> "Location":
        return cls(tuple(Polynomial([x]) for x in point))

    def values(self, names: Sequence[str], t: Any) -> dict[str, Any]:
        return {name: x(t) + Fraction(0) for name, x in zip(names, self.coordinates)}

    def sample_of_t(self) -> Sample:
        return Sample(
            ["t"], lambda polynomial: sign_at(dense(polynomial), self.at), enclosure(self.at)[:1]
        )

    def sample_of(self, names: Sequence[str]) -> Sample:
        def sign_of(polynomial: Any) -> int:
            return sign_at(Polynomial() + value_at(polynomial, self.coordinates), self.at)

        return Sample(names, sign_of, list(self.values(names, enclosure(self.at)[0]).values()))

    def text(self, names: Sequence[str]) -> str:
        values = self.values(names, self.sample_of_t().parameters()["t"])
        listed = ", ".join(f"{name} = {value}" for name, value in values.items())
        return listed + f", where t = {point_text(self.at)}" * isinstance(self.at, Root)


class Exploration(NamedTuple):
    """The quantified claim's truth, if settled. One that rests on z3's word has no `fact`."""

    truth: bool | None
    fact: Fact[bool] | None = None
    location: Location | None = None  # the counterexample, or under `exists` the example
    notes: tuple[str, ...] = ()
    met: bool = True  # whether any point meets the assumption


def try_points(
    names: Sequence[str], judge: Judge, quantifier: Quantifier, bounds: Bounds, count: int = TRIES
) -> Exploration | None:
    """`bounds` only guide the choice of points: the judge knows the region."""
    for point in dict.fromkeys(islice(_simple_points(bounds), count)):
        try:
            fact = judge(dict(zip(names, point)))
        except InputError:
            continue  # the caller reports where the claim is undefined
        if fact is not None and verdict_of(fact) == DECISIVE[quantifier]:
            return Exploration(fact.established(), fact, Location.rational(point))
    return None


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

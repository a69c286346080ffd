"""Testing curves, their meet and join, and the hockey-stick divergence.

A test rejects the first state in favour of the second. Its size is its chance of doing so in the
first state, and its power is that chance in the second.
"""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Literal

from blackwell_exact.kernel.facts import Fact, require, require_stochastic
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, show
from blackwell_exact.kernel.rules.curves import curve_corners

Point = tuple[Fraction, Fraction]


def require_two_states(*experiments: Matrix) -> None:
    for experiment in experiments:
        require_stochastic(experiment, "an experiment")
        require(len(experiment) == 2, "an experiment has {} states, not 2", len(experiment))


def upper_hull(points: list[Point]) -> list[Point]:
    """The corners of the least concave curve above points in rising order."""
    hull: list[Point] = []
    for x, y in points:
        while len(hull) > 1:
            (a, b), (c, d) = hull[-2:]
            if (d - b) * (x - a) > (y - b) * (c - a):
                break
            hull.pop()
        hull.append((x, y))
    return hull


def corners(P: Matrix) -> list[Point]:
    """The corners of the testing curve as (size, power), from (0, 0) to (1, 1)."""
    d, e = P.denominators
    if (
        P.is_rational()
        and ratio(max(P.numerators[0]), d).denominator.bit_length() < d.bit_length() // 8
    ):
        # A meet's common denominator grows with each crossing, though its entries stay short.
        steps = sorted(filter(any, zip(*P)), key=lambda step: step[0] / sum(step))
        return upper_hull(list(zip(*[accumulate(row, initial=Fraction(0)) for row in zip(*steps)])))
    hull = upper_hull(list(zip(*curve_corners(P))))  # type: ignore[arg-type]
    return [(ratio(size, d), ratio(power, e)) for size, power in hull]


def height(curve: list[Point], size: Fraction) -> Fraction:
    """The curve's power at a size in [0, 1]."""
    after = bisect_right(curve, size, key=itemgetter(0))
    if after == len(curve):
        return curve[-1][1]
    (a, b), (c, d) = curve[after - 1], curve[after]
    return b + (d - b) * (size - a) / (c - a)


def hockey_stick_terms(P: Matrix, gamma: Fraction) -> tuple[list[int], int]:
    """P[0][x] - gamma P[1][x] for each signal, over one denominator."""
    d, e = P.denominators
    first, second = e * gamma.denominator, d * gamma.numerator
    return [a * first - b * second for a, b in zip(*P.numerators)], d * first


@dataclass(frozen=True)
class CurveCorners(Fact[Matrix]):
    kind = "testing-curve"
    P: Matrix
    corners: Matrix

    def check(self) -> Matrix:
        require_two_states(self.P)
        require(list(self.corners) == corners(self.P), "these are not the curve's corners")
        return self.corners

    def statement(self) -> str:
        return f"the testing curve of {self.P.inline()} has the corners {self.corners.inline()}"


@dataclass(frozen=True)
class BestPower(Fact[Fraction]):
    kind = "best-power"
    P: Matrix
    size: Fraction
    power: Fraction

    def check(self) -> Fraction:
        require_two_states(self.P)
        require(0 <= self.size <= 1, "the size {} lies outside [0, 1]", self.size)
        best = height(corners(self.P), self.size)
        require(best == self.power, "the best power is {}, not {}", best, self.power)
        return best

    def statement(self) -> str:
        return (
            f"the best test of size {show(self.size)} on {self.P.inline()} has power "
            f"{show(self.power)}"
        )


@dataclass(frozen=True)
class HockeyStick(Fact[Fraction]):
    kind = "hockey-stick"
    P: Matrix
    gamma: Fraction
    divergence: Fraction

    def check(self) -> Fraction:
        require_two_states(self.P)
        terms, common = hockey_stick_terms(self.P, self.gamma)
        total = ratio(sum([term for term in terms if term > 0]), common)
        require(total == self.divergence, "the divergence is {}, not {}", total, self.divergence)
        return total

    def statement(self) -> str:
        return (
            f"the hockey-stick divergence at {show(self.gamma)} of the first row of "
            f"{self.P.inline()} from the second is {show(self.divergence)}"
        )


@dataclass(frozen=True)
class LatticeBound(Fact[Matrix]):
    """The meet's curve is the lower of the two; the join's is the least concave one above both."""

    kind = "lattice-bound"
    P: Matrix
    Q: Matrix
    operation: Literal["meet", "join"]
    bound: Matrix

    def check(self) -> Matrix:
        require_two_states(self.P, self.Q, self.bound)
        first, second, own = corners(self.P), corners(self.Q), corners(self.bound)
        if self.operation == "join":
            require(own == upper_hull(sorted(first + second)), "its curve is not the upper hull")
            return self.bound
        # Between these sizes the three curves are straight, and the lower of two lines is concave.
        sizes = sorted([size for size, _ in first + second + own])
        for size in sizes + [(a + b) / 2 for a, b in pairwise(sizes)]:
            lower = min(height(first, size), height(second, size))
            require(height(own, size) == lower, "its curve is not the lower one at {}", size)
        return self.bound

    def statement(self) -> str:
        return (
            f"the {self.operation} of {self.P.inline()} and {self.Q.inline()} "
            f"is {self.bound.inline()}"
        )

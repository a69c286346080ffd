"""Testing curves of experiments with two states.

For two states, P dominates Q exactly when P's curve is nowhere below Q's (Blackwell 1953), and the
deficiency is the largest risk gap over tests between the states (Torgersen 1970).
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import lcm
from operator import add, sub

from blackwell_exact.kernel.facts import Fact, OrderFact, require, require_pair
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, show


def curve_corners(experiment: Matrix) -> tuple[list[int], list[int]]:
    """Size and power of the best tests of the first state against the second, from (0, 0) up.

    They are numerators over the experiment's two row denominators. Signals go in the order of
    a / (a + b). Distinct fractions with denominators below D differ by more than 1 / D^2, so the
    whole part of D^2 times one serves as its rank.
    """
    columns = filter(any, zip(*experiment.numerators))
    if experiment.is_rational():
        base = 1 + sum(map(max, experiment.numerators))
        # Rank, a and b are the digits of one number, which sorts far faster than a triple does.
        square = base * base
        numbers = sorted([(a * square // (a + b)) * square + a * base + b for a, b in columns])
        sizes, powers = (x // base % base for x in numbers), (x % base for x in numbers)
    else:
        ordered = sorted(columns, key=lambda column: ratio(column[0], sum(column)))
        sizes, powers = (a for a, _ in ordered), (b for _, b in ordered)
    return list(accumulate(sizes, initial=0)), list(accumulate(powers, initial=0))


def widest_gap(P: Matrix, Q: Matrix) -> tuple[Fraction, tuple[Fraction, Fraction]]:
    """The most by which P's error exceeds Q's in naming the state, and a prior where it does.

    The curves are turned by 45 degrees, so that no segment is vertical and the gap is a height.
    """
    require_pair(P, Q)
    require(len(P) == 2, "testing curves need two states, not {}", len(P))
    require(P.is_rational() and Q.is_rational(), "testing curves need rational entries")
    one = lcm(*P.denominators, *Q.denominators)
    xs, ys = _turned_corners(P, one)
    gap, run_there, rise_there, corner = 0, 1, 1, 1
    for x, y in zip(*_turned_corners(Q, one)):
        while xs[corner] < x:
            corner += 1
        left, low, right, high = xs[corner - 1], ys[corner - 1], xs[corner], ys[corner]
        run, rise = right - left, high - low
        excess = (y - low) * run - (x - left) * rise
        if excess > 0 and excess * run_there > gap * run:
            gap, run_there, rise_there = excess, run, rise
    first = Fraction(run_there + rise_there, 2 * run_there)
    return Fraction(gap, 2 * one * run_there), (first, 1 - first)


def _turned_corners(experiment: Matrix, one: int) -> tuple[list[int], list[int]]:
    a, b = (one // own for own in experiment.denominators)
    sizes, powers = curve_corners(experiment)
    across, up = [size * a for size in sizes], [power * b for power in powers]
    return list(map(add, up, across)), list(map(sub, up, across))


@dataclass(frozen=True)
class CurveAbove(OrderFact):
    kind = "curve-above"

    @cached_property
    def widest(self) -> tuple[Fraction, tuple[Fraction, Fraction]]:
        return widest_gap(self.P, self.Q)

    def check(self) -> bool:
        gap, _ = self.widest
        require(gap == 0, "Q's testing curve rises above P's by {}", gap)
        return True


@dataclass(frozen=True)
class CurveGap(Fact[Fraction]):
    kind = "curve-gap"
    P: Matrix
    Q: Matrix
    deficiency: Fraction
    asks, weights = "deficiency P Q weights", None

    def check(self) -> Fraction:
        gap, _ = widest_gap(self.P, self.Q)
        require(gap == self.deficiency, "the widest gap is {}, not {}", gap, self.deficiency)
        return gap

    def statement(self) -> str:
        pair = f"{self.P.inline()} for {self.Q.inline()}"
        return f"the deficiency of {pair} is {show(self.deficiency)}"

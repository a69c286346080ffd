"""Testing curves of experiments with two states.

For two states, P dominates Q exactly when P's curve is nowhere below Q's (Blackwell 1953), and the
deficiency is the largest risk gap over tests between the states (Torgersen 1970).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import lcm
from operator import add, sub

from blackwell_exact.kernel.facts import Fact, require, require_pair
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, show
from blackwell_exact.kernel.rules.order import OrderFact


def by_likelihood_ratio(experiment: Matrix) -> list[int]:
    """The signals that can occur, from the one that most favours the second state to the least."""
    first, second = experiment.numerators
    if experiment.is_rational():
        return _in_ratio_order(experiment, range(len(first)), len(first).bit_length())
    possible = [x for x in range(len(first)) if first[x] + second[x]]
    return sorted(possible, key=lambda x: ratio(first[x], first[x] + second[x]))


def curve_corners(experiment: Matrix) -> tuple[list[int], list[int]]:
    """Size and power of the best tests of the first state against the second, from (0, 0) up.

    They are numerators over the experiment's two row denominators.
    """
    first, second = experiment.numerators
    if experiment.is_rational():
        bits = max(*map(max, experiment.numerators)).bit_length()
        columns = (a << bits | b for a, b in zip(first, second))
        both, low = _in_ratio_order(experiment, columns, 2 * bits), (1 << bits) - 1
        sizes, powers = (each >> bits for each in both), (each & low for each in both)
    else:
        order = by_likelihood_ratio(experiment)
        sizes, powers = (first[x] for x in order), (second[x] for x in order)
    return list(accumulate(sizes, initial=0)), list(accumulate(powers, initial=0))


def _in_ratio_order(experiment: Matrix, tags: Iterable[int], bits: int) -> list[int]:
    """A tag of so many bits for each signal that can occur, sorted by the signals' ratios.

    Distinct fractions with denominators up to D differ by at least 1/D^2, so scaled by D^2 and
    rounded down they keep their order. Tags ride in the keys' low bits, which spares a lookup.
    """
    first, second = experiment.numerators
    shift, low = 2 * (max(first) + max(second)).bit_length(), (1 << bits) - 1
    signals = zip(first, second, tags)
    keys = [(a << shift) // (a + b) << bits | tag for a, b, tag in signals if a or b]
    keys.sort()
    return [key & low for key in keys]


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

"""One real parameter, decided completely.

Run the claim just above a rational sample. Its witness serves out to the nearest root, on each
side, of any polynomial that was compared with zero. Those roots are pieces of their own, and what
is left gets further samples. A claim has finitely many ways to run, so this ends.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from flint import fmpz_poly

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.polynomials import End, Point, enclosure
from blackwell_exact.certificates.facts.regions.line import PIECES, TruthSetFact
from blackwell_exact.certificates.facts.regions.pieces import statements_of
from blackwell_exact.parametric.results import Region
from blackwell_exact.parametric.roots import (
    is_below,
    rational_between,
    real_roots,
    separated,
    signs_above,
    signs_at,
)
from blackwell_exact.parametric.samples import Judge, Run, Sample, run


class _Interval(NamedTuple):
    lower: End
    upper: End
    sample: Sample | None = None
    run: Run = Run()


def decide_on_line(name: str, judge: Judge) -> Region:
    intervals = []
    for interval in _intervals(name, judge):
        intervals.append(interval)
        limits.at_most(PIECES, 2 * len(intervals) - 1, "pieces of the parameter's range")
    cuts = [interval.upper for interval in intervals if interval.upper is not None]
    runs = [intervals[0].run]
    for cut, (left, right) in zip(cuts, pairwise(intervals)):
        runs += [_run_at(name, judge, cut, left, right), right.run]
    statements, _ = statements_of([each.question for each in runs])
    witnesses = tuple(each.witness for each in runs)
    return Region(TruthSetFact(name, statements, separated(cuts), witnesses), runs)


def _sample(name: str, sign_of: Callable[[Any], int], near: Fraction) -> Sample:
    return Sample([name], lambda polynomial: sign_of(_dense(polynomial)), [near])


def _dense(polynomial: Any) -> Any:
    coefficients = [0] * (polynomial.total_degree() + 1)
    for (power,), coefficient in polynomial.terms():
        coefficients[power] = coefficient
    return fmpz_poly(coefficients)


def _run_at(name: str, judge: Judge, cut: Point, *neighbours: _Interval) -> Run:
    """A neighbour's run serves if its comparisons, being weak ones, still hold at the cut."""
    sample = _sample(name, signs_at(cut), enclosure(cut)[0])
    for neighbour in neighbours:
        if neighbour.sample and sample.meets(neighbour.sample):
            return neighbour.run
    return run(judge, sample)


def _intervals(name: str, judge: Judge) -> Iterator[_Interval]:
    """Open intervals that leave only their ends uncovered, from left to right."""
    waiting = [_Interval(None, None)]
    while waiting:
        lower, upper, sample, _ = interval = waiting.pop()
        if sample:
            yield interval
            continue
        x = rational_between(lower, upper)
        sample = _sample(name, signs_above(x), x + Fraction(1, 2**20 * x.denominator**2))
        found = run(judge, sample)
        start, stop = _extent(sample, x, lower, upper)
        waiting += [_Interval(stop, upper)] * (stop != upper)
        waiting.append(_Interval(start, stop, sample, found))
        waiting += [_Interval(lower, start)] * (start != lower)


def _extent(sample: Sample, x: Fraction, lower: End, upper: End) -> tuple[End, End]:
    """The nearest roots at or below x and above it, within the ends."""
    factors = {
        tuple(map(int, factor.coeffs()))
        for polynomial, _ in sample.conditions.values()
        for factor, _ in _dense(polynomial).factor()[1]
    }
    for root in (root for factor in factors for root in real_roots(factor)):
        if is_below(x, root):
            upper = root if upper is None or is_below(root, upper) else upper
        elif lower is None or is_below(lower, root):
            lower = root
    return lower, upper

"""One real parameter, decided completely.

Run the claim just above a rational sample. Its witness serves out to the nearest root, on each
side, of any polynomial that was compared with zero. Those roots are pieces of their own, and what
is left gets further samples. A claim has finitely many ways to run, so this ends.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from importlib import import_module
from itertools import pairwise
from typing import Any, NamedTuple, get_args

from flint import fmpz_poly

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.polynomials import End, Point, Root, enclosure
from blackwell_exact.kernel.rules.parametric import PIECES, Partition, Spans, as_surd, rank
from blackwell_exact.kernel.rules.search import Verdict
from blackwell_exact.language.certificate import OnLine, StatedTruthSet
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.model.latex import latex_text
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.parametric.samples import (
    Run,
    Sample,
    is_below,
    rational_between,
    real_roots,
    run,
    separated,
    signs_above,
    signs_at,
)
from blackwell_exact.results import Result


class TruthSet(Spans):
    """Disjoint `spans` of a parameter, in rising order. Supports `in`, `str` and `bool`."""

    def __contains__(self, value: Number) -> bool:
        return any(exact(value) in span for span in self.spans)

    def to_sympy(self) -> Any:
        sympy = import_module("sympy")
        intervals = [
            sympy.Interval(
                -sympy.oo if span.lower is None else point_to_sympy(span.lower),
                sympy.oo if span.upper is None else point_to_sympy(span.upper),
                not span.lower_closed,
                not span.upper_closed,
            )
            for span in self.spans
        ]
        return sympy.Union(*intervals)

    def to_latex(self) -> str:
        shown = import_module("sympy").latex(self.to_sympy())
        return rf"\mathit{{{latex_text(self.parameter)}}} \in {shown}"


def point_to_sympy(point: Point) -> Any:
    sympy = import_module("sympy")
    if not isinstance(point, Root):
        return sympy.Rational(point.numerator, point.denominator)
    if point.polynomial.degree == 2:
        whole, scale, radicand, bottom = as_surd(point)
        return (whole + scale * sympy.sqrt(radicand)) / bottom
    polynomial = sympy.Poly(point.polynomial.coefficients[::-1], sympy.Symbol("x"))
    return polynomial.sqf_part().real_roots(radicals=False)[rank(point)]


class Division:
    """Four `TruthSet`s that divide the real line.

    The claim `.holds`, `.fails`, or is `.unsettled` (undefined, as at a pole); or the parameter is
    `.outside` its range or the assumption. `.errors` says why the claim is undefined.
    """

    def __init__(self, partition: Partition, runs: Sequence[Run]) -> None:
        self.value, self.parameter = partition, partition.parameter
        self.errors = tuple(each.error for each in runs if each.error)
        self.holds, self.fails, self.outside, self.unsettled = (
            TruthSet(self.parameter, partition.where(each).spans) for each in get_args(Verdict)
        )

    def summary(self) -> str:
        complete = not self.unsettled
        lines = ["It holds nowhere in the range."] * (complete and not self.holds)
        if self.holds:
            lines.append(f"It holds {'exactly ' * complete}for {self.holds}.")
        if self.fails:
            lines.append(f"It fails for {self.fails}.")
        if self.errors:
            lines.append(f"It cannot be evaluated for {self.unsettled}: {self.errors[0]}")
        elif self.unsettled:
            lines.append(f"It is not settled for {self.unsettled}.")
        return "\n".join(lines)

    def to_sympy(self) -> Any:
        """The set where the claim holds."""
        return self.holds.to_sympy()


class Region(Division, Result[Partition]):
    """A division of the line, with its certificate."""

    def __init__(self, fact: StatedTruthSet, runs: Sequence[Run]) -> None:
        Result.__init__(self, fact)
        Division.__init__(self, self.value, runs)


class _Interval(NamedTuple):
    lower: End
    upper: End
    sample: Sample | None = None
    run: Run = Run()


def divide_line(sentence: Sentence) -> tuple[OnLine, list[Run]]:
    intervals = []
    for interval in _intervals(sentence):
        intervals.append(interval)
        limits.at_most(PIECES, 2 * len(intervals) - 1, "pieces of the parameter's range")
    cuts = [interval.upper for interval in intervals if interval.upper is not None]
    runs = [intervals[0].run]
    for cut, (left, right) in zip(cuts, pairwise(intervals)):
        runs += [_run_at(sentence, cut, left, right), right.run]
    return OnLine(separated(cuts), tuple(each.witness for each in runs)), runs


def _sample(sentence: Sentence, sign_of: Callable[[Any], int], near: Fraction) -> Sample:
    return Sample(sentence.parameters, lambda polynomial: sign_of(_dense(polynomial)), [near])


def _dense(polynomial: Any) -> Any:
    coefficients = [0] * (polynomial.total_degree() + 1)
    for (power,), coefficient in polynomial.terms():
        coefficients[power] = coefficient
    return fmpz_poly(coefficients)


def _run_at(sentence: Sentence, cut: Point, *neighbours: _Interval) -> Run:
    """A neighbour's run serves if its comparisons, being weak ones, still hold at the cut."""
    sample = _sample(sentence, signs_at(cut), enclosure(cut)[0])
    for neighbour in neighbours:
        if neighbour.sample and sample.meets(neighbour.sample):
            return neighbour.run
    return run(sentence, sample.parameters(), sample)


def _intervals(sentence: Sentence) -> Iterator[_Interval]:
    """Open intervals that leave only their ends uncovered, from left to right."""
    waiting = [_Interval(None, None)]
    while waiting:
        lower, upper, sample, _ = interval = waiting.pop()
        if sample:
            yield interval
            continue
        x = rational_between(lower, upper)
        sample = _sample(sentence, signs_above(x), x + Fraction(1, 2**20 * x.denominator**2))
        found = run(sentence, sample.parameters(), sample)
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

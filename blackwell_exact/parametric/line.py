"""One real parameter, decided completely.

Run the claim just above a rational sample. Its witness serves out to the nearest root, on each
side, of any polynomial that was compared with zero. Those roots get runs of their own, and so does
whatever is left. A claim has finitely many ways to run, so this ends.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from blackwell_exact import limits
from blackwell_exact.certificates.facts.region import PIECES, TruthSetFact
from blackwell_exact.certificates.multivariate import dense
from blackwell_exact.certificates.pieces import statements_of
from blackwell_exact.certificates.polynomials import End, Point, sign_at, sign_beside
from blackwell_exact.parametric.results import Region
from blackwell_exact.parametric.roots import is_below, rational_between, real_roots, separated
from blackwell_exact.parametric.samples import Judge, Run, Sample, run


def decide_on_line(name: str, judge: Judge) -> Region:
    cuts: list[Point] = []
    runs: list[Run] = []
    for upper, piece in _open_pieces(name, judge):
        runs.append(piece)
        if upper is not None:
            cuts.append(upper)
            runs.append(run(judge, _sample(name, sign_at, upper)))
        limits.at_most(PIECES, len(runs), "pieces of the parameter's range")
    statements, _ = statements_of([each.question for each in runs])
    fact = TruthSetFact(name, statements, separated(cuts), tuple(each.witness for each in runs))
    return Region(fact, runs)


def _sample(name: str, sign_there: Callable[..., int], *place: object) -> Sample:
    return Sample([name], lambda polynomial: sign_there(dense(polynomial), *place))


def _open_pieces(name: str, judge: Judge) -> Iterator[tuple[End, Run]]:
    """Open intervals that leave only their ends uncovered, from left to right, by upper end."""
    waiting: list[tuple[End, End, Run | None]] = [(None, None, None)]
    while waiting:
        lower, upper, piece = waiting.pop()
        if piece:
            yield upper, piece
            continue
        x = rational_between(lower, upper)
        sample = _sample(name, sign_beside, x, 1)
        piece = run(judge, sample)
        start, stop = _extent(sample, x, lower, upper)
        parts = [(stop, upper, None)] * (stop != upper) + [(start, stop, piece)]
        waiting += parts + [(lower, start, None)] * (start != lower)


def _extent(sample: Sample, x: Fraction, lower: End, upper: End) -> tuple[End, End]:
    """The nearest roots at or below x and above it, within the ends."""
    factors = {
        dense(factor).coefficients
        for polynomial, _ in sample.conditions.values()
        for factor, _ in polynomial.factor()[1]
    }
    for root in (root for factor in factors for root in real_roots(factor)):
        if is_below(x, root):
            upper = root if upper is None or is_below(root, upper) else upper
        elif lower is None or is_below(lower, root):
            lower = root
    return lower, upper

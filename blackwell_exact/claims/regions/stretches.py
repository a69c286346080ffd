"""A region as stretches of its parameter, which is what a picture draws."""

from fractions import Fraction
from math import inf

from blackwell_exact.certificates.algebra.polynomials import End
from blackwell_exact.certificates.facts.regions.truth_sets import point_text, runs
from blackwell_exact.claims.outcome import Stretch, TruthSet
from blackwell_exact.claims.sentence import Range
from blackwell_exact.parametric.results import Region
from blackwell_exact.parametric.roots import is_below


def along_parameter(region: Region, within: Range | None = None) -> TruthSet:
    """The verdicts from left to right, for a picture. What lies beyond the range is left out."""
    within = within or Range()
    truths = [{"holds": True, "fails": False}.get(verdict) for verdict in region.value.verdicts]
    stretches = []
    for span, truth in runs(region.value.cuts, truths):
        low, high = (span.lower, span.lower_closed), (span.upper, span.upper_closed)
        if truth is None and within.low is not None and not _is_below(within.low, span.lower):
            low = within.low, within.low_closed and within.low in span
        if truth is None and within.high is not None and not _is_below(span.upper, within.high):
            high = within.high, within.high_closed and within.high in span
        if None in (low[0], high[0]) or _is_below(low[0], high[0]) or (low == high and low[1]):
            (start, start_text), (stop, stop_text) = _shown(low[0], -inf), _shown(high[0], inf)
            stretches.append(Stretch(start, stop, start_text, stop_text, low[1], high[1], truth))
    return TruthSet(region.parameter, str(region.holds), tuple(stretches))


def _is_below(first: End, second: End) -> bool:
    return first is not None and second is not None and is_below(first, second)


def _shown(end: End, infinity: float) -> tuple[float, str]:
    if end is None:
        return infinity, str(infinity)
    try:
        return float(end), point_text(end)
    except OverflowError:
        return inf if is_below(Fraction(0), end) else -inf, point_text(end)

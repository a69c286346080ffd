"""`for_all` and `exists` over real parameters."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import inf
from typing import Any, cast

from blackwell_exact.claims.outcome import Evidence, Finding, Stretch, TruthSet
from blackwell_exact.claims.sentence import Range, Sentence
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.polynomials import End, Root
from blackwell_exact.kernel.rules.formulas import DECISIVE, Quantifier
from blackwell_exact.kernel.rules.parametric import RegionFact
from blackwell_exact.kernel.rules.truth_sets import Span, cell_span, point_text, runs
from blackwell_exact.language.run import RUN
from blackwell_exact.model.display import Table
from blackwell_exact.parametric.line import Region, decide_on_line
from blackwell_exact.parametric.samples import (
    Bounds,
    Exploration,
    is_below,
    rational_between,
    try_points,
)

WHOLE = "the whole region"
BY_Z3 = "the whole region, with sign conditions settled by z3"
PART = "part of the region"
POINT = "an exact point of the region"
_MOST_PIECES_SHOWN = 4


def decide(sentence: Sentence) -> Finding:
    inquiry = Inquiry(sentence)
    return inquiry.on_line() if len(sentence.names) == 1 else inquiry.in_space()


class Inquiry:
    def __init__(self, sentence: Sentence) -> None:
        RUN.get().regional = True
        self.sentence, self.names = sentence, sentence.names
        self.quantifier = cast(Quantifier, sentence.quantifier)
        self.ranges = list(map(sentence.range_of, self.names))
        self.bounds: Bounds = [(each.low, each.high) for each in self.ranges]
        self._findings: dict[int, Finding] = {}  # by the id of the fact that each keeps alive

    def judge(self, bindings: dict[str, Any]) -> Fact[Any] | None:
        try:
            finding = self.sentence.evaluate(bindings)
        except Undecided:
            return None
        self._findings[id(finding.fact)] = finding
        return finding.fact

    def region(self) -> Region:
        try:
            return decide_on_line(self.names[0], self.judge)
        except InputError as limit:  # the claim's own errors are kept with their pieces
            raise Undecided(str(limit)) from None

    def on_line(self) -> Finding:
        region = self.region()
        decisive = region.value.where(DECISIVE[self.quantifier])
        if region.unsettled and not decisive:
            return self._unsettled(region)
        fact = RegionFact(self.quantifier, region.fact)
        if not (region.holds or region.fails):
            return Finding(fact.established(), WHOLE, fact, _saying(), met=False)
        point = _rational_in(decisive.spans)
        instance = None if point is None else self.sentence.evaluate({self.names[0]: point})
        if instance is not None and instance.truth is not fact.established():
            raise Undecided(f"at {self.names[0]} = {point} it depends on which witness is found")
        explain = partial(self._explain_region, region, point, instance)
        return Finding(fact.established(), PART if region.unsettled else WHOLE, fact, explain)

    def _unsettled(self, region: Region) -> Finding:
        if found := try_points(self.names, self.judge, self.quantifier, self.bounds):
            return self._finding(found)
        if not region.errors:
            return Finding(None, "not settled", None, partial(self._explain_region, region))
        if not (region.holds or region.fails):
            raise region.errors[0]
        remedy = "Leave those values out of the range, or exclude them with assume."
        raise InputError(f"{region.summary()}\n{remedy}")

    def _explain_region(
        self, region: Region, point: Fraction | None = None, instance: Finding | None = None
    ) -> Evidence:
        lines, plot = region.summary().split("\n"), along_parameter(region, self.ranges[0])
        if instance is not None and point is not None:
            found = self._explain_point({self.names[0]: point}, instance.explain)
            return Evidence([*lines, *found.lines], found.tables, plot, found.counterexample)
        lines.append(f"The range falls into {_pieces_text(region)}.")
        return Evidence(lines, self._witness_tables(region), plot)

    def _witness_tables(self, region: Region) -> dict[str, Table]:
        decisive = DECISIVE[self.quantifier]
        wanted = decisive if region.value.where(decisive) else "holds" if region.holds else "fails"
        cells = [index for index, run in enumerate(region.runs) if run.verdict == wanted]
        tables: dict[str, Table] = {}
        for cell in ([i for i in cells if i % 2 == 0] or cells)[:_MOST_PIECES_SHOWN]:
            place = cell_span(region.value.cuts, cell, cell).text(region.parameter)
            found = self._findings[id(region.runs[cell].fact)].explain().tables
            tables |= {f"{caption}, for {place}": table for caption, table in found.items()}
        return tables

    def _explain_point(
        self, point: dict[str, Fraction], explain: Callable[[], Evidence]
    ) -> Evidence:
        found, texts = explain(), {name: as_text(value) for name, value in point.items()}
        place = ", ".join(f"{name} = {text}" for name, text in texts.items())
        lines = [f"At {place}:", *[f"  {line}" for line in found.lines]]
        return Evidence(lines, found.tables, None, self.sentence.pasteable(texts))

    def in_space(self) -> Finding:
        from blackwell_exact.parametric.cover import explore

        return self._finding(explore(self.names, self.judge, self.quantifier, self.bounds))

    def _finding(self, found: Exploration) -> Finding:
        truth, fact, location, notes, met = found
        if location is None:
            scope = "not settled" if truth is None else BY_Z3 if fact is None else WHOLE
            return Finding(truth, scope, fact, _saying(*notes * met), met)
        if isinstance(location.at, Root):
            line = f"It {'holds' if truth else 'fails'} at {location.text(self.names)}."
            return Finding(truth, POINT, fact, _saying(line))
        point, explain = location.values(self.names, location.at), self._findings[id(fact)].explain
        return Finding(truth, POINT, fact, partial(self._explain_point, point, explain))


def _saying(*lines: str) -> Callable[[], Evidence]:
    return partial(Evidence, lines)


def _pieces_text(region: Region) -> str:
    count = sum(verdict in ("holds", "fails") for verdict in region.value.verdicts)
    return "one piece, with one witness" if count == 1 else f"{count} pieces, each with a witness"


def _rational_in(spans: Sequence[Span]) -> Fraction | None:
    """A simple point of the spans: an inner one if possible, since ends are often degenerate."""
    inner = [
        rational_between(s.lower, s.upper) for s in spans if s.lower is None or s.lower != s.upper
    ]
    single = [s.lower for s in spans if isinstance(s.lower, Fraction) and s.lower_closed]
    return min(inner or single, key=lambda x: (x.denominator, abs(x)), default=None)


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

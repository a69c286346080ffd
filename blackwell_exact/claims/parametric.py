"""`for_all` and `exists` over real parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import inf

from blackwell_exact.claims.explanation import at_instance, explain
from blackwell_exact.claims.outcome import Evidence, Finding, Stretch, TruthSet
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.polynomials import End, Root
from blackwell_exact.kernel.rules.parametric import Span, cell_span, point_text, runs
from blackwell_exact.kernel.rules.search import DECISIVE, combined
from blackwell_exact.language.certificate import OnLine
from blackwell_exact.language.sentence import Instance, Range, Sentence
from blackwell_exact.model.display import Table
from blackwell_exact.parametric.bounded import (
    at_crossing,
    by_cases,
    explore_space,
    open_comparisons,
)
from blackwell_exact.parametric.line import Division, divide_line
from blackwell_exact.parametric.samples import (
    Exploration,
    Run,
    is_below,
    rational_between,
    try_points,
)

WHOLE = "the whole region"
WITH_Z3 = ", with sign conditions settled by z3"
BY_Z3 = WHOLE + WITH_Z3
PART = "part of the region"
POINT = "an exact point of the region"
_GAPS = (
    "A narrow gap holds a point where two sides cross or touch, and which is not known exactly. "
    "In a wider one, their proved bounds overlap."
)
_MOST_PIECES_SHOWN = 4


def decide(sentence: Sentence) -> Finding:
    if len(sentence.parameters) > 1:
        return _finding(sentence, explore_space(sentence))
    try:
        with open_comparisons() as gaps:
            line, pieces = divide_line(sentence)
        division = Division(line.partition(sentence), pieces)
    except InputError as limit:  # the claim's own errors are kept with their pieces
        raise Undecided(str(limit)) from None
    if gaps and combined(sentence.quantifier, division.value.verdicts) == "unsettled":
        found = at_crossing(sentence, division.value) or by_cases(sentence)
        if found.verdict != "unsettled":
            return _finding(sentence, found)
    return _on_line(sentence, line, division, pieces, bool(gaps))


def _on_line(
    sentence: Sentence, line: OnLine, division: Division, pieces: list[Run], has_gaps: bool
) -> Finding:
    name, verdict = division.parameter, combined(sentence.quantifier, division.value.verdicts)
    plot = partial(along_parameter, division, sentence.range_of(name))
    if verdict == "unsettled":
        if found := try_points(sentence):
            return _finding(sentence, found)
        if division.errors and not (division.holds or division.fails):
            raise division.errors[0]
        if division.errors:
            remedy = "If those values are not meant, leave them out of the range or use assume."
            raise InputError(f"{division.summary()}\n{remedy}")
    point = _rational_in(division.value.where(DECISIVE[sentence.quantifier]).spans)
    instance = None if point is None else sentence.evaluate({name: point})
    if instance is not None and instance.verdict != verdict:
        raise Undecided(f"at {name} = {point} it depends on which witness is found")

    def evidence() -> Evidence:
        lines = division.summary().split("\n") + [_GAPS] * (has_gaps and bool(division.unsettled))
        if instance is not None and point is not None:
            found = _explain_point(sentence, {name: point}, instance)
            return replace(found, lines=[*lines, *found.lines], truth_set=plot())
        count = sum(each in ("holds", "fails") for each in division.value.verdicts)
        text = (
            "one piece, with one witness" if count == 1 else f"{count} pieces, each with a witness"
        )
        tables = _witness_tables(division, pieces, "holds" if division.holds else "fails")
        return Evidence([*lines, f"The range falls into {text}."], tables, plot())

    scope = "not settled" if verdict == "unsettled" else PART if division.unsettled else WHOLE
    return Finding(verdict, scope, _saying() if verdict == "outside" else evidence, line)


def _witness_tables(division: Division, pieces: list[Run], wanted: str) -> dict[str, Table]:
    cells = [index for index, run in enumerate(pieces) if run.verdict == wanted]
    tables: dict[str, Table] = {}
    for cell in ([i for i in cells if i % 2 == 0] or cells)[:_MOST_PIECES_SHOWN]:
        place = cell_span(division.value.cuts, cell, cell).text(division.parameter)
        found = explain(instance).tables if (instance := pieces[cell].instance) else {}
        tables |= {f"{caption}, for {place}": table for caption, table in found.items()}
    return tables


def _explain_point(sentence: Sentence, point: dict[str, Fraction], instance: Instance) -> Evidence:
    found, texts = explain(instance), {name: as_text(value) for name, value in point.items()}
    place = ", ".join(f"{name} = {text}" for name, text in texts.items())
    indented = replace(found, lines=[f"  {line}" for line in found.lines])
    return at_instance(sentence, texts, [f"At {place}:"], indented)


def _finding(sentence: Sentence, found: Exploration) -> Finding:
    verdict, argument, location, instance, notes = found
    if location is None or instance is None:
        scope = "not settled" if verdict == "unsettled" else WHOLE if argument else BY_Z3
        scope = POINT if verdict == DECISIVE[sentence.quantifier] else scope
        return Finding(
            verdict, scope, _saying(*notes * (verdict != "outside")), argument, {}, bool(argument)
        )
    names = sentence.parameters
    if isinstance(location.at, Root):
        return Finding(
            verdict, POINT, _saying(f"It {verdict} at {location.text(names)}."), argument
        )
    point = location.values(names, location.at)
    return Finding(verdict, POINT, partial(_explain_point, sentence, point, instance), argument)


def _saying(*lines: str) -> Callable[[], Evidence]:
    return partial(Evidence, lines)


def _rational_in(spans: Sequence[Span]) -> Fraction | None:
    """A simple point of the spans: an inner one if possible, since ends are often degenerate."""
    inner = [
        rational_between(s.lower, s.upper) for s in spans if s.lower is None or s.lower != s.upper
    ]
    single = [s.lower for s in spans if isinstance(s.lower, Fraction) and s.lower_closed]
    return min(inner or single, key=lambda x: (x.denominator, abs(x)), default=None)


def along_parameter(region: Division, within: Range | None = None) -> TruthSet:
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

"""Searches for claims whose logarithms or exponentials leave a comparison open on some piece."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import pairwise

from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.kernel.rational_functions import Signs
from blackwell_exact.kernel.reals.boxes import BOXES, Obstacle
from blackwell_exact.kernel.reals.forms import Form
from blackwell_exact.kernel.rules.parametric import Partition
from blackwell_exact.kernel.rules.search import DECISIVE, combined
from blackwell_exact.language.cases import AtCrossing, ByCases, InCases, deciding_by
from blackwell_exact.language.certificate import witness_of
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.parametric.line import divide_line
from blackwell_exact.parametric.samples import Exploration, Location, at_location, try_points

OBSTACLES = 4  # pieces that may fail before the search for a counterexample is left to chance


class _Stopped(Exception):
    """It passes through the searches, which would take Undecided for one more unsettled piece."""


class _Searching(InCases):
    def blocked(self, found: Obstacle) -> None:
        super().blocked(found)
        if found.meets_them or len(self.obstacles) == OBSTACLES:
            raise _Stopped


def _stop(form: Form, wanted: Signs) -> bool:
    raise _Stopped


def explore_space(sentence: Sentence) -> Exploration:
    """Several parameters: by their polynomials alone, unless that leaves a comparison open."""
    with suppress(_Stopped), deciding_by(_stop):
        return _on_space(sentence)
    return by_cases(sentence)


@contextmanager
def open_comparisons() -> Iterator[list[Form]]:
    """Collects those that are met inside."""
    met: list[Form] = []

    def note(form: Form, wanted: Signs) -> bool:
        met.append(form)
        raise Undecided("its sides cross here, or their bounds overlap")

    with deciding_by(note):
        yield met


def by_cases(sentence: Sentence) -> Exploration:
    cases, found = _Searching(sentence), Exploration("unsettled")
    with suppress(_Stopped):
        found = _on_line(cases) if len(sentence.parameters) == 1 else _on_space(cases)
    if found.location or (found.verdict == "unsettled" and not cases.obstacles):
        return found
    if found.verdict == "outside" and cases.may_apply:
        return Exploration("unsettled", notes=("No point was found that meets the assumption.",))
    if found.verdict != "unsettled":
        notes = (*found.notes, "Interval bounds leave no point for the cases that go against that.")
        return found._replace(argument=found.argument and ByCases(found.argument), notes=notes)
    points = [Location.rational(list(each.point.values())) for each in cases.obstacles]
    decisive = next(filter(None, (at_location(sentence, x) for x in points)), None)
    reason = _reason(cases.obstacles[-1])
    return decisive or try_points(sentence) or Exploration("unsettled", notes=(reason,))


def _on_space(sentence: Sentence) -> Exploration:
    from blackwell_exact.parametric.cover import explore

    return explore(sentence)


def _on_line(cases: InCases) -> Exploration:
    try:
        line, _ = divide_line(cases)
        verdict = combined(cases.quantifier, line.partition(cases).verdicts)
    except InputError as limit:  # the claim's own errors are kept with their pieces
        raise Undecided(str(limit)) from None
    note = f"It holds {'everywhere' if verdict == 'holds' else 'nowhere'} in the region."
    return Exploration(verdict, line, notes=(note,) * (verdict != "unsettled"))


def _reason(found: Obstacle) -> str:
    place = ", ".join(f"{name} = {decimal(x, 6)}" for name, x in found.point.items())
    if found.meets_them:
        return f"It cannot be evaluated, or is not settled, at {place}."
    if found.is_narrow:
        return (
            f"Near {place}, interval bounds cannot tell the two sides of a comparison apart: they "
            "touch there, or all but touch. Leave a margin, such as 1e-3, or fix all parameters "
            "but one."
        )
    return (
        f"Interval bounds did not settle it near {place}, in {BOXES:,} boxes or short of infinity. "
        "Bound each parameter, narrow the ranges, or leave a wider margin."
    )


def at_crossing(sentence: Sentence, line: Partition) -> Exploration | None:
    """An example, or a counterexample, in one of the gaps that the line leaves between two cuts."""
    for ends, verdict in zip(pairwise(line.cuts), line.verdicts[2::2]):
        lower, upper = ends
        if verdict == "unsettled" and isinstance(lower, Fraction) and isinstance(upper, Fraction):
            with suppress(InputError, InvalidCertificate, Undecided):
                blank = AtCrossing(lower, upper, {})
                instance = blank.instance(sentence, blank.cell(sentence))
                argument = AtCrossing(lower, upper, witness_of(instance))
                verdict, place = argument.settle(sentence)
                if verdict == DECISIVE[sentence.quantifier]:
                    note = f"It {verdict} {place}, where two sides cross."
                    return Exploration(verdict, argument, notes=(note,))
    return None

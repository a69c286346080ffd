"""Two experiments compared in full: the relation, its witnesses, and both deficiencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from textwrap import indent
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.reading import Json
from blackwell_exact.kernel.rules.order import Garbling, least_risk
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.latex import latex_text
from blackwell_exact.model.names import numbered
from blackwell_exact.model.numbers import is_rounded
from blackwell_exact.model.problem import Prior
from blackwell_exact.order.deficiency import (
    Deficiency,
    DeficiencyBounds,
    deficiency,
    deficiency_bounds,
)
from blackwell_exact.order.dominance import Comparison, Dominance

EXACT_UP_TO = 10_000  # states x signals x signals; past it an exact deficiency takes seconds
_GARBLING_WRITTEN = 1_000_000  # entries

Shortfall = Deficiency | DeficiencyBounds


@dataclass(frozen=True)
class Direction:
    """Whether one experiment simulates the other and, if it does not, how far it falls short."""

    dominance: Dominance
    shortfall: Shortfall | None = None
    obstacle: str = ""  # why there is no shortfall, where there should be one

    def deficiency_line(self) -> str:
        if self.shortfall is not None:
            return self.shortfall.summary()
        outcome = "is 0" if self.dominance else f"is above 0, and was not computed: {self.obstacle}"
        return f"The deficiency d({', '.join(self.dominance.names)}) {outcome}."

    def paragraph(self, latex: bool) -> str:
        summary, (caption, table) = self.dominance.summary(), self._witness()
        if latex:
            words = latex_text(f"{summary} {caption}")
            return words if table is None else f"{words}\n{table.latex_displays()}"
        shown = "" if table is None else f"\n{indent(table.text(), '    ')}"
        return f"{summary}\n  {caption}{shown}"

    def _witness(self) -> tuple[str, Table | None]:
        first, second = self.dominance.names
        garbling, problem = garbling_at_hand(self.dominance), self.dominance.problem
        if problem is not None:
            return "The prior, and the loss of each action in each state:", problem.table()
        if garbling is None:
            return (
                "Its testing curve is nowhere lower; the garbling is too large to write out.",
                None,
            )
        height, width = garbling.shape
        side, top = garbling.states, garbling.signals
        table = Table(
            garbling, side or numbered("signal", height), top or numbered("signal", width)
        )
        return f"On each signal of {first} (rows), draw one of {second} (columns):", table

    def data(self) -> dict[str, Json]:
        answer = self.dominance
        found: dict[str, Json] = {"dominates": answer.value, "problem": None}
        found["garbling"] = to_data(garbling_at_hand(answer))
        if problem := answer.problem:
            risks = [least_risk(E, problem.loss, problem.prior) for E in (answer.P, answer.Q)]
            found["problem"] = {
                "prior": to_data(problem.prior),
                "loss": to_data(problem.loss),
                "risks": dict(zip(answer.names, to_data(risks))),
            }
        return found | {"deficiency": self._deficiency_data()}

    def _deficiency_data(self) -> Json:
        if isinstance(self.shortfall, DeficiencyBounds):
            lower, upper = self.shortfall.lower, self.shortfall.upper
        elif self.shortfall is not None or self.dominance:
            lower = upper = Fraction(0) if self.shortfall is None else self.shortfall.value
        else:
            return None
        value = to_data(upper) if lower == upper else None
        bounds = {"lower": to_data(lower), "upper": to_data(upper)}
        return {"value": value, **bounds, "decimal": float(upper)}


def measure(answer: Dominance, prior: Prior | None, exact: bool | None, solver: Any) -> Direction:
    """With `exact` None, the deficiency is exact on small input and bounded on large."""
    if answer:
        return Direction(answer)
    P, Q, names = answer.P, answer.Q, answer.names
    quick = len(P) * P.shape[1] * Q.shape[1] <= EXACT_UP_TO or (len(P) == 2 and prior is None)
    try:
        if exact or (exact is None and quick):
            return Direction(answer, deficiency(P, Q, prior, solver=solver, names=names))
        return Direction(answer, deficiency_bounds(P, Q, prior, names=names))
    except InputError as error:  # past a size limit, which the relation itself was not
        if exact:
            raise
        return Direction(answer, obstacle=str(error))


@dataclass(frozen=True)
class ComparisonReport:
    comparison: Comparison
    directions: tuple[Direction, Direction]
    prior: Prior | None
    notes: Sequence[str]

    def text(self) -> str:
        witnessed = [direction.paragraph(latex=False) for direction in self.directions]
        deficiencies = "\n".join([*self._deficiency_lines(), *self._hints()])
        parts = [self.comparison.headline(), *witnessed, deficiencies, *note_lines(self.notes)]
        return "\n\n".join(parts)

    def latex(self) -> str:
        witnessed = [direction.paragraph(latex=True) for direction in self.directions]
        rest = map(latex_text, [" ".join(self._deficiency_lines()), *note_lines(self.notes)])
        return "\n\n".join([latex_text(self.comparison.headline()), *witnessed, *rest])

    def data(self) -> dict[str, Json]:
        pair = self.comparison.forward
        return {
            "relation": self.comparison.relation,
            "first": _experiment_data(pair.names[0], pair.P),
            "second": _experiment_data(pair.names[1], pair.Q),
            "states": to_data(pair.P.states),
            "prior": to_data(self.prior),
            "forward": self.directions[0].data(),
            "backward": self.directions[1].data(),
            "notes": list(self.notes),
        }

    def _deficiency_lines(self) -> list[str]:
        under = "at any prior" if self.prior is None else "at the given prior"
        meaning = f"d(A, B) is the most that A can risk beyond B, {under}, with losses in [0, 1]."
        return [*(direction.deficiency_line() for direction in self.directions), meaning]

    def _hints(self) -> list[str]:
        found = [each.shortfall.value for each in self.directions if each.shortfall is not None]
        if any(isinstance(value, Interval) for value in found):
            return ["--exact computes the exact values, which takes longer."]
        return ["A number after ~ is rounded here, and exact in --json."] * any(
            map(is_rounded, found)
        )


def garbling_at_hand(answer: Dominance) -> Experiment | None:
    """The garbling, unless testing curves gave the answer and it would be huge."""
    small = answer.P.shape[1] * answer.Q.shape[1] <= _GARBLING_WRITTEN
    return answer.garbling if small or isinstance(answer.fact, Garbling) else None


def note_lines(notes: Sequence[str]) -> list[str]:
    """One paragraph of notes, or none."""
    return ["\n".join(f"note: {printable(note)}" for note in notes)] if notes else []


def _experiment_data(name: str, experiment: Experiment) -> dict[str, Json]:
    return {"name": name, "signals": to_data(experiment.signals), "rows": to_data(experiment)}

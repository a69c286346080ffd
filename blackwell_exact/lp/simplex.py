"""The exact simplex method, for small linear programs of any shape.

The tableau is condensed (nonbasic columns only) and fraction-free: each row is whole numbers over
its own denominator, so a pivot leaves alone every row that has a zero in its column.
"""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any, Literal, NamedTuple

from blackwell_exact.kernel.numbers import (
    Symbolic,
    common_denominator,
    ratio,
    without_common_factor,
)
from blackwell_exact.model.numbers import proposing

Coefficients = Sequence[Fraction | int]
Constraint = tuple[Coefficients, Fraction | int]
_LONG = 2**300  # while a row's denominator is below this, a gcd costs more than it saves
_STALL = 30  # degenerate pivots in a row before Bland's rule, which cannot cycle, takes over

Terms = dict[int, Fraction | int]


@dataclass(frozen=True)
class Solution:
    """`duals` has one multiplier y for each constraint, the equalities first; y <= 0 on the rest.

    optimal: costs - y A is >= 0 (0 on free variables), and y b = value = costs . point.
    infeasible: y A is <= 0 (0 on free variables), yet y b > 0.
    unbounded: `point` is feasible, and the cost falls without limit from there.
    """

    status: Literal["optimal", "infeasible", "unbounded"]
    value: Fraction
    point: list[Fraction]
    duals: list[Fraction]


@proposing
def minimise(
    costs: Coefficients,
    equal: Sequence[Constraint] = (),
    at_most: Sequence[Constraint] = (),
    free: Collection[int] = (),
    start: Iterable[int] = (),
) -> Solution:
    """Minimise costs . x subject to a . x = b for `equal`, a . x <= b for `at_most`, and x >= 0.

    Variables in `free` may be negative. Those in `start` enter the first basis where they can.
    """
    tableau = _Tableau(costs, equal, at_most, free)
    if tableau.symbolic:
        tableau.adopt_basis_found_nearby(start)
        start = ()
    contradiction = tableau.enter_first_basis(start) or tableau.become_feasible()
    if contradiction:
        return Solution("infeasible", Fraction(0), [], tableau.multipliers(contradiction))
    bounded = tableau.optimise() and not any(
        cost != 0 for cost, variable in zip(tableau.rows[-1], tableau.nonbasic) if variable in free
    )
    objective = tableau.rows[-1]
    return Solution(
        "optimal" if bounded else "unbounded",
        ratio(objective[-2], objective[-1]),
        tableau.point(),
        tableau.multipliers((objective, None)),
    )


def feasible_point(at_most: Sequence[Constraint]) -> tuple[dict[int, int], int] | list[Fraction]:
    """An x >= 0 with a . x <= b, as its basic entries and their denominator.

    If there is none, the multipliers that show it, signed as in `Solution`.
    """
    if min([bound for _, bound in at_most]) >= 0:
        return {}, 1
    tableau = _Tableau([0] * len(at_most[0][0]), (), at_most, ())
    if tableau.symbolic:
        tableau.adopt_basis_found_nearby(())
    if contradiction := tableau.become_feasible():
        return tableau.multipliers(contradiction)
    basic = {x: row for x, row in zip(tableau.basic, tableau.rows) if 0 <= x < tableau.width}
    values, one = common_denominator([ratio(*row[-2:]) for row in basic.values()])
    return dict(zip(basic, values)), one


def nearby(entry: Any) -> Any:
    return entry.nearby() if isinstance(entry, Symbolic) else entry


def rough_ratio(numerator: int, denominator: int) -> float | Fraction:
    """A quick quotient, for choosing among pivots that are all valid."""
    try:
        return numerator / denominator
    except OverflowError:
        return Fraction(numerator, denominator)


_Combination = tuple[Sequence[int], int | None]  # a row, and its basic variable if it has one


class _Tableau:
    """A row [*a, b, d] says d * basic = b - a . nonbasic, with d > 0. The last row is the cost.

    Variables are numbered: the program's own, then a slack for each constraint. The slack of an
    equality must end at zero, so once nonbasic it never enters.
    """

    def __init__(
        self,
        costs: Coefficients,
        equal: Sequence[Constraint],
        at_most: Sequence[Constraint],
        free: Collection[int],
    ) -> None:
        self.width, self.height = len(costs), len(equal) + len(at_most)
        given = *equal, *at_most, ([-cost for cost in costs], 0)
        rows: list[Any] = [[*coefficients, bound, 1] for coefficients, bound in given]
        self.symbolic, kinds = False, list(map(type, map(sum, rows)))
        if kinds.count(int) < len(rows):
            rows = [r if kind is int else common_denominator(r)[0] for r, kind in zip(rows, kinds)]
            self.symbolic = any(isinstance(entry, Symbolic) for entry in chain(*rows))
        self.rows: list[Sequence[int]] = rows
        self.nonbasic = list(range(self.width))
        self.basic = list(range(self.width, self.width + self.height))
        self.fixed = set(self.basic[: len(equal)])
        self.free = set(free)

    def pivot(self, leaving: int, entering: int) -> None:
        rows = self.rows
        new = list(without_common_factor(rows[leaving]))
        new[entering], new[-1] = new[-1], new[entering]
        if new[-1] < 0:
            new = [-entry for entry in new]
        if isinstance(new[-1], Symbolic):  # symbolic entries stay small only if divided out
            new = [*(entry / new[-1] for entry in new[:-1]), 1]
        scale = new[-1]
        for index, row in enumerate(rows):
            factor = row[entering]
            if index != leaving and factor:
                changed = [a * scale - factor * b for a, b in zip(row, new)]
                changed[entering], changed[-1] = -factor * new[entering], row[-1] * scale
                rows[index] = without_common_factor(changed) if changed[-1] > _LONG else changed
        rows[leaving] = new
        self.basic[leaving], self.nonbasic[entering] = self.nonbasic[entering], self.basic[leaving]

    def adopt_basis_found_nearby(self, start: Iterable[int]) -> None:
        """Symbolic pivots are dear, so find the way with rational values of the entries first."""
        trial = copy(self)
        trial.basic, trial.nonbasic, trial.fixed = [*self.basic], [*self.nonbasic], {*self.fixed}
        trial.rows = [common_denominator(list(map(nearby, row)))[0] for row in self.rows]
        if not (trial.enter_first_basis(start) or trial.become_feasible()):
            trial.optimise()
        wanted = set(trial.basic)
        for variable in sorted(wanted.intersection(self.nonbasic)):
            for index, basic in enumerate(self.basic):
                if basic not in wanted and basic not in self.free and self.rows[index][variable]:
                    self.pivot(index, variable)
                    break

    def enter_first_basis(self, start: Iterable[int]) -> _Combination | None:
        """Pivot the free variables in and the equalities' slacks out, or find a contradiction."""
        for variable in dict.fromkeys((*self.free, *start)):
            if variable in self.basic:
                continue
            for index, basic in enumerate(self.basic):
                if basic >= self.width and self.rows[index][variable]:
                    self.pivot(index, variable)
                    break
        for index, basic in enumerate(self.basic):
            if basic in self.fixed:
                row = self.rows[index]
                column = next((j for j in self._movable() if row[j]), None)
                if column is not None:
                    self.pivot(index, column)
                elif row[-2]:
                    return (row if row[-2] > 0 else [-entry for entry in row]), basic
        return None

    def become_feasible(self) -> _Combination | None:
        """Phase one. Mending the worst row is quick but may cycle, so it gets only a few turns."""
        for _ in range(2 * self.height):
            short = self._negative_rows()
            if not short:
                return None
            index = min(short, key=lambda index: rough_ratio(*self.rows[index][-2:]))
            row = self.rows[index]
            column = min(self._movable(), key=row.__getitem__, default=None)
            if column is None or row[column] >= 0:
                return [-entry for entry in row], self.basic[index]
            self.pivot(index, column)
        return self._lift_and_minimise(self._negative_rows())

    def _negative_rows(self) -> list[int]:
        rows = zip(range(self.height), self.rows)
        return [i for i, row in rows if row[-2] < 0 and self.basic[i] not in self.free]

    def _lift_and_minimise(self, short: list[int]) -> _Combination | None:
        """Let one extra variable lift every negative row, and minimise it."""
        if not short:
            return None
        lift, column = -1, len(self.nonbasic)
        self.rows = [[*row[:-2], -(i in short), *row[-2:]] for i, row in enumerate(self.rows)]
        self.rows.append([0] * column + [-1, 0, 1])
        self.nonbasic.append(lift)
        self.pivot(min(short, key=lambda index: self.rows[index][-2]), column)
        self.optimise(until_nonbasic=lift)
        shortfall = self.rows.pop()
        self.fixed.add(lift)
        return (shortfall, None) if shortfall[-2] > 0 else None

    def optimise(self, until_nonbasic: int | None = None) -> bool:
        """Pivot until the last row is least. False if it has no least value."""
        stalled = 0
        while until_nonbasic not in self.nonbasic:
            gains = self.rows[-1]
            improving = [j for j in self._movable() if gains[j] > 0]
            if not improving:
                break
            if stalled < _STALL:
                entering = max(improving, key=gains.__getitem__)
            else:
                entering = min(improving, key=self.nonbasic.__getitem__)
            leaving = self._first_to_reach_zero(entering)
            if leaving is None:
                return False
            stalled = 0 if self.rows[leaving][-2] else stalled + 1
            self.pivot(leaving, entering)
        return True

    def _movable(self) -> list[int]:
        return [j for j, variable in enumerate(self.nonbasic) if variable not in self.fixed]

    def _first_to_reach_zero(self, entering: int) -> int | None:
        """The ratio test. Ties go to the lowest variable, so phase one's extra variable leaves."""
        best, best_value, best_rate = None, 0, 0
        for index, (variable, row) in enumerate(zip(self.basic, self.rows)):
            rate = row[entering]
            if rate > 0 and variable not in self.free:
                later = row[-2] * best_rate - best_value * rate
                if best is None or later < 0 or (later == 0 and variable < self.basic[best]):
                    best, best_value, best_rate = index, row[-2], rate
        return best

    def point(self) -> list[Fraction]:
        values = [Fraction(0)] * self.width
        for variable, row in zip(self.basic, self.rows):
            if 0 <= variable < self.width and row[-2]:
                values[variable] = ratio(row[-2], row[-1])
        return values

    def multipliers(self, combination: _Combination) -> list[Fraction]:
        """The weights on the original constraints that give this row."""
        row, own_slack = combination
        weights = [Fraction(0)] * self.height
        for variable, entry in zip(self.nonbasic, row):
            if variable >= self.width and entry:
                weights[variable - self.width] = ratio(entry, abs(row[-1]))
        if own_slack is not None and own_slack >= self.width:
            weights[own_slack - self.width] = ratio(row[-1], abs(row[-1]))
        return weights


@dataclass(frozen=True)
class SparseProgram:
    """Minimise costs . x over x >= 0, with rows . x = targets in the first rows and <= after."""

    costs: Sequence[Fraction | int]
    rows: Sequence[Terms]
    targets: Sequence[Fraction | int]
    equalities: int
    start: Sequence[int] = ()  # variables for the tableau's first basis

    def is_rational(self) -> bool:
        numbers = [*self.costs, *self.targets, *(c for row in self.rows for c in row.values())]
        return set(map(type, numbers)) <= {int, Fraction}

    def cost(self, point: Sequence[Fraction]) -> Fraction:
        return sum([c * x for c, x in zip(self.costs, point) if c], Fraction(0))

    def by_tableau(self) -> Solution:
        width = range(len(self.costs))
        rows = [([row.get(j, 0) for j in width], b) for row, b in zip(self.rows, self.targets)]
        return minimise(
            self.costs, rows[: self.equalities], rows[self.equalities :], start=self.start
        )


class Guess(NamedTuple):
    """A point and multipliers, signed as in `Solution`. Neither need be feasible."""

    point: Sequence[Fraction]
    duals: Sequence[Fraction]
    basis: Sequence[int] = ()  # of an exact guess, numbered as `polish.Polisher` does


class Echelon:
    """Gauss-Jordan elimination with no fractions. `rows[i]` alone is nonzero at `pivots[i]`, where
    it is positive. Pivots are taken among the first `width` columns."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.rows: list[Sequence[int]] = []
        self.pivots: list[int] = []

    def add(self, row: Sequence[int]) -> None:
        self.keep(self.cleared(row))

    def cleared(self, row: Sequence[int]) -> Sequence[int]:
        """What is left of the row once the pivots so far are cleared from it."""
        for column, earlier in zip(self.pivots, self.rows):
            row = _cleared(row, earlier, column)
        return row

    def keep(self, row: Sequence[int]) -> None:
        """Add a row that is cleared already, unless nothing is left of it."""
        sizes = list(map(abs, row[: self.width]))
        if not (largest := max(sizes)):
            return
        column = sizes.index(largest)
        row = row if row[column] > 0 else [-entry for entry in row]
        if isinstance(largest, Symbolic):  # symbolic entries stay small only if divided out
            row = [entry / largest for entry in row]
        self.rows = [_cleared(each, row, column) for each in self.rows] + [row]
        self.pivots.append(column)


def _cleared(row: Sequence[int], pivot_row: Sequence[int], column: int) -> Sequence[int]:
    factor, pivot = row[column], pivot_row[column]
    if not factor:
        return row
    return without_common_factor([a * pivot - factor * b for a, b in zip(row, pivot_row)])

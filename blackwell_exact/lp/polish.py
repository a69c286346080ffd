"""From a general sparse program to its exact optimum, by way of an outside solver."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
import scipy
from flint import fmpq

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.lp.basis import ExactProgram, Sparse, Square, Vector, dot
from blackwell_exact.lp.face import Zoom, approach, follow
from blackwell_exact.lp.pivoting import optima
from blackwell_exact.lp.program import Iterate, Program
from blackwell_exact.lp.simplex import Guess, SparseProgram, nearby
from blackwell_exact.lp.solvers import Floats, Optimum, solve
from blackwell_exact.model.numbers import exact

_FILLER_COST = 2**30  # far above any price in a well-scaled program


@dataclass(frozen=True)
class _Floats(Program):
    rows: Any
    equalities: int  # each later row has a slack, and those are the last unknowns

    def matrix(self) -> Any:
        return self.rows

    def optimum(
        self, rows: Any, solver: str | None, budget: Budget | None, binary: int = 0
    ) -> Optimum | None:
        """Solvers are far quicker with slacks of their own."""
        first, width = self.equalities, len(self.costs) - len(self.targets) + self.equalities
        zoom = max(first, 1)  # so that the errors in the duals stay small when summed over the rows
        given = zoom * self.costs[:width], rows[:, :width], self.targets, first
        found = solve(*given, binary=binary, solver=solver, budget=budget)
        if found is None:
            return None
        point = np.append(found.point, (self.targets - given[1] @ found.point)[first:])
        renamed = [*range(width), *range(len(point), len(point) + first), *range(width, len(point))]
        return Optimum(point, found.duals / zoom, found.basis and [renamed[j] for j in found.basis])


class Polisher:
    """The program with a slack for each inequality. In floats, each row is over its `size`."""

    def __init__(self, program: SparseProgram) -> None:
        rows: Sequence[Sparse] = program.rows
        self.width, self.targets = len(program.costs), program.targets
        self.sizes: Vector = [max(map(abs, row.values()), default=0) or 1 for row in rows]
        self.columns, self.costs = _with_slacks(program, self.sizes)
        entries = [c / self.sizes[i] for column in self.columns for i, c in column.items()]
        places = list(chain(*self.columns)), np.cumsum([0, *map(len, self.columns)])
        self.floats = _Floats(
            np.array(self.costs, float),
            np.array([b / size for b, size in zip(self.targets, self.sizes)], float),
            np.zeros(len(self.costs), np.int64),
            scipy.sparse.csc_array(
                (np.array(entries, float), *places), (len(rows), len(self.costs))
            ),
            program.equalities,
        )

    def binary_guess(
        self, binary: int, solver: str | None, budget: Budget
    ) -> list[Fraction] | None:
        """A good point whose first entries are 0 or 1, by the solver's own branch and bound."""
        found = self.floats.optimum(self.floats.rows, solver, budget, binary)
        return found and _rounded(found.point)

    def guesses(self, solver: str | None, budget: Budget) -> Iterator[Guess | None]:
        """Floats, then exact faces, then pivots. None says that no point seems feasible."""
        fillers = [{i: size} for i, size in enumerate(self.sizes)]
        border = [{i: _flint(c) for i, c in column.items()} for column in self.columns + fillers]
        costs = [*map(_flint, self.costs), *[_FILLER_COST] * len(fillers)]
        program = ExactProgram(0, [], border, list(map(_flint, self.targets)), costs)
        runs: list[list[Iterate]] = []

        def run(floats: Program, name: str | None = None) -> list[Iterate]:
            runs.append(floats.solved(name, budget) if budget.left() else [])
            return runs[-1]

        first = run(self.floats, solver) if solver not in (None, "HIGHS") else []
        steps = follow(program, Zoom(self.floats), first), approach(program, self.floats, run)
        start = []
        for zoom, step in chain(*steps):
            if not isinstance(step, Iterate):
                start, prices = step.basis.unknowns, step.prices()
                yield self._guess(step.values, prices)
                if _is_optimal(border[: len(self.costs)], costs, step.values, prices):
                    return
            elif zoom.program is self.floats:
                duals = [y / size for y, size in zip(_rounded(step.prices), self.sizes)]
                yield Guess(_rounded(step.unknowns[: self.width]), duals)
        if not runs[-1]:
            yield None
        for values, prices in optima(program, start, budget):
            yield self._guess(values, prices)
            if _is_optimal(border[: len(self.costs)], costs, values, prices):
                return

    def _guess(self, values: Sparse, prices: Vector) -> Guess:
        point = [exact(values.get(j, 0)) for j in range(self.width)]
        return Guess(point, list(map(exact, prices)), list(values))


def symbolic_optimum(program: SparseProgram) -> Guess | None:
    """The basis that is best for rational values nearby, solved symbolically, if it is best here.

    One sparse solve costs far less than the symbolic pivots that would lead to it.
    """
    rows = [{j: nearby(c) for j, c in row.items()} for row in program.rows]
    targets, count = list(program.targets), len(rows)
    near = SparseProgram(
        [*map(nearby, program.costs)], rows, [*map(nearby, targets)], program.equalities
    )
    *_, last = Polisher(near).guesses(None, Budget(SECONDS))
    columns, costs = _with_slacks(program, [1] * count)
    whole, charges = columns + [{i: 1} for i in range(count)], costs + [0] * count
    if last is None or len(last.basis) != count:
        return None
    with suppress(ZeroDivisionError):
        square = Square({j: whole[j] for j in last.basis})
        values, prices = (
            square.solve(targets),
            square.solve({j: charges[j] for j in last.basis}, True),
        )
        if _is_optimal(columns, costs, values, prices):
            point = [values.get(j, Fraction(0)) for j in range(len(program.costs))]
            return Guess(point, [prices[i] for i in range(count)])
    return None


def _with_slacks(program: SparseProgram, sizes: Vector) -> tuple[list[Sparse], Vector]:
    """The columns and their costs, with a slack of its row's size for each inequality."""
    slacks = [{i: size} for i, size in enumerate(sizes)][program.equalities :]
    columns: list[Sparse] = [*({} for _ in program.costs), *slacks]
    for i, row in enumerate(program.rows):
        for j, coefficient in row.items():
            columns[j][i] = coefficient
    return columns, [*program.costs, *[0] * len(slacks)]


def _is_optimal(columns: list[Sparse], costs: Vector, values: Sparse, prices: Any) -> bool:
    """For values that meet the equations. Those beyond the columns are fillers."""
    if not all(x >= 0 if j < len(columns) else x == 0 for j, x in values.items()):
        return False
    margins = (cost - dot(column, prices) for cost, column in zip(costs, columns))
    return all(z == 0 if values.get(j, 0) else z >= 0 for j, z in enumerate(margins))


def _flint(number: Fraction | int) -> Any:
    return number if isinstance(number, int) else fmpq(number.numerator, number.denominator)


def _rounded(values: Floats) -> list[Fraction]:
    zero = Fraction(0)
    return [Fraction(top, 2**48) if top else zero for top in map(round, (values * 2**48).tolist())]

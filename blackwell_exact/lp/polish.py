"""From a float solution of a sparse program towards the exact one.

The constraints that the floats leave tight are solved exactly. Where floats cannot tell which
those are, the remaining error is magnified and solved for again (iterative refinement).
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import linalg, sparse

from blackwell_exact.budget import Budget
from blackwell_exact.lp.convex import propose_binary, propose_optimum
from blackwell_exact.lp.program import Floats
from blackwell_exact.lp.simplex import Guess, SparseProgram, Terms

DENSE_SYSTEM = 6_000_000  # entries of the tight equations
_ZOOMS = [2 ** (20 * step) for step in range(16)]
_FAR = 10**3  # magnified bounds and costs are cut off here
_NEGLIGIBLE = Fraction(1, 10**10), Fraction(1, 10**6)  # for a simplex solver; for the others

Vector = Sequence[Fraction | int]


class _Equations:
    """The program with a slack for each inequality, by rows, by columns and in floats."""

    def __init__(self, program: SparseProgram) -> None:
        first_slack = len(program.costs) - program.equalities
        self.width, self.targets = len(program.costs), program.targets
        self.rows = [
            row if index < program.equalities else {**row, first_slack + index: 1}
            for index, row in enumerate(program.rows)
        ]
        self.costs = [*program.costs, *[0] * (len(self.rows) - program.equalities)]
        self.columns: list[Terms] = [{} for _ in self.costs]
        for index, row in enumerate(self.rows):
            for j, coefficient in row.items():
                self.columns[j][index] = coefficient
        self.floats = _as_floats(self.rows, len(self.costs))


def binary_guess(
    program: SparseProgram, binary: int, solver: str | None, seconds: float
) -> list[Fraction] | None:
    """A good point whose first entries are 0 or 1, by the solver's own branch and bound."""
    system = _Equations(program)
    costs, targets = _clipped(system.costs), _clipped(system.targets)
    found = propose_binary(costs, system.floats, targets, binary, solver or "HIGHS", seconds)
    return None if found is None else _rounded(found)


def polished_guesses(
    program: SparseProgram, solver: str | None, budget: Budget
) -> Iterator[Guess | None]:
    system = _Equations(program)
    if solver and solver != "HIGHS":
        yield from _refined(system, solver, [(1, 1)], _NEGLIGIBLE[1], budget)
    # A near miss moves the multipliers by far more than itself, so at first they are not magnified.
    for zooms in ([(zoom, 1) for zoom in _ZOOMS], [(zoom, zoom) for zoom in _ZOOMS]):
        yield from _refined(system, "HIGHS", zooms, _NEGLIGIBLE[0], budget)


def _refined(
    system: _Equations,
    solver: str,
    zooms: list[tuple[int, int]],
    negligible: Fraction,
    budget: Budget,
) -> Iterator[Guess | None]:
    """Three guesses for each pair of zooms, which magnify the point and the multipliers."""
    x, y = [Fraction(0)] * len(system.costs), [Fraction(0)] * len(system.rows)
    shortfalls, margins = system.targets, system.costs
    for zoom, dual_zoom in (pair for pair in zooms if budget.left()):
        costs, targets = _clipped(margins, dual_zoom), _clipped(shortfalls, zoom)
        lower = -_clipped(x, zoom)
        found = propose_optimum(costs, system.floats, targets, lower, solver, budget.left())
        if found is None:
            yield None
            return
        x, y = _moved(x, found[0], zoom), _moved(y, found[1], dual_zoom)
        yield Guess(x[: system.width], y)
        shortfalls = _residuals(system.rows, system.targets, x)
        margins, small = _residuals(system.columns, system.costs, y), negligible / dual_zoom
        point = _solved_near(system.rows, system.targets, x, negligible / zoom)
        yield Guess(point[: system.width], y)
        tight = [j for j, margin in enumerate(margins) if -small <= margin <= small]
        columns, bounds = [system.columns[j] for j in tight], [system.costs[j] for j in tight]
        yield Guess(point[: system.width], _solved_near(columns, bounds, y, small))


def _solved_near(
    rows: Sequence[Terms], targets: Vector, guess: Sequence[Fraction], small: Fraction
) -> list[Fraction]:
    """The guess with its small entries at 0, and as many others changed as solve the equations."""
    values = [value if abs(value) > small else Fraction(0) for value in guess]
    support = np.flatnonzero([bool(value) for value in values])
    if not 0 < len(rows) * len(support) <= DENSE_SYSTEM:
        return values
    dense = _as_floats(rows, len(guess))[:, support].toarray()
    columns = _independent_columns(dense)
    chosen = _independent_columns(dense[:, columns].T, len(columns)) if columns else []
    place = {int(support[column]): index for index, column in enumerate(columns)}
    known = [0 if j in place else value for j, value in enumerate(values)]
    right = _residuals([rows[i] for i in chosen], [targets[i] for i in chosen], known)
    square = fmpq_mat(len(place), len(place))
    for index, i in enumerate(chosen):
        for j in rows[i].keys() & place.keys():
            square[index, place[j]] = fmpq(rows[i][j].numerator, rows[i][j].denominator)
    try:
        solved = square.solve(
            fmpq_mat(len(right), 1, [fmpq(b.numerator, b.denominator) for b in right])
        )
    except ZeroDivisionError:  # floats took dependent columns for independent
        return values
    for j, value in zip(place, solved.entries()):
        values[j] = Fraction(int(value.p), int(value.q))
    return values


def _independent_columns(matrix: Floats, rank: int | None = None) -> list[int]:
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True)
    if rank is None:
        rank = int(np.count_nonzero(np.abs(np.diag(triangle)) > 1e-11))
    return sorted(order[:rank].tolist())


def _residuals(rows: Sequence[Terms], targets: Vector, values: Vector) -> list[Fraction | int]:
    used = {j for j, value in enumerate(values) if value}
    return [
        b - sum([row[j] * values[j] for j in row.keys() & used]) for row, b in zip(rows, targets)
    ]


def _as_floats(rows: Sequence[Terms], width: int) -> Any:
    entries = [c.numerator / c.denominator for row in rows for c in row.values()]
    places = [j for row in rows for j in row], np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((entries, *places), shape=(len(rows), width))


def _clipped(values: Vector, zoom: int = 1) -> Floats:
    floats: Floats = np.array([v.numerator * zoom / v.denominator for v in values])
    return floats.clip(-_FAR, _FAR)


def _moved(values: list[Fraction], steps: Floats, zoom: int) -> list[Fraction]:
    return [old + step / zoom if step else old for old, step in zip(values, _rounded(steps))]


def _rounded(values: Floats) -> list[Fraction]:
    zero = Fraction(0)
    return [Fraction(round(value * 2**48), 2**48) if value else zero for value in values.tolist()]

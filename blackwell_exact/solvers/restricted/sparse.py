"""Sparse linear programs of any shape: guesses at the optimum, from the cheapest to the surest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from blackwell_exact.solvers.budget import Budget
from blackwell_exact.solvers.simplex import minimise

_QUICK_TABLEAU, _LARGEST_TABLEAU = 2_500, 60_000  # entries, for the exact simplex

Terms = dict[int, Fraction | int]


@dataclass(frozen=True)
class SparseProgram:
    """Minimise costs . x over x >= 0, with rows . x = targets in the first rows and <= after."""

    costs: Sequence[Fraction | int]
    rows: Sequence[Terms]
    targets: Sequence[Fraction | int]
    equalities: int

    def is_rational(self) -> bool:
        numbers = [*self.costs, *self.targets, *(c for row in self.rows for c in row.values())]
        return set(map(type, numbers)) <= {int, Fraction}


class Guess(NamedTuple):
    """A point and multipliers, signed as in `simplex.Solution`. Neither need be feasible."""

    point: Sequence[Fraction]
    duals: Sequence[Fraction]


def guesses(program: SparseProgram, solver: str | None, budget: Budget) -> Iterator[Guess | None]:
    """Each costs more than the last. None says that the program seems to have no feasible point."""
    entries, start = len(program.rows) * len(program.costs), list[int]()
    rational = program.is_rational()
    if rational and (solver or entries > _QUICK_TABLEAU):
        from blackwell_exact.solvers.restricted.polish import polished_guesses

        for guess in polished_guesses(program, solver, budget):
            yield guess
            start = [j for j, value in enumerate(guess.point) if value > 0] if guess else start
    if not rational or (entries <= _LARGEST_TABLEAU and budget.left()):
        width = range(len(program.costs))
        rows = [
            ([row.get(j, 0) for j in width], b) for row, b in zip(program.rows, program.targets)
        ]
        split = program.equalities
        found = minimise(program.costs, rows[:split], rows[split:], start=start)
        yield Guess(found.point, found.duals) if found.status == "optimal" else None

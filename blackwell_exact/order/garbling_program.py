"""The deficiency as a sparse program in exact numbers, for a tableau or an outside solver.

P K and Q both have rows that sum to 1, so a state's total variation is the sum of its shortfalls,
the amounts by which P K falls below Q. A zero of Q has none.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import Symbolic, are_whole, common_denominator
from blackwell_exact.lp.simplex import SparseProgram, Terms
from blackwell_exact.model.problem import Prior

Row = tuple[Terms, Fraction | int]


class GarblingProgram:
    """The variables are the `allowed` entries of K, the shortfalls, and the worst state's error.

    The rows are K's row sums, the `limits` on K, the shortfalls, and the states' errors.
    """

    def __init__(self, P: Matrix, Q: Matrix, prior: Prior | None, allowed: list[list[int]]) -> None:
        self.P, self.Q, self.prior, self.allowed = P, Q, prior, allowed
        cells = [(x, y) for x, ys in enumerate(allowed) for y in ys]
        self.place = {cell: index for index, cell in enumerate(cells)}
        self.limits: list[Row] = []

    @cached_property
    def program(self) -> SparseProgram:
        shortfalls, errors = self.errors()
        rows, worst = self.limits + shortfalls, len(self.place) + len(shortfalls)
        costs: list[Fraction | int] = [0] * worst
        if self.prior is None:
            return self.with_row_sums([*costs, 1], rows + [(e | {worst: -1}, 0) for e in errors])
        for weight, error in zip(self.prior, errors):
            for variable, c in error.items():
                costs[variable] += weight * c
        return self.with_row_sums(costs, rows)

    def with_row_sums(self, costs: Sequence[Fraction | int], at_most: list[Row]) -> SparseProgram:
        sums = [({self.place[x, y]: 1 for y in ys}, 1) for x, ys in enumerate(self.allowed)]
        rows, targets = zip(*sums, *at_most)
        diagonal = [self.place[x, ys[x % len(ys)]] for x, ys in enumerate(self.allowed)]
        return SparseProgram(costs, rows, targets, len(sums), diagonal)

    def errors(self) -> tuple[list[Row], list[Terms]]:
        """The rows that define the shortfalls, in whole numbers, and each state's error."""
        P, Q, rows, errors = self.P, self.Q, list[Row](), list[Terms]()
        for law, d, target, e in zip(P.numerators, P.denominators, Q.numerators, Q.denominators):
            own = {y: j for j, y in enumerate(possible(target), len(self.place) + len(rows))}
            images: dict[int, Terms] = {y: {j: -d * e} for y, j in own.items()}
            for x in possible(law):
                for y in images.keys() & self.allowed[x]:
                    images[y][self.place[x, y]] = -law[x] * e
            rows += [(terms, -target[y] * d) for y, terms in images.items()]
            errors.append(dict.fromkeys(own.values(), 1))
        return rows, errors

    def shares(self, point: Sequence[Fraction]) -> list[dict[int, Fraction]]:
        """The point's garbling: for each x, its positive entries by y."""
        return [
            {y: share for y in ys if (share := point[self.place[x, y]]) > 0} or {ys[0]: Fraction(1)}
            for x, ys in enumerate(self.allowed)
        ]

    def garbling(self, point: Sequence[Fraction]) -> Matrix:
        """A stochastic matrix near the point."""
        rows = [[0] * self.Q.shape[1] for _ in self.allowed]
        denominators = []
        for row, shares in zip(rows, self.shares(point)):
            entries, one = common_denominator(list(shares.values()))
            if are_whole(entries):  # rounded shares then keep their one denominator
                entries[entries.index(max(entries))] += max(one - sum(entries), -min(entries))
                one = sum(entries)
            denominators.append(one)
            for y, entry in zip(shares, entries):
                row[y] = entry
        return Matrix.from_integers(rows, denominators)

    def costs(self, duals: Sequence[Fraction]) -> Matrix:
        """The shortfalls' multipliers: prior x loss, if Q's signals are taken as the actions."""
        charges, rows = iter(duals[len(self.allowed) + len(self.limits) :]), []
        for d, target, e in zip(self.P.denominators, self.Q.numerators, self.Q.denominators):
            rows.append(row := list[Fraction | int]([0] * len(target)))
            for y, dual in zip(possible(target), charges):
                row[y] = dual * d * e if dual < 0 else 0
        return Matrix(rows)


def possible(law: Sequence[int]) -> list[int]:
    """Where the entries are not plainly 0. Testing a symbolic one would split its region."""
    if are_whole(law):
        return list(compress(range(len(law)), law))
    return [x for x, entry in enumerate(law) if isinstance(entry, Symbolic) or entry]

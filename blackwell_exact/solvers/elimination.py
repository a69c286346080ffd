"""An exact change of states that leaves dominance as it is.

P K = Q exactly when (W P) K = W Q, for any invertible W. Gauss-Jordan elimination chooses W so that
each row of W P has a signal of its own. That removes dependent states, and pulls apart states that
differ by too little for floats.
"""

from collections.abc import Sequence
from operator import mul

from blackwell_exact.model.matrix import IntRows, Matrix
from blackwell_exact.model.numbers import without_common_factor
from blackwell_exact.solvers.witnesses import Problem, uniform_problem


class Elimination:
    """`rows[i]` is [w P, w Q, w] for a weighting w of the states, positive at `pivots[i]`.
    Only the independent `states`, and the one being added, have a place in w.

    If some w shows at once that P does not dominate Q, `bet` is that two-action problem.
    """

    def __init__(self, P: Matrix, Q: Matrix) -> None:
        (k, n), m = P.shape, Q.shape[1]
        self.k, self.n, self.m = k, n, m
        self.rows: list[Sequence[int]] = []
        self.pivots: list[int] = []
        self.states: list[int] = []
        self.bet: Problem | None = None
        given = zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
        for s, (p, d, q, e) in enumerate(given):
            both = [*p, *q] if d == e else [a * e for a in p] + [b * d for b in q]
            weights, place = [0] * min(k, n + 1), len(self.pivots)
            weights[place], self.states[place:] = d if d == e else d * e, [s]
            self._add(both + weights)
            if self.bet:
                return

    def _add(self, row: Sequence[int]) -> None:
        for column, earlier in zip(self.pivots, self.rows):
            row = _cleared(row, earlier, column)
        sizes = list(map(abs, row[: self.n]))
        largest = max(sizes)
        changed = [row]
        if largest:
            column = sizes.index(largest)
            row = row if row[column] > 0 else [-entry for entry in row]
            if type(largest) is not int:  # symbolic entries stay small only if divided out
                row = [entry / largest for entry in row]  # type: ignore[misc]
            changed = self.rows = [*(_cleared(each, row, column) for each in self.rows), row]
            self.pivots.append(column)
        n, end = self.n, self.n + self.m
        for each in changed:
            # Garbling can only shrink the L1 norm of a weighted sum of rows.
            if sum(map(abs, each[n:end])) > sum(map(abs, each[:n])):
                self.bet = uniform_problem([(0, stake) for stake in self._weights(each)])

    def _weights(self, row: Sequence[int]) -> list[int]:
        weights = [0] * self.k
        for state, weight in zip(self.states, row[self.n + self.m :]):
            weights[state] = weight
        return weights

    def pair(self) -> tuple[Matrix, Matrix]:
        """W P and W Q, with rows of about unit size. Their entries may be negative."""
        n, end = self.n, self.n + self.m
        sizes = [sum(map(abs, row[:n])) for row in self.rows]
        return (
            Matrix.from_integers([row[:n] for row in self.rows], sizes),
            Matrix.from_integers([row[n:end] for row in self.rows], sizes),
        )

    def on_states(self, costs: IntRows) -> Problem:
        """The problem on the original states, from a cost for each row and action."""
        weights = zip(*map(self._weights, self.rows))
        actions = list(zip(*costs))
        return uniform_problem([[sum(map(mul, a, each)) for a in actions] for each in weights])


def _cleared(row: Sequence[int], pivot_row: Sequence[int], column: int) -> Sequence[int]:
    factor, pivot = row[column], pivot_row[column]
    if not factor:
        return row
    return without_common_factor([a * pivot - factor * b for a, b in zip(row, pivot_row)])

"""Small pairs, in exact arithmetic from start to end, and with no heavy import.

P K = Q exactly when (W P) K = W Q, for any invertible W. Gauss-Jordan elimination chooses W so that
each row of W P has a signal of its own. That removes dependent states, and pulls apart states that
differ by too little for floats.
"""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, without_common_factor
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.simplex import Constraint, Solution, minimise, rough_ratio
from blackwell_exact.model.numbers import proposing
from blackwell_exact.order.witnesses import Bracket, Problem, uniform_problem, unit_problem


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


@proposing
def order_witness(P: Matrix, Q: Matrix) -> Matrix | Problem:
    """A garbling of P into Q, or a problem that Q wins.

    Elimination settles the rows of K for independent signals of P in terms of the other rows, so
    the linear program is about those others alone. Often there are none.
    """
    reduced = Elimination(P, Q)
    if reduced.bet:
        return reduced.bet
    n, m, rows = reduced.n, reduced.m, reduced.rows
    free = [x for x in range(n) if x not in reduced.pivots]
    K: dict[int, tuple[Sequence[Any], int]] = {}
    one = 1
    if free:
        solution = _share_out(rows, free, n, m)
        if solution.status == "infeasible":
            costs, _ = common_denominator(solution.duals[len(free) :])
            return reduced.on_states(
                [[-c for c in costs[i : i + m]] for i in range(0, len(costs), m)]
            )
        shares, one = common_denominator(solution.point)
        K = {x: (shares[index :: len(free)], one) for index, x in enumerate(free)}
    for x, row in zip(reduced.pivots, rows):
        rest = [target * one for target in row[n : n + m]]
        for other in free:
            rest = [left - row[other] * share for left, share in zip(rest, K[other][0])]
        below = row[x] * one
        K[x] = (rest, below) if type(below) is int else ([entry / below for entry in rest], 1)
    return Matrix.from_integers(*zip(*[K[x] for x in range(n)]))


def _share_out(rows: IntRows, free: list[int], n: int, m: int) -> Solution:
    """Share each free signal among Q's signals, leaving the pivots' rows of K non-negative."""
    count = len(free)
    blanks = [[0] * (count * y) for y in range(m)]
    whole = [(([0] * f + [1] + [0] * (count - 1 - f)) * m, 1) for f in range(count)]
    non_negative = [
        (before + terms + after, target)
        for row in rows
        for terms in [[row[x] for x in free]]
        for before, after, target in zip(blanks, reversed(blanks), row[n:])
    ]
    # Start each free signal where there is most room for it, which saves a third of the pivots.
    rooms = [_room(rows, x, slice(n, n + m)) for x in free]
    start = [room.index(max(room)) * count + f for f, room in enumerate(rooms) if room]
    return minimise([0] * (count * m), whole, non_negative, start=start)


def _room(rows: IntRows, x: int, targets: slice) -> list[float | Fraction]:
    """How much of signal x each of Q's signals could take, if it took nothing else."""
    shares = [[rough_ratio(q, row[x]) for q in row[targets]] for row in rows if row[x] > 0]
    return list(map(min, zip(*shares)))


@proposing
def exact_bracket(P: Matrix, Q: Matrix, prior: Sequence[Fraction] | None) -> Bracket:
    """Minimise the excess of P K over Q: in the worst state, or weighted by the prior.

    Both P K and Q have rows that sum to 1, so a row's excess is its total variation.
    """
    (k, n), m = P.shape, Q.shape[1]
    first_excess, width = n * m, (n + k) * m + (prior is None)
    row_sums = [_constraint(width, {x * m + y: 1 for y in range(m)}, 1) for x in range(n)]
    scales = list(map(mul, P.denominators, Q.denominators))
    excesses = [
        _constraint(
            width,
            {x * m + y: p * e for x, p in enumerate(row)} | {first_excess + s * m + y: -d * e},
            target[y] * d,
        )
        for s, (row, d, target, e) in enumerate(
            zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
        )
        for y in range(m)
    ]
    costs: list[Fraction | int] = [0] * first_excess
    if prior is None:
        costs += [0] * (k * m) + [1]
        for s in range(k):
            total = {first_excess + s * m + y: 1 for y in range(m)}
            excesses.append(_constraint(width, total | {width - 1: -1}, 0))
    else:
        costs += [weight for weight in prior for _ in range(m)]
    solution = minimise(costs, row_sums, excesses)
    prices = solution.duals[n:]
    losses = [[-price * scales[s] for price in prices[s * m : (s + 1) * m]] for s in range(k)]
    garbling = [solution.point[x * m : (x + 1) * m] for x in range(n)]
    return Bracket(
        Matrix(garbling), unit_problem(Matrix(losses), prior), solution.value, solution.value
    )


def _constraint(width: int, terms: dict[int, int], bound: int) -> Constraint:
    return [terms.get(variable, 0) for variable in range(width)], bound

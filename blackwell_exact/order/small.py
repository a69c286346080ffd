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
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.simplex import Echelon, Solution, minimise, rough_ratio
from blackwell_exact.model.numbers import proposing
from blackwell_exact.model.problem import Prior
from blackwell_exact.order.garbling_program import GarblingProgram
from blackwell_exact.order.witnesses import Bracket, Problem, uniform_problem, unit_problem

_SYMBOLIC_TABLEAU = 1_000  # entries, up to which symbolic pivots are quick


class Elimination(Echelon):
    """`rows[i]` is [w P, w Q, w] for a weighting w of the states, positive at `pivots[i]`.
    Only the independent `states`, and the one being added, have a place in w.

    If some w shows at once that P does not dominate Q, `bet` is that two-action problem.
    """

    def __init__(self, P: Matrix, Q: Matrix) -> None:
        (k, n), m = P.shape, Q.shape[1]
        self.k, self.n, self.m = k, n, m
        super().__init__(n)
        self.states: list[int] = []
        self.bet: Problem | None = None
        given = zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
        for s, (p, d, q, e) in enumerate(given):
            both = [*p, *q] if d == e else [a * e for a in p] + [b * d for b in q]
            weights, place = [0] * min(k, n + 1), len(self.pivots)
            weights[place], self.states[place:] = d if d == e else d * e, [s]
            row = self.cleared(both + weights)
            if s and self._bets_on(row):
                return
            self.keep(row)
        any(map(self._bets_on, self.rows))

    def _bets_on(self, row: Sequence[int]) -> bool:
        """Garbling can only shrink the L1 norm of a weighted sum of rows."""
        n = self.n
        if wins := sum(map(abs, row[n : n + self.m])) > sum(map(abs, row[:n])):
            self.bet = uniform_problem([(0, stake) for stake in self._weights(row)])
        return wins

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
def exact_bracket(P: Matrix, Q: Matrix, prior: Prior | None) -> Bracket:
    every = [list(range(Q.shape[1]))] * P.shape[1]
    whole = GarblingProgram(P, Q, prior, every)
    program, found = whole.program, None
    if len(program.rows) * len(program.costs) > _SYMBOLIC_TABLEAU and not program.is_rational():
        from blackwell_exact.lp.polish import symbolic_optimum

        found = symbolic_optimum(program)
    best = found or program.by_tableau()
    value, problem = program.cost(best.point), unit_problem(whole.costs(best.duals), prior)
    return Bracket(whole.garbling(best.point), problem, value, value)

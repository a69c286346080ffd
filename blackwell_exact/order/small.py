"""Small pairs, in exact arithmetic from start to end, and with no heavy import.

P K = Q exactly when (W P) K = W Q, for any invertible W. Gauss-Jordan elimination chooses W so that
each row of W P has a signal of its own. That removes dependent states, and pulls apart states that
differ by too little for floats.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import inf
from operator import mul
from typing import Any

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.simplex import Echelon, feasible_point, rough_ratio
from blackwell_exact.model.numbers import proposing
from blackwell_exact.model.problem import Prior
from blackwell_exact.order.garbling_program import GarblingProgram
from blackwell_exact.order.witnesses import Bracket, Problem, uniform_problem, unit_problem

Cell = tuple[int, int]
_SYMBOLIC_TABLEAU = 1_000  # entries, up to which symbolic pivots are quick


class Elimination(Echelon):
    """`rows[i]` is [w P, w Q, w] for a weighting w of the states, positive at `pivots[i]`.
    Only the independent `states`, and the one being added, have a place in w. The signals that
    are no pivots are `free`.

    If some w shows at once that P does not dominate Q, `bet` is that two-action problem.
    """

    def __init__(self, P: Matrix, Q: Matrix) -> None:
        (k, n), m = P.shape, Q.shape[1]
        self.k, self.n, self.m = k, n, m
        super().__init__(n)
        self.states: list[int] = []
        self.bet: Problem | None = None
        blank = [0] * min(k, n + 1)
        for s in self._states_that_matter(P, Q) if k > 2 * n + 2 else range(k):
            d, e, place = P.denominators[s], Q.denominators[s], len(self.pivots)
            p, q = P.numerators[s], Q.numerators[s]
            given = [*p, *q] if d == e else [a * e for a in p] + [b * d for b in q]
            given += blank
            given[n + m + place], self.states[place:] = d if d == e else d * e, [s]
            row = self.cleared(given)
            if s and self._bets_on(row):
                return
            self.keep(row)
        self.free = [x for x in range(n) if x not in self.pivots]
        any(map(self._bets_on, self.rows[:-1]))  # the last has not changed since it was tried

    def _states_that_matter(self, P: Matrix, Q: Matrix) -> Iterator[int]:
        """Once every signal is a pivot, K is forced. If it gives Q, no other state is needed."""
        for s in range(self.k):
            yield s
            if len(self.pivots) == self.n and P.is_rational() and Q.is_rational():
                if P @ self.garbling() != Q:
                    yield from range(s + 1, self.k)
                return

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

    def garbling(self, shares: Sequence[tuple[int, int, Any]] = (), one: int = 1) -> Matrix:
        """The K that gives Q, if each (x, y, amount) is a free signal's share, over `one`."""
        K, below = [[0] * self.m for _ in range(self.n)], [one] * self.n
        for x, y, amount in shares:
            K[x][y] += amount
        for pivot, row in zip(self.pivots, self.rows):
            rest = K[pivot] = [target * one for target in row[self.n : self.n + self.m]]
            for x, y, amount in shares:
                rest[y] -= row[x] * amount
            if type(row[pivot]) is int:
                below[pivot] *= row[pivot]
            else:
                K[pivot] = [entry / row[pivot] for entry in rest]  # type: ignore[misc]
        return Matrix.from_integers(K, below)

    def on_states(self, costs: IntRows) -> Problem:
        """The problem on the original states, from a cost for each row and action."""
        weights = zip(*map(self._weights, self.rows))
        actions = list(zip(*costs))
        return uniform_problem([[sum(map(mul, a, each)) for a in actions] for each in weights])


class Moves:
    """Each free signal x goes to Q's signal `homes[x]`, but for the amounts moved from there.

    The unknowns are those amounts, one for each (x, y) in `moves`.
    """

    def __init__(self, reduced: Elimination, homes: dict[int, int], moves: list[Cell]) -> None:
        self.reduced, self.homes, self.moves = reduced, homes, moves
        self.inflows: list[list[Cell]] = [[] for _ in range(reduced.m)]
        self.outflows: list[list[Cell]] = [[] for _ in range(reduced.m)]
        for place, (x, y) in enumerate(moves):
            self.inflows[y].append((place, x))
            self.outflows[homes[x]].append((place, x))

    def limits(self, y: int, rows: Iterable[Sequence[int]]) -> Iterator[tuple[list[int], int]]:
        """For each row, the inequality which says that its pivot's share of y is at least 0."""
        at_home, column = [x for x, home in self.homes.items() if home == y], self.reduced.n + y
        for row in rows:
            terms, bound = [0] * len(self.moves), row[column]
            for place, x in self.inflows[y]:
                terms[place] = row[x]
            for place, x in self.outflows[y]:
                terms[place] = -row[x]
            for x in at_home:
                bound -= row[x]
            yield terms, bound

    def garbling(self, amounts: dict[int, Any], one: int) -> Matrix:
        """The K for these amounts, by their places. Any other is 0."""
        shares = [(x, home, one) for x, home in self.homes.items()]
        for place, amount in amounts.items():
            x, y = self.moves[place]
            shares += (x, y, amount), (x, self.homes[x], -amount)
        return self.reduced.garbling(shares, one)


@proposing
def order_witness(P: Matrix, Q: Matrix, most: float = inf) -> Matrix | Problem | None:
    """A garbling of P into Q, or a problem that Q wins.

    Elimination settles the rows of K for independent signals of P in terms of the other rows, so
    the linear program is about those others alone. Often there are none. If its tableau would have
    more than `most` entries, the answer is None.
    """
    reduced = Elimination(P, Q)
    if reduced.bet or not reduced.free:
        return reduced.bet or reduced.garbling()
    free, rows, m = reduced.free, reduced.rows, reduced.m
    if len(rows) * m * len(free) * m > most:
        return None
    homes = {x: _roomiest(reduced, x) for x in free}
    moves = Moves(reduced, homes, [(x, y) for x in free for y in range(m) if y != homes[x]])
    limits = [limit for y in range(m) for limit in moves.limits(y, rows)]
    limits += [([int(x == own) for x, _ in moves.moves], 1) for own in free]
    found = feasible_point(limits)
    if isinstance(found, list):
        costs, _ = common_denominator(found[: m * len(rows)])
        return reduced.on_states([[-c for c in costs[i :: len(rows)]] for i in range(len(rows))])
    return moves.garbling(*found)


def _roomiest(reduced: Elimination, x: int) -> int:
    """The signal of Q that could take most of x, if it took nothing else. Few pivots are left."""
    targets = slice(reduced.n, reduced.n + reduced.m)
    shares = [map(rough_ratio, row[targets], repeat(row[x])) for row in reduced.rows if row[x] > 0]
    rooms = list(map(min, zip(*shares)))
    return rooms.index(max(rooms)) if rooms else 0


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

"""Small pairs, in exact arithmetic from start to end, and with no heavy import."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from blackwell_exact.model.matrix import IntRows, Matrix
from blackwell_exact.model.numbers import common_denominator, proposing
from blackwell_exact.solvers.elimination import Elimination
from blackwell_exact.solvers.simplex import Constraint, Solution, minimise, rough_ratio
from blackwell_exact.solvers.witnesses import Bracket, Problem, unit_problem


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

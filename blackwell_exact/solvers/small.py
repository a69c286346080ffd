"""Small pairs, in exact arithmetic from start to end, and with no heavy import."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul

from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import (
    common_denominator,
    proposing,
    ratio,
    without_common_factor,
)
from blackwell_exact.solvers.simplex import Constraint, minimise
from blackwell_exact.solvers.witnesses import Bracket, Problem, uniform_problem, unit_problem


@proposing
def order_witness(P: Matrix, Q: Matrix) -> Matrix | Problem:
    """A garbling of P into Q, or a problem that Q wins.

    Elimination settles the rows of K for independent signals of P in terms of the other rows, so
    the linear program is about those others alone. Often there are none.
    """
    (k, n), m = P.shape, Q.shape[1]
    # Each row is [w P, w Q, w] for some weighting w of the states.
    rows: list[Sequence[int]] = []
    for s, (p, d, q, e) in enumerate(
        zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
    ):
        row = [*p, *q] if d == e else [a * e for a in p] + [b * d for b in q]
        rows.append([*row, *[0] * s, d if d == e else d * e, *[0] * (k - 1 - s)])
    pivots = _eliminate(rows, n)
    for each in rows:
        if sum(map(abs, each[n : n + m])) > sum(map(abs, each[:n])):
            return uniform_problem([(0, stake) for stake in each[n + m :]])
    free = [x for x in range(n) if x not in pivots]
    rows = rows[: len(pivots)]
    shares: list[int] = []
    one = 1
    if free:
        blanks = [[0] * (len(free) * y) for y in range(m)]
        unit_rows = [[0] * f + [1] + [0] * (len(free) - 1 - f) for f in range(len(free))]
        non_negative = [
            (before + terms + after, target)
            for row in rows
            for terms in [[row[x] for x in free]]
            for before, after, target in zip(blanks, reversed(blanks), row[n:])
        ]
        solution = minimise(
            [0] * (len(free) * m), [(unit * m, 1) for unit in unit_rows], non_negative
        )
        if solution.status == "infeasible":
            weights, _ = common_denominator(solution.duals[len(free) :])
            by_signal = [weights[y::m] for y in range(m)]
            stakes = zip(*[row[n + m :] for row in rows])
            return uniform_problem(
                [[-sum(map(mul, w, each)) for w in by_signal] for each in stakes]
            )
        shares, one = common_denominator(solution.point)
    K = {x: (shares[f :: len(free)], one) for f, x in enumerate(free)}
    for x, each in zip(pivots, rows):
        rest = [target * one for target in each[n : n + m]]
        for other in free:
            rest = [left - each[other] * share for left, share in zip(rest, K[other][0])]
        K[x] = (
            (rest, each[x] * one)
            if type(each[x]) is int
            else ([ratio(r, each[x] * one) for r in rest], 1)
        )  # type: ignore[misc]
    return Matrix.from_integers(*zip(*[K[x] for x in range(n)]))


def _eliminate(rows: list[Sequence[int]], columns: int) -> list[int]:
    """Gauss-Jordan on the first columns, in place. Row i gets a positive pivot; return where."""
    pivots: list[int] = []
    for index, row in enumerate(rows):
        sizes = list(map(abs, row[:columns]))
        largest = max(sizes)
        if not largest:
            continue
        column = sizes.index(largest)
        top = row if row[column] > 0 else [-entry for entry in row]
        rows[index], rows[len(pivots)] = rows[len(pivots)], top
        for place, other in enumerate(rows):
            factor = other[column]
            if factor and place != len(pivots):
                rows[place] = without_common_factor(
                    [a * largest - factor * b for a, b in zip(other, top)]
                )
        pivots.append(column)
    return pivots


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

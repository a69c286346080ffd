"""The deficiency program written out in full for the exact simplex method.

Minimise the excess of P K over Q: in the worst state, or weighted by a prior. Both P K and Q have
rows that sum to 1, so a row's excess is its total variation.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from blackwell_exact.model.matrix import Matrix
from blackwell_exact.solvers.simplex import Constraint, minimise


class Proposal(NamedTuple):
    """A garbling, and a problem with losses in [0, 1], which bound the deficiency."""

    garbling: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]


def solve_small(P: Matrix, Q: Matrix, prior: Sequence[Fraction] | None) -> Proposal:
    (k, n), m = P.shape, Q.shape[1]
    first_excess, width = n * m, (n + k) * m + (prior is None)
    row_sums = [_constraint(width, {x * m + y: 1 for y in range(m)}, 1) for x in range(n)]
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
    prices = [-dual for dual in solution.duals[n:]]
    if prior is None:
        prior = prices[k * m :]
        prior[0] += 1 - sum(prior)  # at deficiency 0 the prices may leave some mass unspent
    loss = [
        [price * d * e / weight if weight else 0 for price in prices[s * m : (s + 1) * m]]
        for s, (weight, d, e) in enumerate(zip(prior, P.denominators, Q.denominators))
    ]
    garbling = [solution.point[x * m : (x + 1) * m] for x in range(n)]
    return Proposal(Matrix(garbling), Matrix(loss), tuple(prior))


def _constraint(width: int, terms: dict[int, int], bound: int) -> Constraint:
    return [terms.get(variable, 0) for variable in range(width)], bound

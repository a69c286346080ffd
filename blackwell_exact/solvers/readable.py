"""A simpler problem that Q still wins: few actions, small whole losses and a uniform prior."""

from collections.abc import Iterator
from itertools import chain, count, islice, product
from math import gcd
from operator import truediv

from blackwell_exact.certificates.facts.risk import least_risk
from blackwell_exact.model.matrix import IntRows, Matrix
from blackwell_exact.model.numbers import common_denominator
from blackwell_exact.solvers.witnesses import Problem, best_actions, uniform_problem

_WORK = 500_000  # multiplications to spend on each kind of simplification
_MOST_BETS = 400


def simplified(P: Matrix, Q: Matrix, problem: Problem) -> Problem:
    def wins(losses: IntRows) -> bool:
        candidate = uniform_problem(losses)
        return least_risk(P, *candidate) > least_risk(Q, *candidate)

    states, per_action = len(P), len(P) * (P.shape[1] + Q.shape[1])
    original = _whole_losses(Q, problem)
    candidates = [
        *([[[int(s != a) for a in range(states)] for s in range(states)]] if states <= 10 else []),
        *islice(_bets(states), min(_MOST_BETS, _WORK // (2 * per_action))),
        *islice(_roundings(original), _WORK // (per_action * len(original[0]))),
    ]
    losses = next(filter(wins, candidates), original)
    for action in reversed(range(len(losses[0]))):
        fewer = [[*row[:action], *row[action + 1 :]] for row in losses]
        if 2 < len(losses[0]) ** 2 <= _WORK // per_action and wins(fewer):
            losses = fewer
    return uniform_problem([[loss - min(row) for loss in row] for row in losses])


def _whole_losses(Q: Matrix, problem: Problem) -> IntRows:
    """The same problem under a uniform prior, with only the actions that Q takes."""
    taken = sorted(set(best_actions(Q, *problem)))
    weights, _ = common_denominator(list(map(truediv, problem.prior, problem.loss.denominators)))
    rows = [
        [row[a] * weight for a in taken] for row, weight in zip(problem.loss.numerators, weights)
    ]
    rows = [[loss - least for loss in row] for row in rows for least in [min(row)]]
    factor = gcd(*chain(*rows))
    return [[loss // factor for loss in row] for row in rows]


def _bets(states: int) -> Iterator[IntRows]:
    """Two-action problems, smallest stakes first."""
    for most in count(1):
        for stakes in product(range(most, -most - 1, -1), repeat=states):
            if max(map(abs, stakes)) == most:
                yield [(max(-stake, 0), max(stake, 0)) for stake in stakes]


def _roundings(losses: IntRows) -> Iterator[IntRows]:
    top = max(map(max, losses))
    for scale in (*range(1, 11), 12, 15, 20, 30, 50, *(10**digits for digits in range(2, 16))):
        if scale < top:
            yield [[(2 * loss * scale + top) // (2 * top) for loss in row] for row in losses]

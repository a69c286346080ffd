"""What every search hands back, and how prices become a readable decision problem."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, count, islice, product
from math import gcd
from operator import sub, truediv
from typing import Any, NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, ratio
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.kernel.rules.order import least_risk, signal_costs
from blackwell_exact.model.problem import Prior, read_prior

EXACT_DIGITS = 20_000_000  # in the entries of a pair whose program is to be solved exactly
_WORK = 500_000  # multiplications to spend on each kind of simplification
_MOST_BETS = 400
_MOST_PAIRS = 8
_FREE_ENTRIES = 600  # that Python reads in the time that a search in floats takes to start


class Problem(NamedTuple):
    loss: Matrix
    prior: Prior


class Bracket(NamedTuple):
    """A garbling, and a problem with losses in [0, 1], and the bounds they seem to prove."""

    garbling: Matrix
    problem: Problem
    lower: Fraction
    upper: Fraction


def afford_digits(P: Matrix, Q: Matrix, purpose: str) -> None:
    bits = sum(sum(map(int.bit_length, row)) for row in P.numerators + Q.numerators)
    limits.at_most(EXACT_DIGITS, bits * 3 // 10, f"digits for {purpose}")


def best_actions(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> list[int]:
    """For each signal, the first action that costs least."""
    return [options.index(min(options)) for options in signal_costs(P, loss, prior)[0]]


def uniform_problem(losses: IntRows) -> Problem:
    return Problem(Matrix.from_integers(losses, [1] * len(losses)), _uniform(len(losses)))


@lru_cache
def _uniform(states: int) -> Prior:
    return read_prior(None, states)


def bet_on_two_states(P: Matrix, Q: Matrix) -> Problem | None:
    """Guessing between two states that lie further apart in Q than in P, of the few that are tried.

    This needs no floats and reads only those rows, and most pairs that fail do so here.
    """
    (k, n), m = P.shape, Q.shape[1]
    for t in range(min(k, _MOST_PAIRS, k // 3 + _FREE_ENTRIES // (n + m))):
        (own, unit), (rival, rival_unit) = _distance(P, t - 1, t), _distance(Q, t - 1, t)
        if rival * unit > own * rival_unit:
            losses = [(0, 0)] * k
            losses[t - 1], losses[t] = (0, 1), (1, 0)
            return uniform_problem(losses)
    return None


def _distance(P: Matrix, s: int, t: int) -> tuple[int, int]:
    """The L1 distance between two rows, and its denominator."""
    first, second, d, e = P.numerators[s], P.numerators[t], P.denominators[s], P.denominators[t]
    if d == e:
        return sum(map(abs, map(sub, first, second))), d
    return sum([abs(a * e - b * d) for a, b in zip(first, second)]), d * e


def unit_problem(costs: Matrix, prior: Sequence[Fraction] | None) -> Problem:
    """The problem with losses in [0, 1] in which prior x loss is the costs, shifted in each state.

    Without a given prior, each state's weight is the range of its costs.
    """
    rows = [[entry - least for entry in row] for row in costs.numerators for least in [min(row)]]
    spans = list(map(ratio, map(max, rows), costs.denominators))
    if prior is None:
        total = sum(spans)
        prior = [span / total for span in spans] if total else read_prior(None, len(rows))
        units = spans
    else:
        units = list(map(max, spans, prior))
    ones = [unit * own or Fraction(1) for unit, own in zip(units, costs.denominators)]
    if not costs.is_rational() or not all(type(one) is Fraction for one in ones):
        return Problem(
            Matrix([[e / one for e in row] for row, one in zip(rows, ones)]), tuple(prior)
        )
    scaled = [[entry * one.denominator for entry in row] for row, one in zip(rows, ones)]
    return Problem(Matrix.from_integers(scaled, [one.numerator for one in ones]), tuple(prior))


def simplified(P: Matrix, Q: Matrix, problem: Problem) -> Problem:
    def wins(losses: IntRows) -> bool:
        candidate = uniform_problem(losses)
        return least_risk(P, *candidate) > least_risk(Q, *candidate)

    states, per_action = len(P), len(P) * (P.shape[1] + Q.shape[1])
    original = _whole_losses(Q, problem)
    guesses = range(states if states <= 10 else 0)
    candidates = chain(
        [[[int(s != a) for a in guesses] for s in guesses]] if guesses else [],
        islice(_bets(states), min(_MOST_BETS, _WORK // (2 * per_action))),
        islice(_roundings(original), _WORK // (per_action * len(original[0]))),
    )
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


def complexity(problem: Any) -> tuple[Any, ...]:
    """Simpler problems have fewer actions, then smaller losses, then a plainer prior."""
    losses = [entry for row in problem.loss for entry in row]
    return problem.loss.shape[1], max(losses), sum(losses), common_denominator(problem.prior)[1]

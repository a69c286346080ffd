"""What every search hands back, and how prices become a decision problem."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from blackwell_exact.certificates.facts.risk import signal_costs
from blackwell_exact.model.matrix import IntRows, Matrix
from blackwell_exact.model.numbers import ratio
from blackwell_exact.model.problem import Prior, read_prior


class Problem(NamedTuple):
    loss: Matrix
    prior: Prior


class Bracket(NamedTuple):
    """A garbling, and a problem with losses in [0, 1], and the bounds they seem to prove."""

    garbling: Matrix
    problem: Problem
    lower: Fraction
    upper: Fraction


def best_actions(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> list[int]:
    """For each signal, the first action that costs least."""
    return [options.index(min(options)) for options in signal_costs(P, loss, prior)[0]]


def uniform_problem(losses: IntRows) -> Problem:
    return Problem(Matrix.from_integers(losses, [1] * len(losses)), read_prior(None, len(losses)))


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

"""Choosing the search that suits a pair, and turning its proposal into a fact."""

from fractions import Fraction
from typing import Any

from blackwell_exact.certificates.facts.order import (
    BoundedDeficiency,
    ExactDeficiency,
    Garbling,
    OrderFact,
    Separation,
    risk_gap,
)
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.solvers.small import solve_small


def settle_dominance(P: Experiment, Q: Experiment, solver: Any = None) -> OrderFact:
    garbling, loss, prior = solve_small(P, Q, read_prior(None, len(P)))
    return Garbling(P, Q, garbling) if P @ garbling == Q else Separation(P, Q, loss, prior)


def settle_deficiency(
    P: Experiment, Q: Experiment, prior: Prior | None, solver: Any = None
) -> ExactDeficiency:
    found = solve_small(P, Q, prior)
    return ExactDeficiency(P, Q, prior is not None, *found, risk_gap(P, Q, *found[1:]))


def bound_deficiency(
    P: Experiment, Q: Experiment, prior: Prior | None, width: Fraction
) -> BoundedDeficiency:
    found = solve_small(P, Q, prior)
    value = risk_gap(P, Q, *found[1:])
    return BoundedDeficiency(P, Q, prior is not None, *found, value, value)

"""Bayes risk, which the checker computes outright."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from blackwell_exact.certificates.checker import Fact, require, require_prior, require_stochastic
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix, dot_each
from blackwell_exact.model.numbers import common_denominator, ratio


def action_costs(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> tuple[list[list[int]], int]:
    """For each action and signal, the sum over states of prior x P x loss, over one denominator."""
    owns = zip(prior, P.denominators, loss.denominators)
    weights, common = common_denominator([weight / (p * l) for weight, p, l in owns])
    signals = list(zip(*P.numerators))
    actions = [list(map(mul, weights, action)) for action in zip(*loss.numerators)]
    return [dot_each(signals, action) for action in actions], common


def least_risk(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> Fraction:
    """The Bayes risk: after each signal, take the action that costs least."""
    costs, common = action_costs(P, loss, prior)
    return ratio(sum(map(min, zip(*costs))), common)


def require_problem(loss: Matrix, prior: Sequence[Fraction], states: int) -> None:
    require(len(loss) == states, "the loss has {} rows for {} states", len(loss), states)
    require_prior(prior, states)


def show_prior(prior: Sequence[Fraction]) -> str:
    return Matrix([list(prior)]).inline()


@dataclass(frozen=True)
class BayesRisk(Fact[Fraction]):
    kind = "bayes-risk"
    P: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    risk: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        risk = least_risk(self.P, self.loss, self.prior)
        require(risk == self.risk, "the risk is {}, not {}", risk, self.risk)
        return risk

    def statement(self) -> str:
        return (
            f"the Bayes risk of {self.P.inline()} with loss {self.loss.inline()} and prior "
            f"{show_prior(self.prior)} is {show(self.risk)}"
        )

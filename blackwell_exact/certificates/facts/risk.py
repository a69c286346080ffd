"""Bayes risk, which the checker computes outright."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact, require, require_prior, require_stochastic
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import common_denominator, common_multiple, ratio
from blackwell_exact.model.products import integer_product


def signal_costs(
    P: Matrix, loss: Matrix, prior: Sequence[Fraction]
) -> tuple[Iterable[Sequence[int]], int]:
    """For each signal and action, the sum over states of prior x P x loss, over one denominator."""
    tops = [weight.numerator for weight in prior]
    bottoms = [w.denominator * p * l for w, p, l in zip(prior, P.denominators, loss.denominators)]
    if max(bottoms).bit_length() > 256:  # a prior and a loss often share a long factor
        tops, common = common_denominator(list(map(ratio, tops, bottoms)))
    else:
        common = common_multiple(bottoms)
        tops = [top * (common // bottom) for top, bottom in zip(tops, bottoms)]
    digits = len(loss) * loss.shape[1] * common.bit_length() * 3 // 10
    limits.at_most(10 * limits.MATRIX_DIGITS, digits, "digits in a loss over one denominator")
    weighted = [[top * entry for entry in row] for top, row in zip(tops, loss.numerators)]
    return integer_product(list(zip(*P.numerators)), weighted), common


def action_costs(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> tuple[list[list[int]], int]:
    """`signal_costs`, with a row for each action."""
    costs, common = signal_costs(P, loss, prior)
    return list(map(list, zip(*costs))), common


def least_risk(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> Fraction:
    """The Bayes risk: after each signal, take the action that costs least."""
    costs, common = signal_costs(P, loss, prior)
    return ratio(sum(map(min, costs)), common)


def require_problem(loss: Matrix, prior: Sequence[Fraction], states: int) -> None:
    require(len(loss) == states, "the loss has {} rows for {} states", len(loss), states)
    require_prior(prior, states)


def require_unit_losses(loss: Matrix) -> None:
    rows = zip(loss.numerators, loss.denominators)
    require(all(0 <= a <= one for row, one in rows for a in row), "a loss lies outside [0, 1]")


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

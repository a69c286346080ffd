"""Minimax risk, and the value of information."""

from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from blackwell_exact.certificates.checker import Fact, require, require_stochastic
from blackwell_exact.certificates.facts.risk import least_risk, require_problem, show_prior
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix


def state_risks(P: Matrix, rule: Matrix, loss: Matrix) -> list[Fraction]:
    """The rule's expected loss in each state."""
    return [sum(map(mul, law, losses), Fraction(0)) for law, losses in zip(P @ rule, loss)]


def blind_risk(loss: Matrix, prior: tuple[Fraction, ...]) -> Fraction:
    """The least expected loss with no signal."""
    return least_risk(Matrix([[1]] * len(loss)), loss, prior)


@dataclass(frozen=True)
class MinimaxRisk(Fact[Fraction]):
    """A rule bounds the minimax risk above, and the Bayes risk of any prior bounds it below."""

    kind = "minimax-risk"
    P: Matrix
    loss: Matrix
    rule: Matrix
    prior: tuple[Fraction, ...]
    risk: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        shape = (self.P.shape[1], self.loss.shape[1])
        require(self.rule.shape == shape, "the rule's shape is {}, not {}", self.rule.shape, shape)
        require_stochastic(self.rule, "the rule")
        risks = state_risks(self.P, self.rule, self.loss)
        require(all(risk <= self.risk for risk in risks), "the rule risks more in some state")
        floor = least_risk(self.P, self.loss, self.prior)
        require(floor == self.risk, "the prior's Bayes risk is only {}", floor)
        return self.risk

    def statement(self) -> str:
        return (
            f"the minimax risk of {self.P.inline()} with loss {self.loss.inline()} "
            f"is {show(self.risk)}"
        )


@dataclass(frozen=True)
class ValueOfInformation(Fact[Fraction]):
    kind = "value-of-information"
    P: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    value: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        saved = blind_risk(self.loss, self.prior) - least_risk(self.P, self.loss, self.prior)
        require(saved == self.value, "the signal saves {}, not {}", saved, self.value)
        return saved

    def statement(self) -> str:
        return (
            f"the value of information of {self.P.inline()} with loss {self.loss.inline()} and "
            f"prior {show_prior(self.prior)} is {show(self.value)}"
        )

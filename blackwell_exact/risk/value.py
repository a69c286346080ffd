"""The value of information: how much expected loss a signal saves."""

from fractions import Fraction
from typing import Any

from blackwell_exact.certificates.facts.decisions import ValueOfInformation, blind_risk
from blackwell_exact.certificates.quantity import Quantity
from blackwell_exact.certificates.result import Tabular
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import as_experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.risk.bayes import OptimalRule, optimal_rule


class InformationValue(Quantity[Fraction]):
    """`.value` is `.blind_risk`, with no signal, less the risk of the optimal `.rule`."""

    def __init__(self, rule: OptimalRule) -> None:
        loss, prior = rule.problem.loss, rule.problem.prior
        self.rule, self.blind_risk = rule, blind_risk(loss, prior)
        saved = self.blind_risk - rule.value
        super().__init__(ValueOfInformation(rule.experiment, loss, prior, saved))

    def summary(self) -> str:
        saved, blind, informed = map(
            show_with_decimal, (self.value, self.blind_risk, self.rule.value)
        )
        return f"The signal is worth {saved}: it takes the risk from {blind} to {informed}."

    def witnesses(self) -> dict[str, Tabular | Table]:
        return self.rule.witnesses()


def value_of_information(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Any = None,
) -> InformationValue:
    """The expected value of sample information. The defaults are 0-1 loss and a uniform prior."""
    P = as_experiment(experiment)
    return InformationValue(optimal_rule(P, problem, loss=loss, prior=prior))

"""Bayes risk: the least expected loss of any rule that sees the signal."""

from fractions import Fraction
from typing import Any

from blackwell_exact.certificates.facts.risk import BayesRisk, least_risk
from blackwell_exact.certificates.quantity import Quantity
from blackwell_exact.certificates.result import Tabular
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, as_experiment, names_in
from blackwell_exact.model.matrix import Rows, rectangle
from blackwell_exact.model.problem import DecisionProblem, numbered
from blackwell_exact.solvers.witnesses import best_actions


class OptimalRule(Quantity[Fraction]):
    """`.value` is the Bayes risk, and `.actions[x]` the first best action after signal x."""

    def __init__(self, experiment: Experiment, problem: DecisionProblem) -> None:
        given = experiment, problem.loss, problem.prior
        super().__init__(BayesRisk(*given, least_risk(*given)))
        self.experiment, self.problem = experiment, problem

    @property
    def actions(self) -> tuple[int, ...]:
        return tuple(best_actions(self.experiment, self.problem.loss, self.problem.prior))

    def summary(self) -> str:
        return f"The Bayes risk is {show_with_decimal(self.value)}."

    def witnesses(self) -> dict[str, Tabular | Table]:
        names = self.problem.actions or numbered("action", self.problem.loss.shape[1])
        signals = self.experiment.signals or numbered("signal", self.experiment.shape[1])
        return {"An optimal rule": Table([[names[a] for a in self.actions]], top=signals)}


def problem_for(
    experiment: Experiment, problem: DecisionProblem | None, loss: Rows = None, prior: Any = None
) -> DecisionProblem:
    """The problem that a call names: given whole, or by loss (0-1) and prior (uniform)."""
    if problem is None and loss is None:
        return DecisionProblem.classification(experiment, prior)
    if problem is None:
        states = names_in(loss)[0]
        if states is None and experiment.states and len(experiment) == len(rectangle(loss)):
            states = experiment.states
        problem = DecisionProblem(loss, prior, states)
    elif not isinstance(problem, DecisionProblem) or loss is not None or prior is not None:
        raise InputError("give either a decision problem, or loss= and prior=")
    return problem.on_states_of(experiment)


def optimal_rule(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Any = None,
) -> OptimalRule:
    """The Bayes risk with a rule that attains it, and a certificate."""
    P = as_experiment(experiment)
    return OptimalRule(P, problem_for(P, problem, loss, prior))


def bayes_risk(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Any = None,
) -> Fraction:
    """The least expected loss. The defaults are 0-1 loss and a uniform prior."""
    return optimal_rule(experiment, problem, loss=loss, prior=prior).value

"""Risks that no loss matrix gives: under a scoring rule, and among a list of decision rules."""

from fractions import Fraction
from typing import Any, get_args

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.rules.information import ChannelMeasure, RuleRisk, Score
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.operations import blank
from blackwell_exact.model.problem import DecisionProblem, read_prior
from blackwell_exact.reals import RealQuantity
from blackwell_exact.results import Quantity, Tabular


def scored_risk(P: Experiment, score: Any, prior: Any) -> RealQuantity:
    if score not in get_args(Score):
        raise InputError(f'{score!r} is no loss; give a matrix, "log", "brier" or "guesses"')
    fact = ChannelMeasure(score, P, read_prior(prior, len(P), P.states))
    return RealQuantity(fact, "bits" * (score == "log"))


def scored_saving(P: Experiment, score: Any, prior: Any) -> RealQuantity:
    weights = read_prior(prior, len(P), P.states)
    blind, informed = (scored_risk(x, score, weights) for x in (blank(len(P)), P.named(None, None)))
    saved: RealQuantity = blind - informed
    return saved


class BestListedRule(Quantity[Fraction]):
    """`.value` is the least of the listed rules' `.risks`, and `.rule` the first to attain it."""

    fact: RuleRisk

    def __init__(self, P: Experiment, problem: DecisionProblem, rules: Any) -> None:
        if not (given := cells(rules)):
            raise InputError("rules= needs at least one rule")
        self.rules = [_rule(P, problem, each, place) for place, each in enumerate(given, 1)]
        super().__init__(RuleRisk(P, problem.loss, problem.prior, tuple(self.rules)))
        self.risks = self.fact.risks

    @property
    def rule(self) -> Experiment:
        return self.rules[self.risks.index(self.value)]

    def summary(self) -> str:
        return f"The least risk among the listed rules is {show_with_decimal(self.value)}."

    def witnesses(self) -> dict[str, Tabular]:
        return {"The best of the listed rules": self.rule}


def _rule(P: Experiment, problem: DecisionProblem, rows: Rows, place: int) -> Experiment:
    shape = P.shape[1], problem.loss.shape[1]
    try:
        rule = Experiment(rows)
        if rule.shape != shape:
            raise InputError(f"it is {len(rule)} x {rule.shape[1]}")
    except InputError as error:
        raise InputError(
            f"rule {place}: {error}. Each rule is a {shape[0]} x {shape[1]} matrix, with a row for "
            "each signal that gives the chance of each action, and one rule alone is rules=[rule]"
        ) from None
    return rule.with_rows(P.signals, "signal").with_columns(problem.actions, "action")

"""Claim words for the risk in one decision problem, and across a family of them."""

from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.language.operators import Traced, operate, trace
from blackwell_exact.language.run import by_name, on_a_pair, trust, word
from blackwell_exact.model.experiment import aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.risk import enumerator
from blackwell_exact.risk.bayes import minimax_risk, optimal_rule, value_of_information
from blackwell_exact.risk.few_actions import dominates_with_actions


@word(names=3)
def separates(problem: Any, P: Rows, Q: Rows, *, names: tuple[str, str, str]) -> Traced:
    """Does Q do strictly better than P in the user's own problem, so that P cannot dominate it?"""
    if not isinstance(problem, DecisionProblem):
        raise InputError("write separates(DecisionProblem(loss, prior), P, Q)")
    P, Q = aligned(P, Q)
    states = P.states or Q.states
    risks = [trace(optimal_rule(each.named(states, each.signals), problem)) for each in (P, Q)]
    for risk, name in zip(risks, names[1:]):
        risk.source = f"the risk of {name}"
    return operate(">", *risks)


def enumerate_risks(P: Rows, Q: Rows, problems: Any) -> enumerator.RiskTable:
    trust("the enumerator")
    return enumerator.enumerate_risks(P, Q, problems)


WORDS: dict[str, Any] = {
    **dict.fromkeys(("risk", "bayes_risk", "optimal_rule"), optimal_rule),
    **on_a_pair(dominates_with_actions, enumerator.dominates_on),
    **by_name(separates, minimax_risk, value_of_information, enumerate_risks),
    **by_name(enumerator.grid_problems, enumerator.classification_problems),
}
ATTRIBUTES = {
    "OptimalRule": "actions",
    "BestListedRule": "rule risks",
    "RiskTable": "counts simplest",
    "Contest": "problem risk_P risk_Q",
    "FewActions": "problem",
    "FamilyDominance": "problem",
    "Minimax": "rule prior",
    "InformationValue": "blind_risk",
}

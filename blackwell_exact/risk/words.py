"""Claim words for the risk in one decision problem."""

from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.language.operators import Traced, operate, trace
from blackwell_exact.language.run import by_name, word
from blackwell_exact.model.experiment import aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.risk.bayes import bayes_risk, minimax_risk, optimal_rule, value_of_information


@word(names=3)
def separates(problem: Any, P: Rows, Q: Rows, *, names: tuple[str, str, str]) -> Traced:
    """Does Q have a strictly lower Bayes risk than P in this decision problem?

    If so, P does not dominate Q. This checks a witness of your own.
    """
    if not isinstance(problem, DecisionProblem):
        raise InputError("write separates(DecisionProblem(loss, prior), P, Q)")
    P, Q = aligned(P, Q)
    states = P.states or Q.states
    risks = [trace(optimal_rule(each.named(states, each.signals), problem)) for each in (P, Q)]
    for risk, name in zip(risks, names[1:]):
        risk.source = f"the risk of {name}"
    return operate(">", *risks)


WORDS: dict[str, Any] = {
    **dict.fromkeys(("risk", "bayes_risk", "optimal_rule"), optimal_rule),
    **by_name(separates, minimax_risk, value_of_information),
}
MEANINGS = dict.fromkeys(("risk", "bayes_risk"), bayes_risk.__doc__)
ATTRIBUTES = {
    "OptimalRule": "actions",
    "BestListedRule": "rule risks",
    "Minimax": "rule prior",
    "InformationValue": "blind_risk",
}

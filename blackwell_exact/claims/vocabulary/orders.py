"""The orders between one decision problem and all of them, and garblings within a class."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from blackwell_exact.claims.language.words import seconds_left, trust, word
from blackwell_exact.model.matrix import Rows
from blackwell_exact.order import lattice
from blackwell_exact.order.few_actions import dominates_with_actions
from blackwell_exact.order.hypothesis_tests import best_power, hockey_stick, testing_curve
from blackwell_exact.order.information import entropy, mutual_information
from blackwell_exact.order.noise import less_noisy
from blackwell_exact.order.refinement import max_case_dominates, privacy_dominates
from blackwell_exact.order.restricted import deficiency_within, dominates_within
from blackwell_exact.risk.enumerator import RiskTable, dominates_on
from blackwell_exact.risk.enumerator import enumerate_risks as tabulate
from blackwell_exact.risk.families import classification_problems, grid_problems
from blackwell_exact.risk.minimax import minimax_risk
from blackwell_exact.risk.value import value_of_information
from blackwell_exact.solvers.budget import SECONDS


def _on_a_pair(function: Callable[..., Any]) -> Callable[..., Any]:
    """Explains in the claim's own names, and stops a search in time to report what it proved."""
    searches = "seconds" in signature(function).parameters

    @word(names=2)
    @wraps(function)
    def ask(*arguments: Any, **options: Any) -> Any:
        if searches and (left := seconds_left()) is not None:
            options.setdefault("seconds", min(max(left * 0.7, 0.0), SECONDS))
        return function(*arguments, **options)

    return ask


def enumerate_risks(P: Rows, Q: Rows, problems: Any) -> RiskTable:
    trust("the enumerator")
    return tabulate(P, Q, problems)


def meet(P: Rows, Q: Rows) -> lattice.Extremum:
    return lattice.meet(P, Q).proof


def join(P: Rows, Q: Rows) -> lattice.Extremum:
    return lattice.join(P, Q).proof


_ORDERS = (
    *(dominates_with_actions, dominates_on, max_case_dominates, privacy_dominates, less_noisy),
    *(dominates_within, deficiency_within),
)
_OTHERS = (
    *(enumerate_risks, grid_problems, classification_problems, minimax_risk, value_of_information),
    *(testing_curve, best_power, hockey_stick, meet, join, mutual_information, entropy),
)
WORDS: dict[str, Any] = {
    **{each.__name__: _on_a_pair(each) for each in _ORDERS},
    **{each.__name__: each for each in _OTHERS},
}
ATTRIBUTES = {
    "RiskTable": "counts simplest",
    "Contest": "problem risk_P risk_Q",
    "FewActions": "problem",
    "FamilyDominance": "problem",
    "MaxCaseRefinement": "mixing bet",
    "Noisiness": "prior",
    "Minimax": "rule prior",
    "InformationValue": "blind_risk",
    "Curve": "corners area",
    "BestTest": "rejections",
    "RestrictedDominance": "garbling",
    "RestrictedDeficiency": "garbling",
}

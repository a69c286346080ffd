"""Claim words for orders that are confined to a class of garblings, or to a family of problems."""

from typing import Any

from blackwell_exact.language.run import by_name, on_a_pair, trust
from blackwell_exact.model.matrix import Rows
from blackwell_exact.restricted.garblings import deficiency_within, dominates_within
from blackwell_exact.risk import enumerator
from blackwell_exact.risk.few_actions import dominates_with_actions


def enumerate_risks(P: Rows, Q: Rows, problems: enumerator.Problems) -> enumerator.RiskTable:
    trust("the enumerator")
    return enumerator.enumerate_risks(P, Q, problems)


WORDS: dict[str, Any] = {
    **on_a_pair(dominates_within, deficiency_within),
    **on_a_pair(dominates_with_actions, enumerator.dominates_on),
    **by_name(enumerate_risks, enumerator.grid_problems, enumerator.classification_problems),
}
ATTRIBUTES = {
    "RestrictedDominance": "garbling",
    "RestrictedDeficiency": "garbling",
    "RiskTable": "counts simplest",
    "Contest": "problem risk_P risk_Q",
    "FewActions": "problem",
    "FamilyDominance": "problem",
}

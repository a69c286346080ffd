"""Names that two places define, and the names of states."""

import json

import pytest

import blackwell_exact as bx
from tests.claims.judging import explained, judge

NAMED = {
    "A": "Experiment([[1, 0], [1/3, 2/3]], states=['a', 'b'], signals=['x', 'y'])",
    "B": "Experiment([[2/3, 1/3], [0, 1]], states=['b', 'a'], signals=['y', 'x'])",
    "K": "Experiment([[1/4, 3/4], [1, 0]], states=['y', 'x'])",
}


def beside_flips(**claim):
    text = json.dumps({"let": {"e": "1/4", "F": "bsc(e)"}, "claims": [{"id": "it", **claim}]})
    (outcome,) = bx.audit_text(text)
    return outcome


@pytest.mark.parametrize("binder", ["0 <= e <= 1/2", "e in [1/3]"])
def test_a_variable_may_not_hide_a_name_that_a_used_definition_rests_on(binder):
    outcome = beside_flips(for_all=binder, check="risk(F) == 1/4")
    assert outcome.verdict == "error" and "move 'F' into the claim's let" in explained(outcome)
    assert beside_flips(for_all=binder, check="risk(bsc(e)) == e").verdict == "proved"


def test_a_let_may_not_hide_such_a_name_either():
    outcome = beside_flips(let={"e": "1/3"}, check="risk(F) < e")
    assert outcome.verdict == "error" and "the 'e' in the definition of 'F'" in explained(outcome)


def test_a_misspelt_bound_does_not_become_a_parameter():
    outcome = judge("e > 1", let={"threshold": "1/2"}, exists="e <= treshold")
    assert outcome.verdict == "error" and "neither 'e' nor 'treshold'" in explained(outcome)


@pytest.mark.parametrize(
    "check",
    [
        "A == B",
        "equivalent(A @ [[1, 0], [0, 1]], B)",
        "A @ dominates(A, B).garbling == B",
        "A @ K == garble(A, K) == B @ K",
    ],
)
def test_a_product_matches_names_and_keeps_them(check):
    outcome = judge(check, let=NAMED)
    assert outcome.verdict == "proved" and bx.check(outcome.certificate)


def test_row_numbers_name_nothing_in_the_certificate_either(tmp_path):
    (tmp_path / "r.csv").write_text('"","a","b"\n"1",0.9,0.1\n"2",0.2,0.8\n')
    (tmp_path / "named.csv").write_text("state,u,v\nsick,0.6,0.4\nwell,0.5,0.5\n")
    outcome = judge('dominates(table("r.csv"), table("named.csv"))', tmp_path)
    assert outcome.verdict == "proved"
    assert "rows numbered '1', '2'" in bx.check(outcome.certificate).summary()

"""Searches written as claims."""

from pathlib import Path

import pytest
import yaml

from blackwell_exact.claims.audit import audit, audit_text
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import check
from blackwell_exact.search import exists, experiments

CASES = Path(__file__).parents[2] / "cases" / "searches.yaml"
LET = {"P1": "bsc(1/4)", "P2": "[[1, 0], [0, 1]]", "maps": "[identity, affine]"}


def judged(**claim):
    text = yaml.safe_dump({"let": LET, "claims": [{"id": "it", **claim}]}, sort_keys=False)
    return audit_text(text).outcomes[0]


def assert_pasteable(outcome):
    (pasted,) = audit_text(outcome.counterexample).outcomes
    assert (pasted.verdict, pasted.status) == (outcome.verdict, "ok"), pasted.explanation
    assert check(pasted.certificate)


def test_the_cases_come_out_as_expected_and_each_find_audits_alone():
    for outcome in audit(CASES).outcomes:
        assert outcome.status == "ok", (outcome.id, outcome.explanation)
        assert check(outcome.certificate)
        if "exhausted" not in outcome.scope:
            assert "smallest" in outcome.scope
            assert_pasteable(outcome)


@pytest.mark.parametrize(
    ("binders", "sentence"),
    [
        (["P in experiments(2, 3, 3)"], "P[1, 2] == 2/3 and P.shape == (2, 3)"),
        (["K in garblings(P1, 2, 2)"], "equivalent(garble(P1, K), P1) and K[0][0] == 0"),
        (["p in priors(2, 5)"], "risk(P1, prior=p) == 1/5"),
        (["p in priors(1)"], "risk([[1]], prior=p) == 0"),
        (["D in decision_problems(2, 2, [0, -1/2])"], "risk(P1, D) == -3/8"),
        (["D in decision_problems(denominator=3)"], "risk(P1, D) == 1/4 and D.prior[0] == 1/3"),
        (["X in matrices(2, 2)"], "X @ X == [[-1, 0], [0, -1]] and X[0, 1] == 1"),
        (["A in networks(2, width=2)"], "own_loss(A) == 1"),
        (["A in networks(2, thresholds=[-1/2])"], "own_loss(A) == 0"),
        (["r in representations(2, width=2)"], "risk(about(points(0, 1), r[1])) == 0"),
        (["P in [P1, P2]"], "risk(P) == 0"),
        (["P in [bsc(k/8) for k in range(4)]"], "risk(P) == 1/4"),
        (["n in range(3)", "P in [blank(2), copies(P1, n)]"], "risk(P) == 1/4"),
        (["S in maps", "A in networks(2)"], "penalty(A.bottom, A, S) < 0"),
    ],
)
def test_every_kind_of_find_can_be_pasted(binders, sentence):
    outcome = judged(exists=binders, check=sentence)
    assert outcome.verdict == "proved", outcome.explanation
    assert_pasteable(outcome)


def test_a_find_from_python_can_be_pasted():
    named = Experiment([[1, 0], ["1/2", "1/2"]], states=["it's", "b: c"])
    found = exists(lambda S, T: dominates(S, T), S=experiments(2, 2, 2), T=[named])
    assert audit_text(found.as_claim("dominates(S, T)")).outcomes[0].verdict == "proved"


def test_a_claim_that_breaks_the_symmetry_is_not_proved_from_canonical_members():
    outcome = judged(for_all="P in experiments(2, 2, 4)", check="P[0][0] >= P[0][1]")
    assert outcome.verdict == "refuted"


def test_exists_is_refuted_by_exhausting_the_space():
    outcome = judged(exists="P in experiments(2, 2, 3)", check="risk(P) > 1/2")
    assert (outcome.verdict, outcome.scope) == ("refuted", "an exhausted finite space")
    assert "fails on 16 of the 16 members" in check(outcome.certificate).summary()


def test_a_claims_own_let_follows_the_variable():
    outcome = judged(for_all="n in range(1, 5)", let={"Q": "copies(P1, n)"}, check="risk(Q) > 1/5")
    assert "n = 3" in outcome.explanation
    assert_pasteable(outcome)


def test_passing_examples_leave_a_large_space_open():
    effort = {"limit": 200, "samples": 10}
    outcome = judged(for_all="P in experiments(3, 3, 60)", check="risk(P) <= 2/3", search=effort)
    assert (outcome.verdict, outcome.scope) == ("open", "an unfinished search")
    assert outcome.certificate is None


def test_an_instance_with_no_meaning_keeps_the_claim_open():
    outcome = judged(for_all="n in range(3)", check="n / (n - 1) != 1")
    assert outcome.verdict == "open" and "first at n = 1" in outcome.explanation[-1]


def test_real_parameters_are_settled_for_each_member():
    binders = ["n in range(1, 4)", "0 <= e <= 1/2"]
    outcome = judged(for_all=binders, check="risk(copies(bsc(e), n)) == e")
    assert outcome.verdict == "refuted" and "n = 3" in outcome.explanation
    assert_pasteable(outcome)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"for_all": "n in range(3)", "assume": "n > 5", "check": "n > 0"}, "nothing meets"),
        ({"exists": "n in range(0)", "check": "n > 0"}, "nothing meets"),
        ({"for_all": ["n in range(3)", "0 <= e < -n"], "check": "e > n"}, "nothing meets"),
        ({"for_all": "n in range(3)", "check": "riks(P1) > n"}, "did you mean"),
        ({"for_all": "n in 3", "check": "n > 0"}, "not a space"),
        ({"for_all": "P in experiments(rows=2)", "check": "risk(P) > 0"}, "rows"),
        ({"for_all": ["m in range(n)", "n in range(3)"], "check": "m < n"}, "'n'"),
        ({"for_all": "n in range(3)", "check": "n < 5", "search": {"limit": -1}}, "limit"),
    ],
)
def test_a_mistaken_search_is_an_error(claim, message):
    outcome = judged(**claim)
    assert outcome.verdict == "error" and message in "\n".join(outcome.explanation)


@pytest.mark.parametrize(
    "binders",
    [
        ["r in [Y, 1 - Y]", "p in [1/2]"],
        ["r in [Y]", "p in [1/2]", "0 <= e <= 1"],
        ["p in {1/3, 1/2}", "r in [W, 1 - W]"],
    ],
)
def test_a_random_variable_is_the_same_one_in_a_space_and_in_the_check(binders):
    let = {"Y": "uniform(0, 1)", "W": "bernoulli(p)"}
    label = "W" if "W" in binders[1] else "Y"
    outcome = judged(
        for_all=binders, let=let, check=f"risk(about({label}, r), prior=prior_of({label})) == 0"
    )
    assert outcome.verdict == "proved", outcome.explanation

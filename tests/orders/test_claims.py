import json
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit, audit_text

CASES = Path(__file__).parents[2] / "cases" / "orders.yaml"


def judge(check, **more):
    return audit_text(json.dumps({"claims": [{"id": "x", "check": check, **more}]})).outcomes[0]


def test_the_cases_come_out_as_expected_with_certificates():
    outcomes = audit(CASES).outcomes
    assert len(outcomes) > 10
    for outcome in outcomes:
        assert outcome.status == "ok", outcome.explanation
        assert bx.check(outcome.certificate).value == (outcome.verdict == "proved")


@pytest.mark.parametrize(
    "check",
    [
        "minimax_risk(z_channel(1/2)) == 1/3",
        "max_case_dominates(bec(9/10), bsc(1/10)) and not max_case_dominates(bsc(1/10), bec(9/10))",
        "privacy_dominates(truncated_geometric(3, 1/2), randomised_response(3, 1/2))",
        "testing_curve(bsc(1/4)) == [[0, 0], [1/4, 3/4], [1, 1]]",
        "best_power(bsc(1/4), 1/8) == 3/8 and hockey_stick(bsc(1/4), 2) == 1/4",
        "dominates(join(bec(1/2), bsc(1/10)), meet(bec(1/2), bsc(1/10)))",
        "1 - entropy([1/5, 4/5]) == mutual_information(bsc(1/5)) < 2 * risk(bsc(1/5))",
        "not dominates_on(bec(1/2), bsc(1/5), [DecisionProblem([[0, 1], [1, 0]])])",
        "dominates_within(bec(1/2), bsc(1/4), support=[[1, 0], [0, 1], [1, 1]])",
        "deficiency_within(bsc(0), bsc(1/4), constraints='K[0, 1] <= 1/8') == 1/8",
    ],
)
def test_each_word_is_certified(check):
    outcome = judge(check)
    assert outcome.verdict == "proved", outcome.explanation
    assert bx.check(outcome.certificate).value is True
    assert judge(f"not ({check})").verdict == "refuted"


@pytest.mark.parametrize(
    "check",
    [
        "iff(less_noisy(bec(e), bsc(1/10)), e <= 9/25)",
        "mutual_information(bec(e)) == 1 - e",
        "minimax_risk(z_channel(e)) == e / (1 + e)",
        "value_of_information(bec(e)) == (1 - e) / 2",
        "hockey_stick(bsc(e), 2) == max(1 - 3*e, 3*e - 2, 0)",
        "best_power(bec(e), 0) == 1 - e",
        "iff(max_case_dominates(bsc(1/4), bsc(e)), 1/4 <= e <= 3/4)",
        "iff(privacy_dominates(bsc(1/4), bsc(e)), 1/4 <= e <= 3/4)",
        "dominates(bsc(1/4), meet(bec(e), bsc(1/4)))",
        "iff(dominates_with_actions(erasure(3, e), randomised_response(3, 0), 2), e <= 1/2)",
        "iff(dominates_on(bec(e), bsc(1/10), classification_problems()), e <= 1/5)",
        "iff(dominates_within(bsc(e), bsc(1/4), 'permutation'), e == 1/4 or e == 3/4)",
        "deficiency_within(bsc(0), bsc(e), 'deterministic') == min(e, 1 - e)",
        "iff(dominates_within(bsc(0), bsc(e), constraints='K[0, 1] <= 1/8'), e <= 1/8)",
    ],
)
def test_words_work_over_a_parameter(check):
    outcome = judge(check, for_all="0 <= e <= 1")
    assert outcome.verdict == "proved", outcome.explanation
    assert bx.check(outcome.certificate).value is True


def test_what_is_not_settled_is_open():
    unfinished = "dominates_with_actions(erasure(4, 1/3), randomised_response(4, 0), 3, seconds=0)"
    assert judge(unfinished).verdict == judge(f"not {unfinished}").verdict == "open"


def test_the_enumerators_counts_are_marked_as_not_rechecked():
    table = "enumerate_risks(bec(1/2), bsc(1/5), grid_problems(2, range(3)))"
    outcome = judge([f"{table}.counts['Q'] == 1", f"{table}.simplest['Q'].risk_Q == 1/5"])
    assert outcome.verdict == "proved", outcome.explanation
    assert "not rechecked" in outcome.scope and outcome.certificate is None

import json
import runpy
from fractions import Fraction

import pytest
import z3

from blackwell_exact.claims.audit import audit_text
from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.deficiency import deficiency
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import check
from blackwell_exact.search import generate
from blackwell_exact.search.suite_formats import as_claims, as_json, as_pytest
from blackwell_exact.search.suites import KINDS


@pytest.fixture(scope="module")
def suite():
    return generate(count=2) + generate(count=1, states=2, signals=2, denominator=4, seed=1)


def z3_dominates(P, Q):
    K = [[z3.Real(f"k{x}_{y}") for y in range(Q.shape[1])] for x in range(P.shape[1])]
    solver = z3.Solver()
    for row in K:
        solver.add(z3.Sum(row) == 1, *[entry >= 0 for entry in row])
    for law, target in zip(P, Q):
        for y, mass in enumerate(target):
            solver.add(z3.Sum([z3.RealVal(p) * row[y] for p, row in zip(law, K)]) == mass)
    return solver.check() == z3.sat


def test_z3_agrees_with_every_answer(suite):
    for case in suite:
        assert z3_dominates(case.P, case.Q) == case.comparison.forward.value
        assert z3_dominates(case.Q, case.P) == case.comparison.backward.value


def test_each_kind_keeps_its_promise(suite):
    for case in suite:
        values = {name: answer.value for name, answer in case.answers.items()}
        if case.kind == "equal-risk":
            assert case.relation == "incomparable" and values["risk_P"] == values["risk_Q"]
        elif case.kind == "stitching":
            assert case.relation == "equivalent"
            assert values["penalty_r"] != values["penalty_swapped"]
        elif case.kind not in ("boundary", "outside"):
            assert case.relation == case.kind


@pytest.mark.parametrize("case", generate("boundary", 4), ids=lambda case: case.id)
def test_the_least_push_takes_a_boundary_case_outside(case):
    push = Fraction(1, 10**40)
    pushed = [
        [(1 - push) * mass + push * (y == loss.index(min(loss))) for y, mass in enumerate(row)]
        for row, loss in zip(case.Q, case.given["loss"])
    ]
    assert dominates(case.P, case.Q) and not dominates(case.P, pushed)


@pytest.mark.parametrize("margin", ["1e-30", "1/7"])
def test_an_outside_case_misses_by_exactly_the_margin(margin):
    for case in generate("outside", 3, signals=5, target_signals=3, margin=margin):
        assert (case.P.shape, case.Q.shape) == ((3, 5), (3, 3))
        assert deficiency(case.P, case.Q).value == Fraction(margin)


def test_a_case_depends_only_on_its_seed_kind_and_number(suite):
    (again,) = generate("outside", 1)
    assert next(case.Q for case in suite if case.id == "outside-1") == again.Q
    assert again.P != generate("outside", 1, seed=1)[0].P


def test_the_claim_file_audits():
    outcomes = audit_text(as_claims(generate(count=1))).outcomes
    assert [(each.id, each.verdict) for each in outcomes] == [(f"{k}-1", "proved") for k in KINDS]


def test_the_json_carries_certificates_about_its_own_pairs(suite):
    for record in json.loads(as_json(suite))["cases"]:
        for name, certificate in record["certificates"].items():
            assert str(check(certificate).value) == record[name]
        forward = check(record["certificates"]["relation"]).fact.forward
        assert (Experiment(record["P"]), Experiment(record["Q"])) == (forward.P, forward.Q)
        assert forward.established() is record["dominates"]


def test_the_pytest_file_passes_exact_code_and_fails_a_tolerance(suite, tmp_path):
    (tmp_path / "suite.py").write_text(as_pytest(suite))
    module = runpy.run_path(str(tmp_path / "suite.py"))
    for test, cases in (("test_dominates", "CASES"), ("test_penalty", "STITCHES")):
        for case in module[cases]:
            module[test](*case.values)
    run = module["test_dominates"]
    run.__globals__["function_under_test"] = lambda P, Q: deficiency(P, Q).value < 1e-7
    with pytest.raises(AssertionError):
        run(*next(case.values for case in module["CASES"] if case.id == "outside-1"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": "boundry"}, "did you mean 'boundary'"),
        ({"count": 0}, "count must be"),
        ({"count": 10**9}, "too many cases"),
        ({"states": 1}, "states must be"),
        ({"signals": 10**6}, "too many signals"),
        ({"margin": "0"}, "margin must lie"),
        ({"margin": "tiny"}, "not a number"),
        ({"kinds": "outside", "states": 2, "margin": "1/2"}, "between 0 and 1/2"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        generate(**options)


def test_the_command_prints_or_writes_by_the_ending(blackwell, tmp_path):
    options = "generate", "--kind", "outside", "--count", 1, "--seed", 3
    assert blackwell(*options).stdout == as_claims(generate("outside", 1, seed=3))
    assert blackwell(*options, "-o", "test_it.py", "--function", "my.code:f").returncode == 0
    assert "from my.code import f as function_under_test" in (tmp_path / "test_it.py").read_text()


def test_the_function_name_cannot_carry_code(blackwell):
    done = blackwell("generate", "--format", "pytest", "--function", "os:getcwd; print(1)")
    assert done.returncode == 2 and "module:name" in done.stderr

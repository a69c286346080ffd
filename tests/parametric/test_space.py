from pathlib import Path

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.claims.prove import prove
from blackwell_exact.parametric import cover

CHANNELS = ["0 <= p <= 1/2", "0 <= e <= 1"]
PLANE = ["p in reals", "q in reals"]


def test_the_cases_come_out_as_expected_with_certificates():
    audit = audit_text((Path(__file__).parents[2] / "cases/parametric.yaml").read_text())
    assert audit.exit_status == 0, audit
    for outcome in audit:
        assert bx.check(outcome.certificate).value is (outcome.verdict == "proved")
    assert audit["erasure-dominance-threshold"].scope == "the whole region"
    assert audit["one-draw-beats-two-noisier"].truth_set.text == "(sqrt(3) - 1)/2 <= e <= 1/2"
    assert audit["swap-costs-a-third"].truth_set.text == "1/3 <= p <= 2/3"
    for name in ("one-draw-beats-two-noisier", "less-noisy-is-dominance"):
        assert [each.verdict for each in audit_text(audit[name].counterexample)] == ["refuted"]


@pytest.mark.parametrize("rival", ["e <= 2*p + 1e-30", "e < 2*p", "e <= 2*p and p != 1/77"])
def test_a_threshold_that_is_wrong_on_a_sliver_is_refuted(rival):
    proof = prove(f"iff(dominates(bec(e), bsc(p)), {rival})", for_all=CHANNELS)
    assert (proof.verdict, proof.scope) == ("refuted", "an exact point of the region")
    assert bx.check(proof.certificate).value is False


@pytest.mark.parametrize("check", ["p*p == 2 and q*q == 3", "p*p + q*q == 4 and p == q"])
def test_an_irrational_point_is_certified(check):
    proof = prove(check, exists=PLANE)
    assert proof and bx.check(proof.certificate).fact.argument.at.polynomial.degree > 1


def test_a_completed_square_needs_no_solver():
    proof = prove("(p - q - 1)**2 + 1/100 > 0", for_all=PLANE)
    assert proof.scope == "the whole region" and bx.check(proof.certificate).value


def test_a_proof_that_rests_on_z3_says_so_and_has_no_certificate():
    motzkin = "p**4*q**2 + p**2*q**4 - 3*p**2*q**2 + 1"
    proof = prove(f"{motzkin} >= 0", for_all=PLANE)
    assert proof and "z3" in proof.scope and proof.certificate is None
    assert not prove(f"{motzkin} > 0", for_all=PLANE)


def test_an_unfinished_proof_is_open(monkeypatch):
    monkeypatch.setattr(cover, "COVER_PIECES", 1)
    assert prove("p*q <= 1", for_all=["0 <= p <= 1", "0 <= q <= 1"]).verdict == "open"


def test_a_pole_in_the_region_is_an_error_with_its_place():
    with pytest.raises(bx.InputError, match=r"cannot be evaluated at p = .*divides by zero"):
        prove("(p - 3*q)/(p - 3*q) == 1", for_all=["1 < p < 2", "0 < q < 1"])


def test_an_empty_region_is_an_error():
    with pytest.raises(bx.InputError, match="nothing meets"):
        prove("p > q", for_all=["0 < p < 1", "q > 1"], assume="q < p")


inequalities = st.tuples(
    st.lists(st.integers(-2, 2), min_size=5, max_size=5), st.sampled_from(["<", "<=", "!="])
).map(
    lambda each: "({})*p + ({})*q + ({})*p*q + ({})*p*p {} {}".format(
        *each[0][:4], each[1], each[0][4]
    )
)


@settings(max_examples=25)
@given(inequalities, inequalities, inequalities)
def test_verdicts_agree_with_z3(a, b, c):
    names = {"p": z3.Real("p"), "q": z3.Real("q")}
    solver = z3.SolverFor("QF_NRA")
    solver.add(*[eval(text, names) for text in ("p >= 0", "p <= 1", "q > 0", a, b, c)])
    proof = prove(f"{a} and {b} and {c}", exists=["0 <= p <= 1", "q > 0"])
    assert bool(proof) == (solver.check() == z3.sat)

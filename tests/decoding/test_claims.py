"""The decoding words of the claim language."""

import json

import pytest

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.kernel.reading import decode

LET = {
    "X": "[[1, 0, 2], [0, 1, 1], [-1, 2, 0], [2, -1, 0], [-2, -2, 1]]",
    "Y": "[[1, 1, 0], [2, 0, 3], [-1, 1, 1], [0, -3, 1], [-2, 1, 0]]",
    "z": "[1, 0, 0, 0, 0]",
    "doubling": "[[0, 2, 0], [2, 0, 0], [0, 0, 2]]",
    "outcomes": "[[0, -1], [0, 1], [1, -1], [1, 1]]",
    "coin": "uniform(-1, 1)",
    "bit": "bernoulli(1/4)",
}


def judge(check, **more):
    claims = {"let": LET, "claims": [{"id": "it", "check": check, **more}]}
    return audit_text(json.dumps(claims)).outcomes[0]


@pytest.mark.parametrize(
    "check",
    [
        "0 < cka(X, Y) < cca(X, Y) < 1",
        "gulp(X, Y, ridge=1/3) == gulp(Y, X, 1/3)",
        "mean_alignment(X, Y, 'ensd') == ensd(X, Y)",
        "readout_distance(X, Y, z)**2 == mean_squared_distance(X, Y, tasks=z)",
        "cka(bit, (bit, coin))**2 == 9/265",
        "cka(bit, (bit, coin)) == cka([0, 0, 1, 1], outcomes, weights=[3, 3, 1, 1])",
        "alignment(bit, (bit, coin), bit + coin, regulariser(1, 0)) == 3/16",
        "mean_alignment(bit, bit, regulariser(1, 0), labels=bit) == 3/16",
        "participation_ratio((coin, uniform(-1, 1))) == 2",
    ],
)
def test_rational_measures_have_certificates(check):
    outcome = judge(check)
    assert (outcome.verdict, outcome.scope) == ("proved", "this instance"), outcome.explanation
    assert decode(json.loads(json.dumps(outcome.certificate))).check() is True


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("procrustes(X @ doubling, Y @ doubling) == 2*bures(X, Y)", "proved"),
        ("procrustes(X, Y) + 1e-300 <= procrustes(Y, X)", "refuted"),
        ("procrustes(bit, coin)**2 == 19/16", "proved"),
        ("largest_readout_distance(bit, coin) == 1", "proved"),
        ("-1 < debiased_cka(X, Y) < cka(X, Y)", "proved"),
        ("covariance(bit) == [[3/16]]", "proved"),
        ("min(procrustes(X, Y), sqrt(2)) == abs(-sqrt(2))", "proved"),
    ],
)  # fmt: skip
def test_the_scope_says_when_the_checker_cannot_recheck(check, verdict):
    outcome = judge(check)
    assert outcome.verdict == verdict, outcome.explanation
    assert "not rechecked by the standard-library checker" in outcome.scope
    assert outcome.certificate is None


def test_an_equality_past_the_limit_leaves_the_claim_open():
    terms = "sum(procrustes([{0}*n, -{0}*n, 0], [0, {0}, -{0}]) for n in range(2, 40))"
    assert judge(f"{terms.format(2)} == 2*{terms.format(1)}").verdict == "open"


def test_a_search_over_matrices_finds_a_counterexample():
    space = "nondegenerate(matrices(rows=3, columns=2, values=[0, 1]))"
    outcome = judge("cka(A, B) == cca(A, B)", for_all=[f"A in {space}", f"B in {space}"])
    assert outcome.verdict == "refuted"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("cka(X, [1, 1, 1, 1, 1]) == 0", "Y is constant"),
        ("cka(X, coin) == 0", "mix with no matrices"),
        ("readout_kernel(coin) == [[1]]", "needs matrices"),
        ("debiased_cka(coin, bit) == 0", "no weights"),
        ("alignment(X, Y, X) == 0", "one number for each sample"),
        ("eigenvalues([[0, 1], [0, 0]])[0] == 0", "symmetric"),
        ("log(procrustes(X, Y)) > 0", "'log' does not apply"),
        ("procrustes(X, Y) // 1 == 1", "'//' does not apply"),
        ("cka(X, Y, centre=None) > 0", "True or False"),
        ("procrustes(X, Y, centre=-1/2) > 0", "True or False"),
        ("procrustes(X, Y, H=[[1, 2], [3]]) > 0", "the regulariser of Y"),
        ("trace(X) == 0", "square"),
        ("1 / (procrustes(X, Y) - bures(Y, X)) > 0", "zero"),
        ("dominates(bsc(procrustes(X, Y) / 10), bsc(1/2))", "in bsc(procrustes"),
    ],
)
def test_misuse_is_an_error(check, message):
    outcome = judge(check)
    assert outcome.verdict == "error"
    assert message in " ".join(outcome.explanation)


def test_a_real_parameter_is_not_taken_for_a_number():
    outcome = judge("cka([0, 1, e], [0, 1, 2]) <= 1", for_all="0 <= e <= 1")
    assert outcome.verdict in ("error", "open")


def test_a_certificate_cannot_hide_further_columns_of_weights():
    honest = json.dumps(judge("cka([0, 1, 3], [0, 1, 3], weights=[1, 1, 1]) == 1").certificate)
    forged = honest.replace("weights=[1, 1, 1]", "weights=[[1, 5], [1, 7], [1, 0]]")
    with pytest.raises(bx.InvalidCertificate, match="one number for each sample"):
        bx.check(json.loads(forged))

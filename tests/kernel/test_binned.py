from dataclasses import replace

import pytest

from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.kernel.reading import decode
from blackwell_exact.kernel.rules.curves import CurveGap
from blackwell_exact.kernel.rules.neural import BinnedSamples, HashedFile
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.deficiency import deficiency
from blackwell_exact.order.dominance import compare, dominates
from blackwell_exact.risk.bayes import optimal_rule

A, B = ((4, 0), (0, 4)), ((3, 1), (1, 3))
P, Q = Experiment.from_counts(A), Experiment.from_counts(B)
FINDINGS = compare(P, Q).fact, deficiency(Q, P).fact, dominates(Q, P).fact
GOOD = BinnedSamples((HashedFile("A.npy", "0f" * 32),), "signs", ("cat", "dog"), A, B, FINDINGS)


def test_it_establishes_its_first_finding_and_states_them_all():
    fact = decode(encode(GOOD))
    assert fact.established() == "dominates"
    assert "A to B is 'dominates'; the deficiency d(B, A) is 1/4; B does not" in fact.statement()
    assert "0f" * 32 in fact.statement()


def test_it_takes_a_deficiency_read_from_curves():
    fact = replace(GOOD, findings=(CurveGap(Q, P, Q[0][1]),))
    assert fact.established() == Q[0][1] and "d(B, A) is 1/4" in fact.statement()


def test_a_name_cannot_add_a_line_to_the_statement():
    forged = replace(GOOD, files=(HashedFile("a\nb", "0" * 64),), binning="c\nd")
    assert forged.statement().count("\n") == 2


def test_it_shows_the_counts_and_says_that_they_are_taken_on_trust():
    last = GOOD.statement().splitlines()[-1]
    assert last.startswith("not confirmed") and "[4 0; 0 4] for A and [3 1; 1 3] for B" in last


def test_a_weighted_deficiency_shows_its_prior():
    fact = replace(GOOD, findings=(deficiency(Q, P, prior=[1, 0]).fact,))
    assert "d(B, A) under the prior [1 0] is 0" in fact.statement()


def test_counts_too_long_for_str_are_stated():
    a, b = (tuple(tuple(n * 10**4300 for n in row) for row in rows) for rows in (A, B))
    assert "for ~8.000000000e+4300 samples" in replace(GOOD, a=a, b=b).statement()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"files": (HashedFile("A.npy", "0f" * 32 + "\n"),)}, "hex digits"),
        ({"labels": ("cat",)}, "labels do not match"),
        ({"a": ((8, 0), (0, 4))}, "different numbers of samples"),
        ({"a": ((0, 0), (0, 0)), "b": ((0, 0), (0, 0))}, "no samples"),
        ({"a": ((-4, 0), (0, 4)), "b": ((-3, -1), (1, 3))}, "no samples"),
        ({"a": (), "b": (), "labels": ()}, "labels do not match"),
        ({"a": ((5, -1), (0, 4))}, "other experiments"),
        ({"a": ((4, 0), (0, 4, 0))}, "other experiments"),
        ({"b": ((2, 2), (1, 3))}, "other experiments"),
        ({"findings": ()}, "no findings"),
        ({"findings": (optimal_rule(P).fact,)}, "wrong kind"),
        ({"findings": (*FINDINGS, dominates(P, P).fact)}, "other experiments"),
        ({"findings": (FINDINGS[0], replace(FINDINGS[1], deficiency=P[0][1]))}, "gap"),
    ],
)
def test_corruption_is_refused(change, message):
    with pytest.raises(InvalidCertificate, match=message):
        decode(encode(replace(GOOD, **change))).check()

"""Forged facts about information and real numbers."""

from dataclasses import replace
from fractions import Fraction as F

import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.arithmetic import INFINITY, calculate
from blackwell_exact.kernel.rules.information import OfVariables
from blackwell_exact.kernel.rules.reals import OverReals
from blackwell_exact.model.matrix import UserMatrix as M

P, X = bx.bsc("1/10"), bx.uniform(0, 1)
divergence, measure = bx.renyi(*P, 2).fact, bx.mutual_information(P).fact
listed, chain = bx.optimal_rule(P, rules=[P]).fact, bx.markov(X, X, X).fact
garbling = bx.dominates(P, bx.bsc(1 / bx.exp(1))).certificate["fact"]
HALVES = (F(1, 2), F(1, 2))


def with_entry(text):
    return OverReals(garbling | {"garbling": [[text, "0"], ["0", "1"]]})


FORGED = [
    (replace(divergence, laws=M("1 0")), "two laws"),
    (replace(divergence, laws=M("1 0; 1 1")), "sum to 1"),
    (replace(divergence, order=F(-1)), "order is negative"),
    (replace(measure, P=M("1 1; 1 0")), "sum to 1"),
    (replace(measure, prior=(F(1),)), "prior has 1"),
    (replace(listed, loss=M("0 1")), "loss has 1"),
    (replace(listed, rules=()), "do not fit"),
    (replace(listed, rules=(M("1; 1"),)), "do not fit"),
    (replace(listed, rules=(M("0 0; 0 0"),)), "of a rule"),
    (replace(chain, name="entropy"), "do not list"),
    (replace(chain, outcomes=((0, 0, 0), (0, 0, 0, 1))), "do not list"),
    (OfVariables("entropy", ((0, 0), (0, 0)), HALVES), "listed twice"),
    (replace(chain, masses=(F(1), F(1))), "sum to 1"),
    (with_entry("1"), "not Q"),
    (with_entry("exp(1)"), "sum to 1"),
    (with_entry("min(1, 1)"), "not a real number"),
    (with_entry("t"), "not a real number"),
    (with_entry("1 +"), "not a real number"),
    (with_entry("log(0)"), "no logarithm"),
    (with_entry("(-1)**(1/3)"), "must be whole"),
    (with_entry("0**(-1/3)"), "divides by zero"),
]


@pytest.mark.parametrize(("fact", "reason"), FORGED, ids=[reason for _, reason in FORGED])
def test_a_forged_fact_is_refused(fact, reason):
    with pytest.raises(bx.InvalidCertificate, match=reason):
        replace(fact).check()


def test_infinities_do_not_cancel():
    with pytest.raises(bx.InvalidCertificate, match="no value"):
        calculate("-", [INFINITY, INFINITY])


def with_argument(proof, **changes):
    certificate = proof.certificate
    return certificate | {"argument": certificate["argument"] | changes}


def reworded(proof, check):
    return proof.certificate | {"wording": proof.certificate["wording"] | {"check": [check]}}


def test_a_crossing_must_be_one():
    proof = bx.prove("exp(p) == 2", exists="0 < p < 1")
    for certificate, reason in [
        (with_argument(proof, lower="7/10", upper="8/10"), "not proved"),
        (with_argument(proof, lower="7/10", upper="6/10"), "an interval"),
        (reworded(proof, "exp(p) == 2 and exp(p) == 2 + 1e-20*p"), "not proved"),
    ]:
        with pytest.raises(bx.InvalidCertificate, match=reason):
            bx.check(certificate)


def test_every_case_must_be_ruled_out():
    proof = bx.prove("exp(p*q) + q < 4", for_all=["0 <= p <= 1", "0 <= q <= 1"])
    assert proof.certificate["argument"]["kind"] == "by-cases"
    with pytest.raises(bx.InvalidCertificate, match="not proved"):
        bx.check(reworded(proof, "exp(p*q) + q < 3.718"))
    refuted = bx.prove("p < 1/2", for_all="0 < p < 1").certificate
    with pytest.raises(bx.InvalidCertificate, match="against the verdict"):
        bx.check(refuted | {"argument": {"kind": "by-cases", "within": refuted["argument"]}})

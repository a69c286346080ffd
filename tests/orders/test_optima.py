"""The convex optima, against closed forms, cvxpy and the identities between them."""

import random
from fractions import Fraction as F

import cvxpy as cp
import numpy as np
import pytest

import blackwell_exact as bx
from blackwell_exact.lp.solvers import solve_convex
from tests.orders.samples import experiment, information, pairs, rechecked


def least(objective, constraints):
    problem = cp.Problem(cp.Minimize(objective / np.log(2)), constraints)
    assert solve_convex(problem, "CLARABEL")
    return pytest.approx(problem.value, abs=1e-6)


@pytest.mark.parametrize("shape", [(2, 2), (3, 5), (6, 3), (6, 6), (20, 20)])
def test_capacity_is_attained_and_no_prior_beats_it(shape):
    rng = random.Random(0)
    for most in (1, 3, 50):
        found = bx.capacity(P := experiment(rng, *shape, most))
        assert bx.check(found.certificate).value == found.value
        assert information(P, np.array(found.prior, float)) == pytest.approx(
            float(found), abs=1e-10
        )
        others = np.random.default_rng(0).dirichlet([0.5] * len(P), 2000)
        assert information(P, others).max() <= float(found) + 1e-10


def test_capacities_in_closed_form():
    assert bx.capacity(bx.erasure(4, "1/4")).value == F(3, 2)
    assert bx.capacity(bx.blank(3)).value == 0
    assert bx.capacity(bx.bsc("1/7")) == 1 - bx.entropy(["1/7", "6/7"])
    truth = bx.log2(1 + F(7, 10) * bx.exp(bx.log("3/10") * F(3, 7)))
    found = bx.capacity(bx.z_channel("3/10"), width="1e-60")
    assert found.lower < truth < found.upper <= found.lower + F(1, 10**60)


def test_a_comparison_tightens_the_bounds_but_not_for_ever():
    found = bx.capacity(P := bx.z_channel("3/10"))
    close = bx.capacity(P, width="1e-50").lower
    assert bx.check((found > close - F(1, 10**35)).certificate).value
    assert not found > close + F(1, 10**35)
    with pytest.raises(bx.Undecided):
        found > close  # noqa: B015
    with pytest.raises(bx.InputError, match="from 1e-100 up"):
        bx.capacity(P, width=0)


def test_kl_deficiencies_agree_with_cvxpy():
    rng = random.Random(1)
    for k, n, prior in [(2, 3, None), (3, 3, "uniform"), (4, 2, None), (3, 4, ["1/3", 0, "2/3"])]:
        P, Q = experiment(rng, k, n), experiment(rng, k, n)
        weights = prior and np.array(bx.DecisionProblem(P, prior).prior, float)
        for function, K in ((bx.kl_deficiency, (n, n)), (bx.input_kl_deficiency, (k, k))):
            K, p = cp.Variable(K, nonneg=True), P.to_numpy()
            image = p @ K if function is bx.kl_deficiency else K @ p
            errors = cp.sum(cp.rel_entr(Q.to_numpy(), image), axis=1)
            truth = least(weights @ errors if prior else cp.max(errors), [cp.sum(K, axis=1) == 1])
            assert float(rechecked(function(P, Q, prior))) == truth


def test_unique_information_agrees_with_cvxpy():
    rng = random.Random(2)
    for k, n, m in [(2, 3, 3), (3, 2, 3), (4, 3, 3)]:
        P, Q = experiment(rng, k, n), experiment(rng, k, m)
        tables = [cp.Variable((n, m), nonneg=True) for _ in range(k)]
        margins = [
            cp.sum(table, axis=axis) == law
            for axis, E in ((1, P), (0, Q))
            for table, law in zip(tables, E.to_numpy())
        ]
        both = sum(cp.sum(cp.rel_entr(table, sum(tables) / k)) for table in tables) / k
        found = rechecked(bx.unique_information(P, Q))
        assert float(found + bx.mutual_information(Q)) == least(both, margins)
        assert bx.mutual_information(found.joint) - bx.mutual_information(Q) <= found.upper


def test_the_optima_vanish_under_their_orders_and_obey_their_bounds():
    for P, Q in pairs(24, seed=3):
        gap, lacked = bx.kl_deficiency(P, Q), bx.unique_information(Q, P)
        assert (gap == 0) == bx.dominates(P, Q) == (lacked == 0)
        assert gap * bx.log(2) >= 2 * bx.deficiency(P, Q).value ** 2  # Pinsker's inequality
        lead = bx.mutual_information(P) - bx.mutual_information(Q)
        assert abs(bx.unique_information(P, Q) - lacked - lead) < "1e-9"
        assert not bx.more_capable(P, Q) or bx.capacity(P) + "1e-9" > bx.capacity(Q)


def test_a_signal_that_no_mixture_gives_costs_infinitely_unless_it_has_no_weight():
    P, Q = "1/2 1/2 0; 1/4 3/4 0", "9/10 1/10 0; 0 1/2 1/2"
    assert float(bx.input_kl_deficiency(P, Q)) == np.inf
    found = bx.input_kl_deficiency(P, Q, [1, 0])
    assert abs(found - bx.kl(["9/10", "1/10"], ["1/2", "1/2"])) < "1e-9"


def test_names_are_matched():
    P = bx.Experiment("1 0; 1/4 3/4", states=["a", "b"])
    Q = bx.Experiment("1/2 1/2; 1 0", states=["b", "a"])
    assert bx.kl_deficiency(P, Q, {"b": "1/3", "a": "2/3"}).value == 0
    assert bx.unique_information(Q, P).value == 0
    assert bx.capacity(Q).prior.states == ("b", "a")


def test_real_entries_and_tiny_ones():
    private = bx.truncated_geometric(3, bx.exp(-1))
    rounded = bx.truncated_geometric(3, "0.367879441171")
    assert abs(bx.capacity(private) - bx.capacity(rounded)) < "1e-9"
    tiny = F(1, 10**400)
    P = bx.Experiment([[1 - tiny, tiny], ["3/10", "7/10"]])
    for function in (bx.kl_deficiency, bx.input_kl_deficiency, bx.unique_information):
        assert abs(function(P, bx.bsc(0.2)) - function(bx.z_channel(0.3), bx.bsc(0.2))) < "1e-9"


def test_a_claims_certificate_must_hold_bounds_as_tight_as_the_claim_asks():
    claim = "claims:\n- id: a\n  check: capacity(z_channel(3/10), width=1e-12) > 0"
    (outcome,) = bx.audit_text(claim).outcomes
    certificate = outcome.certificate
    assert bx.check(certificate).value
    certificate["answers"][0]["fact"]["prior"] = ["3/5", "2/5"]
    with pytest.raises(bx.InvalidCertificate, match="wider than was asked"):
        bx.check(certificate)


def test_a_prior_that_all_but_ignores_some_states():
    rng, rare = random.Random(5), F(1, 10**6)
    for _ in range(4):
        P, Q, prior = (
            experiment(rng, 3, 4, 50),
            experiment(rng, 3, 4, 50),
            [rare, rare, 1 - 2 * rare],
        )
        lead = bx.mutual_information(P, prior) - bx.mutual_information(Q, prior)
        own, rival = bx.unique_information(P, Q, prior), bx.unique_information(Q, P, prior)
        assert abs(own - rival - lead) < "1e-9"

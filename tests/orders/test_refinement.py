import random

import pytest

import blackwell_exact as bx
from blackwell_exact.information.refinement import max_case_dominates, privacy_dominates
from tests.orders.samples import experiment, pairs, rechecked


def test_each_order_implies_the_next_and_none_the_one_before():
    seen = set()
    for P, Q in [*pairs(60), (bx.bec("9/10"), bx.bsc("1/10"))]:
        orders = bx.dominates, max_case_dominates, privacy_dominates
        seen.add(tuple(rechecked(order(P, Q)).value for order in orders))
    assert seen == {(False,) * (3 - held) + (True,) * held for held in range(4)}


def test_agrees_with_qif():
    qif = pytest.importorskip("qif")
    for P, Q in pairs(60, seed=1):
        A, B = (bx.minimal(each).to_numpy() for each in (P, Q))  # qif divides by each column's sum
        assert max_case_dominates(P, Q).value == qif.refinement.max_refined_by(A, B)
        assert privacy_dominates(P, Q).value == qif.refinement.priv_refined_by(A, B)


def test_the_bet_pays_only_under_the_second_experiment():
    P, Q = bx.bsc("1/10"), bx.bec("9/10")
    bet = max_case_dominates(P, Q).bet

    def best_gain(E):
        return max(sum(p * gain for p, gain in zip(each.belief, bet)) for each in bx.posteriors(E))

    assert best_gain(P) <= 0 < best_gain(Q)
    assert P @ max_case_dominates(P, bx.bsc("1/4")).mixing == bx.bsc("1/4")


def test_large_experiments():
    rng = random.Random(2)
    P = experiment(rng, 6, 70, most=100)
    assert rechecked(max_case_dominates(P, bx.garble(P, experiment(rng, 70, 60))))
    assert not rechecked(max_case_dominates(P, experiment(rng, 6, 60, most=100)))


def test_privacy_names_the_exposed_states():
    geometric, response = bx.truncated_geometric(3, "1/2"), bx.randomised_response(3, "1/2")
    assert privacy_dominates(geometric, response)
    assert privacy_dominates(response, geometric).exposed == (0, 2)
    assert "infinite" in repr(privacy_dominates(bx.bsc("1/10"), bx.bec("9/10")))

import random
from fractions import Fraction as F

import pytest
import z3

import blackwell_exact as bx
from blackwell_exact.risk.bayes import minimax_risk, value_of_information
from tests.orders.samples import experiment, pairs, rechecked


def minimax_by_z3(P, loss):
    optimiser, worst = z3.Optimize(), z3.Real("worst")
    rule = [z3.RealVector(f"rule{x}", len(loss[0])) for x in range(P.shape[1])]
    optimiser.add([z3.And(z3.Sum(row) == 1, *[chance >= 0 for chance in row]) for row in rule])
    for law, losses in zip(P, loss):
        terms = [z3.RealVal(p * l) * c for p, row in zip(law, rule) for l, c in zip(losses, row)]
        optimiser.add(z3.Sum(terms) <= worst)
    optimiser.minimize(worst)
    assert optimiser.check() == z3.sat
    return optimiser.model()[worst].as_fraction()


def test_minimax_risk_agrees_with_z3():
    rng = random.Random(0)
    for P, _ in pairs(20, states=(1, 4), signals=(1, 5)):
        loss = [[F(rng.randint(-4, 4), rng.randint(1, 3)) for _ in range(3)] for _ in P]
        answer = rechecked(minimax_risk(P, loss=loss))
        assert answer.value == minimax_by_z3(P, loss)
        assert answer.value == bx.bayes_risk(P, loss=loss, prior=answer.prior)


def test_a_minimax_rule_may_toss_a_coin():
    answer = minimax_risk(bx.z_channel("1/2"))
    assert (answer.value, answer.rule) == (F(1, 3), "2/3 1/3; 0 1")


def test_minimax_risk_of_a_large_experiment():
    P = experiment(random.Random(1), 8, 100, most=100)
    assert bx.bayes_risk(P) < rechecked(minimax_risk(P)).value < F(7, 8)


def test_garbling_never_helps():
    for P, Q in list(pairs(18, seed=2))[1::3]:
        assert minimax_risk(P).value <= minimax_risk(Q).value
        assert value_of_information(P).value >= rechecked(value_of_information(Q)).value >= 0


def test_the_value_of_information_runs_from_nothing_to_the_blind_risk():
    problem = bx.DecisionProblem([[0, 3], [10, 1]], ["9/10", "1/10"])
    assert value_of_information(bx.blank(2), problem).value == 0
    perfect = value_of_information(bx.perfect(2), problem)
    assert (perfect.blind_risk, perfect.value) == (1, F(9, 10))
    with pytest.raises(bx.InputError, match="3 states"):
        value_of_information(bx.perfect(3), problem)

import random
from fractions import Fraction as F
from functools import partial
from itertools import product

import numpy as np
import pytest
import z3

import blackwell_exact as bx
from blackwell_exact.information.less_noisy import _by_halving, less_noisy
from blackwell_exact.kernel.rules.less_noisy import Overlaps
from blackwell_exact.order.curves import best_power, hockey_stick, join, meet, testing_curve
from tests.orders.samples import experiment, pairs, rechecked

PAIRS = list(pairs(30, states=(2, 2), signals=(1, 5)))


def chance(law, test):
    return sum(p * t for p, t in zip(law, test))


def test_the_curve_is_reached_and_never_beaten():
    for P, _ in PAIRS:
        curve = rechecked(testing_curve(P))
        tests = {(chance(P[0], t), chance(P[1], t)) for t in product((0, 1), repeat=P.shape[1])}
        assert set(curve.corners) <= tests
        assert all(power <= curve.power(size) for size, power in tests)
        for size in (0, F(1, 3), 1):
            best = rechecked(best_power(P, size))
            assert chance(P[0], best.rejections) <= size
            assert chance(P[1], best.rejections) == best.value == 1 - curve.trade_off(size)


def test_the_area_under_the_curve():
    areas = [testing_curve(P).area for P in (bx.blank(2), bx.bsc("1/4"), bx.perfect(2))]
    assert areas == [F(1, 2), F(3, 4), 1]


@pytest.mark.parametrize("gamma", [0, F(1, 2), 1, F(7, 3)])
def test_hockey_stick_is_the_best_event(gamma):
    for P, _ in PAIRS[:12]:
        events = product((0, 1), repeat=P.shape[1])
        best = max(chance(P[0], event) - gamma * chance(P[1], event) for event in events)
        answer = rechecked(hockey_stick(P, gamma))
        assert answer.value == best == sum(P[0, x] - gamma * P[1, x] for x in answer.event)


def test_two_states_may_be_chosen_from_more():
    P = bx.Experiment("1 0; 1/2 1/2; 1/4 3/4", states=["a", "b", "c"])
    assert hockey_stick(P, 2, states=["c", "a"]).value == F(3, 4)
    for call in (testing_curve, lambda P: meet(P, P)):
        with pytest.raises(bx.InputError, match="needs two states, not 3"):
            call(P)
    with pytest.raises(bx.InputError, match="at least 0"):
        hockey_stick(bx.bsc(0), -1)


def test_meet_and_join_are_the_greatest_and_least_bounds():
    others = [P for P, _ in PAIRS[:10]]
    for P, Q in PAIRS[:18]:
        low, high = meet(P, Q), join(P, Q)
        rechecked(low.proof), rechecked(high.proof)
        for R in [*others, low, high]:
            assert bx.dominates(low, R).value == all(bx.dominates(E, R) for E in (P, Q))
            assert bx.dominates(R, high).value == all(bx.dominates(R, E) for E in (P, Q))


def less_noisy_by_z3(P, Q):
    """The Fisher information about the prior, which is how concavity of I_P - I_Q shows."""
    t, solver = z3.Real("t"), z3.Solver()

    def fisher(E):
        columns = [(z3.RealVal(p), z3.RealVal(q)) for p, q in zip(*E) if p + q]
        return z3.Sum([(p - q) * (p - q) / (p + t * (q - p)) for p, q in columns])

    solver.add(t > 0, t < 1, fisher(P) < fisher(Q))
    return solver.check() == z3.unsat


def test_less_noisy_agrees_with_z3():
    for P, Q in pairs(24, states=(2, 2), signals=(2, 3), seed=1):
        answer = rechecked(less_noisy(P, Q))
        assert answer.value == less_noisy_by_z3(P, Q) == (answer.prior is None)


@pytest.mark.parametrize("p", [F(1, 10), F(1, 3)])
def test_the_threshold_between_erasures_and_flips_is_sharp(p):
    edge, hair = 4 * p * (1 - p), F(1, 10**40)
    verdicts = [rechecked(less_noisy(bx.bec(e), bx.bsc(p))).value for e in (edge, edge + hair)]
    assert verdicts == [True, False]


def test_many_signals_are_settled_by_tangents():
    rng = random.Random(2)
    P, Q = (
        bx.mixture([each, experiment(rng, 2, 100, most=1000)], ["9/10", "1/10"])
        for each in (bx.bec("3/10"), bx.bsc("1/10"))
    )
    assert not bx.dominates(P, Q)
    assert isinstance(rechecked(less_noisy(P, Q)).fact.proof, tuple)
    assert rechecked(less_noisy(Q, P)).prior is not None
    assert rechecked(less_noisy(P, bx.garble(P, experiment(rng, P.shape[1], 20))))


def test_what_both_experiments_share_does_not_hide_a_touching_point():
    shared = bx.copies(bx.bsc("1/100"), 30)
    assert less_noisy(*(bx.mixture([each, shared]) for each in (bx.bec("9/25"), bx.bsc("1/10"))))


def test_tangents_agree_with_sturms_theorem():
    for P, Q in pairs(30, states=(2, 2), signals=(3, 5), seed=3):
        overlaps = Overlaps(P, Q)
        assert _by_halving(P, Q, overlaps).check() == overlaps.never_cross()


def test_an_array_of_sizes_gives_an_array():
    curve = testing_curve(bx.bsc("1/4"))
    grid = np.linspace(0, 1, 98).reshape(2, 49)
    expected = np.interp(grid, [0, 1 / 4, 1], [0, 3 / 4, 1])
    assert curve.power(grid).dtype == float and curve.power(grid) == pytest.approx(expected)
    assert curve.trade_off(grid) == pytest.approx(1 - expected)
    assert curve.power(["1/12", 0.1, 1]).tolist() == [F(1, 4), F(3, 10), 1]
    assert curve.trade_off(np.float64(0.1)) == F(7, 10)
    for bad, message in ([0.5, 1.5], "between 0 and 1"), ([0.5, np.nan], "not a finite"):
        with pytest.raises(bx.InputError, match=message):
            curve.power(np.array(bad))


def test_the_user_must_have_said_which_state_is_first():
    label = bx.points("well", "sick", "sick")
    P = bx.about(label, bx.points(0, 0, 1))
    for question in (testing_curve, partial(best_power, size=0), partial(hockey_stick, gamma=2)):
        with pytest.raises(bx.InputError, match=r"which state is first.*states=\[first, second\]"):
            question(P)
    assert best_power(P, 0, states=["well", "sick"]) == F(1, 2)
    assert best_power(P, 0, states=["sick", "well"]) == 0
    with pytest.raises(bx.InputError, match=r"needs two states, not 3$"):
        meet(bx.perfect(3), bx.perfect(3))


def test_the_meet_of_curves_that_cross_at_every_corner():
    fine = [list(range(1, 122)), [x * x for x in range(121, 0, -1)]]
    P, Q = (
        bx.Experiment.from_counts(
            [[sum(r[max(i, 0) : i + 2]) for i in range(start, 121, 2)] for r in fine]
        )
        for start in (0, -1)
    )
    both, sizes = meet(P, Q), [F(i, 500) for i in range(501)]
    lower = np.minimum(testing_curve(P).power(sizes), testing_curve(Q).power(sizes))
    assert both.shape[1] > 100 and (testing_curve(both).power(sizes) == lower).all()

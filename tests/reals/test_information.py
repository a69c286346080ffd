import math
import random
from collections import Counter
from fractions import Fraction as F
from itertools import pairwise, permutations

import pytest

import blackwell_exact as bx
from blackwell_exact.information.entropy import entropy, mutual_information
from tests.orders.samples import pairs, rechecked


def in_floats(P):
    totals = [sum(column) / len(P) for column in zip(*P)]
    return sum(p / len(P) * math.log2(p / q) for row in P for p, q in zip(row, totals) if p)


def test_agrees_with_floats_and_with_data_processing():
    for P, Q in pairs(24):
        own, rival = mutual_information(P), mutual_information(Q)
        assert float(own) == pytest.approx(in_floats(P), abs=1e-12)
        assert own.bounds(30).lower <= own.bounds(60).lower <= own.bounds(30).upper
        if abs(in_floats(P) - in_floats(Q)) > 1e-9:
            assert rechecked(own > rival).value == (in_floats(P) > in_floats(Q))
        if bx.dominates(P, Q):
            assert own >= rival


def test_equality_is_exact():
    assert rechecked(mutual_information(bx.bec("1/3")) == F(2, 3)).equal
    assert rechecked(mutual_information(bx.bsc("1/5")) == 1 - entropy(["1/5", "4/5"]))
    assert rechecked(entropy([F(1, 6)] * 6) == entropy([F(1, 3)] * 3) + 1)
    assert rechecked(entropy([F(1, 4)] * 4) == entropy([F(1, 2), *[F(1, 8)] * 4]))
    assert not mutual_information(bx.blank(3)) and not mutual_information(bx.bsc("1/5"), [0, 1])


def test_information_adds_over_independent_channels():
    for P, Q in pairs(6, seed=1):
        both = [[a * b for a in p for b in q] for p in P for q in Q]
        total = mutual_information(P) + mutual_information(Q)
        assert rechecked(mutual_information(both) == total)
        assert (mutual_information(both) <= total) and not (mutual_information(both) < total)


def test_a_difference_far_below_floats_is_seen():
    own, rival = (mutual_information(bx.bsc(F(1, 4) + shift)) for shift in (0, F(1, 10**100)))
    assert float(own) == float(rival)
    assert rechecked(own > rival) and (own != rival) and not (own / 2 <= rival * "1/2")
    assert float(own - rival) == pytest.approx(math.log2(3) * 1e-100)


def laws(count, size=4, seed=0):
    draw = random.Random(seed)
    for _ in range(count):
        rows = [[draw.choice([0, 1, 2, 3, 7]) for _ in range(size - 1)] + [1] for _ in range(2)]
        yield bx.Experiment.from_counts([draw.sample(row, size) for row in rows])


def test_divergences_agree_with_their_definitions():
    for p, q in laws(40):
        both = [(float(a), float(b)) for a, b in zip(p, q)]
        misses = any(a and not b for a, b in both)
        shared = [(a, b) for a, b in both if a and b]
        kl = math.inf if misses else sum(a * math.log2(a / b) for a, b in shared)
        assert float(bx.kl(p, q)) == pytest.approx(kl, abs=1e-12) == float(bx.renyi(p, q, 1))
        chi = math.inf if misses else sum((a - b) ** 2 / b for a, b in both if b)
        assert float(bx.chi_squared(p, q)) == pytest.approx(chi)
        assert float(bx.total_variation(p, q)) == pytest.approx(
            sum(abs(a - b) for a, b in both) / 2
        )
        affinity = sum(math.sqrt(a * b) for a, b in both)
        assert float(bx.squared_hellinger(p, q)) == pytest.approx(1 - affinity, abs=1e-12)
        if shared:
            third = math.log2(sum(a ** (1 / 3) * b ** (2 / 3) for a, b in shared)) * -1.5
            assert float(bx.renyi(p, q, "1/3")) == pytest.approx(third, abs=1e-12)


def test_divergences_obey_their_theorems_exactly():
    for p, q in laws(25, seed=1):
        rising = [bx.renyi(p, q, order) for order in (0, "1/2", 1, "3/2", 2, math.inf)]
        assert all(a <= b for a, b in pairwise(rising))
        assert rechecked(rising[4] == bx.log2(1 + bx.chi_squared(p, q)))
        hellinger, distance = bx.squared_hellinger(p, q), bx.total_variation(p, q)
        assert hellinger <= distance <= bx.sqrt(hellinger * (2 - hellinger))
        assert rechecked(bx.kl(p, q) * bx.log(2) >= 2 * distance**2)
        assert hellinger == 1 or rechecked(rising[1] == -2 * bx.log2(1 - hellinger))


def test_laws_are_matched_by_name():
    P = bx.Experiment("1/4 3/4; 1 0", signals=["up", "down"])
    assert (
        bx.kl(P[0], ["1/4", "3/4"]) == 0 == bx.kl({"a": "1/4", "b": "3/4"}, {"b": 0.75, "a": 0.25})
    )
    assert bx.total_variation(bx.uniform(0, 1), bx.uniform(1, 2)) == F(1, 2)
    assert bx.kl(bx.uniform(1, 0, 0), bx.uniform(0, 0, 1)) == 0
    with pytest.raises(bx.InputError, match="not among"):
        bx.kl({"a": 1, "b": 0}, {"a": 1, "B": 0})
    with pytest.raises(bx.InputError, match="not an order that you wrote"):
        bx.kl(bx.distribution(["well", "sick"], [0.9, 0.1]), [0.9, 0.1])
    with pytest.raises(bx.InputError, match="2 and 3 entries"):
        bx.kl([1, 0], [1, 0, 0])
    with pytest.raises(bx.InputError, match="at least 0"):
        bx.renyi([1], [1], -1)


def test_scoring_rules_against_brute_force():
    for P, _ in pairs(10, seed=2):
        k = len(P)
        orders = [[order.index(s) + 1 for order in permutations(range(k))] for s in range(k)]
        assert bx.bayes_risk(P, loss="guesses") == bx.bayes_risk(P, loss=orders)
        beliefs = [each.belief for each in bx.posteriors(P)]
        errors = [
            [sum((b - (t == s)) ** 2 for t, b in enumerate(x)) for x in beliefs] for s in range(k)
        ]
        assert bx.bayes_risk(P, loss="brier") == bx.bayes_risk(P, loss=errors)
        assert rechecked(bx.bayes_risk(P, loss="log") == bx.log2(k) - mutual_information(P))
        assert bx.value_of_information(P, loss="log") == mutual_information(P)
    with pytest.raises(bx.InputError, match="is no loss"):
        bx.bayes_risk(P, loss="logs")
    with pytest.raises(bx.InputError, match="must be a matrix"):
        bx.minimax_risk(P, loss="log")


def test_the_least_risk_among_listed_rules():
    P = bx.Experiment("9/10 1/10; 1/5 4/5", ["sick", "well"], ["pos", "neg"])
    every = [[[a, 1 - a], [b, 1 - b]] for a in (0, 1) for b in (0, 1)]
    assert bx.bayes_risk(P, rules=every) == bx.bayes_risk(P) == F(3, 20)
    best = rechecked(bx.optimal_rule(P, rules=every[:2], prior=[0.25, 0.75]))
    assert best.risks == (F(1, 4), F(33, 40)) and best.rule == every[0]
    named = bx.Experiment("1 0; 0 1", ["neg", "pos"], ["well", "sick"])
    assert bx.bayes_risk(P, rules=[named]) == F(3, 20)
    for wrong in (every[1], [], [[[1, 0]]]):
        with pytest.raises(bx.InputError, match="rule"):
            bx.bayes_risk(P, rules=wrong)


def triples(count):
    draw = random.Random(3)
    for _ in range(count):
        yield [bx.points(*[draw.randrange(2) for _ in range(6)]) for _ in range(4)]
    yield [bx.points(0, 0, 0, 1, 1, 1)] * 4


def test_information_of_variables_and_its_zeros():
    seen = set()
    for X, Y, Z, W in triples(60):
        counts = Counter(zip(X.values, Y.values)).values()
        assert float(entropy((X, Y))) == pytest.approx(
            sum(c / 6 * math.log2(6 / c) for c in counts)
        )
        given = mutual_information(X, Y, given=Z)
        assert rechecked(mutual_information(X, (Y, Z)) == mutual_information(X, Z) + given)
        assert mutual_information(X, Y) == mutual_information(bx.about(X, Y), bx.prior_of(X))
        assert bx.independent(X, Y, given=Z) == bx.markov(X, Z, Y) == (given == 0)
        assert rechecked(bx.function_of(X, (Y, Z))) == (entropy(X, given=(Y, Z)) == 0)
        rest = mutual_information((X, Z), W, given=Y)
        assert rechecked(bx.markov(X, Z, Y, W)) == (given + rest == 0)
        seen |= {("given", bool(given)), ("chain", bool(bx.markov(X, Z, Y, W)))}
    assert len(seen) == 4


def test_a_table_does_not_pass_for_a_constant():
    X = bx.uniform(0, 1)
    assert bx.independent(X, 3) and entropy(X, given=()) == 1
    for word, given in [(bx.independent, ([[1]], [[1]])), (mutual_information, (bx.bsc(0), X))]:
        with pytest.raises(bx.InputError, match="takes random variables"):
            word(*given)
    with pytest.raises(bx.InputError, match="takes random variables"):
        entropy([0.5, 0.5], given=X)
    with pytest.raises(bx.InputError, match="not a word"):
        entropy(X, given="X")


def test_a_variable_goes_through_a_channel():
    for P, Q in pairs(8, seed=4):
        X = bx.distribution(range(len(P)))
        Y, again = bx.through(X, P), bx.through(X, Q)
        assert bx.compare(bx.about(X, (Y, again)), bx.product(P, Q)) == "equivalent"
        assert bx.markov(Y, X, again) and mutual_information(X, Y) == mutual_information(P)
    test = bx.Experiment("9/10 1/10; 1/5 4/5", ["sick", "well"], ["+", "-"])
    result = bx.through(bx.distribution(["well", "sick"], [0.75, 0.25]), test)
    assert dict(zip(bx.prior_of(result).states, bx.prior_of(result))) == {
        "+": F(3, 8),
        "-": F(5, 8),
    }
    assert bx.prior_of(bx.through(bx.uniform(-1, 1), bx.z_channel(0.5))) == (F(3, 4), F(1, 4))
    assert bx.prior_of(bx.through(1, bx.z_channel(0.25))) == (F(1, 4), F(3, 4))
    with pytest.raises(bx.InputError, match="not an order that you wrote"):
        bx.through(bx.uniform("well", "sick"), bx.z_channel(0.5))
    with pytest.raises(bx.InputError, match="one row for each value"):
        bx.through(bx.uniform(0, 1, 2), bx.bsc(0))


def test_a_large_product_has_the_risk_of_its_likelihood_ratios():
    P = bx.copies(bx.Experiment("3/8 3/8 1/8 1/8; 1/8 1/8 3/8 3/8"), 201)
    assert len(bx.optimal_rule(P).actions) == 202
    assert bx.bayes_risk(P) == bx.bayes_risk(bx.copies(bx.bsc("1/4"), 201)) == bx.minimax_risk(P)

import math
from fractions import Fraction as F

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


def test_products_of_amounts_are_refused():
    with pytest.raises(bx.InputError, match="not by each other"):
        entropy([1]) * entropy([1])

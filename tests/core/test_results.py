"""Answers act as their values do."""

import math
import sys
import time
from fractions import Fraction

import pytest

import blackwell_exact as bx
from blackwell_exact.budget import stopped_after
from blackwell_exact.errors import Undecided

GOOD, POOR = bx.bsc("1/10"), bx.bsc("1/4")


def test_truths():
    yes, no = bx.dominates(GOOD, POOR), bx.less_noisy(POOR, GOOD)
    proof = bx.prove("e <= 1", for_all="0 <= e <= 1")
    found = bx.search.exists(lambda n: n > 5, n=range(3))
    assert all(isinstance(each, bx.Truth) for each in (yes, no, proof, found))
    assert [yes, no, proof, found] == [True, False, True, False]
    assert yes != no and yes == proof and (yes & no, yes | no) == (False, True)
    assert sum([yes, no, proof]) == 2 and float(no) == 0 and len({yes, proof, True}) == 1


def test_an_open_answer_is_neither():
    undecided = bx.search.exists(lambda n: None, n=range(3))
    assert undecided.value is None
    with pytest.raises(TypeError, match="neither true nor false"):
        undecided == False  # noqa: B015, E712


def test_numbers():
    gap, distance = bx.deficiency(POOR, GOOD), bx.decoding.certify("gulp", [1, 2, 4], [1, 3, 4])
    assert isinstance(gap, bx.Quantity) and isinstance(distance, bx.Quantity)
    assert gap == Fraction(3, 20) == gap.value and gap == 0.15 and gap < math.pi
    assert (float(gap), f"{gap:.1%}", round(gap, 1)) == (0.15, "15.0%", 0.1)
    assert (1 - gap, gap * 20, gap / gap, -gap + gap, gap**2) == (
        Fraction(17, 20),
        3,
        1,
        0,
        Fraction(9, 400),
    )
    assert float(distance) == pytest.approx((2 - 2 * (13 / 14) ** 2) ** 0.5)
    with pytest.raises(ZeroDivisionError):
        gap / 0


def test_a_gap_within_the_rounding_is_said_first():
    P = [[1 / math.pi, 1 - 1 / math.pi], [1 / math.e, 1 - 1 / math.e], [0.9, 0.1]]
    Q = [[a / 7 + b / math.sqrt(2), 6 * a / 7 + b * (1 - 1 / math.sqrt(2))] for a, b in P]
    P, Q, far = map(bx.Experiment.from_floats, (P, Q, [[1, 0], [0, 1], [1, 0]]))
    assert not bx.dominates(P, Q)
    for answer in (bx.dominates(P, Q), bx.compare(Q, P)):
        assert repr(answer).startswith("The gap is within the rounding")
    assert "rounding" not in repr(bx.dominates(P, far))


def test_an_interruption_that_a_finaliser_swallows_is_silent_and_comes_again(monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)

    class Endless:
        def __del__(self):
            while True:
                time.sleep(0.001)

    with pytest.raises(Undecided), stopped_after(0.2):
        Endless()
        while True:
            time.sleep(0.001)
    assert not reported

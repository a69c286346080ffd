"""z3 serves the laws, and regions of several parameters."""

import os
import signal
from itertools import combinations
from threading import Timer

import pytest
import z3

import blackwell_exact as bx

BY_LAWS = {"for_all": "P in all_experiments()"}
IN_A_REGION = {"for_all": ["0 <= s <= 1", "0 <= t <= 1"]}


@pytest.fixture
def questions(monkeypatch):
    asked, check = [], z3.Solver.check

    def counted(solver, *switches):
        asked.append(solver)
        return check(solver, *switches)

    monkeypatch.setattr(z3.Solver, "check", counted)
    return asked


@pytest.mark.parametrize(
    ("check", "spaces", "truth"),
    [
        ("risk(P)*big <= big", BY_LAWS, True),
        ("s*t*big <= big + 1", IN_A_REGION, True),
        ("s*big != 1 or t*big != 2", IN_A_REGION, False),
    ],
)
def test_numbers_past_pythons_4300_digits_go_there_and_back(questions, check, spaces, truth):
    found = bx.prove(check, **spaces, big="10**4400")
    assert questions and found.value is truth and found.explanation


@pytest.mark.parametrize(
    ("check", "spaces"), [("risk(P) >= 0", BY_LAWS), ("s*t <= 1", IN_A_REGION)]
)
def test_ctrl_c_inside_it_stops_the_claim(monkeypatch, check, spaces):
    real, timer = z3.Solver.check, Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))

    def endless(solver, *switches):
        """Fifteen pigeons in fourteen holes outlast any time limit."""
        monkeypatch.undo()
        nests = [[z3.Bool(f"{i} {j}", solver.ctx) for j in range(14)] for i in range(15)]
        solver.reset()
        solver.add([z3.Or(row) for row in nests])
        solver.add([z3.Not(z3.And(x)) for hole in zip(*nests) for x in combinations(hole, 2)])
        timer.start()
        return real(solver)

    monkeypatch.setattr(z3.Solver, "check", endless)
    try:
        with pytest.raises(KeyboardInterrupt):
            bx.prove(check, **spaces)
    finally:
        timer.cancel()

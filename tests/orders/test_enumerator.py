import tracemalloc
from fractions import Fraction as F
from itertools import combinations, product

import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.rules.order import risk_gap
from blackwell_exact.risk.enumerator import (
    classification_problems,
    dominates_on,
    enumerate_risks,
    grid_problems,
)
from tests.orders.samples import pairs, rechecked

REVEALS = bx.erasure(3, "1/2")
RULES_OUT = bx.Experiment("0 1/2 1/2; 1/2 0 1/2; 1/2 1/2 0")


def risk(P, loss, prior):
    """The definition, sharing no code with the library."""
    states = range(len(P))
    return sum(
        min(sum(prior[s] * P[s][x] * loss[s][a] for s in states) for a in range(len(loss[0])))
        for x in range(P.shape[1])
    )


def all_gaps(P, Q, actions, losses):
    prior = [F(1, len(P))] * len(P)
    columns = list(product(losses, repeat=len(P)))
    for size in range(2, actions + 1):
        for chosen in combinations(columns, size):
            yield size, risk_gap(P, Q, bx.DecisionProblem(list(zip(*chosen))).loss, prior)


@pytest.mark.parametrize("losses", [(0, 1, 2), (-1, 0, F(5, 2))])
def test_rows_hold_the_exact_risks_and_add_up_to_the_counts(losses):
    for P, Q in pairs(3, states=(3, 3)):
        table = enumerate_risks(P, Q, grid_problems(2, losses, [["1/2", "1/3", "1/6"]]))
        rows = list(table.rows())
        for row in rows[::5]:
            given = row.problem.loss.tolist(), row.problem.prior
            assert (row.risk_P, row.risk_Q) == (risk(P, *given), risk(Q, *given))
        assert table.counts == {w: sum(r.winner == w for r in rows) for w in ("P", "Q", "tie")}
        assert len(list(table.rows("Q"))) == table.counts["Q"]


@pytest.mark.parametrize("losses", [(0, 1), (0, 1, 3)])
def test_skipping_loses_no_gap(losses):
    symmetric = [(REVEALS, RULES_OUT), (bx.bec("1/2"), bx.bsc("1/5"))]
    for P, Q in [*symmetric, *pairs(3, seed=1)]:
        actions = 3 if len(losses) ** len(P) < 10 else 2
        table = enumerate_risks(P, Q, grid_problems(actions, losses))
        everything = list(all_gaps(P, Q, actions, losses))
        kept = {row.risk_P - row.risk_Q for row in table.rows()}
        assert kept | {0} == {gap for _, gap in everything} | {0}
        fewest = min((size for size, gap in everything if gap > 0), default=None)
        found = table.simplest["Q"]
        assert (found and found.problem.loss.shape[1]) == fewest


def test_shifts_scalings_dominated_actions_and_symmetries_are_skipped():
    def losses(P, Q):
        return [
            row.problem.loss for row in enumerate_risks(P, Q, grid_problems(2, range(3))).rows()
        ]

    assert losses(bx.z_channel("1/3"), bx.bsc("1/4")) == ["0 1; 1 0", "0 2; 1 0", "0 1; 2 0"]
    assert losses(bx.bec("1/3"), bx.bsc("1/4")) == ["0 1; 1 0", "0 2; 1 0"]


def test_blackwells_theorem_both_ways():
    verdicts = set()
    for P, Q in pairs(24, states=(2, 3), signals=(2, 3), seed=2):
        answer = bx.dominates(P, Q)
        verdicts.add(answer.value)
        if answer:
            assert enumerate_risks(P, Q, grid_problems(3, range(4))).counts["Q"] == 0
        else:
            assert enumerate_risks(P, Q, [answer.problem]).counts["Q"] == 1
            if bx.deficiency(P, Q).value > F(1, 8):  # a wide gap survives rounding to a grid
                fine = grid_problems(2, range(20)) if len(P) == 2 else grid_problems(3, range(5))
                assert enumerate_risks(P, Q, fine).counts["Q"] > 0
    assert verdicts == {True, False}


@pytest.mark.parametrize("digits", [11, 18, 19, 30, 200])
def test_a_gap_far_below_64_bits_is_seen(digits):
    worse = bx.bsc(F(1, 4) + F(1, 10**digits))
    table = enumerate_risks(worse, bx.bsc("1/4"), grid_problems(2, [0, 1, 10**15]))
    assert table.counts["P"] == 0
    assert table.simplest["Q"].risk_P - table.simplest["Q"].risk_Q == F(1, 10**digits)
    for row in table.rows():
        assert row.risk_P == risk(worse, row.problem.loss.tolist(), row.problem.prior)
    assert table.counts["Q"] == sum(row.risk_P > row.risk_Q for row in table.rows())
    assert enumerate_risks(worse, bx.bsc("1/4"), classification_problems(10)).counts["Q"] == 3


def test_memory_does_not_grow_with_the_family():
    P, Q = next(pairs(1, states=(3, 3), signals=(3, 3)))
    enumerate_risks(P, Q, grid_problems())
    tracemalloc.start()
    table = enumerate_risks(P, Q, grid_problems(4, range(6)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(table.counts.values()) > 1_000_000
    assert peak < 10_000_000


def test_every_prior_finds_the_greatest_lead_of_a_fine_grid():
    for P, Q in pairs(9, states=(2, 4), seed=3):
        corners = enumerate_risks(P, Q, classification_problems())
        gaps = [row.risk_P - row.risk_Q for row in corners.rows()]
        for row in enumerate_risks(P, Q, classification_problems(7)).rows():
            assert min(gaps) <= row.risk_P - row.risk_Q <= max(gaps)
        assert rechecked(corners.forward).value == (max(gaps) <= 0)
        assert rechecked(corners.backward).value == (min(gaps) >= 0)


def test_every_prior_finds_a_lead_that_a_grid_of_priors_misses():
    P, Q = bx.mixture([bx.bsc("1/100"), bx.blank(2)]), bx.bsc(F(51, 200) - F(1, 10**9))
    assert dominates_on(P, Q, classification_problems(101))
    assert rechecked(dominates_on(P, Q, classification_problems())).problem.prior == (0.5, 0.5)


def test_no_separation_says_only_that():
    table = enumerate_risks(REVEALS, RULES_OUT, grid_problems(2, range(4)), names=("E", "N"))
    assert "N wins none of them. This concerns that family only." in repr(table)
    assert "that family only" in rechecked(table.forward).summary()
    assert not bx.dominates(REVEALS, RULES_OUT)
    assert "<table>" in table._repr_html_() and "risk of N" in table.table(3).text()


def test_a_large_family_is_certified_by_a_wider_order():
    answer = rechecked(dominates_on(REVEALS, RULES_OUT, grid_problems(2, range(9))))
    assert answer and answer.fact.cover.actions == 2


def test_a_list_is_matched_to_the_states_by_name():
    P = bx.Experiment("1 0; 1/2 1/2", states=["ill", "well"])
    Q = bx.Experiment("0 1; 1/2 1/2", states=["well", "ill"])
    problem = bx.DecisionProblem(
        [[0, 1], [5, 0]], states=["well", "ill"], actions=["wait", "treat"]
    )
    (row,) = enumerate_risks(P, Q, [problem]).rows()
    assert (row.risk_P, row.risk_Q) == (bx.bayes_risk(P, problem), bx.bayes_risk(Q, problem))
    assert rechecked(dominates_on(Q, P, [problem])).problem == problem


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (lambda: grid_problems(1), "from 2 up"),
        (lambda: grid_problems(2, [1, 1]), "two different losses"),
        (lambda: grid_problems(2, range(10**12)), "too many losses"),
        (lambda: grid_problems(10**9, range(50)), "too many steps"),
        (lambda: grid_problems(2, priors=[[1, 0]]), "3 states"),
        (lambda: classification_problems(10**9), "too many steps"),
        (lambda: [], "a family is"),
        (lambda: [[[0, 1], [1, 0]]], "a family is"),
    ],
)
def test_bad_families_are_refused(family, message):
    with pytest.raises(bx.InputError, match=message):
        enumerate_risks(REVEALS, RULES_OUT, family())


def test_a_defeat_with_few_actions_settles_a_family_too_large_to_list():
    answer = rechecked(dominates_on(REVEALS, RULES_OUT, grid_problems(20, range(6))))
    assert answer.problem.loss == "0 0 1; 0 1 0; 1 0 0"

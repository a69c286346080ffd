import random
from itertools import product

import pytest

import blackwell_exact as bx
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.risk import Tie
from blackwell_exact.risk.few_actions import dominates_with_actions
from tests.orders.samples import experiment, pairs, rechecked


def by_every_rule(P, Q, actions):
    rules = product(bx.perfect(actions).tolist(), repeat=Q.shape[1] - 1)
    first = bx.perfect(actions).tolist()[0]
    return all(bx.dominates(P, bx.garble(Q, [first, *rule])) for rule in rules)


def rules_out(states):
    return bx.Experiment.from_counts([[int(s != x) for x in range(states)] for s in range(states)])


@pytest.mark.parametrize("actions", [1, 2, 3])
def test_agrees_with_trying_every_rule(actions):
    for P, Q in pairs(18, states=(2, 4), signals=(3, 5), seed=actions):
        answer = rechecked(dominates_with_actions(P, Q, actions))
        assert answer.value == by_every_rule(P, Q, actions)
        if not answer:
            assert answer.problem.loss.shape[1] <= actions
            assert bx.bayes_risk(Q, answer.problem) < bx.bayes_risk(P, answer.problem)


@pytest.mark.parametrize(("erase", "enough"), [("1/3", 3), ("1/2", 2), ("7/10", 1)])
def test_each_further_action_can_matter(erase, enough):
    P, N = bx.erasure(4, erase), rules_out(4)
    for actions in (2, 3, 4):
        answer = rechecked(dominates_with_actions(P, N, actions))
        assert answer.value == by_every_rule(P, N, actions) == (actions <= enough)


def test_ties_cut_the_tree_short():
    halves = bx.mixture([rules_out(4)] * 2, ["1/3", "2/3"])
    answer = rechecked(dominates_with_actions(bx.erasure(4, "1/3"), halves, 3))
    assert answer and any(isinstance(step, Tie) for step in answer.fact.proof)
    assert not rechecked(dominates_with_actions(bx.erasure(4, "1/2"), halves, 3))


def test_two_actions_cope_with_many_signals():
    noise = experiment(random.Random(5), 3, 30, most=50)
    Q = bx.mixture([rules_out(3), noise], ["99/100", "1/100"])
    assert rechecked(dominates_with_actions(bx.erasure(3, "2/5"), Q, 2)).fact.proof == "facets"


def test_a_search_out_of_time_is_undecided():
    with pytest.raises(Undecided, match="seconds="):
        dominates_with_actions(bx.erasure(4, "1/3"), rules_out(4), 3, seconds=0)
    with pytest.raises(bx.InputError, match="number of actions"):
        dominates_with_actions(bx.bsc(0), bx.bsc(0), 0)

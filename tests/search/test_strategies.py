from random import Random

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from blackwell_exact import strategies
from blackwell_exact.errors import InputError
from blackwell_exact.model.operations import garble
from blackwell_exact.order.dominance import compare, dominates
from blackwell_exact.risk.bayes import bayes_risk

RELATIONS = ["dominates", "dominated", "equivalent", "incomparable"]


def smallest(strategy, condition):
    return find(strategy, condition, settings=settings(max_examples=500), random=Random(0))


@pytest.mark.parametrize("relation", RELATIONS)
@given(data=st.data())
def test_pairs_stand_in_their_relation(relation, data):
    P, Q = data.draw(strategies.pairs(relation))
    assert compare(P, Q).relation == relation


@pytest.mark.parametrize("relation", RELATIONS)
@given(data=st.data())
def test_pairs_have_the_size_asked_for_on_the_coarsest_grid(relation, data):
    P, Q = data.draw(strategies.pairs(relation, states=3, signals=2, denominator=1))
    assert P.shape == Q.shape == (3, 2) and compare(P, Q).relation == relation


@given(st.data())
def test_a_garbling_never_lowers_a_risk(data):
    P = data.draw(strategies.experiments())
    Q = garble(P, data.draw(strategies.garblings(P)))
    problem = data.draw(strategies.decision_problems(states=len(P)))
    assert bayes_risk(P, problem) <= bayes_risk(Q, problem)


@given(strategies.priors(3, denominator=4), strategies.decision_problems(2, 3, [-1, 1], None))
def test_options_are_respected(prior, problem):
    assert sum(prior) == 1 and all(4 % weight.denominator == 0 for weight in prior)
    assert problem.loss.shape == (2, 3) and problem.prior[0] == problem.prior[1]
    assert {entry for row in problem.loss for entry in row} <= {-1, 1}


def test_an_informative_experiment_shrinks_to_two_certain_signals():
    P = smallest(strategies.experiments(), lambda P: not dominates([[1]] * len(P), P))
    assert P == [[1, 0], [0, 1]]


def test_an_incomparable_pair_shrinks_to_two_by_two_in_halves():
    for experiment in smallest(strategies.pairs("incomparable"), lambda pair: True):
        assert experiment.shape == (2, 2) and max(experiment.denominators) == 2


def test_a_failure_that_needs_three_states_shrinks_to_little_else():
    P, Q = smallest(strategies.pairs("dominates"), lambda pair: len(pair[0]) > 2)
    assert P.shape == Q.shape == (3, 2) and max(P.denominators + Q.denominators) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: strategies.pairs("dominate"), "did you mean 'dominates'"),
        (lambda: strategies.pairs("incomparable", states=1), "from 2 up"),
        (lambda: strategies.experiments(signals=0), "from 1 up"),
    ],
)
def test_an_impossible_request_is_refused_at_once(make, message):
    with pytest.raises(InputError, match=message):
        make()

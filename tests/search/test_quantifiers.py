from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blackwell_exact.errors import InputError
from blackwell_exact.model.operations import bsc
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import check
from blackwell_exact.risk.bayes import bayes_risk
from blackwell_exact.search import exists, experiments, for_all, garblings, matrices, nondegenerate
from blackwell_exact.search.engine import Effort, Search, Trial

SMALL = experiments(2, 2, 2)


def test_accuracy_is_not_dominance():
    found = exists(
        lambda S, T: bayes_risk(S) < bayes_risk(T) and not dominates(S, T),
        S=experiments(2, 2, 4),
        T=experiments(2, 2, 4),
    )
    S, T = found.example.values()
    assert found and found.smallest and "smallest" in found.scope
    assert bayes_risk(S) < bayes_risk(T) and not dominates(S, T)


def test_an_exhausted_dependent_space_has_a_certificate():
    outcome = for_all(
        lambda P, K: dominates(P, P @ K),
        P=experiments(2, [1, 2], 2),
        K=lambda P: garblings(P, 2, 2),
    )
    assert (outcome.verdict, outcome.scope) == ("proved", "an exhausted finite space")
    assert outcome.tried == 1 * 3 + 9 * 9
    assert "all 84 instances are true" in check(outcome.certificate).summary()


def test_a_plain_truth_value_gives_no_certificate():
    assert for_all(lambda P: bayes_risk(P) <= Fraction(1, 2), P=SMALL).certificate is None


@pytest.mark.parametrize("odd", list(experiments(2, 3, 2)), ids=repr)
def test_symmetry_never_hides_a_counterexample(odd):
    assert for_all(lambda P: odd != P, P=experiments(2, 3, 2)).example == {"P": odd}


def test_a_canonical_find_gives_way_to_a_smaller_one_that_is_not_canonical():
    wanted = [[["3/4", "1/4"], [1, 0]], [[0, 1], [0, 1]]]
    found = exists(lambda P: P in wanted, P=experiments(2, 2, 4))
    assert found.smallest and found.example["P"] == wanted[1]


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=4), st.booleans())
def test_agrees_with_brute_force_on_any_sentence(chosen, universal):
    listed = [(SMALL.value(member.code), member.size[1]) for member in SMALL.each()]
    place = {value: index for index, (value, _) in enumerate(listed)}
    search = for_all if universal else exists
    outcome = search(lambda S, T: ((place[S], place[T]) in chosen) != universal, S=SMALL, T=SMALL)
    assert bool(outcome) == (bool(chosen) != universal)
    if chosen:
        found = sum(listed[place[value]][1] for value in outcome.example.values())
        assert outcome.smallest and found == min(listed[i][1] + listed[j][1] for i, j in chosen)
    else:
        assert outcome.tried == 81


def test_dependent_ranges_may_be_empty():
    seen = []
    assert for_all(lambda n, m: not seen.append((n, m)), n=range(5), m=lambda n: range(n))
    assert sorted(seen) == [(n, m) for n, m in product(range(5), repeat=2) if m < n]


def test_an_empty_inner_space_is_certified_too():
    outcome = for_all(lambda n, m: dominates(bsc(n), bsc(m)), n=range(2), m=lambda n: range(n))
    assert "all 1 instances" in check(outcome.certificate).summary()


def test_a_range_is_searched_from_its_least_number():
    assert exists(lambda n: n * n > 50, n=range(20, 0, -1)).example == {"n": 8}
    assert exists(lambda n: n * n > 50, n=range(10**30)).example == {"n": 8}


@pytest.mark.parametrize(("limit", "verdict"), [(81, "proved"), (80, "open")])
def test_only_a_space_within_the_limit_is_exhausted(limit, verdict):
    outcome = for_all(lambda S, T: True, S=SMALL, T=SMALL, limit=limit, samples=0)
    assert outcome.verdict == verdict


def test_an_unfinished_search_is_neither_true_nor_false():
    outcome = exists(lambda P: False, P=experiments(3, 4, 50), limit=100, samples=10)
    assert (outcome.verdict, outcome.scope) == ("open", "an unfinished search")
    assert outcome.certificate is None and "settles nothing" in repr(outcome)
    with pytest.raises(TypeError, match="neither"):
        bool(outcome)


def test_a_random_find_is_shrunk_and_not_called_smallest():
    outcome = for_all(lambda a, b: min(a, b) < 1000, a=range(10**9), b=range(10**9), limit=100)
    assert outcome.example == {"a": 1000, "b": 1000}
    assert not outcome.smallest and "smallest" not in outcome.scope


def test_a_random_matrix_shrinks_to_the_entries_that_matter():
    outcome = for_all(lambda X: X[0, 0] < 7, X=matrices(3, 3, range(-9, 10)), limit=100)
    assert outcome.example["X"] == [[7, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_a_filter_that_rejects_everything_cannot_stall_a_large_search():
    space = experiments(4, 9, 100).where(lambda P: False, "is impossible")
    assert for_all(lambda P: True, P=space, limit=100, samples=5).verdict == "open"


@pytest.mark.parametrize("sentence", [lambda n: n != 2 or None, lambda n: bsc(n) == bsc(n)])
def test_an_instance_that_is_undecided_or_raises_prevents_a_proof(sentence):
    outcome = for_all(sentence, n=range(3))
    assert outcome.verdict == "open" and "exhausted" not in outcome.scope
    assert "1 instance could not be judged, first at n = 2" in repr(outcome)


def test_a_find_beyond_an_undecided_instance_is_not_called_smallest():
    outcome = for_all(lambda n: [True, None, False][n], n=range(3))
    assert outcome.verdict == "refuted" and not outcome.smallest


def test_the_scope_states_the_filter():
    outcome = for_all(lambda P: bayes_risk(P) < Fraction(1, 2), P=nondegenerate(SMALL))
    assert outcome and outcome.scope == "an exhausted finite space, where P is informative"


def test_a_find_must_meet_the_assumption():
    assert for_all(lambda n: n < 2, n=range(9), assume=lambda n: n % 5 == 4).example == {"n": 4}
    assert not exists(lambda n: n < 2, n=range(9), assume=lambda n: n > 4)


@pytest.mark.parametrize("search", [for_all, exists])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": range(4), "assume": lambda n: n > 9}, "nothing in the space"),
        ({"n": []}, "nothing in the space"),
        ({"n": range(2, 5)}, "at n = 2: the flip probability"),
        ({"n": 3}, "not a space"),
        ({}, "give each variable a space"),
        ({"n": [0], "limit": -1}, "limit must be"),
    ],
)
def test_a_sentence_about_nothing_is_an_error(search, options, message):
    with pytest.raises(InputError, match=message):
        search(lambda n: dominates(bsc(n), bsc(n)), **options)


def test_a_number_does_not_pass_for_a_truth():
    with pytest.raises(TypeError, match="not a Fraction"):
        for_all(bayes_risk, P=SMALL)


@pytest.mark.parametrize(("space", "allowed"), [(SMALL, 8), (experiments(3, 3, 50), 15)])
def test_a_search_that_runs_out_of_time_is_open(space, allowed):
    def has_time():
        return len(search.instances) < allowed

    search = Search("for_all", {"P": lambda _: space}, lambda _: Trial(True), Effort(100))
    search._has_time = has_time
    search.run()
    assert search.truth is None and len(search.instances) == allowed

"""Each space against a plain enumeration written here."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.operations import bec
from blackwell_exact.model.variables import points, uniform
from blackwell_exact.search import (
    decision_problems,
    experiments,
    garblings,
    matrices,
    networks,
    nondegenerate,
    priors,
    representations,
)

SPACES = [
    experiments(2, 3, 4),
    experiments([1, 2], range(1, 4), [2, 3]),
    garblings(bec("1/2"), 2, 2),
    priors(3, 6),
    decision_problems(2, 2, [-1, 0, "1/2"]),
    decision_problems(2, [1, 2], denominator=3),
    matrices(2, [1, 2], [0, 3, -3]),
    matrices(2, 2, [5, 7]),
    representations(2, width=[1, 2]),
    networks(2, thresholds=[0, 2]),
    networks(1, [0, 1], width=2),
]


def laws(length, denominators):
    return {
        tuple(Fraction(part, d) for part in parts)
        for d in denominators
        for parts in product(range(d + 1), repeat=length)
        if sum(parts) == d
    }


def members(space, canonical_only):
    tiers = [tier for tier in range(100) if space.tier_size(tier) is not None]
    return [member for tier in tiers for member in space.members(tier, canonical_only) if member]


@pytest.mark.parametrize(("k", "n", "ds"), [(2, 2, [4]), (2, 3, [2, 3]), (3, 1, [5]), (1, 4, [6])])
def test_experiments_are_all_the_stochastic_matrices_on_the_grid(k, n, ds):
    listed = [tuple(experiment) for experiment in experiments(k, n, ds)]
    assert sorted(listed) == sorted(product(laws(n, ds), repeat=k))


def test_matrices_are_all_the_matrices():
    listed = [tuple(matrix) for matrix in matrices(2, 2, range(-2, 2))]
    assert sorted(listed) == sorted(product(product(range(-2, 2), repeat=2), repeat=2))


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_a_space_lists_each_member_once_in_rising_size(space):
    listed = list(space.each())
    assert len({member.code for member in listed}) == len(listed) == space.count
    sizes = [member.size for member in listed]
    assert sizes == sorted(sizes) and sizes[0] == (0, 0)
    defined = {
        code
        for shape in space.definition()
        for code in product(*[rows.rows(space.count) for rows in shape])
    }
    assert defined == {member.code for member in listed}


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_a_drawn_member_has_its_listed_size(space):
    sizes, choose = {member.code: member.size for member in space.each()}, Random(0).randrange
    for _ in range(30):
        member = space.draw(choose)
        assert sizes[member.code] == member.size


@pytest.mark.parametrize("space", [experiments(2, 3, 3), matrices(2, 3, [0, 1, -1])], ids=repr)
def test_one_canonical_member_stands_for_each_reordering_of_columns(space):
    def orbit(member):
        return tuple(sorted(zip(*member.code)))

    canonical = members(space, canonical_only=True)
    assert sorted(map(orbit, canonical)) == sorted({orbit(member) for member in space.each()})
    assert canonical == [member for member in space.each() if member.canonical]


def test_a_huge_space_is_counted_and_started_without_being_listed():
    space = experiments(states=10, signals=30, denominator=1000)
    assert space.count > 10**500
    assert next(iter(space)) == Experiment([[1] + [0] * 29] * 10)


def test_the_filter_leaves_out_just_the_degenerate_members():
    assert len(list(nondegenerate(experiments(2, 2, 4)))) == 25 - 5
    assert len(list(nondegenerate(matrices(3, 1)))) == 27 - 3
    assert len(list(nondegenerate(representations(2)))) == 9 - 3
    assert list(nondegenerate(priors(2, 2))) == [(Fraction(1, 2), Fraction(1, 2))]
    kept = [problem.loss for problem in nondegenerate(decision_problems())]
    assert sorted(map(tuple, kept)) == [((0, 1), (1, 0)), ((1, 0), (0, 1))]


def test_nondegenerate_networks_beat_the_best_constant_guess():
    def beats_chance(label, bottom):
        errors = sum((value > 0) != y for value, y in zip(bottom, label))
        return errors < min(label.count(0), label.count(1))

    every = product(product((0, 1), repeat=3), product((-1, 0, 1), repeat=3))
    kept = {(A.label.values, A.bottom.values) for A in nondegenerate(networks(3))}
    assert kept == {pair for pair in every if beats_chance(*pair)}


def test_representations_live_on_the_points_of_a_network():
    A = next(iter(networks(3)))
    assert {len(r.values) for r in representations(A)} == {3}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: experiments(0), "states must be a whole number from 1 up"),
        (lambda: experiments(2, "3/2"), "signals must be a whole number"),
        (lambda: experiments(2, range(2, 2)), "no choice of signals"),
        (lambda: experiments(2, 2, range(1, 10**30)), "too many choices of denominator"),
        (lambda: experiments(2, 2, 10**40), "at most 1,000,000"),
        (lambda: experiments(10**6, 10**6), "entries in a member"),
        (lambda: matrices(30, 30), "entries in a member"),
        (lambda: matrices(range(1, 100), range(1, 100)), "shapes"),
        (lambda: matrices(values=["one"]), "not a number"),
        (lambda: representations(uniform(0, 1)), "points"),
        (lambda: representations(points(0, 1, weights=["1/3", "2/3"])), "equal weights"),
        (lambda: nondegenerate([1, 2]), "named space"),
    ],
)
def test_a_bad_space_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()

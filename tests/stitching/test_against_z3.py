import json
import os

import pytest
import z3

from blackwell_exact.kernel.replay.sweep import Sweep, whitened
from blackwell_exact.results import check
from blackwell_exact.stitching import functions, linear_search, penalty, reproduces
from tests.stitching.oracle import CLASSES, instance, possible

SEEDS = range(1000 if os.environ.get("HYPOTHESIS_PROFILE") == "deep" else 80)


def answer_for(case, **options):
    maps = CLASSES[case.maps][0]
    return penalty(case.variable(case.inputs), case.network(), maps, **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_penalty_is_the_least_over_all_real_parameters(seed):
    case = instance(seed, most_points=5)
    answer = answer_for(case)
    loss, least = case.expected_loss(case.stitched()), z3.RealVal(answer.stitched_loss)
    assert not possible(loss < least)
    assert not possible(case.expected_loss(map(answer.map, case.inputs)) != least)
    assert possible(loss == least)
    assert not possible(case.expected_loss(case.bottoms) != z3.RealVal(answer.own_loss))
    assert answer.value == answer.information_gap + answer.stitch_slack - answer.head_slack
    assert check(json.loads(json.dumps(answer.certificate))).value == answer.value


@pytest.mark.parametrize("seed", SEEDS)
def test_boxes_rays_and_conflicts_agree(seed, monkeypatch):
    case = instance(seed, most_points=8)
    monkeypatch.setattr(linear_search, "_suits_sweep", lambda terms: False)
    by_tree = answer_for(case)
    assert by_tree.exact
    problem = by_tree.fact.problem
    terms, worst = problem.terms
    most, flat = worst - by_tree.stitched_loss * problem.costs[1], whitened(terms)
    for few_rays in (3, 10**9) if flat else ():  # boxes almost always, then never
        sweep = Sweep(flat, -1, few_rays)
        ceiling = sweep.run(20_000)  # if it finishes, the ceiling is its best
        assert sweep.best <= most <= ceiling


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_bounds_past_the_budget_hold_the_penalty(seed):
    case = instance(seed, most_points=8)
    value = answer_for(case).value
    for budget in (0, 100, 2000):
        bounds = answer_for(case, budget=budget)
        assert bounds.lower <= value <= bounds.upper


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_reproduction(seed):
    case = instance(seed, most_points=3)
    answer = reproduces(case.variable(case.inputs), case.network(), CLASSES[case.maps][0])
    pairs = zip(case.stitched(), case.bottoms)
    equal = [a == b for got, want in pairs for p, q in zip(got, want) for a, b in zip(p, q)]
    assert bool(answer) == possible(*equal)
    if answer:
        assert list(map(answer.map, case.inputs)) == case.bottoms


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_all_functions(seed):
    case = instance(seed)
    answer = penalty(case.variable(case.inputs), case.network(), functions)
    positions, channels = len(case.bottoms[0]), len(case.bottoms[0][0])
    free = [[z3.RealVector(f"{x}{p}", channels) for p in range(positions)] for x in case.inputs]
    loss, least = case.expected_loss(free), z3.RealVal(answer.stitched_loss)
    assert not possible(loss < least)
    assert possible(loss == least)

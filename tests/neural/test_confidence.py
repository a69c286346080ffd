"""The bounds' coverage, by simulation from experiments whose deficiency is known exactly."""

import numpy as np
import pytest
from scipy import stats

from blackwell_exact import neural
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.operations import bec, bsc
from blackwell_exact.neural.confidence import Bounds, rate_bound
from blackwell_exact.order.deficiency import deficiency

P = Experiment.from_counts([[6, 2, 1, 1], [1, 6, 2, 1], [1, 1, 2, 6]])
NOISE = Experiment.from_counts([[8, 1, 1], [1, 8, 1], [3, 3, 4], [0, 1, 9]])
FLAT = Experiment.from_counts([[11, 9] * 3, [9, 11] * 3])
PAIRS = {
    "a garbling": (P, Experiment(P @ NOISE)),
    "two draws of one experiment": (FLAT, FLAT),
    "incomparable": (bec("1/2"), bsc("1/10")),
    "one weak label": (Experiment.from_counts([[1, 0], [0, 1], [1, 1]]), P),
}


def draw(rng, experiment, size):
    return np.concatenate([rng.choice(len(law), size, p=law) for law in experiment.to_numpy()])


def compared(rng, first, second, size, **options):
    labels = np.repeat(np.arange(len(first)), size)
    A, B = draw(rng, first, size), draw(rng, second, size)
    return neural.compare(A, B, labels, sweep=False, **options)


@pytest.mark.parametrize("pair", PAIRS)
def test_each_bound_fails_no_more_often_than_its_chance(pair):
    """Five hundred trials in all, at a chance so large that a bound too tight would show."""
    first, second = PAIRS[pair]
    uniform = [f"1/{len(first)}"] * len(first)
    truths = [float(deficiency(first, second, prior)) for prior in (None, uniform)]
    rng, failures = np.random.default_rng(0), np.zeros((2, 2))
    for size in (20, 50, 100, 300, 2000) * 25:
        readouts = compared(rng, first, second, size).a_to_b.pair
        for is_mean, truth in enumerate(truths):
            bounds = Bounds(readouts, chance=0.15, level=0.95, mean=bool(is_mean))
            failures[is_mean] += bounds.lower > truth, bounds.upper < truth
    assert failures.max() <= 0.15 * 125


def test_the_bounds_are_nested_about_the_estimate_and_the_mean_weighs_by_frequency():
    rng, (first, second) = np.random.default_rng(0), PAIRS["one weak label"]
    labels = np.repeat([0, 1, 2], [2000, 17_000, 1000])
    A, B = (draw(rng, each, 17_000).reshape(3, -1) for each in (first, second))
    A, B = (rows[labels, np.arange(20_000) % 17_000] for rows in (A, B))
    way = neural.compare(B, A, labels).a_to_b
    assert (
        way.mean.lower < deficiency(second, first, [0.1, 0.85, 0.05]) < way.mean.upper < way.lower
    )
    for bounds in (way, way.mean):
        assert bounds.lower < bounds.bootstrap.lower < bounds.estimate
        assert bounds.estimate < bounds.bootstrap.upper < bounds.upper


def test_the_map_bound_covers_a_rare_corruption():
    rng, labels, failures = np.random.default_rng(0), np.repeat([0, 1], 500), 0
    for _ in range(40):
        noisy = labels ^ (rng.random(1000) < 0.03)
        way = neural.compare(noisy, labels, labels, sweep=False, level=0.5).a_to_b
        failures += way.upper < 0.03
        assert way.upper < 0.13
    assert failures <= 4


def test_a_poorly_chosen_rule_raises_no_alarm():
    """A is B with many useless cells, so any rule for A chosen on few samples is poor."""
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 400)
    for _ in range(5):
        B = labels ^ (rng.random(800) < 0.1)
        A = 2 * rng.integers(200, size=800) + B
        assert neural.compare(A, B, labels, cells="distinct", level=0.5).a_to_b.lower == 0


def test_values_that_never_repeat_settle_nothing():
    labels = np.arange(400) % 2
    found = neural.compare(np.arange(400), 2 * np.arange(400) + labels, labels, cells="distinct")
    assert [(way.lower, way.upper) for way in found.directions] == [(0, 1)] * 2
    assert {way.verdict for way in found.directions} == {"undecided"}
    assert all("no loss" in note for note in found.notes)


def test_the_bounds_close_in_on_the_truth():
    found = compared(np.random.default_rng(0), *PAIRS["incomparable"], 50_000)
    for way, truth in zip(found.directions, (0.15, 0.05)):
        assert truth - 0.03 < way.lower < truth < way.upper < truth + 0.04


@pytest.mark.parametrize("pair", [PAIRS["a garbling"], (bsc("1/4"), bsc("1/6"))])
def test_the_samples_asked_for_do_settle_it(pair):
    rng = np.random.default_rng(0)
    way = compared(rng, *pair, 150).a_to_b
    assert way.verdict == "undecided"
    for _ in range(5):
        larger = compared(rng, *pair, way.samples_needed // len(pair[0])).a_to_b
        assert larger.verdict != "undecided"
        assert larger.verdict != "does not dominate" or deficiency(*pair) > 0


def test_a_rate_is_bounded_as_scipy_bounds_it():
    expected = stats.binomtest(3, 50, alternative="less").proportion_ci(0.95).high
    bound = rate_bound(np.repeat([0, 1], 50), np.arange(100) < 3, 0.05)
    assert expected < bound < expected + 1e-5


def test_two_independent_ten_class_layers_get_bounds_that_decide():
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=10_000)
    shared = rng.normal(size=(10_000, 10)) + 3 * np.eye(10)[labels]
    A, B = shared + 0.3 * rng.normal(size=(2, 10_000, 10))
    for way in neural.compare(A, B, labels, cells="discriminant").directions:
        assert way.lower == 0 and way.upper <= 0.25 and way.mean.upper <= 0.10

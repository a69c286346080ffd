"""The bounds' coverage, by simulation from experiments whose deficiency is known exactly."""

import numpy as np
import pytest
from scipy import stats

from blackwell_exact import neural
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.operations import bec, bsc
from blackwell_exact.neural.confidence import clopper_pearson, closeness
from blackwell_exact.order.deficiency import deficiency

P = Experiment.from_counts([[6, 2, 1, 1], [1, 6, 2, 1], [1, 1, 2, 6]])
NOISE = Experiment.from_counts([[8, 1, 1], [1, 8, 1], [3, 3, 4], [0, 1, 9]])
FLAT = Experiment.from_counts([[11, 9] * 3, [9, 11] * 3])
PAIRS = {
    "a garbling": (P, Experiment(P @ NOISE)),
    "two draws of one experiment": (FLAT, FLAT),
    "incomparable": (bec("1/2"), bsc("1/10")),
}


def draw(rng, experiment, size):
    return np.concatenate([rng.choice(len(law), size, p=law) for law in experiment.to_numpy()])


def compared(rng, first, second, size, **options):
    labels = np.repeat(np.arange(len(first)), size)
    A, B = draw(rng, first, size), draw(rng, second, size)
    return neural.compare(A, B, labels, sweep=False, **options)


@pytest.mark.parametrize("pair", PAIRS)
def test_both_intervals_cover_the_truth_together(pair):
    first, second = PAIRS[pair]
    truths = deficiency(first, second).value, deficiency(second, first).value
    rng, failures = np.random.default_rng(0), 0
    for size in (40, 300, 3000) * 14:
        ways = compared(rng, first, second, size, level=0.9).directions
        failures += any(not way.lower <= truth <= way.upper for way, truth in zip(ways, truths))
        assert all(way.lower <= way.estimate <= way.upper for way in ways)
    assert failures <= 4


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
    assert all("no loss" in note for note in found.notes)


def test_the_bounds_close_in_on_the_truth():
    found = compared(np.random.default_rng(0), *PAIRS["incomparable"], 50_000)
    for way, truth in zip(found.directions, (0.15, 0.05)):
        assert truth - 0.03 < way.lower < truth < way.upper < truth + 0.04


@pytest.mark.parametrize("pair", [PAIRS["a garbling"], (bsc("1/4"), bsc("1/6"))])
def test_about_the_samples_asked_for_do_settle_it(pair):
    rng = np.random.default_rng(0)
    way = compared(rng, *pair, 300).a_to_b
    assert way.verdict == "undecided"
    larger = compared(rng, *pair, 3 * way.samples_needed // len(pair[0])).a_to_b
    assert (larger.verdict == "does not dominate") == (deficiency(*pair).value > 0)
    assert larger.verdict != "undecided"


def test_the_formulas_against_scipy():
    expected = stats.binomtest(3, 50, alternative="less").proportion_ci(1 - 0.05 / 2).high
    assert clopper_pearson(np.array([3, 0]), np.array([50, 50]), 0.05) == pytest.approx(expected)
    assert closeness(3, 100, 0.05) == pytest.approx(np.sqrt(np.log(6 / 0.05) / 200))
    assert 2 * stats.binom.sf(100 * (0.5 + closeness(2, 100, 0.05)), 100, 0.5) < 0.05

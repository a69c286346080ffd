"""A verdict about the layers is never wrong about them, even where every readout is blind."""

import numpy as np
import pandas as pd
import pytest

from blackwell_exact import neural
from blackwell_exact.errors import InputError

COUNT = 10_000
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=COUNT)
NOISE, OTHER = RNG.normal(size=(2, COUNT, 2))
SIGNAL = NOISE + Y[:, None]
FLIPPED = Y ^ (RNG.random(COUNT) < 0.2)


def verdicts(A, B, labels=Y, **options):
    found = neural.compare(A, B, labels, **{"cells": "discriminant"} | options)
    return [way.verdict for way in found.directions]


def with_last_bit(values, bits):
    return (values.view(np.int64) & ~1 | bits[:, None]).view(np.float64)


def test_a_label_hidden_in_the_last_bit_is_neither_denied_nor_overlooked():
    hidden = with_last_bit(NOISE, Y)  # names the label, and so dominates everything
    assert verdicts(NOISE, hidden) == ["simulates the readout"] * 2
    assert verdicts(hidden, FLIPPED)[0] == "readout falls short"
    known = {"a_to_b": lambda rows: rows.view(np.int64)[:, 0] & 1}
    assert verdicts(hidden, Y, **known)[0] == "dominates within tolerance"


def test_noise_dominates_only_what_is_seen_to_hold_nothing():
    found = neural.compare(NOISE, OTHER[:, 0] > 0, Y, tolerance=0.1, cells="auto")
    assert [way.verdict for way in found.directions] == [
        "dominates within tolerance",
        "simulates the readout",
    ]
    assert "the cells of B lose nothing" in found.a_to_b.headline()
    assert "simulates the readout of A" in found.b_to_a.headline()
    assert found.b_to_a.layers.lower == 0 and found.b_to_a.layers.upper > 0.5


def test_only_a_layer_whose_cells_lose_nothing_is_said_not_to_dominate():
    weak = Y ^ (RNG.random(COUNT) < 0.4)
    assert verdicts(weak, SIGNAL, cells=("distinct", "discriminant"))[0] == "does not dominate"
    assert verdicts(weak, SIGNAL, cells=(lambda x: x, "discriminant"))[0] == "readout falls short"


def test_numbers_that_floats_would_merge_are_not_taken_to_be_kept():
    assert verdicts([2**70 + int(y) for y in Y], Y, cells="auto")[0] == "readout falls short"


def test_values_that_never_recur_may_hold_the_label():
    rare = np.where(RNG.random(COUNT) < 0.6, 2 * np.arange(COUNT) + 2 + Y, 0)
    cells = neural.Distinct()  # 60% of the time it names the label, so it dominates a 20% flip
    assert verdicts(rare, FLIPPED, cells=cells)[0] == "undecided"
    assert verdicts(np.zeros(COUNT), rare, cells=cells)[0] == "undecided"


def test_a_layer_that_names_the_label_dominates_anything():
    way = neural.compare(NOISE + 5 * Y[:, None], SIGNAL + OTHER, Y, cells="discriminant").a_to_b
    assert way.verdict == "dominates within tolerance" and "names the label" in way.headline()


def test_a_map_must_hold_in_every_label_however_rare():
    labels = np.arange(COUNT) < 300
    leaky = np.where(labels[:, None], NOISE + 1e-9, NOISE)
    way = neural.compare(NOISE, leaky, labels, cells="discriminant", a_to_b=lambda a: a).a_to_b
    assert way.reproduction.worst_rate == 1 and way.layers.upper > 0.4


def test_a_given_map_pulls_the_cells_back_and_a_wrong_one_does_no_harm():
    def product(rows):
        return np.sin(40 * rows).prod(axis=1)

    labels = (product(NOISE) > 0) ^ (FLIPPED != Y)
    assert verdicts(NOISE, product(NOISE), labels)[0] == "readout falls short"
    way = neural.compare(NOISE, product(NOISE), labels, cells="discriminant", a_to_b=product).a_to_b
    assert (way.verdict, way.lower, way.estimate) == ("dominates within tolerance", 0, 0)
    assert verdicts(SIGNAL, SIGNAL + OTHER, a_to_b=np.negative)[0] != "readout falls short"


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_an_invertible_affine_map_is_found_both_ways(kind):
    A = np.hstack([SIGNAL, OTHER]).astype(kind)
    B = A @ RNG.normal(size=(4, 4)).astype(kind) + 3
    for way in neural.compare(A, B, Y, cells="kmeans", size=8).directions:
        assert way.reproduction.map == "an affine map" and way.reproduction.error < 1e-4
        assert way.verdict == "simulates the readout" and way.upper < 0.01


def test_a_shuffle_of_features_that_are_seldom_active_is_still_exact():
    A = np.hstack([SIGNAL, np.eye(COUNT, 30)])
    way = neural.compare(A, A[:, ::-1], Y, cells="discriminant").a_to_b
    assert way.reproduction.exact and 0.005 < way.layers.upper < 0.02  # not all were foreseen


PATTERNS = {
    "xor": lambda x: x.prod(axis=1),
    "circles": lambda x: np.hypot(*x.T) - 1.2,
    "checkers": lambda x: np.sin(2.5 * x).prod(axis=1),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_the_default_readout_keeps_up_with_a_pattern_and_finds_a_real_gap(name):
    feature = PATTERNS[name](NOISE)
    labels = (feature > 0) ^ (RNG.random(COUNT) < 0.1)
    assert verdicts(NOISE, feature, labels)[0] == "readout falls short"
    found = neural.profile({"all": NOISE, "feature": feature, "half": NOISE[:, 0]}, labels)
    assert found["all", "feature"].a_to_b.verdict == "simulates the readout"
    assert found["half", "all"].a_to_b.verdict == "readout falls short"


def test_a_fine_pattern_is_found_among_features_of_noise():
    rng = np.random.default_rng(200)
    X = rng.normal(size=(COUNT, 10))
    feature, turn = PATTERNS["checkers"](X[:, :2]), np.linalg.qr(rng.normal(size=(10, 10)))[0]
    labels = (feature > 0) ^ (rng.random(COUNT) < 0.1)
    assert verdicts(X @ turn, feature, labels, cells="auto")[0] == "simulates the readout"


def test_an_invertible_nonlinear_map_shows_no_gap():
    bent = np.exp(SIGNAL + [0, 1] * np.sin(2 * SIGNAL[:, :1]))
    assert "readout falls short" not in verdicts(bent, SIGNAL, cells="auto")


def test_copies_of_a_sample_count_once_when_grouped():
    rows = np.arange(COUNT) // 200  # fifty samples, each repeated
    alone = neural.compare(NOISE[rows], OTHER[rows], neural.Grouped(Y[rows], rows))
    assert [way.verdict for way in alone.directions] == ["undecided"] * 2


def test_noise_that_is_learned_by_heart_from_copies_shows_nothing():
    rows = np.arange(3000) % 150
    A, B = np.random.default_rng(1).normal(size=(2, 150, 100))[:, rows]
    for first in (A, A[:, 0] > 0):
        found = neural.compare(first, B, Y[rows], cells=("auto", "discriminant"))
        assert [way.verdict for way in found.directions] == ["undecided"] * 2
        assert found.a_to_b.samples_needed is None and "exact copies" in found.notes[0]
    drawn = neural.Grouped(Y[rows], np.arange(3000))  # from a population of 150 points
    assert verdicts(A, B, drawn, cells="distinct") == ["dominates within tolerance"] * 2


def test_samples_that_are_equal_by_chance_are_not_taken_for_copies():
    bits = np.random.default_rng(1).normal(size=(COUNT, 9)) + Y[:, None] > 0
    assert verdicts(bits, bits[:, ::-1]) == ["dominates within tolerance"] * 2


def test_a_continuous_target_is_cut_where_no_evaluated_sample_has_a_say():
    target = NOISE[:, 0] + 0.3 * OTHER[:, 0]
    found = neural.compare(NOISE[:, 0], NOISE[:, 1], target, cells="discriminant")
    design = found.binning.design
    assert found.b_to_a.lower > 0.3 and "4 bins" in found.notes[0]
    assert "for the target's 4 bins" in found.a_to_b.headline()
    assert design.labels.sizes() == pytest.approx([2500] * 4, rel=0.1)
    target[design.split.evaluation] += 1e-3
    moved = neural.compare(Y, Y, target.astype(str), quantiles=4).binning.design
    assert moved.labels.names == design.labels.names


def test_frames_are_matched_by_their_index():
    A, labels = pd.DataFrame(SIGNAL), pd.Series(Y)
    B = A.sample(frac=1, random_state=0)
    assert verdicts(A, B, labels[::-1]) == ["dominates within tolerance"] * 2
    cells = neural.Discriminant().fit(B, labels)
    assert np.array_equal(cells.count(B, labels).table, cells.count(SIGNAL, Y).table)
    with pytest.raises(InputError, match="which is that of the labels"):
        verdicts(A, B)
    with pytest.raises(InputError, match="columns changed"):
        cells.transform(A[[1, 0]])

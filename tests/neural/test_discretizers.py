import tracemalloc

import numba
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from blackwell_exact.errors import InputError
from blackwell_exact.neural import layers
from blackwell_exact.neural.discretizers import (
    Discriminant,
    Distinct,
    Function,
    KMeans,
    Probe,
    QuantileGrid,
    SignPatterns,
)

EVERY = [
    Discriminant(),
    Distinct(),
    Function(lambda rows: rows.argmax(axis=1)),
    KMeans(5),
    Probe(hidden=8),
    QuantileGrid(),
    SignPatterns(),
]


def classes(count, features, labels=3, signal=2.0):
    rng = np.random.default_rng(0)
    y = np.arange(count) % labels
    means = rng.standard_normal((labels, features)) * signal / features**0.5
    return means[y] + rng.standard_normal((count, features)), y


def held_out_cells(X, y, discretizer=None):
    half = len(X) // 2
    return (discretizer or Discriminant()).fit(X[:half], y[:half]).transform(X)


def test_the_default_predicts_as_scikit_learn_does_in_bins_of_equal_mass():
    X, y = classes(1200, 8)
    cells = Discriminant(shrinkage=1e-12).fit_transform(X, y)
    assert np.array_equal(cells // 4, LinearDiscriminantAnalysis().fit(X, y).predict(X))
    assert np.ptp(np.bincount(cells).reshape(3, 4), axis=1).max() <= 1


@pytest.mark.parametrize("condition", [1, 30, 1e5])
def test_the_default_is_unmoved_by_shuffles_and_affine_maps(condition):
    X, y = classes(3000, 24)
    rng = np.random.default_rng(1)
    left, right = (np.linalg.qr(rng.standard_normal((24, 24)))[0] for _ in range(2))
    mapped = X @ (left * np.geomspace(1, condition, 24)) @ right + 1000
    expected = held_out_cells(X, y)
    for other in (mapped, mapped * 1e-30, mapped * 1e30, X[:, rng.permutation(24)]):
        assert np.array_equal(held_out_cells(other, y), expected)


def test_dead_and_repeated_features_change_nothing():
    X, y = classes(1200, 6)
    padded = np.hstack([X, X[:, :2], X[:, :1] + X[:, 1:2], np.full((1200, 2), 0.1)])
    assert np.array_equal(held_out_cells(padded, y), held_out_cells(X, y))
    assert set(held_out_cells(np.ones((1200, 3)), y)) == {0}


def test_repeated_samples_are_not_split_by_rounding():
    X, y = classes(1200, 3)
    coarse = np.sign(X)
    mapped = coarse @ np.random.default_rng(0).standard_normal((3, 3))
    assert np.array_equal(held_out_cells(mapped, y), held_out_cells(coarse, y))


def test_more_features_than_samples(monkeypatch):
    X, y = classes(300, 600, signal=6)
    discretizer = Discriminant()
    cells = held_out_cells(X, y, discretizer)
    assert np.mean(cells[150:] // 4 == y[150:]) > 0.9
    assert np.bincount(cells[150:] % 4).min() > 12
    assert "other affine maps may not" in discretizer.notes_[0]
    monkeypatch.setattr("blackwell_exact.neural.cells._WIDE_BLOCK_VALUES", 600 * 50)
    assert np.array_equal(held_out_cells(X[:, ::-1] * np.arange(1, 601) + 5, y), cells)


@pytest.mark.parametrize("kind, offset, scale", [("f4", 1000, 1), ("f8", 0, 1e-60), ("f8", 1e9, 1)])
def test_nearest_centres_agree_with_direct_distances(kind, offset, scale):
    X = (classes(1100, 5)[0] * scale + offset).astype(kind)
    found = KMeans(11).fit(X)
    assert np.array_equal(found.transform(X), cdist(X, found.cluster_centers_).argmin(axis=1))


@pytest.mark.parametrize("width", [1, 7, 8, 9, 16, 20])
def test_sign_patterns_agree_with_arithmetic(width):
    X = np.round(classes(300, width)[0])
    assert np.array_equal(SignPatterns().fit_transform(X), (X > 0) @ (1 << np.arange(width)))
    assert np.array_equal(SignPatterns([width - 1]).fit_transform(X), X[:, -1] > 0)


def test_a_grid_has_equal_margins():
    X, _ = classes(900, 2)
    table = np.bincount(QuantileGrid(3).fit_transform(X)).reshape(3, 3)
    assert table.sum(axis=0).tolist() == table.sum(axis=1).tolist() == [300] * 3
    long = np.hstack([X[:, :1] * 1e6, X[:, 1:]])
    halves = QuantileGrid(2, axes=1).fit_transform(long)
    assert abs(np.corrcoef(halves, X[:, 0] > np.median(X[:, 0]))[0, 1]) > 0.99


def test_distinct_values_lose_nothing():
    found = Distinct().fit([[0.0, 1], [2, 1], [-0.0, 1], [0.0, 1 + 1e-15]])
    assert found.transform([[0, 1], [2, 1], [1, 0], [0, 1 + 1e-15]]).tolist() == [0, 1, 3, 2]
    experiment = found.experiment([[0, 1], [2, 1], [2, 1], [7, 7]], ["a", "a", "b", "b"])
    assert experiment == [["1/2", "1/2", 0], [0, "1/2", "1/2"]]
    assert experiment.states == ("a", "b")
    assert experiment.signals == ("(0, 1)", "(2, 1)", "other values")


@pytest.mark.parametrize("discretizer", EVERY, ids=lambda each: type(each).__name__)
def test_counts_are_the_same_in_blocks_threads_and_batches(discretizer, monkeypatch):
    X, y = classes(600, 4)
    whole = clone(discretizer).fit(X, y)
    expected = np.zeros((3, whole.n_cells_), int)
    np.add.at(expected, (y, whole.transform(X)), 1)
    batches = whole.count(X[y > 0], y[y > 0]) + whole.count(X[y == 0], y[y == 0])
    assert batches.labels == ("1", "2", "0") and np.array_equal(batches.table, expected[[1, 2, 0]])
    monkeypatch.setattr(layers, "_BLOCK_VALUES", 100)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    pieces = clone(discretizer).fit(X, y)
    assert np.array_equal(pieces.count(X, y).table, expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("discretizer", EVERY, ids=lambda each: type(each).__name__)
def test_a_value_that_is_not_finite_is_located(discretizer, bad):
    X, y = classes(300, 4)
    fitted = clone(discretizer).fit(X, y)
    X[217, 2] = bad
    for call in (fitted.count, clone(discretizer).fit_transform):
        with pytest.raises(InputError, match=f"sample 217 has the value {bad} at feature 2"):
            call(X, y)


def test_counting_holds_only_a_few_blocks():
    X, y = classes(1000, 64)
    fitted = Discriminant().fit(X, y)
    fitted.count(X)
    large = np.broadcast_to(X[0], (400_000, 64))
    tracemalloc.start()
    total = fitted.count(large).table.sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == len(large) and peak < large.nbytes / 2


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda X, y: Discriminant().fit(X), "fitted to labels"),
        (lambda X, y: Discriminant(shrinkage=0).fit(X, y), "shrinkage"),
        (lambda X, y: Discriminant().transform(X), "not fitted"),
        (lambda X, y: Discriminant().fit(X, y).transform(X[:, :2]), "fitted on 21"),
        (lambda X, y: Probe().fit(X[:9], y[:9]), "at least 4 samples"),
        (lambda X, y: Distinct(10).fit(X), "more than 10 distinct"),
        (lambda X, y: Distinct().fit([2**53, 2**53 + 1]), "would merge"),
        (lambda X, y: SignPatterns().fit(X), "1 to 20 features"),
        (lambda X, y: SignPatterns([21]).fit(X), "from 0 to 20"),
        (lambda X, y: QuantileGrid(10, axes=9).fit(X), "too many cells"),
        (lambda X, y: Function(lambda rows: [0]).fit(X), "gave 1 values"),
        (lambda X, y: KMeans(0).fit(X), "whole number"),
        (lambda X, y: KMeans().set_params(bins=2), "no parameter 'bins'"),
        (lambda X, y: Distinct().fit(X).count(X) + Distinct().fit(X).count(X), "one fitted"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(*classes(60, 21))


@pytest.mark.parametrize("width", [200, 2100])
def test_a_probe_reads_what_is_not_linear_from_a_wide_layer(width):
    rng = np.random.default_rng(0)
    Z = rng.standard_normal((400, 2))
    X, y = (Z @ rng.standard_normal((2, width))).astype("f4"), Z.prod(axis=1) > 0
    assert np.mean(held_out_cells(X, y, Probe())[200:] // 4 == y[200:]) > 0.85

"""Readouts and tasks, against dense linear algebra."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.linalg import eigh, sqrtm

from blackwell_exact import decoding
from blackwell_exact.decoding import Regulariser, compare
from blackwell_exact.errors import InputError
from tests.decoding.reference import centred, kernel

RANDOM = np.random.default_rng(0)
NARROW, WIDE, Y = (RANDOM.integers(-3, 4, (6, width)) for width in (2, 9, 1))
SINGULAR = NARROW @ [[1, 0, 2], [0, 1, 1]]
Z = RANDOM.integers(-3, 4, (6, 3))

in_both_modes = pytest.mark.parametrize("exact", [False, True])
on_each_shape = pytest.mark.parametrize("X", [NARROW, SINGULAR, WIDE], ids=["full", "low", "wide"])
for_each_G = pytest.mark.parametrize("G", [(0, 2), (1, 0), (2, 0.5)])


def close(found, expected):
    return np.allclose(np.array(found, dtype=float), expected, rtol=1e-9, atol=1e-9)


@in_both_modes
@on_each_shape
@for_each_G
def test_readouts_and_their_means(X, G, exact):
    pair = decoding.readouts(X, Y, Regulariser(*G), exact=exact)
    K, L, z, A = kernel(X, *G), kernel(Y, *G), Z[:, 0], centred(X)
    inverse = np.linalg.pinv(G[0] * A.T @ A / 6 + G[1] * np.eye(A.shape[1]), rtol=1e-11)
    assert close(pair.x.weights(z), inverse @ A.T @ z / 6)
    assert close(pair.x.kernel, K) and close(pair.y.predict(z), L @ z)
    assert close(pair.alignment(z), z @ K @ L @ z)
    assert close(pair.distance(z), np.linalg.norm((K - L) @ z))
    labels = np.array(list("abacab"))
    for K_z, ways in [
        (np.eye(6), [{}, {"K_z": np.eye(6)}]),
        (Z @ Z.T, [{"K_z": Z @ Z.T}]),
        (Z @ Z.T / 3, [{"tasks": Z}]),
        ((labels[:, None] == labels) / 3, [{"labels": labels}]),
    ]:
        for way in ways:
            assert close(pair.mean_alignment(**way), np.trace(K @ K_z @ L))
            assert close(pair.mean_squared_distance(**way), np.trace((K - L) @ K_z @ (K - L)))


@on_each_shape
@for_each_G
def test_extreme_tasks_in_floats(X, G):
    pair = decoding.readouts(X, Y, Regulariser(*G))
    K, L = kernel(X, *G), kernel(Y, *G)
    spectrum = np.linalg.eigvalsh((K @ L + L @ K) / 2)
    assert close([pair.worst.value, pair.best.value], spectrum[[0, -1]])
    assert close(pair.farthest.value, np.linalg.norm(K - L, 2))
    assert close(pair.distance(pair.farthest.task), pair.farthest.value)
    for value, task in (pair.best, pair.worst):
        assert close([pair.alignment(task), task @ task], [value, 1])


@pytest.mark.parametrize(("X", "Y"), [(NARROW, Y), (Y, Y), (Y, np.ones(6, int))])
def test_extreme_tasks_attain_their_values_exactly(X, Y):
    weights = [1, 2, 1, 3, 1, 1]
    exact, rounded = (decoding.readouts(X, Y, exact=e, weights=weights) for e in (True, False))
    for name in ("best", "worst"):
        value, task = getattr(exact, name)
        assert compare(exact.alignment(task), value) == 0
        assert compare(weights @ task**2, 1) == 0
        assert close(value, getattr(rounded, name).value)
    assert close(exact.farthest.value, rounded.farthest.value)


@in_both_modes
def test_weights_repeat_samples_in_tasks_too(exact):
    counts = [1, 2, 0, 3, 1, 1]
    weighted = decoding.readouts(SINGULAR, Y, decoding.COVARIANCE, weights=counts, exact=exact)
    X, other, tasks = (array.repeat(counts, axis=0) for array in (SINGULAR, Y, Z))
    plain = decoding.readouts(X, other, decoding.COVARIANCE)
    assert close(weighted.x.weights(Z[:, 0]), plain.x.weights(tasks[:, 0]))
    assert close(weighted.mean_alignment(tasks=Z), plain.mean_alignment(tasks=tasks))
    assert close(weighted.mean_alignment(K_z=Z @ Z.T), 3 * plain.mean_alignment(tasks=tasks))


@in_both_modes
def test_a_regulariser_for_each_side_gives_bures_and_the_bounds(exact):
    G = np.array([[2, 1], [1, 3]])
    pair = decoding.readouts(NARROW, Z, G, Regulariser(0, 5), exact=exact)
    A = centred(NARROW) @ np.linalg.inv(sqrtm(G)) / np.sqrt(6)
    K, L = A @ A.T, kernel(Z, 0, 5)
    assert close(float(pair.procrustes) ** 2, np.trace(K + L) - 2 * np.trace(sqrtm(A.T @ L @ A)))
    assert close(pair.bounds.upper, abs(eigh(K - L)[0]).sum())
    assert close(pair.x.weights(Z[:, 0]), np.linalg.solve(G, centred(NARROW).T @ Z[:, 0] / 6))


def test_one_readout():
    readout = decoding.readout([1, -1], decoding.COVARIANCE, exact=True)
    assert readout.weights([1, 0]).tolist() == [Fraction(1, 2)]


@in_both_modes
@pytest.mark.parametrize(
    ("options", "use", "message"),
    [
        ({"G": [[1, 2], [2, 1]]}, repr, "positive definite"),
        ({"G": [[1, 1], [0, 1]]}, repr, "symmetric"),
        ({"G": [[1]]}, repr, "2 features"),
        ({"G": Regulariser(0, 0)}, repr, "both be 0"),
        ({}, lambda pair: pair.alignment([1, 2]), "each of the 6 samples"),
        ({}, lambda pair: pair.mean_alignment(K_z=-np.eye(6)), "semidefinite"),
        ({}, lambda pair: pair.mean_alignment(tasks=Z, labels=Y), "only one"),
        ({}, lambda pair: pair.mean_alignment(labels=Z), "one label for each sample"),
        ({"weights": [0, 1, 1, 1, 1, 1]}, lambda pair: pair.best, "weight 0"),
    ],
)
def test_bad_input(options, use, message, exact):
    with pytest.raises(InputError, match=message):
        use(decoding.readouts(NARROW, NARROW, exact=exact, **options))

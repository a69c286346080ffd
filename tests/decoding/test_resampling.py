"""RBF CKA, the angular distance, intervals and permutation tests; and samples matched by index."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

from blackwell_exact import decoding
from blackwell_exact.decoding.measures import MEASURES
from blackwell_exact.errors import InputError
from tests.decoding.reference import related


def plain_rbf_cka(X, Y, bandwidth):
    centring = np.eye(len(X)) - 1 / len(X)
    K, L = (
        centring @ np.exp(-squareform(d) / (2 * bandwidth**2 * np.median(d))) @ centring
        for d in (pdist(X, "sqeuclidean"), pdist(Y, "sqeuclidean"))
    )
    return (K * L).sum() / np.linalg.norm(K) / np.linalg.norm(L)


@pytest.mark.parametrize("bandwidth", [0.2, 1])
@pytest.mark.parametrize("shape", [(700, 4, 6), (12, 30, 2)])
def test_rbf_cka_agrees_with_its_definition(shape, bandwidth):
    X, Y = related(*shape)
    found = decoding.rbf_cka(X * 1e-20, Y + 1e4, bandwidth)
    assert found == pytest.approx(plain_rbf_cka(X, Y, bandwidth), rel=1e-8)
    assert decoding.rbf_cka(X, Y, 1e5) == pytest.approx(decoding.cka(X, Y), rel=1e-6)


def test_rbf_cka_in_a_grid_and_where_it_is_undefined():
    X, Y = related(40, 3, 3)
    values = decoding.layer_grid({"x": X}, {"y": Y, "dead": X * 0 + 0.1}).values("rbf_cka")
    assert values.tolist() == [[decoding.rbf_cka(X, Y), None]]
    for found in (
        decoding.stream_similarity([(X, Y)]),
        decoding.similarity(X, Y, weights=X[:, 0] ** 2),
    ):
        for call in (found.bootstrap, found.permutation_test, lambda found=found: found.rbf_cka):
            with pytest.raises(InputError, match="needs the arrays themselves"):
                call()


def test_the_angle_is_that_after_the_best_rotation_whatever_the_scale():
    X, Y = (np.rint(5 * Z) for Z in related(30, 3, 3))
    centred = X - X.mean(0), Y - Y.mean(0)
    expected = np.arccos(
        orthogonal_procrustes(*centred)[1] / np.prod([np.linalg.norm(Z) for Z in centred])
    )
    for exact in (False, True):
        assert decoding.similarity(X, 7 * Y, exact=exact).angular_procrustes == pytest.approx(
            expected
        )
        assert decoding.similarity(X, 7 * X[:, ::-1], exact=exact).angular_procrustes == 0


def test_wide_noise_with_a_high_cca_is_shown_to_be_chance():
    X, Y = np.random.default_rng(0).normal(size=(2, 500, 384))
    found = decoding.similarity(X, Y)
    value, mean, p_value = found.permutation_test("cca", 39)
    assert round(value, 2) == round(mean, 2) == 0.77 and p_value > 0.05
    assert "paired at random would give CCA 0.77" in repr(found)
    assert decoding.similarity(X, Y + 0.3 * X).permutation_test("cca", 39).p_value == 1 / 40


@pytest.mark.parametrize("widths", [(2, 1), (2, 7)])
def test_the_permutation_test_agrees_with_all_pairings(widths):
    X, Y = related(5, *widths)
    names = [*MEASURES, "rbf_cka"]
    found = decoding.similarity(X, Y, 0.1).chances(names, 600, seed=0)
    every = [decoding.similarity(X, Y[list(order)], 0.1) for order in permutations(range(5))]
    for name in names:
        values = np.array([getattr(each, name) for each in every])
        sign = -1 if "procrustes" in name or name == "gulp" else 1
        assert found[name].p_value == pytest.approx(
            np.mean(sign * (values - values[0]) > -1e-9), abs=0.06
        )
        assert found[name].mean == pytest.approx(values.mean(), abs=0.2 * values.std() + 1e-9)


def test_the_interval_covers_the_population_value():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        x, noise = rng.normal(size=(2, 200))
        low, high = decoding.similarity(x, x + noise).bootstrap("cka", 0.8, resamples=20)
        covered += low < 1 / 2 < high
    assert 40 <= covered <= 56


def test_the_command(blackwell, tmp_path):
    X, Y = related(60, 3, 4)
    np.savez(tmp_path / "z.npz", X=X, Y=Y)
    options = "z.npz:X", "z.npz:Y", "--measure", "rbf_cka", "--bootstrap", 20, "--permutations", 19
    data, found = (
        json.loads(blackwell("similarity", *options, "--json").stdout),
        decoding.similarity(X, Y),
    )
    assert data["bootstrap"] == {"rbf_cka": list(found.bootstrap("rbf_cka", resamples=20))}
    assert data["permutation_test"]["rbf_cka"]["p_value"] == 1 / 20
    assert "more alike than chance" in blackwell("similarity", *options).stdout


@pytest.mark.parametrize("shape", [(40, 3, 2), (6, 9, 2)])
def test_frames_are_matched_by_their_index(shape):
    X, Y = (pd.DataFrame(np.rint(4 * Z), [f"s{i}" for i in range(len(Z))]) for Z in related(*shape))
    mixed, weights = X.sample(frac=1, random_state=0), Y[0] ** 2 + 1
    for found in (
        decoding.similarity(X, mixed),
        decoding.similarity(X, mixed, exact=True),
        decoding.similarity(X, mixed, weights=weights[::-1]),
        decoding.stream_similarity([(X, mixed)]),
        decoding.layer_grid({"x": X}, {"x": mixed})["x", "x"],
    ):
        assert found.cka == pytest.approx(1)
    assert decoding.rbf_cka(X, mixed) == pytest.approx(1) and decoding.certify("cka", X, mixed) == 1
    named, plain = decoding.readouts(X, Y[::-1]), decoding.readouts(X.to_numpy(), Y.to_numpy())
    z = Y[0] > 0
    assert named.y.weights(z[::-1]) == pytest.approx(plain.y.weights(z.to_numpy()))
    assert named.mean_alignment(labels=z[::-1]) == pytest.approx(plain.mean_alignment(labels=z))
    moment = (Y @ Y.T)[::-1]
    assert named.mean_alignment(K_z=moment) == pytest.approx(plain.mean_alignment(K_z=Y @ Y.T))


def test_frames_that_cannot_be_matched_are_refused():
    X = pd.DataFrame(related(8, 2, 2)[0])
    for call, message in [
        (lambda: decoding.cka(X, X.set_axis(range(1, 9))), "do not name the same samples"),
        (lambda: decoding.cka(X.set_axis([0, 1] * 4), X.set_axis([1, 0] * 4)), "once each"),
        (lambda: decoding.similarity(X, X[::-1], weights=[1] * 8), "different orders"),
        (lambda: decoding.stream_similarity([(X, X), (X[[1, 0]], X)]), "columns changed"),
    ]:
        with pytest.raises(InputError, match=message):
            call()

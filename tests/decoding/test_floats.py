"""Float mode, on the inputs where other tools return NaN or nonsense."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from blackwell_exact import decoding
from blackwell_exact.decoding import streaming
from blackwell_exact.errors import InputError
from tests.decoding.reference import FIVE, measures, related, values


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_ENTRIES", 500)


def batches(size, *arrays):
    return ([array[i : i + size] for array in arrays] for i in range(0, len(arrays[0]), size))


@pytest.mark.parametrize("ridge", [0, 0.3])
@pytest.mark.parametrize(
    "shape", [(200, 6, 9), (150, 70, 70), (20, 60, 45), (20, 3, 50), (9, 9, 1)]
)
def test_the_definitions(shape, ridge, small_blocks):
    X, Y = related(*shape)
    found = decoding.similarity(X + 3, Y, ridge)
    assert values(found) == pytest.approx(measures(X, Y, ridge), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("shape", [(500, 8, 8), (20, 50, 40)])
@pytest.mark.parametrize("offset", [100, 1000])
def test_float32_with_an_offset(shape, offset):
    X, Y = ((Z + offset).astype(np.float32) for Z in related(*shape))
    assert values(decoding.similarity(X, Y)) == pytest.approx(measures(X, Y), rel=1e-9, abs=1e-9)
    assert decoding.cka(X, Y, products="float32") == pytest.approx(measures(X, Y)["cka"], rel=1e-6)


@pytest.mark.parametrize("samples", [300, 25])
@pytest.mark.parametrize(("dtype", "offset"), [(float, 0), (float, 1e6), ("f4", 0), ("f4", 1000)])
def test_rank_deficient_data_at_ridge_0(samples, dtype, offset):
    random = np.random.default_rng(1)
    Z = random.normal(size=(samples, 5))
    X, Y = ((Z @ random.normal(size=(5, width)) + offset).astype(dtype) for width in (40, 30))
    found = decoding.similarity(X, Y)
    assert found.ranks == (5, 5)
    assert found.gulp <= (1e-3 if offset == 1000 else 1e-6)
    assert found.cca == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-6, 1e-60, 1e6, 1e60])
@pytest.mark.parametrize("shape", [(100, 5, 7), (10, 30, 4)])
def test_scale(shape, scale):
    X, Y = related(*shape)
    expected = measures(X, Y)
    expected["procrustes"] *= scale
    found = decoding.similarity(X * scale, Y * scale)
    assert values(found) == pytest.approx(expected, rel=1e-9, abs=0)


def test_cca_ignores_the_units_of_each_feature_and_dead_features():
    X, Y = related(100, 4, 4)
    changed = np.column_stack([X * [1e9, 1, 1e-9, 1], np.full(100, 0.1), np.zeros(100)])
    found = decoding.similarity(changed, Y)
    assert found.ranks == (4, 4)
    assert found.cca == pytest.approx(measures(X, Y)["cca"], rel=1e-10)


@pytest.mark.parametrize("shape", [(300, 3), (300, 100), (30, 100)])
@pytest.mark.parametrize("seed", range(3))
def test_distances_vanish_under_a_rotation_and_show_a_small_change(shape, seed):
    X, noise = np.random.default_rng(seed).normal(size=(2, *shape))
    turned = X @ np.linalg.qr(noise.T @ noise + np.eye(shape[1]))[0]
    same, near = (decoding.similarity(X, Y, 0.1) for Y in (turned, turned + 1e-5 * noise))
    assert (same.gulp, same.procrustes, same.bounds().upper) == (0, 0, 0)
    assert 1 - 1e-14 < same.cka <= 1
    expected = measures(X, turned + 1e-5 * noise, 0.1)["procrustes"]
    assert near.procrustes == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("shape", [(202, 6, 5), (22, 40, 5)])
def test_every_batch_size_gives_the_same_bits(shape, small_blocks):
    X, Y = related(*shape)
    X = (X + np.linspace(0, 50, len(X))[:, None]).astype(np.float32)
    whole = values(decoding.similarity(X, Y))
    for size in (1, 2, 20, 1000):  # 20 leaves a last batch of two
        assert values(decoding.stream_similarity(batches(size, X, Y))) == whole
    assert whole == pytest.approx(measures(X, Y), rel=1e-8)


def test_a_source_may_reuse_its_buffer():
    X, Y = related(40, 3, 3)
    buffer = np.empty((10, 3))

    def reused():
        for x, y in batches(10, X, Y):
            buffer[:] = x
            yield buffer, y

    assert decoding.stream_similarity(reused()).cka == decoding.cka(X, Y)


@pytest.mark.parametrize("shape", [(150, 5, 4), (12, 30, 4)])
def test_weights(shape, small_blocks):
    X, Y = related(*shape)
    counts = np.random.default_rng(0).integers(1, 4, len(X)) * (np.arange(len(X)) > len(X) // 2)
    expected = measures(X.repeat(counts, 0), Y.repeat(counts, 0), 0.5)
    del expected["debiased_cka"]
    streamed = decoding.stream_similarity(batches(7, X, Y, counts), 0.5)
    for found in (streamed, decoding.similarity(X, Y, 0.5, weights=counts / counts.sum())):
        assert values(found, FIVE) == pytest.approx(expected, rel=1e-8)
        assert found.measure("debiased_cka") is None


@pytest.mark.parametrize("shape", [(30, 4, 3), (5, 9, 3)])
def test_without_centring(shape):
    X, Y = (Z + 2 for Z in related(*shape))
    expected = measures(np.vstack([X, -X]), np.vstack([Y, -Y]))
    found = decoding.similarity(X, Y, centre=False)
    assert values(found, FIVE) == pytest.approx({name: expected[name] for name in FIVE})


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_grows_with_neither_the_samples_nor_the_features_squared():
    x, y = related(1000, 8, 8)
    short, long = (
        peak_memory(lambda n=n: decoding.stream_similarity([(x, y)] * n)) for n in (50, 500)
    )
    assert long < 1.2 * short
    wide = related(10, 1, 20_000)[1]
    assert peak_memory(lambda: values(decoding.similarity(wide, wide**2))) < 10 * wide.nbytes


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_mapped_files_keep_their_changes(tmp_path, mode, small_blocks):
    X, Y = related(300, 4, 4)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode=mode)
    if mode != "r":
        mapped[:, 0] = X[:, 0] = Y[:, 0]
    assert decoding.cka(mapped, Y) == decoding.cka(X, Y)
    assert (mapped == X).all()


@pytest.mark.parametrize("samples", [40, 8])
@pytest.mark.parametrize(
    "form",
    [pd.DataFrame, sparse.coo_array, np.ndarray.tolist, np.asfortranarray, np.uint8, np.float16,
     lambda X: X.reshape(-1, 2, 3, 2), lambda X: X.astype(">f8")],
)  # fmt: skip
def test_containers(form, samples):
    X = np.random.default_rng(0).integers(0, 20, (samples, 12))
    assert values(decoding.similarity(form(X), X**2)) == pytest.approx(measures(X, X**2), abs=1e-9)


def test_full_rank_is_noted():
    assert "fits every task" in repr(decoding.similarity(*related(10, 30, 2)))
    assert not decoding.similarity(*related(10, 3, 2)).notes()


def with_value(shape, value):
    X = related(*shape, 1)[0]
    X[4, 1] = value
    return X


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.full((6, 2), 0.1), {}, "X is constant"),
        (np.full((6, 20), 1e5 / 3, "f4"), {}, "X is constant"),
        (with_value((6, 2), np.nan), {}, "sample 4 has the value nan at feature 1"),
        (with_value((6, 20), np.inf), {}, "sample 4 has the value inf at feature 1"),
        (with_value((6, 2), 1e200), {}, "multiply it by a constant"),
        (with_value((6, 20), 1e200), {}, "multiply it by a constant"),
        (np.eye(6) * 1e-100, {}, "multiply it by a constant"),
        (np.eye(5), {}, "5 samples but Y has 6"),
        (np.ones((6, 0)), {}, "no features"),
        (3.0, {}, "no features"),
        (np.eye(6) * 1j, {}, "complex128"),
        (list("abcdef"), {}, "real numbers"),
        ([[1], [2, 3]], {}, "one length"),
        ((np.eye(6), np.eye(6)), {}, "tuple of arrays"),
        (np.ma.masked_equal(np.eye(6), 0), {}, "masked"),
        (np.eye(6), {"ridge": -1}, "negative"),
        (np.eye(6), {"ridge": np.nan}, "finite"),
        (np.eye(6), {"weights": [1, 2]}, "one weight for each"),
        (np.eye(6), {"weights": [1, -1, 1, 1, 1, 1]}, "weight 2 is negative"),
        (np.eye(6), {"weights": [0] * 6}, "every weight is 0"),
    ],
)
def test_bad_input(X, options, message, recwarn):
    with pytest.raises(InputError, match=message):
        decoding.similarity(X, np.arange(6), **options)
    assert not recwarn


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        ([], "no batches"),
        ([(np.ones((0, 2)), np.ones((0, 2)))], "at least 2 samples"),
        ([np.eye(2)], "must be a pair"),
        ([(np.eye(3), np.eye(3)), (np.eye(2), np.eye(2))], "batch 2 has the widths"),
    ],
)
def test_bad_streams(stream, message):
    with pytest.raises(InputError, match=message):
        decoding.stream_similarity(stream)


def test_debiased_cka_is_an_error_where_it_is_0_over_0():
    with pytest.raises(InputError, match="0/0"):
        decoding.similarity([0, 0, 0, 0.7], [1, 2, 3, 5]).debiased_cka  # noqa: B018

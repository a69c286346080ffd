"""The discretizers beside their peers, and the bridge through each way of calling it."""

import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn import cluster
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.timing import Row, best_time, command_time
from blackwell_exact import neural
from blackwell_exact.files.arrays import read_array


def labelled(count: int, features: int, signal: float = 4.0) -> tuple[np.ndarray, np.ndarray]:
    """Ten overlapping classes, in float32 features that are correlated and half zero."""
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=count)
    X = rng.standard_normal((count, features), np.float32)
    X += (rng.standard_normal((10, features), np.float32) * (signal / 2 / features**0.5))[labels]
    X += rng.standard_normal((count, 8), np.float32) @ rng.standard_normal((8, features), "f") / 2
    return np.maximum(X, 0, out=X), labels


def discriminant() -> Row:
    X, y = labelled(50_000, 512)
    neural.Discriminant().fit(X[:2000], y[:2000])  # loads the kernels
    ours = best_time(lambda: neural.Discriminant().fit(X, y).transform(X))
    peers = {
        solver: best_time(lambda s=solver: LinearDiscriminantAnalysis(s).fit(X, y).predict(X), 3)
        for solver in ("lsqr", "eigen", "svd")
    }
    best = min(peers, key=peers.__getitem__)
    work = "discriminant cells, fitted and applied, 50,000 x 512"
    return Row(work, ours, f"scikit-learn LDA ({best})", peers[best])


def signs() -> Row:
    X = np.random.default_rng(0).standard_normal((1_000_000, 16), np.float32)

    def packed() -> np.ndarray:
        return np.unique(np.packbits(X > 0, bitorder="little").view("<u2"), return_counts=True)[1]

    def counted() -> np.ndarray:
        return neural.SignPatterns().fit(X).count(X).table[0]

    assert np.array_equal(counted()[counted() > 0], packed())
    work = "sign patterns, counted, 1,000,000 x 16"
    return Row(work, best_time(counted), "packbits and unique", best_time(packed))


def nearest_centres() -> Row:
    import faiss

    X = np.random.default_rng(0).standard_normal((1_000_000, 64), np.float32)
    ours = neural.KMeans(64).fit(X[:4000])
    theirs = cluster.KMeans(64, max_iter=1).fit(X[:4000])
    theirs.cluster_centers_ = ours.cluster_centers_.astype(np.float32)
    index = faiss.IndexFlatL2(64)
    index.add(theirs.cluster_centers_)
    assert np.mean(ours.transform(X[:50_000]) == theirs.predict(X[:50_000])) > 0.9999
    own = best_time(lambda: ours.count(X))
    peers = {
        "scikit-learn": best_time(lambda: np.bincount(theirs.predict(X))),
        "faiss": best_time(lambda: np.bincount(index.search(X, 1)[1][:, 0])),
    }
    best, other = sorted(peers, key=peers.__getitem__)
    work = "nearest of 64 centres, counted, 1,000,000 x 64"
    return Row(work, own, best, peers[best], note=f"{other} took {peers[other]:.2f} s")


def larger_than_memory(folder: Path, copies: int = 88) -> Row:
    X, y = labelled(25_000, 512)
    file = folder / "large.npy"
    with file.open("wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (copies * len(X), 512)}
        np.lib.format.write_array_header_1_0(stream, header)
        for _ in range(copies):
            X.tofile(stream)
    cells, labels = neural.Discriminant().fit(X, y), np.tile(y, copies)
    tracemalloc.start()  # this sees numpy's arrays and numba's
    start = time.perf_counter()
    counts = cells.count(read_array(file), labels)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(counts.table, copies * cells.count(X, y).table)
    work = f"discriminant cells, counted from a {file.stat().st_size / 1e9:.1f} GB file"
    file.unlink()
    return Row(work, seconds, note=f"{peak / 1e6:.0f} MB allocated at most")


def whole_comparisons(folder: Path) -> Iterator[Row]:
    files = [folder / f"{name}.npy" for name in "ABY"]
    claims = folder / "claims.yaml"
    claims.write_text(
        'claims: [{id: a, check: \'binned_deficiency("A.npy", "B.npy", labels="Y.npy") < 1\'}]'
    )
    for count in (10_000, 100_000):
        A, y = labelled(count, 512)
        B = np.ascontiguousarray(np.tanh(A[:, :128] + A[:, 128:256]))
        for file, array in zip(files, (A, B, y)):
            np.save(file, array)
        size = f"{count:,} x 512 against x 128, 10 labels"
        for sweep in (False, True):
            seconds = best_time(
                lambda A=A, B=B, y=y, s=sweep: str(neural.compare(A, B, y, sweep=s)), 2
            )
            yield Row(f"neural.compare, printed{', no sweep' * (not sweep)}, {size}", seconds)
        yield Row(
            f"blackwell bridge, {size}", command_time("bridge", *files[:2], "--labels", files[2])
        )
        yield Row(f"a claim on the same files, {size}", command_time("audit", claims))


def rows() -> Iterator[Row]:
    yield from (measure() for measure in (discriminant, signs))
    if find_spec("faiss"):
        yield nearest_centres()
    with tempfile.TemporaryDirectory() as folder:
        yield from whole_comparisons(Path(folder))
        yield larger_than_memory(Path(folder))

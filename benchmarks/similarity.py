"""The decoding measures beside the numpy formula, ckatorch and rsatoolbox; values are checked."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.timing import Row, best_time, command_time, processor_time
from blackwell_exact import decoding
from blackwell_exact.claims.audit import audit_text

SAMPLES, FEATURES = 10_000, 512
FORMULA = "numpy formula"

# A child's own high-water mark; ru_maxrss would inherit this process's.
_PEAK = """
import atexit, runpy, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
runpy.run_module("blackwell_exact", run_name="__main__")
"""


def activations(samples: int, features: int, dtype: Any = np.float64) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    X, noise = random.standard_normal((2, samples, features), dtype)
    return X, np.maximum(X + np.roll(X, 1, axis=1) + noise, 0)


def formula(X: Any, Y: Any) -> float:
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    shared = np.linalg.norm(X.T @ Y) ** 2
    return float(shared / (np.linalg.norm(X.T @ X) * np.linalg.norm(Y.T @ Y)))


def all_five(X: Any, Y: Any, exact: bool = False) -> tuple[Any, ...]:
    s = decoding.similarity(X, Y, exact=exact)
    return s.cka, s.cca, s.gulp, s.ensd, s.procrustes


def agreement(ours: float, theirs: float, tolerance: float = 1e-9) -> str:
    error = abs(ours / theirs - 1)
    if not error <= tolerance:
        raise AssertionError(f"ours is {ours} but the peer's is {theirs}")
    return f"values differ by {error:.0e}"


def in_turn(*calls: Callable[[], object]) -> list[float]:
    """Each call's best CPU time, taking turns so that a busy moment slows them all."""
    rounds = [[best_time(call, 1, clock=processor_time) for call in calls] for _ in range(7)]
    return list(map(min, zip(*rounds)))


def against_the_formula(dtype: str) -> Iterator[Row]:
    X, Y = activations(SAMPLES, FEATURES, dtype)
    size, truth = f"10,000 x 512 {dtype}", formula(X.astype(float), Y.astype(float))
    theirs, one, five = in_turn(
        lambda: formula(X, Y), lambda: decoding.similarity(X, Y).cka, lambda: all_five(X, Y)
    )
    note = agreement(decoding.cka(X, Y), truth) + "; ours sums in float64" * (dtype == "float32")
    yield Row(f"CKA, {size}", one, FORMULA, theirs, note=note)
    yield Row(f"all five measures, {size}", five, f"{FORMULA}, CKA alone", theirs)
    if dtype == "float32":
        theirs, single, widened = in_turn(
            lambda: formula(X, Y),
            lambda: decoding.cka(X, Y, products="float32"),
            lambda: formula(X.astype(float), Y.astype(float)),
        )
        note = agreement(decoding.cka(X, Y, products="float32"), truth, 1e-6)
        yield Row(f'CKA, {size}, products="float32"', single, FORMULA, theirs, note=note)
        yield Row(f"CKA, {size}", one, f"{FORMULA}, widened to float64", widened)


def against_ckatorch() -> Iterator[Row]:
    import torch
    from ckatorch import cka_base

    X, Y = activations(SAMPLES, FEATURES)
    start = perf_counter()
    value = float(cka_base(torch.from_numpy(X), torch.from_numpy(Y)))
    theirs, ours = perf_counter() - start, best_time(lambda: decoding.similarity(X, Y).cka)
    note = agreement(decoding.cka(X, Y), value)
    yield Row("CKA, 10,000 x 512 float64", ours, "ckatorch cka_base", theirs, note=note)

    X, Y = activations(1000, 20_000)
    x, y = torch.from_numpy(X), torch.from_numpy(Y)
    ours = best_time(lambda: decoding.similarity(X, Y).debiased_cka)
    theirs = best_time(lambda: cka_base(x, y, unbiased=True))
    note = agreement(decoding.similarity(X, Y).debiased_cka, float(cka_base(x, y, unbiased=True)))
    yield Row("debiased CKA, 1,000 x 20,000", ours, "ckatorch cka_base", theirs, note=note)


def against_rsatoolbox() -> Iterator[Row]:
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm, compare

    X, Y = activations(1000, FEATURES)

    def theirs(method: str) -> float:
        rdms = [calc_rdm(Dataset(Z), method="euclidean") for Z in (X, Y)]
        return float(compare(*rdms, method=method)[0, 0])

    # It divides squared distances by the features, where we divide by the samples.
    for work, method, ours in [
        ("CKA", "cosine_cov", lambda: decoding.cka(X, Y)),
        ("Bures", "bures_metric", lambda: decoding.similarity(X, Y).bures ** 2 * 1000 / FEATURES),
    ]:
        note, time = agreement(ours(), theirs(method), 1e-6), best_time(lambda m=method: theirs(m))
        yield Row(f"{work}, 1,000 x 512", best_time(ours), f"rsatoolbox {method}", time, note=note)


def from_files(folder: Path) -> Iterator[Row]:
    X, Y = activations(SAMPLES, FEATURES, np.float32)
    paths = folder / "X.npy", folder / "Y.npy"
    for repeats in (1, 10, 100):
        for path, part in zip(paths, (X, Y)):
            file = np.lib.format.open_memmap(path, "w+", part.dtype, (repeats * SAMPLES, FEATURES))
            file.reshape(repeats, *part.shape)[:] = part
            del file
        start = perf_counter()
        command = [sys.executable, "-c", _PEAK, "similarity", *paths, "--json"]
        status = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        seconds, peak = perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) * 1024
        work = f"`blackwell similarity`, {repeats * SAMPLES:,} x 512 float32"
        yield Row(work, seconds, note=f"peak memory {peak / 1e6:.0f} MB")


def layers(folder: Path) -> Iterator[Row]:
    for samples, features in [(SAMPLES, 128), (10 * SAMPLES, 128), (1000, 8192)]:
        paths = folder / "first.npz", folder / "second.npz"
        for path, part in zip(paths, activations(samples, features, np.float32)):
            np.savez(path, *[np.tanh(part * depth) for depth in range(1, 7)])
        work = f"`blackwell similarity`, CKA of 6 x 6 layers of {samples:,} x {features:,}"
        yield Row(work, command_time("similarity", *paths))


def exactly() -> Iterator[Row]:
    for samples, features in [(20, 3), (200, 3), (200, 30)]:
        X, Y = np.random.default_rng(0).integers(-9, 10, (2, samples, features))
        size = f"{samples} x {features} integers"
        yield Row(f"all five, exact, {size}", best_time(lambda X=X, Y=Y: all_five(X, Y, True)))
        text = (
            f"let: {{X: {X.tolist()}, Y: {Y.tolist()}}}\n"
            "claims: [{id: it, check: '0 < cka(X, Y) < 1 < procrustes(X, Y)'}]"
        )
        if audit_text(text).outcomes[0].verdict != "proved":
            raise AssertionError(f"the claim on {size} was not proved")
        time = best_time(lambda text=text: audit_text(text))
        yield Row(f"a claim on CKA and Procrustes, {size}", time)


def rows() -> Iterator[Row]:
    yield from against_the_formula("float64")
    yield from against_the_formula("float32")
    for peer, compared in (("ckatorch", against_ckatorch), ("rsatoolbox", against_rsatoolbox)):
        if find_spec(peer):
            yield from compared()
        else:
            print(f"{peer} is not installed, so its rows are left out", file=sys.stderr)
    with TemporaryDirectory() as folder:
        yield from from_files(Path(folder))
        yield from layers(Path(folder))
    yield from exactly()

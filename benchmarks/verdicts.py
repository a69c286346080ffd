"""How often the bridge is right, where the truth is known. Each row's finding is in its note."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import blackwell_exact as bx
from benchmarks.timing import Row
from blackwell_exact import neural

COUNT, SEEDS = 10_000, range(100, 105)
PATTERNS = {  # the label is the sign
    "XOR": lambda x: x[:, 0] * x[:, 1],
    "circles": lambda x: np.hypot(x[:, 0], x[:, 1]) - 1.177,
    "checkers": lambda x: np.sin(2.5 * x[:, 0]) * np.sin(2.5 * x[:, 1]),
}


def turned(rng: Any, X: np.ndarray) -> np.ndarray:
    return X @ np.linalg.qr(rng.normal(size=(X.shape[1], X.shape[1])))[0]


def patterns(noise_features: int) -> Iterator[tuple[Any, ...]]:
    """A, a function of A, labels, and a part of A that has lost much."""
    for rng in map(np.random.default_rng, SEEDS):
        for pattern in PATTERNS.values():
            for flips in (0, 0.1):
                X = rng.normal(size=(COUNT, 2 + noise_features))
                labels = (pattern(X) > 0) ^ (rng.random(COUNT) < flips)
                yield turned(rng, X), pattern(X), labels, X[:, 1:]


def invertible_maps(classes: int, features: int) -> Iterator[tuple[Any, ...]]:
    half = features // 2
    for rng in map(np.random.default_rng, SEEDS):
        labels = rng.integers(classes, size=COUNT)
        X = rng.normal(size=(COUNT, features)) + 2 * np.eye(features)[labels]
        coupled, leaky = turned(rng, X), X
        coupled[:, half:] += 2 * np.sin(1.5 * coupled[:, :half])
        for _ in range(3):
            leaky = turned(rng, leaky)
            leaky = np.maximum(leaky, 0.2 * leaky)
        for image in (turned(rng, X) ** 3, np.exp(2 * turned(rng, X)), turned(rng, coupled), leaky):
            yield image, X, labels, image[:, :1]


def alarms(cases: Iterator[tuple[Any, ...]]) -> str:
    counts = Counter[str]()
    for A, B, labels, poor in cases:
        found = neural.profile({"A": A, "poor": poor}, labels, second={"B": B})
        counts["false"] += found["A", "B"].a_to_b.verdict == "readout falls short"
        counts["found"] += found["poor", "B"].a_to_b.verdict == "readout falls short"
        counts["all"] += 1
    note = "falls short in {false} of {all} at a truth of 0; {found} of {all} real gaps found"
    return note.format_map(counts)


def known_pair(rng: Any) -> tuple[Any, Any]:
    """Random experiments; half the time the second is a garbling, so that the truth is 0."""
    k, n, m = rng.integers(2, 6), rng.integers(2, 9), rng.integers(2, 9)
    P, Q, K = (
        bx.Experiment.from_counts(1 + rng.integers(4, size=s) ** 3)
        for s in [(k, n), (k, m), (n, m)]
    )
    return P, bx.Experiment(P @ K) if rng.random() < 0.5 else Q


def drawn(rng: Any, pair: tuple[Any, Any], size: int) -> Any:
    """Independently, or else from one uniform number, so that the two signals go together."""
    labels = np.repeat(np.arange(len(pair[0])), size)
    uniforms = rng.random((2, len(labels), 1))[[0, int(size % 2)]]
    A, B = ((u > P.to_numpy().cumsum(axis=1)[labels]).sum(axis=1) for u, P in zip(uniforms, pair))
    return neural.compare(A, B, labels)


def coverage(trials: int = 1000) -> str:
    rng, counts = np.random.default_rng(1), Counter[str]()
    for _ in range(trials):
        pair, failed = known_pair(rng), False
        uniform = [f"1/{len(pair[0])}"] * len(pair[0])
        found = drawn(rng, pair, int(10 ** rng.uniform(1.5, 3.7)))
        for way, (P, Q) in zip(found.directions, (pair, pair[::-1])):
            worst, mean = (float(bx.deficiency(P, Q, prior)) for prior in (None, uniform))
            for bounds, truth in ((way, worst), (way.layers, worst), (way.mean, mean)):
                failed |= not bounds.lower <= truth <= bounds.upper
            for bounds, truth in ((way, worst), (way.mean, mean)):
                counts["bootstrap"] += bounds.bootstrap.lower <= truth <= bounds.bootstrap.upper
        counts["all"] += not failed
    share = counts["bootstrap"] / (4 * trials)
    return f"all bounds held in {counts['all']:,} of {trials:,}; the bootstrap in {share:.1%}"


def forecasts(trials: int = 200) -> str:
    rng, counts = np.random.default_rng(2), Counter[int]()
    while counts[0] < trials:
        pair, size = known_pair(rng), int(rng.integers(100, 600))
        if needed := drawn(rng, pair, size).a_to_b.samples_needed:
            counts[0] += 1
            for share in (1, 4):
                larger = needed // (2 * share * len(pair[0])) * 2 + size % 2
                counts[share] += drawn(rng, pair, larger).a_to_b.verdict != "undecided"
    return (
        f"settled {counts[1]} of {trials} undecided pairs; a quarter as many samples, {counts[4]}"
    )


def fashion() -> Iterator[Row]:
    """The networks of the pixel shuffle, on the 10,000 test images."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
    import pixel_shuffle as example

    if not Path(example.FASHION.folder).exists():
        return
    networks = [example.train_network(example.FASHION, seed) for seed in (0, 1)]
    test, names = example.load(example.FASHION)[1], ["block*", "head"]
    recorded = [neural.record(each, names, test).layers for each in networks]

    def two_seeds() -> str:
        pairs = [
            (A, B, test[1], seed)
            for A, B in zip(*(x.values() for x in recorded))
            for seed in (0, 1)
        ]
        ways = [way for pair in pairs for way in neural.compare(*pair).directions]
        ends = [
            f"median {np.median(x):.3f}, at most {max(x):.3f}"
            for x in zip(*[(w.upper, w.mean.upper) for w in ways])
        ]
        return f"over {len(ways)} directions, upper: {ends[0]}; mean: {ends[1]}"

    def earlier_to_later(model: Any, data: Any) -> str:
        found = neural.profile(model, data, names)
        return str(
            dict(Counter(found[pair].a_to_b.verdict for pair in combinations(found.rows, 2)))
        )

    yield noted("Fashion-MNIST, the same layer of two seeds", two_seeds)
    yield noted("earlier to later layers, from the model", earlier_to_later, networks[0], test)
    yield noted("earlier to later layers, from arrays", earlier_to_later, recorded[0], test[1])


def noted(work: str, measure: Callable[..., str], *arguments: Any) -> Row:
    start = time.perf_counter()
    note = measure(*arguments)
    return Row(work, time.perf_counter() - start, note=note)


def rows() -> Iterator[Row]:
    yield noted("coverage at the level 0.95", coverage)
    yield noted("samples_needed", forecasts)
    yield from fashion()
    for extra in (0, 8, 30):
        yield noted(
            f"XOR, circles and checkers, among {extra} noise features", alarms, patterns(extra)
        )
    for classes, features in ((2, 2), (3, 4), (10, 16)):
        work = f"invertible nonlinear maps, {classes} classes in {features} features"
        yield noted(work, alarms, invertible_maps(classes, features))

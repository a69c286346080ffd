"""Other shapes and awkward numbers, to show any cliff between one route and the next."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_digits

import blackwell_exact as bx
from benchmarks.contest import SEED, Contest, mean_row
from benchmarks.instances import AWKWARD, FAMILIES, pair
from benchmarks.timing import Row, best_time, processor_time

SHAPES = [
    (3, 11, 13),
    (5, 16, 15),
    (4, 27, 23),
    (8, 36, 38),
    (3, 1400, 7),
    (5, 8, 1300),
    (76, 17, 19),
]
SMALLER = {"garbled to 1e-300": (4, 14, 14)}  # needs pivots, whose cost grows fast


def rows() -> Iterator[Row]:
    for shape in SHAPES:
        name = " x ".join(map(str, shape))
        pairs = {f"{name}, {family}": pair(family, *shape, SEED) for family in FAMILIES}
        found = [Contest(*each).row(bx.dominates, "float") for each in pairs.items()]
        yield from found
        yield mean_row(name, found, "fastest float")
        read = partial(_read, pairs[f"{name}, garbled"])
        yield Row(f"{name}, reading the counts alone", best_time(read, 10, clock=processor_time))
    shapes = {family: SMALLER.get(family, (6, 60, 60)) for family in AWKWARD}
    awkward = {family: pair(family, *shape, SEED) for family, shape in shapes.items()}
    for each in (awkward | _binned_digits()).items():
        yield Contest(*each).row(bx.dominates, "any")
    yield from _two_states()


def _read(counts) -> list[bx.Experiment]:
    return [bx.Experiment.from_counts(each) for each in counts]


def _binned_digits() -> dict:
    """Real counts from the bridge: whole images, and their top halves, in k-means cells."""
    images, labels = load_digits(return_X_y=True)
    whole, half = (
        bx.neural.KMeans(cells).fit(x, labels).count(x, labels).experiment().numerators
        for x, cells in ((images, 128), (images[:, :32], 64))
    )
    both = [[list(row) for row in counts] for counts in (whole, half)]
    return {"binned digits, whole for half": both, "binned digits, half for whole": both[::-1]}


def _two_states() -> Iterator[Row]:
    for verdict in ("yes", "no"):
        for signals in (10**4, 10**5, 10**6):
            fine = np.random.default_rng(SEED).integers(1, 10**6, (2, signals))
            counts = [fine.tolist(), (fine + np.roll(fine, 1, axis=1)).tolist()]
            name = f"two states, {signals:,} signals, {verdict}"
            yield Contest(name, counts if verdict == "yes" else counts[::-1]).row(bx.dominates)

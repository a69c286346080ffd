"""Other shapes and awkward numbers, to show any cliff between one route and the next."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_digits

import blackwell_exact as bx
from benchmarks.contest import against, timed
from benchmarks.instances import AWKWARD, pair
from benchmarks.peers import exact_peers, float_peers
from benchmarks.timing import Row

SEED, LIMIT = 2027, 4
SHAPES = [
    (3, 12, 12),
    (5, 12, 12),
    (5, 30, 30),
    (3, 2000, 8),
    (3, 8, 2000),
    (30, 60, 60),
    (100, 20, 20),
    (1000, 7, 5),
]
SMALLER = {"garbled to 1e-300": (4, 14, 14)}  # needs pivots, whose cost grows fast


def rows() -> Iterator[Row]:
    shaped = [(family, shape) for shape in SHAPES for family in ("sparse", "resampled")]
    shaped += [(family, SMALLER.get(family, (6, 60, 60))) for family in AWKWARD]
    inputs = {
        f"{' x '.join(map(str, shape))}, {family}": pair(family, *shape, SEED)
        for family, shape in shaped
    }
    for name, counts in (inputs | _binned_digits()).items():
        seconds, answer = timed(bx.dominates, counts)
        work = f"dominance, {name}"
        yield against(
            work, seconds, counts, exact_peers() | float_peers(), answer.value.__eq__, LIMIT
        )
    yield from _two_states()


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
        smaller = None
        for signals in (10**4, 10**5, 10**6):
            fine = np.random.default_rng(SEED).integers(1, 10**6, (2, signals))
            counts = [fine.tolist(), (fine + np.roll(fine, 1, axis=1)).tolist()]
            seconds, _ = timed(bx.dominates, counts if verdict == "yes" else counts[::-1])
            row = Row(f"two states, {signals:,} signals, {verdict}", seconds)
            if smaller:
                step = f"this step costs {seconds / smaller:.1f}x"
                row = row._replace(
                    peer="15 times a tenth the size", theirs=15 * smaller, target=1, note=step
                )
            smaller = seconds
            yield row

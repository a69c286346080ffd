"""What needs the samples themselves and not only their moments: RBF kernels, and permutations."""

from typing import NamedTuple

import numpy as np

from blackwell_exact.decoding.arithmetic import Array
from blackwell_exact.decoding.kernels import Undefined
from blackwell_exact.decoding.moments import MOMENT_ENTRIES, Floats, HeldMoments, SampleSideMoments
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.samples import EPS, Samples

RBF_SAMPLES = 100_000
_MEDIAN_SAMPLES = 2000
_ROWS = 512  # of a kernel, held at one time


class Chance(NamedTuple):
    """A measure beside its `mean` over random pairings of the samples.

    `p_value` is the share of pairings, the true one included, that look at least as alike.
    """

    value: float
    mean: float
    p_value: float


def rbf_cka(X: Samples, Y: Samples, bandwidth: float) -> float:
    """The cosine between the centred kernels, which are summed a block at a time."""
    if not Floats().scalar(bandwidth, "the bandwidth") > 0:
        raise InputError(f"the bandwidth must be positive, not {bandwidth}")
    count = len(X)
    limits.at_most(RBF_SAMPLES, count, "samples for RBF CKA (take some at random)")
    points = [_in_bandwidths(layer, float(bandwidth)) for layer in (X, Y)]
    lengths = [np.vecdot(rows, rows) / 2 for rows in points]
    products, sums = np.zeros((2, 2)), np.zeros((2, count))
    for start in range(0, count, _ROWS):
        own, width = slice(start, start + _ROWS), min(_ROWS, count - start)
        blocks = np.empty((2, width, count - start))  # from the diagonal rightward
        for block, rows, length in zip(blocks, points, lengths):
            np.matmul(rows[own], rows[start:].T, out=block)
            block -= length[own, None]
            block -= length[start:]
        np.expm1(np.minimum(blocks, 0, out=blocks), out=blocks)  # centring removes the 1
        flat, square = blocks.reshape(2, -1), blocks[:, :, :width].reshape(2, -1)
        products += 2 * flat @ flat.T - square @ square.T
        sums[:, own] += blocks.sum(axis=2)
        sums[:, start + width :] += blocks[:, :, width:].sum(axis=1)
    totals = sums.sum(axis=1)
    hsic = products - 2 * sums @ sums.T / count + np.outer(totals, totals) / count**2
    return float(np.clip(hsic[0, 1] / np.sqrt(hsic[0, 0] * hsic[1, 1]), 0, 1))


def _in_bandwidths(layer: Samples, bandwidth: float) -> Array:
    """The samples, in units of the bandwidth times the median distance between unequal ones."""
    limits.at_most(MOMENT_ENTRIES, len(layer) * layer.features, "activations for RBF CKA")
    rows = Floats().read(layer, layer.name)
    rows = rows - rows[0]
    rows -= rows.mean(axis=0)
    some = rows[np.random.default_rng(0).permutation(len(rows))[:_MEDIAN_SAMPLES]]
    lengths = np.vecdot(some, some)
    sizes = lengths[:, None] + lengths
    squares = sizes - 2 * some @ some.T
    squares = squares[squares > 64 * EPS * sizes]
    if not len(squares):
        raise Undefined(f"{layer.name} is constant, or nearly always so; RBF CKA is undefined")
    return rows / (bandwidth * np.sqrt(np.median(squares)))


class PairedMoments(HeldMoments):
    """Two representations whose samples can be paired anew, keeping the work on each alone."""

    def __init__(self, X: Samples, Y: Samples, centre: bool) -> None:
        named = {"X": X, "Y": Y}
        limits.at_most(MOMENT_ENTRIES, len(X) * min(len(X), X.features + Y.features), "activations")
        if max(X.features, Y.features) > len(X):  # a factor of the Gram matrix stands in
            grams = SampleSideMoments(Floats(), named, None, centre)
            named = {name: grams.data(place) for place, name in enumerate(named)}
        super().__init__(Floats(), named, None, centre)
        if max(X.features, Y.features) > len(X):
            self._floors = [grams.floor(place) for place in (0, 1)]
        self._given = Y, self._data[1]
        self.layers = [X, Y]
        self.pair(np.arange(len(X)))

    def pair(self, order: Array) -> None:
        self.layers[1], self._data[1] = self._given[0].subset(order), self._given[1][order]
        self._shared = self._data[0].T @ self._data[1] / self.samples

    def cross(self, i: int, j: int) -> Array:
        return super().cross(i, j) if i == j else self._shared if i < j else self._shared.T

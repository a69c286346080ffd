"""Centred moments summed in float64 over batches, in memory that does not grow with the samples.

Batches are regrouped into blocks of one fixed size, so every batch size gives the same bits.
Each block is shifted by a point near the mean before any product, so an offset cancels exactly.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact import limits
from blackwell_exact.decoding.arithmetic import Array, Real
from blackwell_exact.decoding.floats import Floats
from blackwell_exact.decoding.moments import (
    BLOCK_ENTRIES,
    MOMENT_ENTRIES,
    Moments,
    SampleSideMoments,
    read_weights,
    require_in_range,
    require_same_count,
    require_samples,
    require_some_weight,
    rounding_floor,
)
from blackwell_exact.decoding.samples import Samples, require_finite
from blackwell_exact.errors import InputError

HELD_ENTRIES = 1_000_000_000  # of batches kept while the features still outnumber the samples
_WEIGHTS = "weights"

Batch = tuple[dict[str, Any], Any]  # arrays by name, and weights or None


class Plan(NamedTuple):
    """What to sum: each of the first `split` representations against each of the rest."""

    split: int = 1
    centre: bool = True
    products: str = "float64"


def moments_of_arrays(named: dict[str, Any], weights: Any, plan: Plan) -> Moments:
    layers = _read_batch((named, weights))
    if layers[0].count < max(layer.width for layer in layers):
        return SampleSideMoments(Floats(), dict(zip(named, layers)), weights, plan.centre)
    return moments_of_batches([(dict(zip(named, layers)), weights)], plan)


def moments_of_batches(batches: Iterable[Batch], plan: Plan) -> Moments:
    stream = map(_read_batch, batches)
    first = next(stream, None)
    if first is None:
        raise InputError("there are no batches")
    layers = [layer for layer in first if layer.name != _WEIGHTS]
    widest, total = max(each.width for each in layers), sum(each.width for each in layers)
    blocks = _blocks(chain([first], stream), max(widest, min(BLOCK_ENTRIES // total, 2**14)))
    block = next(blocks, None)
    require_samples(len(block[0]) if block else 0, plan.centre)
    assert block is not None
    if len(block[0]) < widest:  # the only block
        held = {layer.name: Samples(array, layer.name) for layer, array in zip(layers, block)}
        for layer in layers:
            held[layer.name].eps = layer.eps
        weights = block[-1] if len(layers) < len(block) else None
        return SampleSideMoments(Floats(), held, weights, plan.centre)
    moments = SummedMoments(layers, plan, weighted=len(layers) < len(first))
    with np.errstate(over="ignore", invalid="ignore"):
        moments.add(block)
    for block in blocks:
        with np.errstate(over="ignore", invalid="ignore"):
            moments.add(block)
    return moments.finish()


def _read_batch(batch: Batch) -> list[Samples]:
    named, weights = batch
    layers = [Samples(values, name) for name, values in named.items()]
    count = require_same_count(list(named), [layer.count for layer in layers])
    if weights is None:
        return layers
    return [*layers, Samples(read_weights(Floats(), weights, count), _WEIGHTS)]


def _blocks(batches: Iterable[list[Samples]], rows: int) -> Iterator[list[Array]]:
    """The same rows in blocks of this many, and then the rest."""
    waiting: list[list[Array]] = []
    held, layout = 0, None
    for number, batch in enumerate(batches, 1):
        found = {layer.name: layer.width for layer in batch}
        layout = layout or found
        if list(found.items()) != list(layout.items()):
            raise InputError(f"batch {number} has the widths {found}, but batch 1 has {layout}")
        start, count = 0, batch[0].count
        while start < count:
            stop = min(count, start + rows - held)
            held += stop - start
            limits.at_most(HELD_ENTRIES, held * sum(found.values()), "activations to hold at once")
            piece = [layer.rows(start, stop) for layer in batch]
            # The source may overwrite a batch to make the next one.
            waiting.append(piece if held == rows else [array.copy() for array in piece])
            if held == rows:
                yield _joined(waiting)
                waiting, held = [], 0
            for layer in batch:
                layer.release()
            start = stop
    if waiting:
        yield _joined(waiting)


def _joined(pieces: list[list[Array]]) -> list[Array]:
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate([piece.pop(0) for piece in pieces]) for _ in range(len(pieces[0]))]


class SummedMoments(Moments):
    """Sums over u = x - shift: of u u^T, and of u and |u|^2 times 1 and times each |u|^2."""

    def __init__(self, layers: Sequence[Samples], plan: Plan, weighted: bool) -> None:
        self.arithmetic, self.centred, self.weighted = Floats(), plan.centre, weighted
        self.names, self.samples = [layer.name for layer in layers], 0
        self.widths = widths = [layer.width for layer in layers]
        self._eps, self._products = [layer.eps for layer in layers], plan.products
        places = range(len(layers))
        pairs = [(i, i) for i in places]
        pairs += [(i, j) for i in places[: plan.split] for j in places[plan.split :]]
        entries = sum(widths[i] * widths[j] for i, j in pairs)
        limits.at_most(MOMENT_ENTRIES, entries, "moments (pool the features, or take fewer layers)")
        self._second = {(i, j): np.zeros((widths[i], widths[j])) for i, j in pairs}
        self._first = [np.zeros((len(layers) + 1, width)) for width in widths]
        self._scalars = np.zeros((len(layers) + 1, len(layers) + 1))
        self._shifts: list[Array] = []
        self._buffers: list[Array] = []

    def add(self, block: list[Array]) -> None:
        rows, arrays = len(block[0]), block[: len(self.names)]
        weights = block[-1][:, 0] if self.weighted else None
        first_row, self.samples = self.samples, self.samples + rows
        if not self._shifts:
            if weights is not None and not weights.any():
                return
            self._shifts = [self._shift(array, weights) for array in arrays]
            self._buffers = [np.empty(array.shape, self._products) for array in arrays]
        shifted = [
            np.subtract(array, shift, out=buffer[:rows])
            for array, shift, buffer in zip(arrays, self._shifts, self._buffers)
        ]
        extras = np.array([np.ones(rows), *[np.vecdot(u, u) for u in shifted]], self._products)
        if not np.isfinite(extras).all():
            for name, array in zip(self.names, arrays):
                require_finite(array, name, first_row)
        if weights is not None:
            roots = np.sqrt(weights)
            extras *= roots
            for u in shifted:
                u *= roots[:, None]
        self._scalars += extras @ extras.T
        for first, u in zip(self._first, shifted):
            first += extras @ u
        for (i, j), second in self._second.items():
            second += shifted[i].T @ shifted[j]

    def _shift(self, array: Array, weights: Array | None) -> Array:
        if not self.centred:
            return np.zeros(array.shape[1], self._products)
        if weights is None:
            array = array[:: len(array) // 64 + 1]
            weights = np.ones(len(array))
        anchor = array[weights.argmax()].astype(np.float64)  # makes a constant column exactly 0
        shift = anchor + weights @ (array - anchor) / weights.sum()
        return shift.astype(np.result_type(array.dtype, self._products))

    def finish(self) -> "SummedMoments":
        total = self._scalars[0, 0]
        require_some_weight(total)
        self._buffers, self._floors = [], []
        for i, name in enumerate(self.names):
            require_in_range(name, np.trace(self._second[i, i]) / total, self._products)
        self._scalars /= total
        for sums in (*self._first, *self._second.values()):
            sums /= total
        self._means = [first[0] * self.centred for first in self._first]
        for i, (shift, mean) in enumerate(zip(self._shifts, self._means)):
            spread = self._second[i, i].diagonal()
            size = np.where(spread > 0, spread + (shift + mean).clip(-1e150, 1e150) ** 2, 0)
            self._floors.append(rounding_floor(spread, size, self._eps[i]))
        for (i, j), second in self._second.items():
            second -= np.outer(self._means[i], self._means[j])
        return self

    def cross(self, i: int, j: int) -> Array:
        return self._second[i, j] if i <= j else self._second[j, i].T

    def floor(self, i: int) -> Array:
        return self._floors[i]

    def length_product(self, i: int, j: int) -> Real:
        """|x - mean|^2 is |u|^2 - 2 m.u and a constant, so expand the covariance of two such."""
        m, n, (a, b) = self._means[i], self._means[j], self._scalars[0, [i + 1, j + 1]]
        covariance = (
            (self._scalars[i + 1, j + 1] - a * b)
            - 2 * n @ (self._first[j][i + 1] - a * n)
            - 2 * m @ (self._first[i][j + 1] - b * m)
            + 4 * m @ self.cross(i, j) @ n
        )
        return covariance + self.variance(i) * self.variance(j)

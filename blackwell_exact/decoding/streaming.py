"""Centred moments summed in float64 over batches, in memory that does not grow with the samples.

Batches are regrouped into blocks of one fixed size, so every batch size gives the same bits.
Each block is shifted by a point near the mean before any product, so an offset cancels exactly.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.decoding.arithmetic import Array, Real, in_one_order
from blackwell_exact.decoding.moments import (
    BLOCK_ENTRIES,
    MOMENT_ENTRIES,
    WEIGHTS,
    Floats,
    Moments,
    SampleSideMoments,
    read_weights,
    require_in_range,
    require_samples,
    rounding_floor,
)
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.samples import Samples, common_length, require_finite

HELD_ENTRIES = 1_000_000_000  # of batches kept while the features still outnumber the samples
_CACHED_ENTRIES = 2**15
_ONE, _LENGTH = -2, -1  # the columns after the features

Batch = tuple[dict[str, Any], Any]  # arrays by name, and weights or None


class Plan(NamedTuple):
    """What to sum: each of the first `split` representations against each of the rest."""

    split: int = 1
    centre: bool = True
    products: str = "float64"


def moments_of_arrays(named: dict[str, Any], weights: Any, plan: Plan) -> Moments:
    layers = _read_batch((named, weights))
    if len(layers[0]) < max(layer.features for layer in layers):
        return SampleSideMoments(Floats(), named, weights, plan.centre)
    return _summed(iter([layers]), plan, lasting=True)


def moments_of_batches(batches: Iterable[Batch], plan: Plan) -> Moments:
    return _summed(map(_read_batch, batches), plan, lasting=False)


def _summed(stream: Iterator[list[Samples]], plan: Plan, lasting: bool) -> Moments:
    """Unless the batches are `lasting`, their source may overwrite one to make the next."""
    first = next(stream, None)
    if first is None:
        raise InputError("there are no batches")
    layers = [layer for layer in first if layer.name != WEIGHTS]
    widest, total = max(each.features for each in layers), sum(each.features for each in layers)
    rows = max(widest, min(BLOCK_ENTRIES // total, 2**14), 2)
    blocks = _blocks(chain([first], stream), rows, lasting)
    block = next(blocks, [])
    require_samples(len(block[0]) if block else 0, plan.centre)
    if len(block[0]) < widest:  # the only block
        held = {layer.name: replace(layer, array=array) for layer, array in zip(layers, block)}
        weights = block[-1] if len(layers) < len(block) else None
        return SampleSideMoments(Floats(), held, weights, plan.centre)
    moments = SummedMoments(layers, plan, weighted=len(layers) < len(first))
    while block:
        moments.add(block)
        block = next(blocks, [])
    moments.finish()
    moments.layers = layers if lasting else []
    return moments


def _read_batch(batch: Batch) -> list[Samples]:
    named = in_one_order(batch[0] | {WEIGHTS: batch[1]})
    weights = named.pop(WEIGHTS)
    layers = [Samples.of(values, name) for name, values in named.items()]
    count = common_length(layers)
    if weights is None:
        return layers
    return [*layers, Samples.of(read_weights(Floats(), weights, count), WEIGHTS)]


def _blocks(batches: Iterable[list[Samples]], rows: int, lasting: bool) -> Iterator[list[Array]]:
    """The same rows in blocks of this many, and then the rest."""
    waiting: list[list[Array]] = []
    held, layout, headings = 0, None, list[Any]()
    for number, batch in enumerate(batches, 1):
        found = {layer.name: layer.features for layer in batch}
        layout = layout or found
        if list(found.items()) != list(layout.items()):
            raise InputError(f"batch {number} has the widths {found}, but batch 1 has {layout}")
        headings = headings or [layer.headings for layer in batch]
        for layer, earlier in zip(batch, headings):
            layer.require_headings(earlier)
        start, count = 0, len(batch[0])
        while start < count:
            stop = min(count, start + rows - held)
            held += stop - start
            limits.at_most(HELD_ENTRIES, held * sum(found.values()), "activations to hold at once")
            piece = [layer.flat(slice(start, stop)) for layer in batch]
            waiting.append(piece if lasting or held == rows else [array.copy() for array in piece])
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
    """Sums of outer products of the rows (u, 1, |u|^2), where u = x - shift.

    The two further columns bring the means, and the fourth moments of debiased CKA, for free.
    """

    def __init__(self, layers: Sequence[Samples], plan: Plan, weighted: bool) -> None:
        self.arithmetic, self.centred, self.weighted = Floats(), plan.centre, weighted
        self.names, self.samples = [layer.name for layer in layers], 0
        self.widths = widths = [layer.features for layer in layers]
        self._eps, self._products = [layer.eps for layer in layers], plan.products
        places = range(len(layers))
        pairs = [(i, i) for i in places]
        pairs += [(i, j) for i in places[: plan.split] for j in places[plan.split :]]
        entries = sum(widths[i] * widths[j] for i, j in pairs)
        limits.at_most(MOMENT_ENTRIES, entries, "moments (pool the features, or take fewer layers)")
        self._sums = {(i, j): np.zeros((widths[i] + 2, widths[j] + 2)) for i, j in pairs}
        self._shifts: list[Array] = []
        self._buffers: list[Array] = []

    @np.errstate(over="ignore", invalid="ignore")  # `finish` reports these
    def add(self, block: list[Array]) -> None:
        rows, arrays = len(block[0]), block[: len(self.names)]
        weights = block[-1][:, 0] if self.weighted else None
        first_row, self.samples = self.samples, self.samples + rows
        if not self._shifts:
            if weights is not None and not weights.any():
                return
            self._shifts = [self._shift(array, weights) for array in arrays]
            self._buffers = [np.empty((rows, width + 2), self._products) for width in self.widths]
        extended = [buffer[:rows] for buffer in self._buffers]
        for name, array, shift, out in zip(self.names, arrays, self._shifts, extended):
            _extend(array, shift, out)
            if not np.isfinite(out[:, _LENGTH]).all():
                require_finite(array, name, range(first_row, self.samples))
            if weights is not None:
                out *= np.sqrt(weights)[:, None]
        for (i, j), sums in self._sums.items():
            sums += extended[i].T @ extended[j]

    def _shift(self, array: Array, weights: Array | None) -> Array:
        if not self.centred:
            return np.zeros(array.shape[1], self._products)
        if weights is None:
            array = array[:: len(array) // 64 + 1]
            weights = np.ones(len(array))
        anchor = array[weights.argmax()].astype(np.float64)  # makes a constant column exactly 0
        shift = anchor + weights @ (array - anchor) / weights.sum()
        return shift.astype(np.result_type(array.dtype, self._products))

    @np.errstate(over="ignore", invalid="ignore")
    def finish(self) -> None:
        """Turn the sums into means, and centre the features' own block."""
        total = self._sums[0, 0][_ONE, _ONE]
        require_samples(self.samples, self.centred, total)
        self._buffers, self._floors = [], []
        for sums in self._sums.values():
            sums /= total
        self._means = [self._sums[i, i][_ONE, :_ONE] * self.centred for i in range(len(self.names))]
        for i, (shift, mean) in enumerate(zip(self._shifts, self._means)):
            spread = self.cross(i, i).diagonal()
            require_in_range(self.names[i], spread.sum(), self._products)
            self._floors.append(rounding_floor(spread, spread + (shift + mean) ** 2, self._eps[i]))
        for i, j in self._sums:
            self.cross(i, j)[:] -= np.outer(self._means[i], self._means[j])

    def cross(self, i: int, j: int) -> Array:
        return self._sums[i, j][:_ONE, :_ONE] if i <= j else self.cross(j, i).T

    def floor(self, i: int) -> Array:
        return self._floors[i]

    def length_product(self, i: int, j: int) -> Real:
        """|x - mean|^2 is |u|^2 - 2 m.u and a constant, so expand the covariance of two such."""
        sums, m, n = self._sums[i, j], self._means[i], self._means[j]
        a, b = sums[_LENGTH, _ONE], sums[_ONE, _LENGTH]
        covariance = (
            (sums[_LENGTH, _LENGTH] - a * b)
            - 2 * n @ (sums[_LENGTH, :_ONE] - a * n)
            - 2 * m @ (sums[:_ONE, _LENGTH] - b * m)
            + 4 * m @ self.cross(i, j) @ n
        )
        return covariance + self.variance(i) * self.variance(j)


def _extend(array: Array, shift: Array, out: Array) -> None:
    """Write the rows (u, 1, |u|^2), a few at a time so that each is read from the cache."""
    step = _CACHED_ENTRIES // out.shape[1] + 1
    for start in range(0, len(array), step):
        rows = out[start : start + step]
        u = np.subtract(array[start : start + step], shift, out=rows[:, :_ONE])
        rows[:, _ONE], rows[:, _LENGTH] = 1, np.vecdot(u, u)

"""The similarity of every layer of one model with every layer of another."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import Array, PerSample, Real
from blackwell_exact.decoding.measures import Similarity, require_measure
from blackwell_exact.decoding.moments import Moments
from blackwell_exact.decoding.streaming import Plan, moments_of_arrays, moments_of_batches
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.display import Table

Layers = Mapping[str, Any]  # activations by layer name


class LayerGrid:
    """The similarity of all pairs of layers, where `grid[a, b]` is one pair's `Similarity`.

    Attributes
    ----------
    rows, columns
        The names of the first model's layers, and of the second's.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> first, second = {"x": [-2, -1, 1, 2]}, {"double": [-4, -2, 2, 4], "relu": [0, 0, 1, 2]}
    >>> bx.decoding.layer_grid(first, second).values("cka").round(2).tolist()
    [[1.0, 0.91]]
    """

    def __init__(self, moments: Moments, rows: Iterable[str], columns: Iterable[str], ridge: Any):
        self.rows, self.columns, self.samples = tuple(rows), tuple(columns), moments.samples
        self._pair = partial(Similarity, moments, ridge=ridge)
        self._values: dict[str, Array] = {}
        self.ridge = self[self.rows[0], self.columns[0]].ridge

    def __getitem__(self, names: tuple[str, str]) -> Similarity:
        for name, known in zip(names, (self.rows, self.columns)):
            if name not in known:
                raise InputError(f"there is no layer {name!r}{suggestion(str(name), known)}")
        row, column = self.rows.index(names[0]), self.columns.index(names[1])
        return self._pair((row, len(self.rows) + column))

    def values(self, measure: str = "cka") -> Array:
        """A masked array, rows by columns. A pair is masked where the measure is 0/0."""
        require_measure(measure)
        if measure not in self._values:
            found = [[self[a, b].measure(measure) for b in self.columns] for a in self.rows]
            self._values[measure] = np.ma.array(
                [[value or 0.0 for value in row] for row in found],
                mask=[[value is None for value in row] for row in found],
            )
        return self._values[measure]

    def table(self, measure: str = "cka") -> Table:
        """One measure of all pairs, as a table."""
        rows = self.values(measure).tolist()
        shown = [["undefined" if value is None else f"{value:.4f}" for value in r] for r in rows]
        return Table(shown, tuple(map(str, self.rows)), tuple(map(str, self.columns)))

    def __repr__(self) -> str:
        return f"cka:\n{self.table().text()}"

    def _repr_html_(self) -> str:
        return f"<p>cka:</p>{self.table().html()}"


def layer_grid(
    first: Layers, second: Layers, ridge: Real = 0, *, weights: PerSample = None
) -> LayerGrid:
    """Compute `similarity` for every layer of one model with every layer of another.

    Parameters
    ----------
    first, second
        Arrays by layer name. They may be memory-mapped, and each is read once.
    ridge, weights
        As for `similarity`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> first, second = {"x": [-2, -1, 1, 2]}, {"double": [-4, -2, 2, 4], "relu": [0, 0, 1, 2]}
    >>> round(bx.decoding.layer_grid(first, second)["x", "relu"].cka, 4)
    0.9091
    """
    moments = moments_of_arrays(_together(first, second), weights, Plan(split=len(first)))
    return LayerGrid(moments, first, second, ridge)


def stream_layer_grid(batches: Iterable[tuple[Layers, Layers]], ridge: Real = 0) -> LayerGrid:
    """Compute `layer_grid` in one pass over batches, without holding the samples.

    Parameters
    ----------
    batches
        Pairs of mappings, from each model's layer names to that batch's rows.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> batches = [({"x": [-2, -1]}, {"relu": [0, 0]}), ({"x": [1, 2]}, {"relu": [1, 2]})]
    >>> round(bx.decoding.stream_layer_grid(batches)["x", "relu"].cka, 4)
    0.9091
    """
    stream = iter(batches)
    start = next(stream, None)
    if start is None:
        raise InputError("there are no batches")
    named = ((_together(*batch), None) for batch in chain([start], stream))
    return LayerGrid(moments_of_batches(named, Plan(split=len(start[0]))), *start, ridge)


def _together(first: Layers, second: Layers) -> dict[str, Any]:
    if not all(isinstance(layers, Mapping) and layers for layers in (first, second)):
        raise InputError("give each model as a mapping from layer names to arrays, not empty")
    return {
        f"the {which} model's layer {name!r}": values
        for which, layers in (("first", first), ("second", second))
        for name, values in layers.items()
    }

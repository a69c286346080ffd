"""The similarity of every layer of one model with every layer of another."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import Array
from blackwell_exact.decoding.measures import Similarity, require_measure
from blackwell_exact.decoding.moments import Moments
from blackwell_exact.decoding.streaming import Plan, moments_of_arrays, moments_of_batches
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.display import Table

Layers = Mapping[str, Any]  # activations by layer name


class LayerGrid:
    """`grid[a, b]` is the `Similarity` of two layers, and `values` is one measure of all pairs."""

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
        rows = self.values(measure).tolist()
        shown = [["undefined" if value is None else f"{value:.4f}" for value in r] for r in rows]
        return Table(shown, tuple(map(str, self.rows)), tuple(map(str, self.columns)))

    def __repr__(self) -> str:
        return f"cka:\n{self.table().text()}"

    def _repr_html_(self) -> str:
        return f"<p>cka:</p>{self.table().html()}"


def layer_grid(first: Layers, second: Layers, ridge: Any = 0, *, weights: Any = None) -> LayerGrid:
    """Compare all pairs of layers. The arrays may be memory-mapped; each is read once."""
    moments = moments_of_arrays(_together(first, second), weights, Plan(split=len(first)))
    return LayerGrid(moments, first, second, ridge)


def stream_layer_grid(batches: Iterable[tuple[Layers, Layers]], ridge: Any = 0) -> LayerGrid:
    """`layer_grid` from one pass over batches, each a pair of mappings."""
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

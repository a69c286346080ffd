"""The similarity measures, each a choice of regulariser in the readout kernel.

Rows are samples. Columns are centred first, and C = X^T X / M. Distances are not squared.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal

import numpy as np

from blackwell_exact.decoding.arithmetic import COVARIANCE, ENSD, IDENTITY, Array, Real, Regulariser
from blackwell_exact.decoding.kernels import (
    Kernel,
    KernelPair,
    ProcrustesBounds,
    Undefined,
    procrustes_bounds,
    require_variation,
)
from blackwell_exact.decoding.moments import HeldMoments, Moments, arithmetic
from blackwell_exact.decoding.streaming import Batch, Plan, moments_of_arrays, moments_of_batches
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.display import Table

MEASURES = {
    "cka": "linear CKA; 1 is alike",
    "debiased_cka": "CKA from the unbiased HSIC; about 0 if independent",
    "cca": "sum of squared canonical correlations / sqrt(rank x rank)",
    "ensd": "effective number of shared dimensions",
    "gulp": "distance between ridge readouts, not squared",
    "procrustes": "distance up to rotation, not squared; also the Bures distance",
}

Layers = Mapping[str, Any]  # activations by layer name


class Similarity:
    """Each measure is computed when first read: a float, or exactly a Fraction or sympy number."""

    def __init__(self, moments: Moments, places: tuple[int, int], ridge: Any = 0) -> None:
        x, y = self._places = places
        self._moments, self._arithmetic = moments, moments.arithmetic
        self._publish, self._sqrt = self._arithmetic.publish, self._arithmetic.sqrt
        self._pairs: dict[Any, KernelPair] = {}
        self._ridged = Regulariser(1, self._arithmetic.scalar(ridge, "the ridge"))
        self.kernels(self._ridged)  # refuses a negative ridge now
        self.ridge, self.exact = self._publish(self._ridged.b), self._arithmetic.exact
        self.names, self.samples = (moments.names[x], moments.names[y]), moments.samples
        self.features = (moments.widths[x], moments.widths[y])

    def kernels(self, G: Regulariser | str) -> KernelPair:
        if G not in self._pairs:
            moments = self._moments
            own = (moments.kernels.setdefault((i, G), Kernel(moments, i, G)) for i in self._places)
            self._pairs[G] = KernelPair(*own)
        return self._pairs[G]

    @cached_property
    def cka(self) -> Real:
        """G = I: Tr(K_X K_Y) over both Frobenius norms."""
        return self._publish(self.kernels(IDENTITY).cosine("CKA"))

    @cached_property
    def cca(self) -> Real:
        """G = C: the sum of squared canonical correlations over sqrt(rank X rank Y)."""
        return self._publish(self.kernels(COVARIANCE).cosine("CCA"))

    @cached_property
    def sum_squared_cca(self) -> Real:
        """G = C: Tr(K_X K_Y). Over min(ranks), it is the mean squared canonical correlation."""
        return self._publish(self.kernels(COVARIANCE).alignment)

    @cached_property
    def gulp(self) -> Real:
        """G = C + ridge I: the Frobenius norm of K_X - K_Y. The data is not rescaled first."""
        return self._publish(self._sqrt(self.kernels(self._ridged).squared_distance))

    @cached_property
    def ensd(self) -> Real:
        """G = (Tr C^2 / Tr C) I: Tr(K_X K_Y)."""
        return self._publish(self.kernels(ENSD).alignment)

    @cached_property
    def procrustes(self) -> Real:
        """The least |X R - Y| / sqrt(M) over orthogonal R, with the narrower padded by zeros."""
        return self._publish(self._sqrt(self.kernels(IDENTITY).squared_procrustes))

    @property
    def bures(self) -> Real:
        """The Bures distance between X X^T / M and Y Y^T / M, which equals `procrustes`."""
        return self.procrustes

    @cached_property
    def debiased_cka(self) -> Real:
        """CKA from the unbiased estimate of HSIC (Song et al. 2012). It can be negative."""
        moments, (x, y) = self._moments, self._places
        if moments.weighted or not moments.centred or self.samples < 4:
            raise Undefined("debiased CKA needs at least 4 samples, centred and with no weights")
        own = [self._hsic(place, place) for place in (x, y)]
        for place, value in zip((x, y), own):
            if self._arithmetic.settle(value, 16 * moments.variance(place) ** 2) <= 0:
                raise Undefined(
                    f"the unbiased HSIC of {moments.names[place]} with itself is 0, "
                    "so debiased CKA is 0/0"
                )
        shared = self._hsic(x, y)
        size = self._sqrt(min((shared / own[0]) * (shared / own[1]), 1))
        return self._publish(size if shared >= 0 else -size)

    def _hsic(self, i: int, j: int) -> Real:
        """Up to a factor that depends on M alone."""
        moments, M = self._moments, self.samples
        traces = moments.variance(i) * moments.variance(j)
        return moments.overlap(i, j) + (traces / (M - 1) - moments.length_product(i, j)) / (M - 2)

    @property
    def ranks(self) -> tuple[int, int]:
        return self.kernels(COVARIANCE).x.rank, self.kernels(COVARIANCE).y.rank

    @property
    def participation_ratios(self) -> tuple[Real, Real]:
        """(Tr C)^2 / Tr C^2 for each."""
        x, y = self.kernels(IDENTITY).x, self.kernels(IDENTITY).y
        for kernel in (x, y):
            require_variation(self._moments, kernel.place, "its participation ratio")
        first, second = (self._publish(each.trace**2 / each.squared_norm) for each in (x, y))
        return first, second

    def bounds(self, G: Regulariser | str = IDENTITY) -> ProcrustesBounds:
        """Both bounds of Proposition 3, with their slack."""
        return procrustes_bounds(self.kernels(G))

    def measure(self, name: str) -> Real | None:
        """One of MEASURES, or None where it is undefined."""
        try:
            return getattr(self, name)
        except Undefined:
            return None

    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        full = self.samples - self._moments.centred
        return [
            f"{name} has rank {rank}, so it fits every task on these samples: CCA, and GULP at "
            "ridge 0, then reflect only the ranks"
            for name, rank in zip(self.names, self.ranks)
            if rank >= full
        ]

    def table(self) -> Table:
        from blackwell_exact.decoding.expressions import show_number

        values = map(self.measure, MEASURES)
        rows = [["undefined" if value is None else show_number(value)] for value in values]
        return Table(rows, tuple(MEASURES))

    def __repr__(self) -> str:
        return "\n".join([self.table().text(), *self.notes()])

    def _repr_html_(self) -> str:
        return self.table().html()


def similarity(
    X: Any,
    Y: Any,
    ridge: Any = 0,
    exact: bool = False,
    *,
    weights: Any = None,
    centre: bool = True,
    names: tuple[str, str] = ("X", "Y"),
) -> Similarity:
    """Compare two representations of the same samples. The ridge is GULP's.

    A weight counts its sample that many times; probabilities give the population's measures.
    """
    named = dict(zip(names if names[0] != names[1] else ("X", "Y"), (X, Y)))
    if exact:
        return similarity_of(HeldMoments(arithmetic(exact), named, weights, centre), ridge)
    return similarity_of(moments_of_arrays(named, weights, Plan(centre=centre)), ridge)


def stream_similarity(
    batches: Iterable[Sequence[Any]], ridge: Any = 0, *, centre: bool = True
) -> Similarity:
    """`similarity` from one pass over batches (x, y) or (x, y, weights), of any sizes."""
    return similarity_of(moments_of_batches(map(_named, batches), Plan(centre=centre)), ridge)


def cka(X: Any, Y: Any, *, products: Literal["float64", "float32"] = "float64") -> float:
    """Linear CKA alone. Products in float32 are twice as fast, and good to about 6 digits."""
    if products not in ("float64", "float32"):
        raise InputError(f"products must be 'float64' or 'float32', not {products!r}")
    return float(
        similarity_of(moments_of_arrays({"X": X, "Y": Y}, None, Plan(products=products)), 0).cka
    )


def _named(batch: Sequence[Any]) -> Batch:
    if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
        raise InputError("each batch must be a pair (x, y), or (x, y, weights)")
    return {"X": batch[0], "Y": batch[1]}, batch[2] if len(batch) == 3 else None


def similarity_of(moments: Moments, ridge: Any = 0) -> Similarity:
    for place in (0, 1):
        require_variation(moments, place, "CKA")
    return Similarity(moments, (0, 1), ridge)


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


def require_measure(name: str) -> None:
    if name not in MEASURES:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(MEASURES)}")


def _together(first: Layers, second: Layers) -> dict[str, Any]:
    if not all(isinstance(layers, Mapping) and layers for layers in (first, second)):
        raise InputError("give each model as a mapping from layer names to arrays, not empty")
    return {
        f"the {which} model's layer {name!r}": values
        for which, layers in (("first", first), ("second", second))
        for name, values in layers.items()
    }

"""What every discretizer shares: scikit-learn's fit and transform, and streaming to counts.

With T the total covariance and M the centred class means, everything follows from U = M T^-1.
Shrinking the within-class covariance toward T, and not toward I, keeps the invariance.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg

from blackwell_exact.decoding.arithmetic import in_one_order
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.neural import compiled
from blackwell_exact.neural.layers import Layer, labels_for
from blackwell_exact.samples import Labels

COUNT_ENTRIES = 40_000_000  # labels x cells

MOST_WHITENED = 4096  # the side of the largest matrix that is factored
_PILOT_VALUES = 1 << 18
_WIDE_BLOCK_VALUES = 1 << 23
_LARGEST_CORRECTION = 3e-4  # what is left after one correction is about its square


class Counts(NamedTuple):
    """How many samples of each label fell in each cell. Counts of separate batches add up."""

    labels: tuple[str, ...]
    table: np.ndarray
    discretizer: "Discretizer"

    def __add__(self, other: Any) -> "Counts":
        if not isinstance(other, Counts) or other.discretizer is not self.discretizer:
            raise InputError("only counts from one fitted discretizer can be added")
        rows = dict(zip(self.labels, self.table))
        rows |= {label: row + rows.get(label, 0) for label, row in zip(other.labels, other.table)}
        return Counts(tuple(rows), np.array(list(rows.values())), self.discretizer)

    def occupied(self) -> np.ndarray:
        return np.flatnonzero(self.table.any(axis=0))

    def experiment(self) -> Experiment:
        """The exact experiment on the cells that hold a sample."""
        cells = self.occupied()
        names = map(self.discretizer.cell_name, cells.tolist())
        return Experiment.from_counts(self.table[:, cells].tolist(), self.labels, names)


@dataclass(eq=False)
class Discretizer(ABC):
    """Sends each sample to a cell. Fitting sets `n_cells_`, and `notes_` on what was given up."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the cells from samples, and from their labels if this kind needs them."""
        X, y = in_one_order({"X": X, "y": y}).values()
        samples = Layer.of(X)
        self.notes_: list[str] = []
        self.n_cells_ = self._fit(samples, None if y is None else labels_for(samples, y))
        self.n_features_in_, self._headings = samples.features, samples.headings
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each sample's cell, from 0 to `n_cells_` - 1."""
        return np.concatenate([cells for _, cells in self._assigned(Layer.of(X))])

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Learn the cells, and give each of these samples' own."""
        return self.fit(X, y).transform(X)

    def count(self, X: Any, y: Any = None) -> Counts:
        """Stream the samples to counts, holding only a few blocks of them at once."""
        X, y = in_one_order({"X": X, "y": y}).values()
        samples = Layer.of(X)
        blocks = self._assigned(samples)
        alike = Labels(("all",), np.broadcast_to(0, len(samples)))
        labels = alike if y is None else labels_for(samples, y)
        counts = self.empty_counts(labels)
        for part, cells in blocks:
            compiled.tally(counts.table, labels.codes[part], cells)
        return counts

    def empty_counts(self, labels: Labels) -> Counts:
        limits.at_most(COUNT_ENTRIES, len(labels.names) * self.n_cells_, "labels x cells")
        return Counts(labels.names, np.zeros((len(labels.names), self.n_cells_), np.int64), self)

    def experiment(self, X: Any, y: Any) -> Experiment:
        """The exact experiment from label to cell, on these samples."""
        return self.count(X, y).experiment()

    @property
    def fitted_cells_(self) -> int:
        """Any cells past these hold values that fitting did not see."""
        return self.n_cells_

    def cell_name(self, cell: int) -> str:
        """What the cell is called among an experiment's signals."""
        return f"cell {cell + 1}"

    def resized(self, samples: Layer, labels: Labels) -> Sequence["Discretizer"]:
        """Fitted discretizers like this one, from coarse to fine; none if it has one size."""
        return ()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name, as in scikit-learn."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change parameters by name, as in scikit-learn."""
        for name in params.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no parameter {name!r}")
        vars(self).update(params)
        return self

    @abstractmethod
    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        """Learn the cells, and return how many there are."""

    @abstractmethod
    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        """The cells of these rows, with a negative one somewhere if a value is not finite."""

    def _assigned(self, samples: Layer) -> Iterator[tuple[slice, np.ndarray]]:
        if not hasattr(self, "n_features_in_"):
            raise InputError(f"this {type(self).__name__} is not fitted; call fit first")
        if samples.features != self.n_features_in_:
            raise InputError(
                f"{samples.name}: there are {samples.features:,} features, "
                f"but the cells were fitted on {self.n_features_in_:,}"
            )
        samples.require_headings(self._headings)

        def assign(part: slice) -> tuple[slice, np.ndarray]:
            cells = self._cells(samples, part)
            if cells.min() < 0:
                refuse_overflow(samples, part)
            return part, cells

        return samples.scan("binning", assign)


def refuse_overflow(samples: Layer, part: slice) -> None:
    """Say why arithmetic on these rows gave something that is not finite."""
    samples.refuse_non_finite(part)
    raise InputError(f"{samples.name}: the values are too large to compute with; rescale them")


def quantile_cuts(values: np.ndarray, bins: int) -> np.ndarray:
    """Cuts between bins of equal mass. Each lies in a gap, where rounding cannot move a sample."""
    ordered = np.sort(values.astype(np.float64))
    gaps = np.flatnonzero(np.diff(ordered) > 1e-6 * (np.ptp(ordered) if len(ordered) else 0))
    cuts = np.append((ordered[gaps] + ordered[gaps + 1]) / 2, np.inf)
    return cuts[np.searchsorted(gaps + 1, np.arange(1, bins) * len(ordered) / bins)]


class Scorer(NamedTuple):
    """The score of each class is (x - origin) . weights + offsets."""

    origin: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def scores(self, block: np.ndarray) -> np.ndarray:
        return np.asarray(compiled.project(block, self.origin, self.weights) + self.offsets)


class _Moments(NamedTuple):
    """The mean, in the data's units; then, after scaling, M and either T or its diagonal."""

    mean: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    covariance: np.ndarray


def whitened(samples: Layer, labels: Labels, shrinkage: float) -> Scorer:
    """For many more samples than features."""
    moments = _moments(samples, labels, np.float32, full=True)
    solution = _corrected_solution(samples, moments)
    if solution is None:
        moments = _moments(samples, labels, np.float64, full=True)
        scale = _unit_variance(np.diag(moments.covariance))
        correlation = moments.covariance * np.outer(scale, scale)
        inverse = np.linalg.pinv(correlation, rtol=1e-13, hermitian=True)
        solution = (moments.means * scale) @ inverse * scale
    return _scorer(moments, solution, labels, shrinkage)


def ridged(samples: Layer, labels: Labels, shrinkage: float) -> Scorer:
    """For wide data: standardise each feature, and add features / samples to T's diagonal."""
    moments = _moments(samples, labels, np.float64, full=False)
    scale, count = _unit_variance(moments.covariance), len(samples)
    parts = samples.parts(max(1, _WIDE_BLOCK_VALUES // samples.features))

    def standard(part: slice) -> np.ndarray:
        return np.asarray((samples.block(part) - moments.mean) * (moments.scale * scale))

    gram = np.zeros((count, count))
    for index, part in enumerate(parts):
        left = standard(part)
        for other in parts[index:]:
            gram[part, other] = left @ (left if other == part else standard(other)).T
        samples.progress(f"fitting cells to {samples.name}", index + 1, len(parts))
    gram[np.diag_indices(count)] += max(int(np.count_nonzero(scale)), 1)
    # M = averaging @ Z, and so U = count * averaging @ (Z Z^T + features I)^-1 @ Z.
    averaging = np.eye(len(labels.names))[labels.codes] / np.maximum(labels.sizes(), 1)
    dual = count * linalg.cho_solve(linalg.cho_factor(gram), averaging)
    solution = sum(dual[part].T @ standard(part) for part in parts) * scale
    return _scorer(moments, solution, labels, shrinkage)


def _moments(samples: Layer, labels: Labels, precision: type, full: bool) -> _Moments:
    # Measuring from the first samples' median keeps a constant feature at exactly 0.
    pilot = slice(max(2, min(101, _PILOT_VALUES // samples.features)))
    samples.refuse_non_finite(pilot)
    first = samples.block(pilot).astype(np.float64)
    origin, spread = np.median(first, axis=0), np.ptp(first, axis=0)
    scale = 1 / np.where(spread > 1e-300, spread, spread.max() or 1)

    def block_sums(part: slice) -> tuple[np.ndarray, np.ndarray]:
        block = samples.block(part)
        sums = np.zeros((len(labels.names), len(origin)))
        rows: np.ndarray = np.empty(block.shape, precision)
        compiled.standardise(block, origin, scale, labels.codes[part], sums, rows)
        with np.errstate(all="ignore"):
            squares = rows.T @ rows if full else np.einsum("ij,ij->j", rows, rows)
        if not np.isfinite(sums if precision is np.float32 else squares).all():
            refuse_overflow(samples, part)
        return sums, squares

    size = max(2048, (1 << 20) // len(origin)) if full else None
    with np.errstate(all="ignore"):
        blocks = samples.scan("fitting cells to", block_sums, size)
        zeros = np.zeros(1), np.zeros(1)  # so that the blocks add up in float64
        sums, squares = reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), blocks, zeros)
    mean = sums.sum(axis=0) / len(samples)
    covariance = squares / len(samples) - (np.outer(mean, mean) if full else mean * mean)
    sizes = labels.sizes()[:, None]
    means = (sums - sizes * mean) / np.maximum(sizes, 1)
    return _Moments(origin + mean / scale, scale, means, covariance)


def _unit_variance(variances: np.ndarray) -> np.ndarray:
    return np.asarray((variances > 0) / np.sqrt(np.where(variances > 0, variances, 1)))


def _corrected_solution(samples: Layer, moments: _Moments) -> np.ndarray | None:
    """U from T in float32, corrected once in float64; or None if T is too near to singular."""
    mean, scale, means, covariance = moments
    try:
        factor = linalg.cho_factor(covariance + np.diag(np.diag(covariance) == 0))
    except (linalg.LinAlgError, ValueError):
        return None
    rough: np.ndarray = linalg.cho_solve(factor, means.T).T
    weights = np.ascontiguousarray(rough * scale)

    def scatter(part: slice) -> np.ndarray:
        total = np.zeros(weights.shape)
        compiled.project(samples.block(part), mean, weights, total)
        return total

    residual = means - sum(samples.scan("refining the cells of", scatter)) * scale / len(samples)
    correction: np.ndarray = linalg.cho_solve(factor, residual.T).T
    small = np.vdot(correction, residual) <= _LARGEST_CORRECTION**2 * np.vdot(rough, means)
    collinear = (np.diag(factor[0]) ** 2 < 1e-5 * np.diag(covariance)).any()
    return rough + correction if small and not collinear else None


def _scorer(moments: _Moments, solution: np.ndarray, labels: Labels, shrinkage: float) -> Scorer:
    """Woodbury's identity turns M T^-1 into M (T - (1 - shrinkage) M^T diag(shares) M)^-1."""
    shares = labels.sizes() / len(labels.codes)
    mixing = np.eye(len(shares)) - (1 - shrinkage) * (solution @ moments.means.T) * shares
    weights = np.linalg.solve(mixing, solution)
    offsets = -0.5 * np.einsum("ij,ij->i", weights, moments.means)
    return Scorer(moments.mean, np.ascontiguousarray(weights * moments.scale), offsets)

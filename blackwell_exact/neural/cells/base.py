"""What every discretizer shares: scikit-learn's fit and transform, and streaming to counts."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.neural.cells import kernels
from blackwell_exact.neural.labels import Labels, labels_for
from blackwell_exact.neural.layers import Layer

COUNT_ENTRIES = 40_000_000  # labels x cells


class Counts(NamedTuple):
    """How many samples of each label fell in each cell. Counts of separate batches add up."""

    labels: tuple[str, ...]
    table: np.ndarray
    discretizer: "Discretizer"

    def __add__(self, other: Any) -> "Counts":
        if not isinstance(other, Counts) or other.discretizer is not self.discretizer:
            raise InputError("only counts from one fitted discretizer can be added")
        labels = tuple(dict.fromkeys(self.labels + other.labels))
        table = np.zeros((len(labels), self.table.shape[1]), np.int64)
        table[: len(self.labels)] = self.table
        table[[labels.index(label) for label in other.labels]] += other.table
        return Counts(labels, table, self.discretizer)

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
        samples = Layer.of(X)
        self.notes_: list[str] = []
        self.n_cells_ = self._fit(samples, None if y is None else labels_for(samples, y))
        self.n_features_in_ = samples.features
        self.fitted_cells_ = self.n_cells_  # any cells past these were added by `Distinct.extend`
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each sample's cell, from 0 to `n_cells_` - 1."""
        return np.concatenate([cells for _, cells in self._assigned(Layer.of(X))])

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X, y).transform(X)

    def count(self, X: Any, y: Any = None) -> Counts:
        """Stream the samples to counts, holding only a few blocks of them at once."""
        samples = Layer.of(X)
        blocks = self._assigned(samples)
        alike = Labels(("all",), np.broadcast_to(0, len(samples)))
        labels = alike if y is None else labels_for(samples, y)
        counts = self.empty_counts(labels)
        for part, cells in blocks:
            kernels.tally(counts.table, labels.codes[part], cells)
        return counts

    def empty_counts(self, labels: Labels) -> Counts:
        limits.at_most(COUNT_ENTRIES, len(labels.names) * self.n_cells_, "labels x cells")
        return Counts(labels.names, np.zeros((len(labels.names), self.n_cells_), np.int64), self)

    def experiment(self, X: Any, y: Any) -> Experiment:
        return self.count(X, y).experiment()

    def cell_name(self, cell: int) -> str:
        return f"cell {cell + 1}"

    def resized(self, samples: Layer, labels: Labels) -> Sequence["Discretizer"]:
        """Fitted discretizers like this one, from coarse to fine; none if it has one size."""
        return ()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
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

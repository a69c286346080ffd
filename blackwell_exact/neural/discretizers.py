"""Ways to send activations to finitely many cells. All but `Distinct` lose information."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.model.numbers import whole
from blackwell_exact.neural import cells, compiled, probe
from blackwell_exact.neural.cells import Discretizer, quantile_cuts
from blackwell_exact.neural.layers import Layer, scattered
from blackwell_exact.samples import Labels

LABELS = 1_000
CELLS = 1 << 20
SIGN_FEATURES = 20
_QUANTILE_SAMPLES = 10_000
_HELD_SAMPLES, _HELD_VALUES = 20_000, 1 << 25  # in memory, to fit centres or axes


class TooManyValues(InputError):
    """The representation cannot be kept as it is."""


@dataclass(eq=False)
class Distinct(Discretizer):
    """Give each value a cell of its own, which loses nothing.

    The cells are in order of appearance, and a last one holds all values not seen in fitting.

    Parameters
    ----------
    most
        More distinct values than this are refused.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.neural.Distinct().fit([7, 3, 7]).transform([3, 7, 5])
    array([1, 0, 2])
    """

    most: int = 4096

    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        self._fitted_values = self._learn({}, samples, self.most) - 1
        return self._fitted_values + 1

    @property
    def fitted_cells_(self) -> int:
        return self._fitted_values

    def extend(self, samples: Layer, most: int) -> None:
        """Give further values cells of their own, unless that would make more than `most`."""
        fitted = dict(zip(self._hashes.tolist(), self._known))
        with suppress(TooManyValues):
            self.n_cells_ = self._learn(fitted, samples, most)

    def _learn(self, found: dict[int, np.ndarray], samples: Layer, most: int) -> int:
        parts = samples.parts()
        glance = slice(min(2 * most, parts[0].stop))  # enough to turn continuous data away
        for done, part in enumerate([glance, *parts]):
            words = self._words(samples, part)
            hashes, firsts = np.unique(compiled.row_hashes(words), return_index=True)
            for index in np.argsort(firsts)[: most + 1]:
                found.setdefault(int(hashes[index]), words[firsts[index]].copy())
            if len(found) > most:
                raise TooManyValues(
                    f"{samples.name}: more than {most:,} distinct values; bin them instead"
                )
            samples.progress(f"listing the values of {samples.name}", done, len(parts))
        self._known = np.array(list(found.values()))
        self._hashes = np.array(list(found), np.uint64)
        self._order = np.argsort(self._hashes)
        return len(found) + 1

    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        words = self._words(samples, part)
        places = np.searchsorted(self._hashes[self._order][:-1], compiled.row_hashes(words))
        if words.shape[1] != self._known.shape[1]:
            raise InputError(f"{samples.name}: the values changed in shape after fitting")
        return compiled.equal_rows(words, self._known, self._order[places])

    def _words(self, samples: Layer, part: slice) -> np.ndarray:
        samples.refuse_non_finite(part)
        if samples.raw(slice(1)).itemsize > 8 or np.abs(samples.block(part)).max() >= 2**53:
            raise TooManyValues(f"{samples.name}: values of over 53 bits would merge; recode them")
        return samples.words(part)

    def cell_name(self, cell: int) -> str:
        if cell == len(self._known):
            return "other values"
        value = self._known[cell].view(np.float64).tolist()
        shown = ", ".join(str(entry).removesuffix(".0") for entry in value[:5])
        return f"value {cell + 1}" if len(value) > 4 else shown if len(value) == 1 else f"({shown})"


@dataclass(eq=False, init=False)
class Function(Distinct):
    """Take as cells the distinct values of your own function.

    Parameters
    ----------
    function
        From a block of samples to a number for each. It may run in several threads.
    most
        More distinct values than this are refused.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.neural.Function(lambda rows: rows.argmax(axis=1)).fit_transform([[2, 1], [0, 3], [5, 4]])
    array([0, 1, 0])
    """

    function: Callable[[np.ndarray], Any]  # type: ignore[misc]

    def __init__(self, function: Callable[[np.ndarray], Any], most: int = 4096) -> None:
        self.function, self.most = function, most

    def _words(self, samples: Layer, part: slice) -> np.ndarray:
        samples.refuse_non_finite(part)
        given = samples.raw(part)
        values = Layer.of(self.function(given), f"the function's values on {samples.name}")
        if len(values) != len(given):
            raise InputError(f"the function gave {len(values)} values for {len(given)} samples")
        return super()._words(values, slice(None))


@dataclass(eq=False)
class Classifier(Discretizer):
    """The class with the highest score, and the quantile of its margin over the next.

    `bins` defaults to 4, or fewer where that would make more than 128 cells.
    """

    bins: int | None = None

    @abstractmethod
    def _fit_scorer(self, samples: Layer, labels: Labels) -> Layer:
        """Set `scorer_`, and return samples whose margins are like those of new ones."""

    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        if labels is None or len(labels.names) < 2:
            raise InputError("these cells are fitted to labels, of at least two classes")
        limits.at_most(LABELS, len(labels.names), "different labels")
        self.scorer_: cells.Scorer | probe.Network
        self._labels = labels.names
        chosen = self._fit_scorer(samples, labels).thinned(_QUANTILE_SAMPLES)
        found = chosen.scan("ranking", partial(self._winners_in, chosen))
        self._winners, self._margins = map(np.concatenate, zip(*found))
        usual = min(4, max(1, 128 // len(labels.names)))
        return self._cut(usual if self.bins is None else whole(self.bins, "bins", least=1))

    def _winners_in(self, samples: Layer, part: slice) -> tuple[np.ndarray, np.ndarray]:
        return compiled.winners(self.scorer_.scores(samples.block(part)))

    def _cut(self, bins: int) -> int:
        limits.at_most(CELLS, bins * len(self._labels), "cells")
        margins = [self._margins[self._winners == label] for label in range(len(self._labels))]
        self._cuts = np.array([quantile_cuts(each, bins) for each in margins])
        return bins * len(self._labels)

    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        return compiled.subdivided(*self._winners_in(samples, part), self._cuts)

    def cell_name(self, cell: int) -> str:
        bins = self._cuts.shape[1] + 1
        return f"{self._labels[cell // bins]} [{cell % bins + 1}/{bins}]"

    def resized(self, samples: Layer, labels: Labels) -> list[Discretizer]:
        others = [copy(self).set_params(bins=bins) for bins in (1, 2, 4, 8)]
        for other in others:
            other.n_cells_ = other._cut(other.bins or 1)
        return list(others)


@dataclass(eq=False)
class Discriminant(Classifier):
    """Take as a cell the class that a linear discriminant predicts, and how sure it is.

    Sureness is the quantile of the best score's margin over the next. With at least two samples
    for each feature, an invertible affine map of the features leaves the cells as they are.

    Parameters
    ----------
    bins
        Quantiles for each class. The default is 4, or fewer with more than 32 classes.
    shrinkage
        How far the covariance within classes is moved toward the total covariance.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> cells = bx.neural.Discriminant(bins=1).fit([0, 1, 2, 7, 8, 9], list("aaabbb"))
    >>> cells.transform([3, 6])
    array([0, 1])
    """

    shrinkage: float = 0.01

    def _fit_scorer(self, samples: Layer, labels: Labels) -> Layer:
        if not 0 < self.shrinkage <= 1:
            raise InputError(f"the shrinkage must be above 0 and at most 1, not {self.shrinkage}")
        if 2 * samples.features > len(samples) or samples.features > cells.MOST_WHITENED:
            return self._fit_wide(samples, labels)
        self.scorer_ = cells.whitened(samples, labels, self.shrinkage)
        if len(samples) < 10 * samples.features:
            self.notes_.append(
                f"{len(samples):,} fitting samples are few for {samples.features:,} features, "
                "so the cells may lose much; this counts against the wider layer."
            )
        return samples

    def _fit_wide(self, samples: Layer, labels: Labels) -> Layer:
        """Returns samples that it did not fit: on the rest, the margins are too confident."""
        ranks = labels.ranks()
        spare, used = np.flatnonzero(ranks % 5 == 2), np.flatnonzero(ranks % 5 != 2)
        in_turn = np.argsort(ranks[used], kind="stable")  # so every label keeps some
        used = np.sort(used[in_turn[: cells.MOST_WHITENED]])
        self.scorer_ = cells.ridged(samples.subset(used), labels.subset(used), self.shrinkage)
        self.notes_.append(
            f"{samples.features:,} features are too many to whiten with {len(samples):,} samples, "
            f"so a ridge was fitted on {len(used):,}. Shuffling, shifting or rescaling features "
            "still leaves the cells as they are, but other affine maps may not."
        )
        return samples.subset(spare) if len(spare) else samples


@dataclass(eq=False)
class Probe(Classifier):
    """Take as a cell the class that a small network predicts, and how sure it is.

    The network has two hidden layers. It is trained in numpy, on up to 20,000 samples.

    Parameters
    ----------
    bins
        Quantiles of the margin, for each class.
    hidden
        Units in each hidden layer.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> corners, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> bx.neural.Probe(bins=1).fit(corners * 25, xor * 25).transform(corners)
    array([0, 1, 1, 0])
    """

    hidden: int = 64
    seed: int = 0

    def _fit_scorer(self, samples: Layer, labels: Labels) -> Layer:
        rows = scattered(len(samples), probe.SAMPLES)
        samples, labels = samples.subset(rows), labels.subset(rows)
        spare = labels.ranks() % 8 == 3
        if not spare.any():
            raise InputError("a probe needs at least 4 samples of some label")
        targets = np.eye(len(labels.names), dtype=bool)[labels.codes]
        shares, hidden = 1 / labels.sizes()[labels.codes], whole(self.hidden, "hidden", least=1)
        self.scorer_ = probe.Network(samples, targets, shares, spare, hidden, self.seed)
        return samples.subset(np.flatnonzero(spare))


@dataclass(eq=False)
class KMeans(Discretizer):
    """Take as a cell the nearest k-means centre, which needs no labels.

    An affine map of the features changes these cells.

    Parameters
    ----------
    cells
        The number of centres.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> low, near, high = bx.neural.KMeans(cells=2).fit([0, 1, 9, 10]).transform([0, 2, 8])
    >>> bool(low == near != high)
    True
    """

    cells: int = 32
    seed: int = 0

    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        from sklearn import cluster

        points = _held(samples)
        distinct = len(np.unique(compiled.row_hashes((points + 0.0).view(np.uint64))))
        count = min(whole(self.cells, "cells", least=1), distinct)
        clusters = cluster.KMeans(count, n_init=1, max_iter=50, random_state=self.seed)
        self.cluster_centers_: np.ndarray = clusters.fit(points).cluster_centers_
        # Measured from their middle, in units of their spread, no offset or scale costs digits.
        self._origin = self.cluster_centers_.mean(axis=0)
        shifted = self.cluster_centers_ - self._origin
        self._scale = np.full(samples.features, 1 / (np.abs(shifted).max() or 1))
        self._centres = np.ascontiguousarray((shifted * self._scale).T, np.float32)
        return count

    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        block = samples.block(part)
        origin, scale = self._origin.astype(block.dtype), self._scale.astype(block.dtype)
        return compiled.nearest_cells(block, origin, scale, self._centres)

    def resized(self, samples: Layer, labels: Labels) -> list[Discretizer]:
        return [replace(self, cells=cells).fit(samples) for cells in (8, 16, 32, 64)]


@dataclass(eq=False)
class QuantileGrid(Discretizer):
    """Cut each feature at its quantiles, or each leading principal axis if there are many.

    Parameters
    ----------
    bins
        Quantiles along each axis.
    axes
        With more features than this, so many principal axes stand for them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.neural.QuantileGrid(bins=2).fit_transform([1, 2, 30, 40])
    array([0, 0, 1, 1])
    """

    bins: int = 4
    axes: int = 2

    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        points, bins = _held(samples), whole(self.bins, "bins", least=1)
        axes = min(whole(self.axes, "axes", least=1), samples.features, len(points))
        limits.at_most(CELLS, bins ** min(axes, 64), "cells")
        if samples.features == axes:
            self._origin, self._axes = np.zeros(axes), np.eye(axes)
        else:
            from sklearn.decomposition import PCA

            with np.errstate(invalid="ignore"):  # constant data has no share of variance
                found = PCA(axes, random_state=0).fit(points)
            self._origin, self._axes = found.mean_, np.ascontiguousarray(found.components_)
            self.notes_.append(f"The grid sees {axes} principal axes of {samples.features:,}.")
        coordinates = (points - self._origin) @ self._axes.T
        self._cuts = np.array([quantile_cuts(axis, bins) for axis in coordinates.T])
        return int(bins**axes)

    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        points = compiled.project(samples.block(part), self._origin, self._axes)
        cells = np.zeros(len(points), np.int64)
        for values, cuts in zip(points.T, self._cuts):
            cells = compiled.subdivided(cells, values, np.broadcast_to(cuts, (CELLS, len(cuts))))
        return cells

    def resized(self, samples: Layer, labels: Labels) -> list[Discretizer]:
        sizes = [bins for bins in (2, 3, 4, 8) if bins ** len(self._axes) <= CELLS]
        return [replace(self, bins=bins).fit(samples) for bins in sizes]


@dataclass(eq=False)
class SignPatterns(Discretizer):
    """Take as a cell the set of features that are positive.

    Parameters
    ----------
    features
        Up to 20 flattened positions. By default, all of them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.neural.SignPatterns().fit_transform([[-1, -1], [2, 0], [2, 3]])
    array([0, 1, 3])
    """

    features: Sequence[int] | None = None

    def _fit(self, samples: Layer, labels: Labels | None) -> int:
        self._width = samples.features if self.features is None else len(self.features)
        if not 0 < self._width <= SIGN_FEATURES:
            raise InputError(
                f"{samples.name}: sign patterns take 1 to {SIGN_FEATURES} features, not "
                f"{self._width:,}; choose some with SignPatterns(features=[...])"
            )
        if self.features is not None and not set(self.features) <= set(range(samples.features)):
            raise InputError(f"{samples.name}: the features run from 0 to {samples.features - 1}")
        return 1 << self._width

    def _cells(self, samples: Layer, part: slice) -> np.ndarray:
        block = samples.block(part)
        if self.features is not None:
            block = Layer(block[:, list(self.features)], samples.name).block()
        return compiled.sign_cells(block)

    def cell_name(self, cell: int) -> str:
        return "".join("-+"[cell >> bit & 1] for bit in range(self._width))


def _held(samples: Layer) -> np.ndarray:
    chosen = samples.thinned(max(256, min(_HELD_SAMPLES, _HELD_VALUES // samples.features)))
    chosen.refuse_non_finite()
    return chosen.block().astype(np.float64)


BY_NAME: dict[str, tuple[Callable[..., Discretizer], str | None]] = {
    "discriminant": (Discriminant, "bins"),
    "probe": (Probe, "bins"),
    "distinct": (Distinct, None),
    "kmeans": (KMeans, "cells"),
    "grid": (QuantileGrid, "bins"),
    "signs": (SignPatterns, None),
}


def fitted(choice: Any, size: int | None, samples: Layer, labels: Labels) -> Discretizer:
    """Fit a copy of a discretizer, or the one that a name or a function stands for."""
    if isinstance(choice, str) and choice in BY_NAME:
        kind, option = BY_NAME[choice]
        if size is None or option:
            return kind(**{} if size is None or not option else {option: size}).fit(samples, labels)
    elif not (isinstance(choice, Discretizer) or callable(choice)):
        names = ["auto", *BY_NAME]
        hint = suggestion(str(choice), names) or f"; choose from {', '.join(names)}"
        raise InputError(f"unknown cells {choice!r}{hint}")
    if size is not None:
        raise InputError(
            "a size goes only with the cells auto, discriminant, probe, kmeans or grid"
        )
    return (Function(choice) if callable(choice) else copy(choice)).fit(samples, labels)

"""Does a map turn one layer into the other exactly? This concerns the layers before binning."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.neural.cells import kernels
from blackwell_exact.neural.labels import Labels
from blackwell_exact.neural.layers import Layer
from blackwell_exact.samples import as_array

Map = Callable[[np.ndarray], Any]


class Reproduction(NamedTuple):
    """A map, tried on every sample. `worst_rate` is its share of misses in the worst label."""

    map: str
    samples: int
    misses: int
    worst_rate: float

    @property
    def exact(self) -> bool:
        return self.misses == 0


def reproduce(A: Layer, B: Layer, labels: Labels, known: Map | None) -> Reproduction | None:
    """Try the known map. With none, look for one that copies features, as a shuffle does."""
    if known is not None:
        return _tried("the given map", known, A, B, labels)
    size = min(A.parts()[0].stop, B.parts()[0].stop)
    glance = np.arange(min(len(A), size, 64))
    if _copied_features(A.subset(glance), B.subset(glance), size) is None:
        return None
    sources = _copied_features(A, B, size)
    if sources is None:
        return None
    name = "a shuffle of features" if A.features == B.features else "a selection of features"
    return _tried(name, lambda rows: rows.reshape(len(rows), -1).take(sources, 1), A, B, labels)


def _copied_features(A: Layer, B: Layer, size: int) -> np.ndarray | None:
    """For each feature of B, one of A that has the same fingerprint over the samples."""
    mine, theirs = (
        np.sum(list(layer.scan("matching features of", _fingerprint(layer), size)), axis=0)
        for layer in (A, B)
    )
    order = np.argsort(mine)
    sources = order[np.searchsorted(mine[order][:-1], theirs)]
    return sources if (mine[sources] == theirs).all() else None


def _fingerprint(layer: Layer) -> Callable[[slice], np.ndarray]:
    return lambda part: kernels.column_hashes(layer.words(part), part.start)


def _tried(name: str, apply: Map, A: Layer, B: Layer, labels: Labels) -> Reproduction:
    wrong = np.empty(len(A), bool)
    parts = A.parts(min(A.parts()[0].stop, B.parts()[0].stop))
    for done, part in enumerate(parts, 1):
        image, target = as_array(apply(np.array(A.raw(part)))), B.raw(part)
        if image.size != target.size or len(image) != len(target):
            raise InputError(
                f"{name} turns a block of {A.name} into shape {image.shape}, "
                f"but that block of {B.name} has shape {target.shape}"
            )
        wrong[part] = (image.reshape(target.shape) != target).reshape(len(target), -1).any(axis=1)
        A.progress(f"checking a map from {A.name}", done, len(parts))
    rates = np.bincount(labels.codes, wrong) / labels.sizes()
    return Reproduction(name, len(A), int(wrong.sum()), float(rates.max()))

"""Maps from one layer to another, given or found, and the cells that they pull back.

A map is found without the evaluation split, so that its misses there are an honest sample.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.neural import compiled, probe
from blackwell_exact.neural.layers import Layer, scattered
from blackwell_exact.neural.readouts import Readout
from blackwell_exact.samples import as_array

Map = Callable[[np.ndarray], Any]

_AFFINE_FEATURES, _AFFINE_SAMPLES = 2048, 4096
_LEARNED_FEATURES = 512
_NEARLY_AFFINE = 0.02  # of a layer's spread; bfloat16 rounds by about a fifth of this
_PROMISING = 0.5  # a learned map's error, as a share of the layer's spread
_AGREEMENT = 0.95  # the share of samples that pulled-back cells must get right to be used


class Reproduction(NamedTuple):
    """A map, tried on every sample. Any difference at all is a miss.

    `worst_rate` is its share of misses in the worst label, and `error` is the root mean square of
    its errors over that of the second layer's deviations from its mean.
    """

    map: str
    samples: int
    misses: int
    worst_rate: float
    error: float = 0.0

    @property
    def exact(self) -> bool:
        return self.misses == 0


class Trial(NamedTuple):
    """`cells` reads the first layer by the second's cells. It is `pulled` too if fit for use."""

    apply: Map
    report: Reproduction
    wrong: np.ndarray
    cells: Readout
    pulled: Readout | None


def reproduce(A: Readout, B: Readout, known: Map | None) -> Trial | None:
    """Try the known map. With none, look for one that copies features, and then an affine one."""
    if known is not None:
        return tried("the given map", known, A, B)
    seen = np.sort(np.concatenate(A.design.split[:2]))
    if _copying(A, B, seen[:64]) and (copy := _copying(A, B, seen)):
        name = f"a {'shuffle' if A.layer.features == B.layer.features else 'selection'} of features"
        trial = tried(name, copy, A, B)
        # Features that are seldom active may look alike until all samples are seen.
        better = None if trial.report.exact else _copying(A, B, np.arange(len(A.layer)))
        return trial._replace(report=tried(name, better, A, B).report) if better else trial
    affine = _affine(A, B)
    return tried("an affine map", affine, A, B) if affine else None


def learned(A: Readout, B: Readout) -> Trial | None:
    """Where B's readout does better, a probe that learns B itself may find what the labels hid."""
    is_narrow = A.layer.features <= probe.NARROW and B.layer.features <= _LEARNED_FEATURES
    if not (A.may_probe and is_narrow and B.lead_over(A) > 0):
        return None
    rows = A.design.split.fitting[scattered(len(A.design.split.fitting), probe.SAMPLES)]
    values = B.layer.subset(rows).block().astype(np.float64)
    mean, spread = values.mean(axis=0), values.std(axis=0)
    targets = ((values - mean) / np.where(spread, spread, 1)).astype(np.float32)
    output = partial(_affine_image, 0, np.diag(spread), mean, values.dtype)
    if B.is_lossless:
        _, firsts, cells = np.unique(B.transform(rows), return_index=True, return_inverse=True)
        targets, output = (
            np.eye(len(firsts), dtype=bool)[cells],
            partial(_likeliest, values[firsts]),
        )
    spare = np.arange(len(rows)) % 8 == 3
    learn = partial(probe.Network, A.layer.subset(rows), targets, np.ones(len(rows)), spare)
    trial = tried("a learned map", partial(_through, learn(), output), A, B)
    # A map that gets B mostly right, and still falls behind, may need another kind of unit.
    if not B.is_lossless and trial.report.error < _PROMISING and B.lead_over(trial.cells) > 2:
        apply = partial(_through, learn(kinked=True), output)
        other = tried("a learned map", apply, A, B)
        trial = other if other.cells.lead_over(trial.cells) > 0 else trial
    return trial._replace(pulled=trial.cells) if trial.cells.lead_over(A) > 0 else trial


def _through(network: probe.Network, output: Map, block: np.ndarray) -> Any:
    return output(network.scores(Layer(block, "a block").block()))


def _likeliest(values: np.ndarray, scores: np.ndarray) -> Any:
    return values[scores.argmax(axis=1)]


def tried(name: str, apply: Map, A: Readout, B: Readout) -> Trial:
    source, target, labels = A.layer, B.layer, A.design.labels
    wrong, cells = np.empty(len(source), bool), np.empty(len(source), np.int64)
    parts, sums = source.parts(min(source.parts()[0].stop, target.parts()[0].stop)), np.zeros(2)
    mean = target.thinned(256).block().mean(axis=0)
    for done, part in enumerate(parts, 1):
        image, wanted = as_array(apply(np.array(source.raw(part)))), target.raw(part)
        if image.size != wanted.size or len(image) != len(wanted):
            raise InputError(
                f"{name} turns a block of {source.name} into shape {image.shape}, "
                f"but that block of {target.name} has shape {wanted.shape}"
            )
        mapped = Layer(image.reshape(wanted.shape), f"what {name} gives")
        wrong[part] = (mapped.flat() != target.flat(part)).any(axis=1)
        cells[part] = B.discretizer.transform(mapped)
        if wrong[part].any() or sums[0]:
            rows = target.block(part).astype(np.float64)
            sums += np.linalg.norm(mapped.block() - rows) ** 2, np.linalg.norm(rows - mean) ** 2
        source.progress(f"checking a map from {source.name}", done, len(parts))
    rates = np.bincount(labels.codes, wrong) / labels.sizes()
    error = float(np.sqrt(sums[0] / (sums[1] or 1)))
    report = Reproduction(name, len(source), int(wrong.sum()), float(rates.max()), error)
    both = np.minimum(
        [cells[A.design.split.selection], B.selection.cells], B.discretizer.fitted_cells_
    )
    agrees = np.mean(both[0] == both[1]) >= _AGREEMENT
    pulled = replace(B, layer=source, known=cells, may_probe=False)
    return Trial(apply, report, wrong, pulled, pulled if agrees and not A.is_lossless else None)


def _copying(A: Readout, B: Readout, rows: np.ndarray) -> Map | None:
    """A map that gives each feature of B one of A that agrees with it on these rows."""
    mine, theirs = (_fingerprints(each.layer.subset(rows)) for each in (A, B))
    order = np.argsort(mine)
    sources = order[np.searchsorted(mine[order][:-1], theirs)]
    if (mine[sources] != theirs).any():
        return None
    return partial(_copied, sources)


def _copied(sources: np.ndarray, block: np.ndarray) -> np.ndarray:
    return block.reshape(len(block), -1).take(sources, 1)


def _fingerprints(layer: Layer) -> np.ndarray:
    hashes = layer.scan(
        "matching features of", lambda part: compiled.column_hashes(layer.words(part), part.start)
    )
    return reduce(np.add, hashes)


class _Span:
    """The affine functions of a layer, on some of the fitting samples."""

    def __init__(self, readout: Readout) -> None:
        layer = readout.layer.subset(readout.design.split.fitting).thinned(_AFFINE_SAMPLES)
        block = layer.block().astype(np.float64)
        self.mean, varies = block.mean(axis=0), np.ptp(block, axis=0) > 0
        block -= self.mean
        self.scale = varies / np.where(varies, np.linalg.norm(block, axis=0), 1)
        self.rows = np.multiply(block, self.scale, out=block)

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        gram = self.rows.T @ self.rows + 1e-13 * np.eye(self.rows.shape[1])
        return np.linalg.solve(gram, self.rows.T @ values)


_SKETCHES: WeakKeyDictionary[Readout, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


def sketch(readout: Readout) -> tuple[np.ndarray, np.ndarray] | None:
    """Random vectors orthogonal to the layer's affine functions, and random unit ones among them.

    B is an affine function of A just when A's first kind is orthogonal to B's second. So every
    pair of a model's layers is screened for the price of one regression a layer.
    """
    if readout.layer.features > _AFFINE_FEATURES:
        return None
    if readout not in _SKETCHES:
        span, random = _Span(readout), np.random.default_rng(0)
        outside = random.normal(size=(len(span.rows), 4))
        outside -= outside.mean(axis=0) + span.rows @ span.coefficients(outside)
        inside = span.rows @ random.normal(size=(readout.layer.features, 4))
        _SKETCHES[readout] = outside, inside / (np.linalg.norm(inside) or 1)
    return _SKETCHES[readout]


def _affine(A: Readout, B: Readout) -> Map | None:
    if 5 * A.layer.features > 4 * len(A.design.split.fitting) or A.is_lossless:
        return None  # with so few samples anything is affine; with so few values, nothing is gained
    mine, theirs = sketch(A), sketch(B)
    if not (mine and theirs) or np.linalg.norm(mine[0].T @ theirs[1]) / 2 > _NEARLY_AFFINE:
        return None
    source, target = _Span(A), _Span(B)
    weights = source.coefficients(target.rows) * source.scale[:, None]
    weights /= np.where(target.scale, target.scale, 1)
    return partial(_affine_image, source.mean, weights, target.mean, B.layer.raw(slice(1)).dtype)


@np.errstate(all="ignore")
def _affine_image(origin: Any, weights: Any, mean: Any, kind: Any, block: np.ndarray) -> Any:
    """Rounded as the second layer is. A map of our own finding must not overflow."""
    image = (block.reshape(len(block), -1) - origin) @ weights + mean
    return np.nan_to_num(image.astype(kind) if kind.kind == "f" else image.round())

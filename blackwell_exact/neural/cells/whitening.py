"""Linear discriminant scores, computed so that no invertible affine map can change them.

With T the total covariance and M the centred class means, everything follows from U = M T^-1.
Shrinking the within-class covariance toward T, and not toward I, keeps the invariance.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from blackwell_exact.neural.cells import kernels
from blackwell_exact.neural.cells.base import refuse_overflow
from blackwell_exact.neural.labels import Labels
from blackwell_exact.neural.layers import Layer

MOST_WHITENED = 4096  # the side of the largest matrix that is factored
_PILOT_VALUES = 1 << 18
_WIDE_BLOCK_VALUES = 1 << 23
_LARGEST_CORRECTION = 3e-4  # what is left after one correction is about its square


class Scorer(NamedTuple):
    """The score of each class is (x - origin) . weights + offsets."""

    origin: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def winners(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return kernels.winners(kernels.project(block, self.origin, self.weights) + self.offsets)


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
        kernels.standardise(block, origin, scale, labels.codes[part], sums, rows)
        with np.errstate(all="ignore"):
            squares = rows.T @ rows if full else np.einsum("ij,ij->j", rows, rows)
        if not np.isfinite(sums if precision is np.float32 else squares).all():
            refuse_overflow(samples, part)
        return sums, squares

    sums = np.zeros((len(labels.names), len(origin)))
    squares = np.zeros((len(origin),) * (1 + full))
    size = max(2048, (1 << 20) // len(origin)) if full else None
    with np.errstate(all="ignore"):
        for more_sums, more_squares in samples.scan("fitting cells to", block_sums, size):
            sums += more_sums
            squares += more_squares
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
    products = samples.scan(
        "refining the cells of",
        lambda part: kernels.scatter_product(samples.block(part), mean, weights),
    )
    residual = means - sum(products) * scale / len(samples)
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

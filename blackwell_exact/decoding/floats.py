"""Float mode: float64 linear algebra, with every tolerance relative to the data."""

import math
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import Array, Inverse
from blackwell_exact.errors import InputError
from blackwell_exact.model.numbers import exact
from blackwell_exact.samples import EPS, Samples

_GIVEN_ROUNDING = 1e-6  # relative, in a G or K_z that may have been computed in float32


class Floats:
    """An `Arithmetic`."""

    exact = False

    def read(self, values: Any, name: str) -> Array:
        rows = Samples.of(values, name).flat().astype(np.float64, copy=False)
        require_finite(rows, name)
        return rows

    def read_task(self, values: Any) -> Array:
        return self.read(values, "the task")

    def scalar(self, value: Any, name: str) -> float:
        try:
            number = float(exact(value) if isinstance(value, str) else value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{name} must be a finite number, not {str(value)[:40]!r}")
        return number

    def publish(self, value: float) -> float:
        if not math.isfinite(value):
            raise InputError("a result overflows float64; rescale the data or the regulariser")
        return float(value)

    def sqrt(self, value: float) -> float:
        return math.sqrt(value)

    def settle(self, value: float, size: float) -> float:
        return 0.0 if value <= 8 * EPS * size < math.inf else value

    def invert(self, matrix: Array, floor: Array) -> Inverse:
        live = matrix.diagonal() > floor
        scale = 1 / np.sqrt(floor[live])
        scaled = (matrix if live.all() else matrix[np.ix_(live, live)]) * scale * scale[:, None]
        whitening = _whiten_above_one(scaled)
        right = np.zeros((len(matrix), whitening.shape[1]))
        right[live] = whitening * scale[:, None]
        return Inverse(right, right.T)

    def is_positive_definite(self, matrix: Array) -> bool:
        return _is_symmetric(matrix) and bool(np.linalg.eigvalsh(matrix)[0] > 0)

    def is_semidefinite(self, matrix: Array) -> bool:
        values = np.linalg.eigvalsh(matrix)
        return _is_symmetric(matrix) and bool(values[0] >= -_GIVEN_ROUNDING * values[-1])

    def mirror(self, block: Array) -> Array:
        return block.T

    def root_trace(self, block: Array, mirrored: Array) -> float:
        return float(np.linalg.svdvals(block).sum())

    def nuclear_norm(self, gram: Array, signs: Array) -> float:
        factor = gram_factor(gram)
        return float(abs(np.linalg.eigvalsh(factor.T * signs @ factor)).sum())

    def extreme(self, left: Array, right: Array, weights: Array, top: bool) -> tuple[float, Array]:
        root = np.sqrt(weights)[:, None]
        # One more column than the range needs, so that the eigenvalue 0 is seen if it is there.
        basis = np.linalg.qr(np.hstack([left * root, root]))[0]
        small = (basis.T @ (left * root)) @ (right @ (basis / root))
        values, vectors = np.linalg.eigh((small + small.T) / 2)
        place = -1 if top else 0
        task = basis @ vectors[:, place] / root[:, 0]
        return values[place], task * np.sign(task[abs(task).argmax()])

    def shortest(self, matrix: Array, image: Array, rank: int) -> Array:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        return right[:rank].T / values[:rank] @ (left[:, :rank].T @ image)


def require_finite(rows: Array, name: str, first_row: int = 0, first_column: int = 0) -> None:
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(
            f"{name} has the value {rows[row, column]} in row {first_row + row + 1}, "
            f"column {first_column + column + 1}; drop or fill that sample"
        )


def _is_symmetric(matrix: Array) -> bool:
    return bool(abs(matrix - matrix.T).max() <= _GIVEN_ROUNDING * abs(matrix).max())


def gram_factor(gram: Array) -> Array:
    """F with orthogonal columns and F F^T = gram, leaving out what is only rounding."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > max(len(gram), 32) * EPS * values.max(initial=0)
    return vectors[:, kept] * np.sqrt(values[kept])


def _whiten_above_one(matrix: Array) -> Array:
    """W with W^T matrix W = I, spanning the eigenvectors whose eigenvalues exceed 1."""
    try:
        whitening = _invert_triangle(np.linalg.cholesky(matrix)).T
        if np.einsum("ij,ij", whitening, whitening) < 1:  # the sum of 1 / eigenvalue
            return whitening
    except np.linalg.LinAlgError:
        pass  # singular, so only the slower decomposition will do
    values, vectors = np.linalg.eigh(matrix)
    return vectors[:, values > 1] / np.sqrt(values[values > 1])


def _invert_triangle(lower: Array) -> Array:
    """By halves: numpy has no triangular solver, and scipy's would start a second thread pool."""
    if len(lower) <= 64:
        return np.linalg.inv(lower)
    half = len(lower) // 2
    inverse = np.zeros_like(lower)
    first = inverse[:half, :half] = _invert_triangle(lower[:half, :half])
    last = inverse[half:, half:] = _invert_triangle(lower[half:, half:])
    inverse[half:, :half] = -last @ lower[half:, :half] @ first
    return inverse

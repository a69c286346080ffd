"""Second moments of representations of the same samples, and float linear algebra on them.

A representation is known by its place in `names`. With weights w summing to W, and columns centred
at their weighted means, cross(i, j) = X_i^T diag(w) X_j / W. Without weights, that is X^T Y / M.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import Arithmetic, Array, Inverse, Real
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.model.numbers import exact
from blackwell_exact.samples import EPS, Samples

_GIVEN_ROUNDING = 1e-6  # relative, in a G or K_z that may have been computed in float32

EXACT_FEATURES = 32
MOMENT_ENTRIES = 400_000_000  # of all the covariance or Gram matrices together: 3.2 GB
BLOCK_ENTRIES = 2**22  # of the data that is in float64 at one time
SPREADS = {"float64": 1e70, "float32": 1e15}  # beyond these, or their inverses, powers overflow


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


class Moments(ABC):
    arithmetic: Arithmetic
    names: Sequence[str]
    widths: Sequence[int]
    samples: int
    centred: bool
    weighted: bool

    @abstractmethod
    def cross(self, i: int, j: int) -> Array:
        """The covariance of two representations' features."""

    @abstractmethod
    def floor(self, i: int) -> Array:
        """For each feature, the variance that rounding alone could give it."""

    @abstractmethod
    def length_product(self, i: int, j: int) -> Real:
        """The mean over samples of |x|^2 |y|^2."""

    def variance(self, i: int) -> Real:
        return np.trace(self.cross(i, i))

    def overlap(self, i: int, j: int) -> Real:
        """The squared Frobenius norm of cross(i, j)."""
        cross = self.cross(i, j)
        return np.einsum("ij,ij->i", cross, cross).sum()


class HeldMoments(Moments):
    """From centred samples in memory, in either arithmetic."""

    def __init__(
        self, arithmetic: Arithmetic, named: dict[str, Any], weights: Any, centre: bool
    ) -> None:
        self.arithmetic, self.names, self.centred = arithmetic, list(named), centre
        self._covariances: dict[int, Array] = {}
        self.weighted = weights is not None
        self._load(list(named.values()), weights)

    def _load(self, given: list[Any], weights: Any) -> None:
        arrays = list(map(self.arithmetic.read, given, self.names))
        self.widths = [array.shape[1] for array in arrays]
        self._weigh(require_same_count(self.names, list(map(len, arrays))), weights)
        self._data = list(map(self.centre, arrays))
        if self.arithmetic.exact:
            limits.at_most(EXACT_FEATURES, max(self.widths), "features for exact mode")
            self._floors = [np.zeros(width, object) for width in self.widths]
            return
        self._floors = []
        for name, values, raw, centred in zip(self.names, given, arrays, self._data):
            with np.errstate(over="ignore"):
                spread, size = self.shares @ centred**2, self.shares @ raw**2
            require_in_range(name, spread.sum())
            self._floors.append(rounding_floor(spread, size, Samples.of(values, name).eps))

    def _weigh(self, samples: int, weights: Any) -> None:
        require_samples(samples, self.centred)
        self.samples, self.weights = samples, read_weights(self.arithmetic, weights, samples)
        require_some_weight(self.weights.sum())
        self.shares = self.weights / self.weights.sum()

    def centre(self, array: Array) -> Array:
        if not self.centred:
            return array.astype(self.shares.dtype)
        # Shifting first makes a constant column exactly 0.
        centred = np.subtract(array, array[self.shares.argmax()], dtype=self.shares.dtype)
        centred -= self.shares @ centred
        return centred

    def data(self, i: int) -> Array:
        return self._data[i]

    def cross(self, i: int, j: int) -> Array:
        if i == j and i in self._covariances:
            return self._covariances[i]
        limits.at_most(MOMENT_ENTRIES, self.data(i).shape[1] * self.data(j).shape[1], "moments")
        product = self.data(i).T @ (self.data(j) * self.shares[:, None])
        return self._covariances.setdefault(i, product) if i == j else product

    def floor(self, i: int) -> Array:
        return self._floors[i]

    def _lengths(self, i: int) -> Array:
        return (self.data(i) ** 2).sum(axis=1)

    def length_product(self, i: int, j: int) -> Real:
        return self.shares @ (self._lengths(i) * self._lengths(j))


class SampleSideMoments(HeldMoments):
    """For more features than samples: M x M Gram matrices, built a block of columns at a time.

    Every measure is unchanged by a rotation of the features. So where one needs features, a factor
    of the Gram matrix, with at most M columns, stands in for a wide representation.
    """

    def _load(self, given: list[Any], weights: Any) -> None:
        layers = list(map(Samples.of, given, self.names))
        self.widths = [samples.features for samples in layers]
        self._weigh(require_same_count(self.names, [len(each) for each in layers]), weights)
        limits.at_most(MOMENT_ENTRIES, len(given) * self.samples**2, "entries in the Gram matrices")
        self._grams: list[Array] = []
        self._floors, self._data = [], []
        for samples in layers:
            self._add(samples)

    @np.errstate(over="ignore", invalid="ignore")  # both are reported as errors below
    def _add(self, samples: Samples) -> None:
        gram, spreads, sizes = np.zeros((self.samples, self.samples)), [], []
        step = max(BLOCK_ENTRIES // self.samples, self.samples)
        for start in range(0, samples.features, step):
            raw = samples.columns(start, start + step)
            centred = self.centre(raw)
            gram += centred @ centred.T
            spreads.append(self.shares @ centred**2)
            sizes.append(spreads[-1] + (raw[0] - centred[0]) ** 2)
            if not np.isfinite(spreads[-1]).all():
                require_finite(raw, samples.name, first_column=start)
            samples.release()
        spread, size = np.concatenate(spreads), np.concatenate(sizes)
        require_in_range(samples.name, spread.sum())
        self._grams.append(gram)
        wide = samples.features > self.samples
        self._data.append(None if wide else centred)
        # Rounding the data spreads its noise evenly over the M directions.
        noise = rounding_floor(np.zeros(1), size.sum() * 2 * self.shares.max(), samples.eps)
        self._floors.append(noise if wide else rounding_floor(spread, size, samples.eps))

    def data(self, i: int) -> Array:
        if self._data[i] is None:
            factor = self._data[i] = gram_factor(self._grams[i])
            self._floors[i] = self._floors[i] + rounding_floor(self.shares @ factor**2, 0, 0)
        return self._data[i]

    def floor(self, i: int) -> Array:
        self.data(i)
        return self._floors[i]

    def _lengths(self, i: int) -> Array:
        return self._grams[i].diagonal()

    def variance(self, i: int) -> Real:
        return self.shares @ self._lengths(i)

    def overlap(self, i: int, j: int) -> Real:
        return np.einsum("ij,ij,j->i", self._grams[i], self._grams[j], self.shares) @ self.shares


def rounding_floor(spread: Array, size: Array, eps: float) -> Array:
    """What float64 sums of this spread, and storing numbers of this mean square, can get wrong."""
    return 32 * len(spread) * EPS * spread + eps**2 / 4 * size


def read_weights(arithmetic: Arithmetic, weights: Any, samples: int) -> Array:
    if weights is None:
        return np.full(samples, arithmetic.scalar(1, "a weight"))
    column = arithmetic.read(weights, "weights")
    if column.shape != (samples, 1):
        raise InputError(f"give one weight for each of the {samples} samples, not {column.size}")
    if (column < 0).any():
        raise InputError(f"weight {(column < 0).argmax() + 1} is negative")
    return column[:, 0]


def require_some_weight(total: Real) -> None:
    if total == 0:
        raise InputError("every weight is 0")


def require_samples(samples: int, centre: bool) -> None:
    if samples < 1 + centre:
        raise InputError(f"at least {1 + centre} samples (rows) are needed, not {samples}")


def require_same_count(names: Sequence[str], counts: Sequence[int]) -> int:
    for name, count in zip(names, counts):
        if count != counts[0]:
            raise InputError(
                f"{names[0]} has {counts[0]} samples but {name} has {count}; rows are samples, "
                "and both must list the same ones in the same order"
            )
    return counts[0]


def require_in_range(name: str, variance: float, products: str = "float64") -> None:
    limit = SPREADS[products]
    if variance != 0 and not limit**-2 <= variance <= limit**2:
        raise InputError(
            f"the spread of {name} is outside {1 / limit:g} to {limit:g}, where {products} holds "
            "its powers; multiply it by a constant"
        )


def arithmetic(exact: bool) -> Arithmetic:
    if exact:
        from blackwell_exact.decoding.rationals import Rationals

        return Rationals()

    return Floats()

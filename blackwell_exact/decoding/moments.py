"""Second moments of representations of the same samples, and float linear algebra on them.

A representation is known by its place in `names`. With weights w summing to W, and columns centred
at their weighted means, cross(i, j) = X_i^T diag(w) X_j / W. Without weights, that is X^T Y / M.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from blackwell_exact.decoding.arithmetic import Array, Inverse, Real, in_one_order
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.model.numbers import exact
from blackwell_exact.samples import EPS, Samples, common_length, require_finite

if TYPE_CHECKING:
    from blackwell_exact.decoding.rationals import Rationals

Arithmetic: TypeAlias = "Floats | Rationals"
_GIVEN_ROUNDING = 1e-6  # relative, in a G or K_z that may have been computed in float32

WEIGHTS = "the samples' weights"
EXACT_FEATURES = 32
MOMENT_ENTRIES = 400_000_000  # of all the covariance or Gram matrices together: 3.2 GB
BLOCK_ENTRIES = 2**22  # of the data that is in float64 at one time
SPREADS = {"float64": 1e70, "float32": 1e15}  # beyond these, or their inverses, powers overflow


class Floats:
    """What the formulas need beyond + - * / and @. `Rationals` has the same methods."""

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

    def publish(self, value: Real) -> Real:
        if not math.isfinite(value):
            raise InputError("a result overflows float64; rescale the data or the regulariser")
        return float(value)

    def sqrt(self, value: float) -> float:
        return math.sqrt(value)

    def settle(self, value: float, size: float) -> float:
        """A difference that cannot be negative, as 0 if rounding terms of this size explains it."""
        return 0.0 if value <= 8 * EPS * size < math.inf else value

    def invert(self, matrix: Array, floor: Array) -> Inverse:
        """Invert a positive semidefinite matrix where it exceeds diag(floor)."""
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
        """The block of the swapped pair, if it is just the transpose."""
        return block.T

    def root_trace(self, block: Array, mirrored: Array) -> float:
        """The sum of the square roots of the eigenvalues of block @ mirrored."""
        return float(np.linalg.svdvals(block).sum())

    def nuclear_norm(self, gram: Array, signs: Array) -> float:
        """The sum of the absolute eigenvalues of diag(signs) @ gram."""
        factor = gram_factor(gram)
        return float(abs(np.linalg.eigvalsh(factor.T * signs @ factor)).sum())

    def extreme(self, left: Array, right: Array, weights: Array, top: bool) -> tuple[float, Array]:
        """An end of the spectrum of left @ right, which the weights make self-adjoint."""
        root = np.sqrt(weights)[:, None]
        # One more column than the range needs, so that the eigenvalue 0 is seen if it is there.
        basis = np.linalg.qr(np.hstack([left * root, root]))[0]
        small = (basis.T @ (left * root)) @ (right @ (basis / root))
        values, vectors = np.linalg.eigh((small + small.T) / 2)
        place = -1 if top else 0
        task = basis @ vectors[:, place] / root[:, 0]
        return values[place], task * np.sign(task[abs(task).argmax()])

    def shortest(self, matrix: Array, image: Array, rank: int) -> Array:
        """The shortest w with matrix @ w == image."""
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        return right[:rank].T / values[:rank] @ (left[:, :rank].T @ image)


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
    layers: list[Samples]  # empty if they were streamed

    @cached_property
    def kernels(self) -> dict[Any, Any]:
        """By place and regulariser. They are kept, since a layer meets many others."""
        return {}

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
        self.given = named | {WEIGHTS: weights}
        named = dict(in_one_order(self.given))
        weights = named.pop(WEIGHTS)
        self._covariances: dict[int, Array] = {}
        self.weighted = weights is not None
        self.layers = layers = [
            Samples.of(arithmetic.read(values, name) if arithmetic.exact else values, name)
            for name, values in named.items()
        ]
        self.widths, self.samples = [layer.features for layer in layers], common_length(layers)
        self.weights = read_weights(arithmetic, weights, self.samples)
        require_samples(self.samples, centre, self.weights.sum())
        self.shares = self.weights / self.weights.sum()
        self._grams: list[Array] = []
        with np.errstate(over="ignore", invalid="ignore"):  # both are reported as errors
            self._data, self._floors = map(list, zip(*map(self._load, layers)))

    def _load(self, layer: Samples) -> tuple[Array, Array]:
        """The centred data, and its floor."""
        if self.arithmetic.exact:
            limits.at_most(EXACT_FEATURES, layer.features, "features for exact mode")
            return self.centre(layer.array), np.zeros(layer.features, object)
        centred, spread, size = self._columns(layer, 0, layer.features)
        require_in_range(layer.name, spread.sum())
        return centred, rounding_floor(spread, size, layer.eps)

    def _columns(self, layer: Samples, start: int, stop: int) -> tuple[Array, Array, Array]:
        """These features centred, with the variance and the mean square of each."""
        raw = layer.columns(start, stop)
        centred = self.centre(raw)
        spread = self.shares @ centred**2
        if not np.isfinite(spread).all():
            require_finite(raw, layer.name, first_feature=start)
        layer.release()
        return centred, spread, spread + (raw[0] - centred[0]) ** 2

    def centre(self, array: Array) -> Array:
        if not self.centred:
            return array.astype(self.shares.dtype)
        # Shifting first makes a constant column exactly 0.
        centred = np.subtract(array, array[self.shares.argmax()], dtype=self.shares.dtype)
        centred -= self.shares @ centred
        return centred

    def in_order(self, values: Any, name: str) -> Any:
        """More values for these samples, matched to them by index if they have one."""
        return in_one_order(self.given | {name: values})[name]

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

    def _load(self, layer: Samples) -> tuple[Array, Array]:
        count = self.samples
        limits.at_most(MOMENT_ENTRIES, len(self.names) * count**2, "entries in the Gram matrices")
        gram, sizes, step = np.zeros((count, count)), 0.0, max(BLOCK_ENTRIES // count, count)
        for start in range(0, layer.features, step):
            centred, spread, size = self._columns(layer, start, start + step)
            gram += centred @ centred.T
            sizes += size.sum()
        require_in_range(layer.name, self.shares @ gram.diagonal())
        self._grams.append(gram)
        if layer.features <= count:
            return centred, rounding_floor(spread, size, layer.eps)
        # Rounding the data spreads its noise evenly over the M directions.
        return None, rounding_floor(np.zeros(1), sizes * 2 * self.shares.max(), layer.eps)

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


def require_samples(samples: int, centre: bool, total_weight: Real = 1) -> None:
    if samples < 1 + centre:
        raise InputError(f"at least {1 + centre} samples (rows) are needed, not {samples}")
    if total_weight == 0:
        raise InputError("every weight is 0")


def require_in_range(name: str, variance: float, products: str = "float64") -> None:
    limit = SPREADS[products]
    if variance != 0 and not limit**-2 <= variance <= limit**2:
        raise InputError(
            f"the spread of {name} is outside {1 / limit:g} to {limit:g}, where {products} holds "
            "its powers; multiply it by a constant"
        )


def arithmetic(exact: bool) -> Arithmetic:
    if not exact:
        return Floats()
    from blackwell_exact.decoding.rationals import Rationals

    return Rationals()

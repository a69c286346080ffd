"""The readout kernel K = X G^+ X^T / M, and the formulas that every measure is made of.

K is M x M and is never formed. With G^+ = right @ left, write K = U V for U = X right and
V = left X^T / M. Then the traces and eigenvalues of products of kernels are those of the small
blocks V_X U_Y = left_X C_XY right_Y. Nothing here asks which arithmetic it runs in.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import ENSD, Array, Inverse, Real, Regulariser
from blackwell_exact.decoding.moments import Moments
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import Table


class Undefined(InputError):
    """A measure has no value on this data."""


class Kernel:
    """Of one representation. G is a `Regulariser`, ENSD, or a positive definite matrix."""

    def __init__(self, moments: Moments, place: int, G: Any) -> None:
        self.moments, self.place, self.name = moments, place, moments.names[place]
        self.matrix: Array | None = None
        read = moments.arithmetic.scalar
        if isinstance(G, Regulariser):
            self.a, self.b = read(G.a, "the regulariser's a"), read(G.b, "the ridge")
            if self.a < 0 or self.b < 0 or self.a == self.b == 0:
                raise InputError("in G = a C + ridge I, neither may be negative, nor both be 0")
        elif isinstance(G, str) and G == ENSD:
            require_variation(moments, place, "ENSD")
            self.a, self.b = 0, moments.overlap(place, place) / moments.variance(place)
        else:
            self.a, self.b, self.matrix = 0, 0, self._read_matrix(G)
        self.is_scalar = self.a == 0 and self.matrix is None

    def _read_matrix(self, G: Any) -> Array:
        what = f"the regulariser of {self.name}"
        matrix, width = self.moments.arithmetic.read(G, what), self.moments.widths[self.place]
        if matrix.shape != (width, width):
            raise InputError(f"{what} has shape {matrix.shape}, but there are {width} features")
        if not self.moments.arithmetic.is_positive_definite(matrix):
            raise InputError(f"{what} must be symmetric and positive definite")
        return matrix

    @cached_property
    def inverse(self) -> Inverse:
        moments, covariance = self.moments, self.moments.cross(self.place, self.place)
        if self.matrix is not None:
            return moments.arithmetic.invert(self.matrix, self.matrix.diagonal() / 10**15)
        G = self.a * covariance
        G[np.diag_indices(len(G))] += self.b
        return moments.arithmetic.invert(G, self.a * moments.floor(self.place) + self.b / 10**15)

    @property
    def rank(self) -> int:
        """Of G."""
        return len(self.inverse.left)

    @cached_property
    def own_block(self) -> Array:
        if self.a and not self.b and self.rank == len(self.inverse.right):  # left C right = I/a
            return np.diag(np.full(self.rank, 1 / self.a))
        return block(self, self)

    @cached_property
    def trace(self) -> Real:
        if self.is_scalar:
            return self.moments.variance(self.place) / self.b
        return np.trace(self.own_block)

    @cached_property
    def squared_norm(self) -> Real:
        if self.is_scalar:
            return self.moments.overlap(self.place, self.place) / self.b / self.b
        return _trace_of_product(self.own_block, self.own_block)

    @cached_property
    def sensitivity(self) -> Real:
        """The size of the terms that cancel in the trace, and so of its rounding error."""
        if self.is_scalar:
            return self.trace
        variances = self.moments.cross(self.place, self.place).diagonal()
        return variances @ np.einsum("ij,ji->i", *self.inverse) if self.rank else self.trace

    @cached_property
    def squared_sensitivity(self) -> Real:
        """The same for the squared norm: a bound on K's largest eigenvalue, times the above."""
        return self.sensitivity * (min(self.trace, 1 / self.a) if self.a else self.trace)


def block(x: Kernel, y: Kernel) -> Array:
    """V_X U_Y."""
    cross = x.moments.cross(x.place, y.place)
    if x.is_scalar and y.is_scalar and x.b == y.b:  # the common case, with no products
        return cross / x.b
    return x.inverse.left @ cross @ y.inverse.right


class KernelPair:
    """The kernels of two representations of the same samples."""

    def __init__(self, x: Kernel, y: Kernel) -> None:
        self.x, self.y, self.arithmetic = x, y, x.moments.arithmetic

    @cached_property
    def blocks(self) -> tuple[Array, Array]:
        forth = block(self.x, self.y)
        back = self.arithmetic.mirror(forth)
        return forth, block(self.y, self.x) if back is None else back

    @cached_property
    def alignment(self) -> Real:
        """Tr(K_X K_Y): the mean alignment of the readouts, over tasks with E[z z^T] = I."""
        x, y = self.x, self.y
        if x.is_scalar and y.is_scalar:
            return x.moments.overlap(x.place, y.place) / x.b / y.b
        return _trace_of_product(*self.blocks)

    def cosine(self, measure: str) -> Real:
        """Tr(K_X K_Y) over both Frobenius norms."""
        for kernel in (self.x, self.y):
            require_variation(kernel.moments, kernel.place, measure)
            if kernel.squared_norm == 0:
                raise Undefined(
                    f"{kernel.name} varies no more than its number type rounds, so {measure} is "
                    "undefined; convert it to float64 to take its values as exact"
                )
        return self.arithmetic.sqrt(self.squared_cosine)

    @property
    def squared_cosine(self) -> Real:
        return min(self.alignment / self.x.squared_norm * (self.alignment / self.y.squared_norm), 1)

    @cached_property
    def squared_distance(self) -> Real:
        """|K_X - K_Y|^2 in the Frobenius norm: the mean squared distance between the readouts."""
        x, y = self.x, self.y
        difference = x.squared_norm + y.squared_norm - 2 * self.alignment
        return self.arithmetic.settle(difference, x.squared_sensitivity + y.squared_sensitivity)

    @cached_property
    def total_trace(self) -> Real:
        return self.x.trace + self.y.trace

    @cached_property
    def fidelity(self) -> Real:
        """Tr (K_X^1/2 K_Y K_X^1/2)^1/2, the nuclear norm of the normalised cross-covariance."""
        return self.arithmetic.root_trace(*self.blocks)

    @cached_property
    def squared_procrustes(self) -> Real:
        """Between X G^-1/2 / sqrt(M) and its like for Y: the kernels' squared Bures distance."""
        difference = self.total_trace - 2 * self.fidelity
        return self.arithmetic.settle(difference, 4 * (self.x.sensitivity + self.y.sensitivity))

    @cached_property
    def nuclear_distance(self) -> Real:
        """The nuclear norm of K_X - K_Y."""
        if self.squared_distance == 0:
            return self.squared_distance
        (forth, back), x, y = self.blocks, self.x.own_block, self.y.own_block
        signs = np.repeat([1, -1], [len(x), len(y)])
        return self.arithmetic.nuclear_norm(np.block([[x, forth], [back, y]]), signs)


def _trace_of_product(first: Array, second: Array) -> Real:
    return np.einsum("ij,ji->i", first, second).sum() if first.size else 0


def require_variation(moments: Moments, place: int, measure: str) -> None:
    if moments.variance(place) <= 0:
        raise Undefined(
            f"{moments.names[place]} is {'constant' if moments.centred else 'all zeros'}, "
            f"so {measure} is 0/0"
        )


@dataclass(frozen=True, repr=False)
class ProcrustesBounds:
    """s - sqrt(s^2 - R D^2) <= P^2 <= sqrt(R D^2), where sqrt(R D^2) is the nuclear norm."""

    lower: Real
    squared_procrustes: Real  # P^2
    upper: Real  # the nuclear norm of K_X - K_Y
    lower_slack: Real  # P^2 - lower
    upper_slack: Real  # upper - P^2
    squared_distance: Real  # D^2
    total_trace: Real  # s
    participation_ratio: Real | None  # R, which is 0/0 for equal kernels

    def __repr__(self) -> str:
        from blackwell_exact.decoding.expressions import show_number

        values = {field.name: getattr(self, field.name) for field in fields(self)}
        rows = [["0/0" if value is None else show_number(value)] for value in values.values()]
        return Table(rows, tuple(values)).text()


def procrustes_bounds(pair: KernelPair) -> ProcrustesBounds:
    arithmetic, s, D2 = pair.arithmetic, pair.total_trace, pair.squared_distance
    upper, P2 = pair.nuclear_distance, pair.squared_procrustes
    size = 4 * (pair.x.sensitivity + pair.y.sensitivity)
    lower = s - arithmetic.sqrt(arithmetic.settle(s * s - upper * upper, s * size))
    slacks = [arithmetic.settle(slack, size) for slack in (P2 - lower, upper - P2)]
    ratio = None if D2 == 0 else arithmetic.publish(upper * upper / D2)
    published = map(arithmetic.publish, (lower, P2, upper, *slacks, D2, s))
    return ProcrustesBounds(*published, ratio)  # type: ignore[call-arg]

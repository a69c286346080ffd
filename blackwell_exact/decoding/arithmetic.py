"""What the formulas need beyond + - * / and @, which is all that differs between the two modes."""

from typing import Any, NamedTuple, Protocol

Array = Any  # a numpy array, of float64 or of exact numbers
Real = Any  # a float, or an exact number


class Inverse(NamedTuple):
    """right @ left inverts a symmetric matrix on its range. In floats, left is right.T."""

    right: Array
    left: Array


class Arithmetic(Protocol):
    exact: bool

    def read(self, values: Any, name: str) -> Array:
        """A checked array of two axes; a vector becomes a column."""

    def read_task(self, values: Any) -> Array:
        """The same, where an exact entry may be irrational, as in a best task."""

    def scalar(self, value: Any, name: str) -> Real: ...

    def publish(self, value: Real) -> Real:
        """A computed number, in the type that callers get."""

    def sqrt(self, value: Real) -> Real: ...

    def settle(self, value: Real, size: Real) -> Real:
        """A difference that cannot be negative, as 0 if rounding terms of this size explains it."""

    def invert(self, matrix: Array, floor: Array) -> Inverse:
        """Invert a positive semidefinite matrix where it exceeds diag(floor)."""

    def is_positive_definite(self, matrix: Array) -> bool: ...

    def is_semidefinite(self, matrix: Array) -> bool: ...

    def mirror(self, block: Array) -> Array | None:
        """The block of the swapped pair, if it is just the transpose."""

    def root_trace(self, block: Array, mirrored: Array) -> Real:
        """The sum of the square roots of the eigenvalues of block @ mirrored."""

    def nuclear_norm(self, gram: Array, signs: Array) -> Real:
        """The sum of the absolute eigenvalues of diag(signs) @ gram."""

    def extreme(self, left: Array, right: Array, weights: Array, top: bool) -> tuple[Real, Array]:
        """The greatest or least eigenvalue of left @ right, and a unit eigenvector.

        The product is self-adjoint in the inner product that the weights define.
        """

    def shortest(self, matrix: Array, image: Array, rank: int) -> Array:
        """The shortest w with matrix @ w == image."""


def arithmetic(exact: bool) -> Arithmetic:
    if exact:
        from blackwell_exact.decoding.exact.rationals import Rationals

        return Rationals()
    from blackwell_exact.decoding.floats import Floats

    return Floats()

"""Regularisers, and exact input. This module needs the standard library alone."""

from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.model.matrix import UserMatrix, cells

EXACT_ENTRIES = 1_000_000
EXACT_DIGITS = 100  # of the data's common denominator, and of each numerator over it

Array = Any  # a numpy array, of float64 or of exact numbers
Real = Any  # a float, or an exact number
Features = Any  # as users give them: an array, tensor, frame or list, with a row for each sample
PerSample = Any  # the same, with one label or weight for each sample
RegulariserChoice = Any  # a Regulariser, or a symmetric positive definite matrix


@dataclass(frozen=True)
class Regulariser:
    """The regulariser G = a C + b I of a linear readout, where C is the covariance.

    Neither `a` nor `b` may be negative. I gives CKA, C gives CCA, and C + ridge I gives GULP.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> ridge = bx.decoding.Regulariser(a=1, b=1)
    >>> bx.decoding.readout([-1, 1], ridge, exact=True).weights([-1, 1]).tolist()
    [Fraction(1, 2)]
    """

    a: Any = 0
    b: Any = 1


IDENTITY = Regulariser(0, 1)
"""The regulariser G = I, which gives CKA and the Procrustes distance."""
COVARIANCE = Regulariser(1, 0)
"""The regulariser G = C, which gives least squares and CCA."""
ENSD = "ensd"
"""The regulariser G = (Tr C^2 / Tr C) I, which gives the effective number of shared dimensions."""


class Inverse(NamedTuple):
    """right @ left inverts a symmetric matrix on its range. In floats, left is right.T."""

    right: Array
    left: Array


def centring(centre: Any) -> bool:
    if centre not in (True, False):
        raise InputError("centre must be True or False")
    return bool(centre)


def read_matrix(values: Any, name: str) -> Matrix:
    """Exact rows; a flat list is one column."""
    try:
        if not isinstance(values, Matrix | str) and not hasattr(values, "columns"):
            if hasattr(values, "shape"):
                limits.at_most(EXACT_ENTRIES, prod(values.shape), "entries for exact mode")
            values = [row if _is_row(row) else [row] for row in cells(values)]
        matrix = UserMatrix(values)
        if not matrix.is_rational():
            raise InputError("decoding measures need numbers, not a real parameter")
        limits.at_most(EXACT_ENTRIES, len(matrix) * matrix.shape[1], "entries for exact mode")
        rows, common = matrix.over_one_denominator()
        bits = max(common, *(max(map(abs, row)) for row in rows)).bit_length()
        limits.at_most(EXACT_DIGITS, bits * 3 // 10, "digits for exact mode")
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    return matrix


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or bool(getattr(value, "shape", ()))


def in_one_order(named: dict[str, Any]) -> dict[str, Any]:
    """Values with a row for each sample, where pandas objects follow the first one's index."""
    indexed = {name: values for name, values in named.items() if hasattr(values, "iloc")}
    if len(indexed) < 2:
        return named
    first, index = next((name, each.index) for name, each in indexed.items())
    moved = {name: each for name, each in indexed.items() if not each.index.equals(index)}
    unindexed = [name for name in named if name not in indexed and named[name] is not None]
    for name, values in moved.items():
        if not (index.is_unique and len(index) == len(values) and index.isin(values.index).all()):
            raise InputError(
                f"the indexes of {first} and {name} do not name the same samples once each; "
                "select the shared rows, or pass .to_numpy() to match rows by position"
            )
        if unindexed:
            raise InputError(
                f"{first} and {name} list their samples in different orders, and no index says "
                f"which is that of {unindexed[0]}; give one, or sort them alike"
            )
    return named | {name: values.reindex(index) for name, values in moved.items()}

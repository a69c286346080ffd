"""Exact mode: arrays of FLINT rationals, and eigenvalues as roots of characteristic polynomials."""

from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly

from blackwell_exact.decoding.algebraic import (
    Algebraic,
    algebraic,
    irreducible_factors,
    positive_root_sum,
    root,
    to_sympy,
)
from blackwell_exact.decoding.arithmetic import Array, Inverse, Real, read_matrix
from blackwell_exact.decoding.expressions import read_algebraic
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.model.matrix import cells
from blackwell_exact.model.numbers import exact

EXACT_TASK_SAMPLES = 100  # where a best or worst task is wanted


class Rationals:
    """`Floats`, done exactly. Callers get Fractions, and sympy numbers where roots appear."""

    exact = True

    def read(self, values: Any, name: str) -> Array:
        matrix = read_matrix(values, name)
        rows = zip(matrix.numerators, matrix.denominators)
        return np.array([[fmpq(entry, own) for entry in row] for row, own in rows], dtype=object)

    def read_task(self, values: Any) -> Array:
        """An entry may be irrational, as in a best task."""
        entries = [] if isinstance(values, Matrix | str) else cells(values)
        if any(hasattr(entry, "is_Rational") for entry in entries):
            return np.array([[read_algebraic(entry)] for entry in entries], dtype=object)
        return self.read(values, "the task")

    def scalar(self, value: Any, name: str) -> Real:
        if type(value) is int and value in (0, 1):
            return fmpq(value)
        try:
            number = exact(value)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return self.read([[number]], name)[0, 0]

    def publish(self, value: Real) -> Real:
        number = read_algebraic(value).simplest()
        return number if isinstance(number, Fraction) else to_sympy(number)

    def sqrt(self, value: Real) -> Algebraic:
        return algebraic(value).sqrt()

    def settle(self, value: Real, size: Real) -> Real:
        return value

    def invert(self, matrix: Array, floor: Array) -> Inverse:
        echelon, rank = _flint(matrix).rref()
        basis = _array(echelon)[:rank]
        return Inverse(basis.T, _array(_flint(basis @ matrix @ basis.T).solve(_flint(basis))))

    def is_positive_definite(self, matrix: Array) -> bool:
        return self.is_semidefinite(matrix) and _flint(matrix).det() != 0

    def is_semidefinite(self, matrix: Array) -> bool:
        limits.at_most(EXACT_TASK_SAMPLES, len(matrix), "rows in an exact K_z")
        coefficients = _flint(-matrix).charpoly().coeffs()  # of the product of x + eigenvalue
        return bool((matrix == matrix.T).all() and min(coefficients) >= 0)

    def mirror(self, block: Array) -> None:
        return None

    def root_trace(self, block: Array, mirrored: Array) -> Algebraic:
        squares = (_flint(block) * _flint(mirrored)).charpoly()
        return positive_root_sum(squares(fmpq_poly([0, 0, 1])))

    def nuclear_norm(self, gram: Array, signs: Array) -> Real:
        signed = gram * signs.astype(object)
        return 2 * positive_root_sum(_flint(signed).charpoly()) - np.trace(signed)

    def extreme(self, left: Array, right: Array, weights: Array, top: bool) -> tuple[Real, Array]:
        limits.at_most(EXACT_TASK_SAMPLES, len(left), "samples for an exact best or worst task")
        matrix = _flint(left) * _flint(right)
        minimal = matrix.minpoly()
        ends = [
            (root(factor, factor.degree() - 1 if top else 0), fmpq_poly(factor))
            for factor, _ in irreducible_factors(minimal)
        ]
        value, factor = (max if top else min)(ends, key=lambda end: end[0])
        entries = _eigenvector(matrix, minimal, factor)
        length = sum((w * entry * entry for w, entry in zip(weights, entries)), fmpq_poly(0))
        scale = _evaluate(length.xgcd(factor)[1], value).sqrt()  # of 1 / length
        return value, np.array([_evaluate(entry, value) * scale for entry in entries], dtype=object)

    def shortest(self, matrix: Array, image: Array, rank: int) -> Array:
        inverse = self.invert(matrix.T @ matrix, None)
        return inverse.right @ (inverse.left @ (matrix.T @ image))


class Algebraics(Rationals):
    """Callers get Fractions and `Algebraic` numbers, whose own comparisons are exact."""

    def publish(self, value: Real) -> Real:
        return read_algebraic(value).simplest()

    def eigenvalues(self, symmetric: Any) -> list[Real]:
        matrix = self.read(symmetric, "the matrix")
        if not (matrix == matrix.T).all():
            raise InputError("the matrix must be symmetric")
        factors = irreducible_factors(_flint(matrix).charpoly())
        values = [root(f, i) for f, count in factors for i in list(range(f.degree())) * count]
        return list(map(self.publish, sorted(values)))


def _eigenvector(matrix: fmpq_mat, minimal: fmpq_poly, factor: fmpq_poly) -> list[fmpq_poly]:
    """Its entries as polynomials in the eigenvalue t, a root of the factor. The first not 0 is 1.

    With m the minimal polynomial, (A - t) takes the columns of (m(A) - m(t)) / (A - t) to 0.
    """
    size, coefficients = matrix.nrows(), minimal.coeffs()
    for start in range(size):
        power = fmpq_mat(size, 1, [int(row == start) for row in range(size)])
        entries = [fmpq_poly(0)] * size
        for degree in range(1, len(coefficients)):
            multiplier = fmpq_poly(coefficients[degree:]) % factor
            entries = [entry + multiplier * own for entry, own in zip(entries, power.entries())]
            power = matrix * power
        if any(entries):
            break
    scale = next(filter(None, entries)).xgcd(factor)[1]
    return [entry * scale % factor for entry in entries]


def _evaluate(polynomial: fmpq_poly, point: Algebraic) -> Algebraic:
    return algebraic(reduce(lambda sum, c: sum * point + c, polynomial.coeffs()[::-1] or [fmpq(0)]))


def _flint(array: Array) -> fmpq_mat:
    return fmpq_mat(len(array), array.shape[1], array.ravel().tolist())


def _array(matrix: fmpq_mat) -> Array:
    return np.array(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())

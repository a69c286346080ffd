"""Sums and multiples of matrices, with named rows and columns matched by name."""

from fractions import Fraction
from functools import partial, reduce
from operator import add, sub
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import longest_bits, spend
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.model.experiment import NamedMatrix

_ENTRY = 10  # the work of adding or multiplying two Fractions


def lined_up_with(first: NamedMatrix, second: NamedMatrix) -> NamedMatrix:
    return second.with_rows(first.states).with_columns(first.signals)


def entrywise(name: str, operands: list[Any]) -> NamedMatrix:
    """+ or - on matrices, or a matrix times or over a number."""
    tables = [each for each in operands if isinstance(each, Matrix | list | tuple)]
    numbers: list[Any] = [each for each in operands if isinstance(each, int | Fraction | Symbolic)]
    may_join = len(operands) > 1 and (name == "+" or (name == "*" and int in map(type, numbers)))
    matrices = [_matrix(table, name, may_join) for table in tables]
    if name in ("+", "-") and len(tables) == len(operands):
        return reduce(partial(_combined, add if name == "+" else sub), matrices)
    if name == "neg":
        return _scaled(matrices[0], -1)
    if len(tables) == len(numbers) == 1 and (
        name == "*" or (name == "/" and tables == operands[:1])
    ):
        if name == "/" and numbers[0] == 0:
            raise InputError("this divides by zero")
        return _scaled(matrices[0], numbers[0] if name == "*" else Fraction(1) / numbers[0])
    hint = "; the product of two matrices is written @" * (name == "*" and len(tables) == 2)
    raise InputError(f"'{name}' does not apply to {' and '.join(map(describe, operands))}{hint}")


def _matrix(table: Any, name: str, may_join: bool) -> NamedMatrix:
    """Python would join or repeat lists, and only with several rows is that plainly not meant."""
    if not isinstance(table, Matrix):
        has_rows = all(isinstance(row, list | tuple) for row in table)
        if not has_rows or len(table) < 1 + may_join:
            raise InputError(
                f"'{name}' does not apply to {describe(table)}, which Python would join or repeat; "
                "write [a + b for a, b in zip(p, q)], or [1/3 for k in range(3)]"
            )
    matrix = NamedMatrix(table)
    bits = longest_bits(matrix)
    spend(_ENTRY * len(matrix) * matrix.shape[1], bits, bits)
    return matrix


def _combined(operation: Any, first: NamedMatrix, second: NamedMatrix) -> NamedMatrix:
    if first.shape != second.shape:
        raise InputError(f"the matrices have different shapes, {first.shape} and {second.shape}")
    second = lined_up_with(first, second)
    rows = [list(map(operation, *pair)) for pair in zip(first, second)]
    return NamedMatrix(rows, first.states or second.states, first.signals or second.signals)


def _scaled(matrix: NamedMatrix, factor: Any) -> NamedMatrix:
    rows = [[entry * factor for entry in row] for row in matrix]
    return NamedMatrix(rows, matrix.states, matrix.signals)

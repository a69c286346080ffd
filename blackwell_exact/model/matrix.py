"""Matrices as users write and read them."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import chain, count
from operator import countOf
from typing import Any, TypeAlias

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.model.display import Table
from blackwell_exact.model.names import entry_names, matched
from blackwell_exact.model.numbers import exact

Rows: TypeAlias = Any  # nested lists, "1 0; 1/2 1/2", numpy, sympy, pandas, or a Matrix
_EXACT = {int, Fraction}


class UserMatrix(Matrix):
    """The kernel's matrix, read from anything like a table, and convertible back."""

    def __init__(self, rows: Rows) -> None:
        if isinstance(rows, Matrix):
            self.numerators, self.denominators = rows.numerators, rows.denominators
            return
        table = rectangle(rows)
        if _is_whole(table):
            self.numerators, self.denominators = tuple(map(tuple, table)), (1,) * len(table)
        else:
            self.numerators, self.denominators = zip(*map(_read_row, table, count()))

    def __matmul__(self, other: Rows) -> "UserMatrix":
        other = other if isinstance(other, Matrix) else UserMatrix(other)
        if self.shape[1] != len(other):
            raise InputError(f"cannot multiply matrices of shapes {self.shape} and {other.shape}")
        return UserMatrix(super().__matmul__(other))

    def __eq__(self, other: object) -> bool:
        """Equal entries, whatever the names. Nested lists compare too."""
        try:
            return super().__eq__(other if isinstance(other, Matrix) else UserMatrix(other))
        except InputError:
            return False

    __hash__ = Matrix.__hash__

    def tolist(self) -> list[list[Fraction]]:
        """The rows, as lists of Fractions."""
        return [list(row) for row in self]

    def to_numpy(self, exact: bool = False) -> Any:
        """An array of the nearest floats, or of Fractions if `exact`."""
        return import_module("numpy").array(self.tolist(), dtype=object) if exact else floats(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_numpy(exact=True).astype(dtype or object)

    def to_sympy(self) -> Any:
        """A sympy matrix with the same exact entries."""
        return import_module("sympy").Matrix(self.tolist())

    def table(self) -> Table:
        return Table(self)

    def to_latex(self) -> str:
        """A LaTeX array, for math mode."""
        return self.table().latex()

    def __str__(self) -> str:
        return self.table().text()

    def __repr__(self) -> str:
        name = type(self).__name__.removeprefix("User").removeprefix("Named")
        return f"{name}({self.inline().strip('[]')!r})"

    def _repr_html_(self) -> str:
        return self.table().html()


def floats(matrix: Matrix) -> Any:
    """The nearest floats, as a numpy array."""
    rows = zip(matrix.numerators, matrix.denominators)
    return import_module("numpy").array([[entry / own for entry in row] for row, own in rows])


def rectangle(rows: Rows) -> Sequence[Sequence[Any]]:
    """The cells of any table-like value, as non-empty rows of one length."""
    if isinstance(rows, str):
        lines = rows.strip().removeprefix("[").removesuffix("]").replace(";", "\n").splitlines()
        rows = [line.replace(", ", " ").split() for line in lines if line.strip()]
    elif hasattr(rows, "tier_size"):  # it is iterable, but has no order
        raise InputError("a space is not a matrix; name its member under for_all or exists")
    elif hasattr(rows, "columns"):  # pandas, column by column so that each keeps its own type
        rows = list(zip(*[cells(column.to_numpy()) for _, column in rows.items()]))
    given = cells(rows)
    are_lists = countOf(map(type, given), list) == len(given)
    table = list(given if are_lists else map(cells, given))
    if not table or not table[0]:
        raise InputError("the matrix is empty; give at least one row and one column")
    width = len(table[0])
    limits.at_most(limits.MATRIX_ENTRIES, len(table) * width, "entries in a matrix")
    if countOf(map(len, table), width) < len(table):
        index = next(index for index, row in enumerate(table) if len(row) != width)
        raise InputError(
            f"row {index + 1} has {len(table[index])} entries but row 1 has {width}; "
            "write a 0 for each missing entry"
        )
    return table if are_lists else _by_name(table, given)


def _by_name(table: list[Sequence[Any]], given: Sequence[Any]) -> Sequence[Sequence[Any]]:
    """Rows that name their entries, as laws do, take the order of the first that does."""
    names = list(map(entry_names, given))
    if leader := next(filter(None, names), None):
        for index, (row, own) in enumerate(zip(table, names)):
            try:
                order = matched(leader, own, "signal", partial(_is_constant, row))
            except InputError as error:
                raise InputError(f"row {index + 1}: {error}") from None
            table[index] = row if order is None else [row[place] for place in order]
    return table


def _is_constant(row: Sequence[Any]) -> bool:
    return all(entry == row[0] for entry in row)


def cells(values: Any) -> Sequence[Any]:
    if isinstance(values, (list, tuple)):
        return values
    # tolist() would widen a float32, and 0.1 would then no longer print as 0.1.
    narrow = str(getattr(values, "dtype", "")) in ("float16", "float32") and values.ndim > 0
    if hasattr(values, "tolist") and not narrow:
        values = values.tolist()
    if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(
            f"expected a list, not {describe(values)}; a matrix is a list of rows, "
            "such as [[1, 0], [1/2, 1/2]]"
        )
    return list(values)


def _is_whole(table: Sequence[Sequence[Any]]) -> bool:
    size = len(table) * len(table[0])
    return type(table[0][0]) is int and countOf(map(type, chain(*table)), int) == size


def _read_row(row: Sequence[Any], index: int) -> tuple[tuple[int, ...], int]:
    if not _EXACT.issuperset(map(type, row)):
        row = [_read_cell(cell, index, column) for column, cell in enumerate(row)]
    numerators, denominator = common_denominator(row)
    if denominator.bit_length() > 1000:  # one long denominator lengthens its whole row
        limits.computed_matrix((index + 1) * (len(row) - row.count(0)), denominator.bit_length())
    return tuple(numerators), denominator


def _read_cell(cell: Any, row: int, column: int) -> Fraction:
    try:
        return exact(cell)
    except InputError as error:
        raise InputError(f"row {row + 1}, column {column + 1}: {error}") from None

"""An immutable exact matrix.

Each row is held as whole numbers over one positive denominator, because sums of products of ints
are some fifty times faster than the same sums of Fractions.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from importlib import import_module
from typing import Any, Self, overload

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import Table, show
from blackwell_exact.model.numbers import (
    as_text,
    common_denominator,
    common_multiple,
    exact,
    ratio,
    without_common_factor,
)
from blackwell_exact.model.products import IntRows as IntRows
from blackwell_exact.model.products import dot_each as dot_each
from blackwell_exact.model.products import integer_product

Rows = Any  # nested lists, "1 0; 1/2 1/2", numpy, sympy, pandas, or a Matrix
_WHOLE, _EXACT = {int}, {int, Fraction}


class Matrix:
    """A sequence of rows of Fractions: `M[i][j]`, `M[i, j]`, `M @ N`, `M.tolist()`."""

    numerators: tuple[tuple[int, ...], ...]
    denominators: tuple[int, ...]

    def __init__(self, rows: Rows) -> None:
        if isinstance(rows, Matrix):
            self.numerators, self.denominators = rows.numerators, rows.denominators
        else:
            read = [_read_row(row, index) for index, row in enumerate(rectangle(rows))]
            self.numerators, self.denominators = zip(*read)

    @classmethod
    def from_integers(
        cls, numerators: Iterable[Iterable[int]], denominators: Iterable[int]
    ) -> Self:
        """Row i is numerators[i] / denominators[i]. For computed values: nothing is validated."""
        matrix = cls.__new__(cls)
        matrix.numerators = tuple(map(tuple, numerators))
        matrix.denominators = tuple(denominators)
        return matrix

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numerators), len(self.numerators[0])

    def is_rational(self) -> bool:
        """False if entries depend on a parameter."""
        return type(sum(map(sum, self.numerators))) is int

    def over_one_denominator(self) -> tuple[IntRows, int]:
        common = common_multiple(self.denominators)
        if common.bit_length() > 1000:
            entries = sum(len(row) - row.count(0) for row in self.numerators)
            digits = entries * common.bit_length() * 3 // 10
            limits.at_most(limits.WITNESS_DIGITS, digits, "digits in a matrix over one denominator")
        return [
            row if own == common else [entry * factor for entry in row]
            for row, own in zip(self.numerators, self.denominators)
            for factor in [common // own]
        ], common

    def __matmul__(self, other: Rows) -> "Matrix":
        other = other if isinstance(other, Matrix) else Matrix(other)
        if self.shape[1] != len(other):
            raise InputError(f"cannot multiply matrices of shapes {self.shape} and {other.shape}")
        right, common = other.over_one_denominator()
        rows = integer_product(self.numerators, right)
        return Matrix.from_integers(rows, [own * common for own in self.denominators])

    def __len__(self) -> int:
        return len(self.numerators)

    @overload
    def __getitem__(self, index: int) -> tuple[Fraction, ...]: ...
    @overload
    def __getitem__(self, index: tuple[int, int]) -> Fraction: ...
    def __getitem__(self, index: int | tuple[int, int]) -> tuple[Fraction, ...] | Fraction:
        if isinstance(index, tuple):
            return ratio(self.numerators[index[0]][index[1]], self.denominators[index[0]])
        denominator = self.denominators[index]
        return tuple([ratio(entry, denominator) for entry in self.numerators[index]])

    def __iter__(self) -> Iterator[tuple[Fraction, ...]]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Equal entries, whatever the names. Nested lists compare too."""
        if not isinstance(other, Matrix):
            try:
                return self == Matrix(other)
            except InputError:
                return False
        return self is other or (
            self.shape == other.shape
            and all(
                row == rival if d == e else [a * e for a in row] == [b * d for b in rival]
                for row, d, rival, e in zip(
                    self.numerators, self.denominators, other.numerators, other.denominators
                )
            )
        )

    def __hash__(self) -> int:
        return hash(tuple(self))

    def tolist(self) -> list[list[Fraction]]:
        return [list(row) for row in self]

    def to_numpy(self, exact: bool = False) -> Any:
        """An array of the nearest floats, or of Fractions if `exact`."""
        if exact:
            return import_module("numpy").array(self.tolist(), dtype=object)
        rows = zip(self.numerators, self.denominators)
        return import_module("numpy").array([[entry / own for entry in row] for row, own in rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_numpy(exact=True).astype(dtype or object)

    def to_sympy(self) -> Any:
        return import_module("sympy").Matrix(self.tolist())

    def table(self) -> Table:
        return Table(self)

    def to_latex(self) -> str:
        return self.table().latex()

    def inline(self) -> str:
        """One line for a sentence: the entries, or a fingerprint where they don't all fit."""
        height, width = self.shape
        if height * width > 64:
            return f"[{height} x {width} matrix {self._fingerprint()}]"
        entries = "; ".join(" ".join(map(show, row)) for row in self)
        return f"[{entries} {self._fingerprint()}]" if "~" in entries else f"[{entries}]"

    def _fingerprint(self) -> str:
        """The start of a SHA-256 that depends on the entries' values alone."""
        from hashlib import sha256

        if self.is_rational():
            rows = zip(self.numerators, self.denominators)
            lines = [map(hex, without_common_factor([own, *row])) for row, own in rows]
        else:
            lines = [map(as_text, row) for row in self]
        return "#" + sha256(";".join(map(" ".join, lines)).encode()).hexdigest()[:24]

    def __str__(self) -> str:
        return self.table().text()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.inline().strip('[]')!r})"

    def _repr_html_(self) -> str:
        return self.table().html()


def rectangle(rows: Rows) -> Sequence[Sequence[Any]]:
    """The cells of any table-like value, as non-empty rows of one length."""
    if isinstance(rows, str):
        lines = rows.strip().removeprefix("[").removesuffix("]").replace(";", "\n").splitlines()
        rows = [line.replace(", ", " ").split() for line in lines if line.strip()]
    elif hasattr(rows, "columns"):  # pandas, column by column so that each keeps its own type
        rows = list(zip(*[cells(column.to_numpy()) for _, column in rows.items()]))
    table = [row if type(row) is list else cells(row) for row in cells(rows)]
    if not table or not table[0]:
        raise InputError("the matrix is empty; give at least one row and one column")
    width = len(table[0])
    limits.at_most(limits.MATRIX_ENTRIES, len(table) * width, "entries in a matrix")
    for index, row in enumerate(table):
        if len(row) != width:
            raise InputError(
                f"row {index + 1} has {len(row)} entries but row 1 has {width}; "
                "write a 0 for each missing entry"
            )
    return table


def cells(values: Any) -> Sequence[Any]:
    if isinstance(values, (list, tuple)):
        return values
    # tolist() would widen a float32, and 0.1 would then no longer print as 0.1.
    narrow = str(getattr(values, "dtype", "")) in ("float16", "float32") and values.ndim > 0
    if hasattr(values, "tolist") and not narrow:
        values = values.tolist()
    if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(
            f"expected a list, not {type(values).__name__}; a matrix is a list of rows, "
            "such as [[1, 0], [1/2, 1/2]]"
        )
    return list(values)


def _read_row(row: Sequence[Any], index: int) -> tuple[tuple[int, ...], int]:
    kinds = set(map(type, row))
    if kinds == _WHOLE:
        return tuple(row), 1
    if not kinds <= _EXACT:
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

"""An exact matrix. A row is ints over one positive denominator, which beats Fractions fiftyfold."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, Self

from blackwell_exact.kernel import limits, numbers
from blackwell_exact.kernel.numbers import are_whole, fingerprint, ratio, without_common_factor
from blackwell_exact.kernel.products import IntRows, integer_product


class Matrix:
    """An immutable sequence of rows of Fractions: `M[i][j]`, `M[i, j]`, `M @ N`."""

    numerators: tuple[tuple[int, ...], ...]
    denominators: tuple[int, ...]
    _laws: object = None  # the entries, once found stochastic. A changed copy has others.

    def __init__(self, rows: Iterable[Sequence[Fraction | int]]) -> None:
        numerators, self.denominators = zip(*map(numbers.common_denominator, rows))
        self.numerators = tuple(map(tuple, numerators))

    @classmethod
    def from_integers(cls, rows: Iterable[Iterable[int]], denominators: Iterable[int]) -> Self:
        """Row i is rows[i] / denominators[i]. For computed values: nothing is validated."""
        matrix = cls.__new__(cls)
        matrix.numerators, matrix.denominators = tuple(map(tuple, rows)), tuple(denominators)
        return matrix

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numerators), len(self.numerators[0])

    def is_rational(self) -> bool:
        """False if entries depend on a parameter."""
        return are_whole(map(sum, self.numerators))

    def is_plainly_stochastic(self) -> bool:
        """Rational, with no negative entry, and each row sums to 1."""
        entries = rows, ones = self.numerators, self.denominators
        if self._laws != entries and are_whole(totals := tuple(map(sum, rows))):
            self._laws = entries if totals == ones and min(chain(*rows)) >= 0 else None
        return self._laws == entries

    def over_one_denominator(self) -> tuple[IntRows, int]:
        common = numbers.common_multiple(self.denominators)
        if common.bit_length() > 1000:
            limits.witness(sum(len(row) - row.count(0) for row in self.numerators), common)
        rows = zip(self.numerators, [common // own for own in self.denominators])
        return [row if scale == 1 else [a * scale for a in row] for row, scale in rows], common

    def __matmul__(self, other: "Matrix") -> "Matrix":
        limits.at_most(limits.MATRIX_ENTRIES, len(self) * other.shape[1], "entries in a product")
        right, common = other.over_one_denominator()
        rows = integer_product(self.numerators, right)
        return Matrix.from_integers(rows, [own * common for own in self.denominators])

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: int | tuple[int, int]) -> Any:
        if isinstance(index, tuple):
            return ratio(self.numerators[index[0]][index[1]], self.denominators[index[0]])
        return tuple([ratio(entry, self.denominators[index]) for entry in self.numerators[index]])

    def __iter__(self) -> Iterator[tuple[Fraction, ...]]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix) or self.shape != other.shape:
            return False
        rows = zip(self.numerators, self.denominators, other.numerators, other.denominators)
        return self is other or all(
            row == rival if d == e else [a * e for a in row] == [b * d for b in rival]
            for row, d, rival, e in rows
        )

    def __hash__(self) -> int:
        return hash(self.canonical())

    def canonical(self) -> str:
        """Text that depends on the entries' values alone."""
        if not self.is_rational():
            return ";".join([" ".join(map(numbers.as_text, row)) for row in self])
        rows = zip(self.numerators, self.denominators)
        return ";".join([" ".join(map(hex, without_common_factor([d, *row]))) for row, d in rows])

    def inline(self) -> str:
        """One line for a sentence: the entries, or a fingerprint where they don't all fit."""
        height, width = self.shape
        if height * width > 64:
            return f"[{height} x {width} matrix {fingerprint(self.canonical())}]"
        entries = "; ".join(" ".join(map(numbers.show, row)) for row in self)
        return f"[{entries} {fingerprint(self.canonical())}]" if "~" in entries else f"[{entries}]"

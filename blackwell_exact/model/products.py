"""The product of two matrices of whole numbers, which is most of the checker's work."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from operator import mul

from blackwell_exact import limits

IntRows = Sequence[Sequence[int]]


def integer_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    """The product's rows, which need not all be in memory at once."""
    work = len(left) * len(right) * len(right[0])
    if work < 2000 or type(sum(map(sum, left)) + sum(map(sum, right))) is not int:
        columns = list(zip(*right))
        return [dot_each(columns, row) for row in left]
    limits.at_most(limits.PRODUCT_TERMS, work, "terms in a matrix product")
    limits.at_most(limits.PRODUCT_ENTRIES, len(left) * len(right[0]), "entries in a matrix product")
    if len(right[0]) < 4:
        return map(partial(dot_each, list(zip(*right))), left)
    if len(left) <= len(right) and 4 * sum(row.count(0) for row in right) > 3 * len(right) * len(
        right[0]
    ):
        return list(zip(*[_sparse_column(left, column) for column in zip(*right)]))
    return _packed_product(left, right)


def dot_each(rows: IntRows, vector: Sequence[int]) -> list[int]:
    return [sum(map(mul, row, vector)) for row in rows]


def _sparse_column(left: IntRows, column: Sequence[int]) -> list[int]:
    places = list(compress(range(len(column)), column))
    weights = [column[place] for place in places]
    return [sum(map(mul, map(row.__getitem__, places), weights)) for row in left]


def _packed_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    """Kronecker substitution: a row of `right` is one long number, with a slot for each entry."""
    bound = (1 + max(sum(map(abs, row)) for row in left)) * max(
        max(max(row), -min(row)) for row in right
    )
    size = bound.bit_length() // 8 + 1  # bytes in a slot, with a bit to spare for the sign
    half, length = 1 << (8 * size - 1), size * len(right[0])
    limits.at_most(limits.PRODUCT_BYTES, length * len(right), "bytes in a matrix product")
    halves = int.from_bytes(half.to_bytes(size) * len(right[0]))
    packed = [
        int.from_bytes(b"".join([(entry + half).to_bytes(size) for entry in row])) - halves
        for row in right
    ]
    read, starts = int.from_bytes, range(0, length, size)
    sums = (sum(map(mul, row, packed), halves).to_bytes(length) for row in left)
    return ([read(data[at : at + size]) - half for at in starts] for data in sums)

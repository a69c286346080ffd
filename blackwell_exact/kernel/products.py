"""The product of two matrices of whole numbers, which is most of the checker's work."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, compress
from math import prod
from operator import mul

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import are_whole

IntRows = Sequence[Sequence[int]]


def integer_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    """The product's rows, which need not all be in memory at once."""
    terms, sides = len(left) * len(right) * len(right[0]), (left, right)
    limits.at_most(5 * 10**9, terms, "terms in a matrix product")
    if terms >= 2000 and min(len(left), len(right[0])) > 4 and are_whole(map(sum, chain(*sides))):
        nonzeros = [sum([len(row) - row.count(0) for row in each]) for each in sides]
        if prod(nonzeros) // len(right) < 3 * (len(left) + len(right)) * len(right[0]):
            return _sparse_product(left, right)
        if max(map(max, left)) < 2**256:  # longer factors would widen every slot
            return _packed_product(left, right)
    return map(partial(dot_each, list(zip(*right))), left)


def dot_each(rows: IntRows, vector: Sequence[int]) -> list[int]:
    return [sum(map(mul, row, vector)) for row in rows]


def _sparse_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    entries = [list(compress(enumerate(row), row)) for row in right]
    for row in left:
        sums = [0] * len(right[0])
        for factor, terms in compress(zip(row, entries), row):
            for column, entry in terms:
                sums[column] += factor * entry
        yield sums


def _packed_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    """Kronecker substitution: a row of `right` is one long number, with a slot for each entry."""
    largest = max(max(max(row), -min(row)) for row in right)
    bound = (1 + max(sum(map(abs, row)) for row in left)) * largest
    size = bound.bit_length() // 8 + 1  # bytes in a slot, with a bit to spare for the sign
    half, length = 1 << (8 * size - 1), size * len(right[0])
    limits.witness(len(right) * len(right[0]), bound)
    read, starts = int.from_bytes, range(0, length, size)
    halves = read(half.to_bytes(size) * len(right[0]))
    packed = [read(b"".join([(a + half).to_bytes(size) for a in row])) - halves for row in right]
    terms = (map(mul, filter(None, row), compress(packed, row)) for row in left)
    sums = (sum(each, halves).to_bytes(length) for each in terms)
    return ([read(data[at : at + size]) - half for at in starts] for data in sums)

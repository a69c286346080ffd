"""The product of two matrices of whole numbers, which is most of the checker's work."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, compress
from operator import mul
from struct import Struct

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import are_whole

IntRows = Sequence[Sequence[int]]


def integer_product(left: IntRows, right: IntRows) -> Iterable[Sequence[int]]:
    """The product's rows, which need not all be in memory at once."""
    terms, sides = len(left) * len(right) * len(right[0]), (left, right)
    limits.at_most(5 * 10**9, terms, "terms in a matrix product")
    if terms >= 2000 and min(len(left), len(right[0])) > 4 and are_whole(map(sum, chain(*sides))):
        nonzeros = [sum([len(row) - row.count(0) for row in each]) for each in sides]
        if mul(*nonzeros) // len(right) < 3 * (len(left) + len(right)) * len(right[0]):
            return _sparse_product(left, right)
        if (heaviest := max([sum(map(abs, row)) for row in left])) < 2**256:
            return _packed_product(left, right, heaviest)  # longer factors would widen every slot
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


def _packed_product(left: IntRows, right: IntRows, heaviest: int) -> Iterable[Sequence[int]]:
    """Kronecker substitution: a row of `right` is one long number, with a slot for each entry."""
    bound, width = (1 + heaviest) * max(map(abs, chain(*right))), len(right[0])
    limits.witness(len(right) * width, bound)
    size = max(8, bound.bit_length() // 8 + 1)  # bytes in a slot, with a bit to spare for the sign
    slots, read = Struct(f">{width}q" if size == 8 else f"{size}s" * width), int.from_bytes
    rows = right if size == 8 else ([a.to_bytes(size, signed=True) for a in row] for row in right)
    signs = read((b"\x80" + bytes(size - 1)) * width)  # flipping them adds half a slot to each
    packed = [(read(slots.pack(*row)) ^ signs) - signs for row in rows]
    terms = (map(mul, filter(None, row), compress(packed, row)) for row in left)
    sums = (slots.unpack((sum(each, signs) ^ signs).to_bytes(slots.size)) for each in terms)
    return sums if size == 8 else ([read(a, signed=True) for a in row] for row in sums)

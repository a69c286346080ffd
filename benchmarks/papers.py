"""The structured pairs of textbook.py, each in both directions."""

from collections.abc import Iterator

import blackwell_exact as bx
from benchmarks import textbook
from benchmarks.contest import SEED, Contest, tables
from benchmarks.timing import Row

SIZES = {
    textbook.normals: [(4, 26, 0.7), (8, 44, 1.1), (10, 38, 0.12)],
    textbook.geometric: [(14,), (52,), (82,)],
    textbook.coins: [(3, 36), (5, 130)],
    textbook.one_draw_more: [(4, 6), (5, 4)],
    textbook.urn: [(20, 9), (50, 24)],
    textbook.confusion: [(32, 50, SEED), (110, 50, SEED), (190, 50, SEED)],
}


def rows() -> Iterator[Row]:
    contests = [
        Contest(f"{family.__name__}({', '.join(map(str, size[:3]))}){suffix}", counts)
        for family, sizes in SIZES.items()
        for size in sizes
        for suffix, counts in (("", family(*size)), (" reversed", family(*size)[::-1]))
    ]
    for question in bx.dominates, bx.deficiency_bounds:
        yield from tables(contests, (question, "SoPlex"), (question, "any"))
    yield from tables(contests, (bx.deficiency, "SoPlex"))

"""The structured pairs of textbook.py, each in both directions."""

from collections.abc import Iterator

import blackwell_exact as bx
from benchmarks import textbook
from benchmarks.contest import Contest, tables
from benchmarks.timing import SEED, Row

SIZES = {
    textbook.normals: [(5, 26, 0.7), (8, 44, 0.9), (11, 32, 0.13)],
    textbook.geometric: [(18,), (45,), (90,)],
    textbook.coins: [(4, 35), (6, 130)],
    textbook.one_draw_more: [(3, 8), (5, 4)],
    textbook.urn: [(20, 9), (44, 22)],
    textbook.confusion: [(25, 50, SEED), (80, 50, SEED), (220, 50, SEED)],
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

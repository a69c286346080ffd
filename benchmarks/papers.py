"""The structured pairs of textbook.py, each in both directions."""

from collections.abc import Iterator

import blackwell_exact as bx
from benchmarks import textbook
from benchmarks.contest import Contest, tables
from benchmarks.timing import SEED, Row

SIZES = {
    textbook.normals: [(5, 22, 0.8), (7, 48, 0.9), (11, 34, 0.14)],
    textbook.geometric: [(16,), (48,), (86,)],
    textbook.coins: [(4, 32), (6, 120)],
    textbook.one_draw_more: [(3, 9), (6, 3)],
    textbook.urn: [(18, 10), (46, 21)],
    textbook.confusion: [(28, 50, SEED), (90, 50, SEED), (210, 50, SEED)],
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

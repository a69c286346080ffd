"""Dominance and deficiency on random pairs with 10 states and 128 signals, beside every peer."""

from collections.abc import Iterator
from functools import partial

import blackwell_exact as bx
from benchmarks.contest import QUESTIONS, SEED, Contest, tables
from benchmarks.instances import FAMILIES, pair
from benchmarks.timing import Row, best_time, processor_time


def rows() -> Iterator[Row]:
    contests = [Contest(family, pair(family, 10, 128, 128, SEED)) for family in FAMILIES]
    yield from tables(contests, *[(bx.dominates, kind) for kind in ("SoPlex", "exact", "float")])
    yield from tables(contests, (bx.deficiency, "SoPlex"), (bx.deficiency_bounds, "SoPlex"))
    for question, name in QUESTIONS.items():
        saved = [contest.timed(question)[1].certificate for contest in contests]
        slowest = max(best_time(partial(bx.check, each), clock=processor_time) for each in saved)
        yield Row(f"{name}, the slowest certificate to recheck", slowest)

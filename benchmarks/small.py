"""Small pairs, one call each, beside qif's exact `refined_by`."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from qif import refinement

import blackwell_exact as bx
from benchmarks.contest import SEED, mean_row
from benchmarks.instances import FAMILIES, fractions, pair
from benchmarks.timing import Row, best_time, processor_time


def rows() -> Iterator[Row]:
    found = []
    for family in FAMILIES:
        shapes = product((3, 4), range(2, 7), range(2, 7), (SEED, SEED + 1))
        pairs = [tuple(map(fractions, pair(family, *shape))) for shape in shapes]
        arrays = [[np.array(matrix, object) for matrix in each] for each in pairs]
        ours = best_time(
            lambda given=pairs: [bx.dominates(*each) for each in given], clock=processor_time
        )
        theirs = best_time(lambda given=arrays: list(map(_qif, given)), clock=processor_time)
        wrong = sum(_qif(a) is not bx.dominates(*p).value for a, p in zip(arrays, pairs))
        note = f"qif is wrong or raises on {wrong} of {len(pairs)}" if wrong else ""
        work = f"3 or 4 states, 2 to 6 signals, {family}"
        found.append(Row(work, ours / len(pairs), "qif exact", theirs / len(pairs), note=note))
    yield from found
    yield mean_row("small pairs", found, "qif exact")


def _qif(pair):
    try:
        return bool(refinement.refined_by(*pair))
    except (RuntimeError, TypeError):
        return None

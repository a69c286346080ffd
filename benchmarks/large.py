"""The largest sizes. Each runs in a process of its own, for its peak memory."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import blackwell_exact as bx
from benchmarks import textbook
from benchmarks.contest import SEED, Contest
from benchmarks.instances import FAMILIES, pair
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    both = bx.dominates, bx.deficiency_bounds
    pairs = {
        f"10 x 512 x 512, {family}": (pair(family, 10, 512, 512, SEED), both) for family in FAMILIES
    }
    first, second = textbook.confusion(1000, seed=SEED)
    garbled = [
        list(row) for row in bx.garble(*map(bx.Experiment.from_counts, (first, second))).numerators
    ]
    pairs |= {
        "confusion(1000)": ((first, second), both),
        "confusion(1000) reversed": ((second, first), both),
        "confusion(1000) and a garbling of it": ((first, garbled), both),
        "geometric(300)": (textbook.geometric(300), both),
        "geometric(300) reversed": (textbook.geometric(300)[::-1], both[:1]),
    }
    for name, (counts, questions) in pairs.items():
        for question in questions:
            with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
                row = pool.submit(_alone, Contest(name, counts, 60), question).result()
            yield row


def _alone(contest: Contest, question) -> Row:
    row, peak = contest.row(question), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return row._replace(note="; ".join(filter(None, [row.note, f"{peak // 1024} MB at most"])))

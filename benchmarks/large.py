"""The largest sizes, where a peer is cut off once it has taken half as long again as we did."""

import subprocess
import sys
from collections.abc import Iterator

import blackwell_exact as bx
from benchmarks.contest import against, timed
from benchmarks.instances import FAMILIES, pair
from benchmarks.peers import exact_peers, float_peers
from benchmarks.timing import Row

SHAPES, SEED = ((10, 512, 512), (100, 200, 200)), 2027
PATIENCE = 1.5
_PEAK = """
import re, blackwell_exact as bx
from benchmarks.instances import FAMILIES, pair
for family in FAMILIES:
    P, Q = map(bx.Experiment.from_counts, pair(family, *{shape}, {seed}))
    bx.dominates(P, Q), bx.deficiency_bounds(P, Q)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def rows() -> Iterator[Row]:
    for shape in SHAPES:
        peak = subprocess.check_output([sys.executable, "-c", _PEAK.format(shape=shape, seed=SEED)])
        memory = f"peak memory at this size {int(peak) // 1024} MB"
        for family in FAMILIES:
            counts, name = pair(family, *shape, SEED), f"{' x '.join(map(str, shape))}, {family}"
            seconds, answer = timed(bx.dominates, counts)
            rivals = exact_peers() | float_peers()
            row = against(
                f"dominance, {name}",
                seconds,
                counts,
                rivals,
                answer.value.__eq__,
                PATIENCE * seconds,
                1,
            )
            yield row._replace(note="; ".join(filter(None, [row.note, memory])))
            memory = ""
            seconds, bounds = timed(bx.deficiency_bounds, counts)

            def is_near(value, upper=bounds.upper):
                return abs(value - upper) < 1e-6

            rivals = exact_peers(True) | float_peers(True)
            yield against(
                f"bounds, {name}", seconds, counts, rivals, is_near, PATIENCE * seconds, 1
            )

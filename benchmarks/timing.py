"""What every benchmark topic shares: a clock, and the shape of a result."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

SEED = 7211


class Row(NamedTuple):
    """One line of the table. Times are in seconds; a row with no peer just records ours."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""


def processor_time() -> float:
    """Of this process and of the children that it has waited for."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def best_time(
    call: Callable[[], object], repeats: int = 5, budget: float = 2.0, clock=time.perf_counter
) -> float:
    """The least time of up to `repeats` calls, stopping once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def command_time(*arguments: object, repeats: int = 3) -> float:
    """The time of a whole `blackwell` process, which must succeed."""
    command = [sys.executable, "-m", "blackwell_exact", *map(str, arguments)]

    def run() -> None:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-1000:] + done.stderr

    return best_time(run, repeats)

"""The time allowed to long work, and how it reports its progress."""

import time
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from math import inf
from threading import Timer

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.numbers import show
from blackwell_exact.model.numbers import Number, exact

SECONDS = 30  # for a search that may take exponentially long
_SHARE = 0.8  # of the time that is left; the rest is for checking and reporting what was found

# Called with the step, the work done and its total. The library draws nothing itself.
Progress = Callable[[str, int, int | None], None]
_IN_FORCE: ContextVar["Budget | None"] = ContextVar("budget", default=None)


class Budget:
    """So many seconds from now, or less if a budget that is `in_force` ends sooner."""

    def __init__(self, seconds: Number = inf) -> None:
        allowed: float | Fraction = seconds if isinstance(seconds, float) else exact(seconds)
        if not allowed >= 0:
            raise InputError(f"seconds must be at least 0, not {show(allowed)}")
        outer = _IN_FORCE.get()
        self.seconds = min(
            float(allowed) if allowed < 10**9 else inf, outer.left() * _SHARE if outer else inf
        )
        self._end = time.monotonic() + self.seconds

    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = _IN_FORCE.set(self)
        try:
            yield
        finally:
            _IN_FORCE.reset(token)

    def advice(self) -> str:
        """How a search that gave up should end its message."""
        if self.left():
            return "by any method that suits its size"
        return f"within {self.seconds:.3g} seconds; allow more with seconds="


def silent(step: str, done: int, total: int | None) -> None:
    pass


@contextmanager
def stopped_after(seconds: float | None) -> Iterator[None]:
    """Raise Undecided from Python code that is still running then. For the main thread only."""
    timer = Timer(seconds or 0, interrupt_main)
    timer.daemon, budget = True, Budget(seconds or inf)
    try:
        try:
            if seconds:
                timer.start()
            yield
        finally:
            timer.cancel()
    except KeyboardInterrupt:
        if budget.left():
            raise
        raise Undecided(f"it did not finish within the time limit of {seconds:g} s") from None

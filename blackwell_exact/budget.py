"""The time allowed to long work, and how it reports its progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from math import inf
from threading import TIMEOUT_MAX, Event, Lock, Thread, get_ident
from typing import Any

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.numbers import show
from blackwell_exact.model.numbers import Number, exact

TIME_LIMIT = 600.0  # seconds for each claim or certificate, unless the user gives another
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

    def in_force(self) -> "_InForce":
        return _InForce(self)

    def advice(self) -> str:
        """How a search that gave up should end its message."""
        if self.left():
            return "by any method that suits its size"
        return f"within {self.seconds:.3g} seconds; allow more with seconds="


class _InForce:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def __enter__(self) -> None:
        self._token = _IN_FORCE.set(self._budget)

    def __exit__(self, *_: object) -> None:
        _IN_FORCE.reset(self._token)


def silent(step: str, done: int, total: int | None) -> None:
    pass


class Watchdog:
    """Ends each of its `with` blocks that lasts more than so many seconds, and raises Undecided.

    One thread watches any number of blocks in turn, until `close`. It calls `stop`, or else
    interrupts the thread that made it: that ends Python code, but not a call into compiled code.
    """

    def __init__(self, seconds: float | None, stop: Callable[[], None] | None = None) -> None:
        self._seconds, self._stop = seconds or inf, stop or partial(_interrupt, get_ident())
        self._end, self._late, self._lock, self._closed = inf, False, Lock(), Event()
        Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> None:
        self._end, self._late = time.monotonic() + self._seconds, False

    def __exit__(self, sort: type[BaseException] | None, *details: object) -> None:
        with self._lock:
            self._end = inf
        if self._late and sort is not KeyboardInterrupt:
            reason = f"it did not finish within the time limit of {self._seconds:g} s"
            raise Undecided(f"{reason}; allow more with --time-limit, where 0 means none") from None

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        longest = min(self._seconds, TIMEOUT_MAX)  # a block that starts meanwhile ends no sooner
        while not self._closed.wait(max(min(self._end - time.monotonic(), longest), 0.001)):
            with self._lock:
                if time.monotonic() > self._end:
                    self._end, self._late = time.monotonic() + 1, True  # again, if it is swallowed
                    self._stop()


class _Overdue(KeyboardInterrupt):
    """Libraries tidy up after this, as after Ctrl-C, and do not take it for their own failure."""


def _interrupt(thread: int) -> None:
    """Not by a signal, which reaches only the main thread, and which the program may ignore."""
    from ctypes import c_ulong, py_object, pythonapi

    if getattr(sys.unraisablehook, "func", None) is not _unless_overdue:
        sys.unraisablehook = partial(_unless_overdue, sys.unraisablehook)
    pythonapi.PyThreadState_SetAsyncExc(c_ulong(thread), py_object(_Overdue))


def _unless_overdue(report: Callable[[Any], object], ignored: Any) -> None:
    """An interruption that lands in a finaliser is lost and sent again, which is no news."""
    if ignored.exc_type is not _Overdue:
        report(ignored)


@contextmanager
def stopped_after(seconds: float | None) -> Iterator[None]:
    """Raise Undecided from Python code that is still running then. 0 or None sets no limit."""
    with closing(Watchdog(seconds)) as watchdog, watchdog:
        yield

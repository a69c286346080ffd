"""The time allowed to a search that may take exponentially long."""

import time

from blackwell_exact.errors import InputError
from blackwell_exact.model.display import show
from blackwell_exact.model.numbers import Number, exact

SECONDS = 30


class Budget:
    def __init__(self, seconds: Number) -> None:
        allowed = seconds if isinstance(seconds, float) else exact(seconds)
        if not allowed >= 0:
            raise InputError(f"seconds must be at least 0, not {show(allowed)}")
        self.seconds = float(min(allowed, 10**9))
        self.end = time.monotonic() + self.seconds

    def left(self) -> float:
        return max(self.end - time.monotonic(), 0.0)

    def advice(self) -> str:
        """How a search that gave up should end its message."""
        if self.left():
            return "by any method that suits its size"
        return f"within {self.seconds:g} seconds; allow more with seconds="

"""The one meter of work. A unit is about one product of short numbers.

A few lines can ask for any amount of algebra, so limits on sizes are not enough.
"""

from collections.abc import Iterable
from contextlib import ContextDecorator
from contextvars import ContextVar
from typing import Any

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import REPLAYED
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple

WORK = 50_000_000  # in one evaluation of a sentence, paid as it goes
STEPS = 200_000_000  # in one sweep or tree, whose length is known before it starts

SPENT: ContextVar[list[int] | None] = ContextVar("spent", default=None)


class metered(ContextDecorator):
    """Count the work done inside, together with any that is being counted already."""

    def __init__(self, afresh: bool = False) -> None:
        self._afresh = afresh

    def __enter__(self) -> None:
        self._token = SPENT.set([0] if self._afresh else SPENT.get() or [0])

    def __exit__(self, *_: object) -> None:
        SPENT.reset(self._token)

    def _recreate_cm(self) -> "metered":
        """A decorated function may call itself, so each call needs a token of its own."""
        return metered(self._afresh)


def spend(products: int, bits: int = 0, other_bits: int = 0) -> None:
    """Pay for products of two numbers of these lengths. Outside `metered` they are free."""
    if spent := SPENT.get():
        spent[0] += products * (1 + (bits + 64) * (other_bits + 64) // 2**18)
        if spent[0] > WORK:
            limits.at_most(WORK, spent[0], "units of work in one claim")


def replaying(search: str) -> None:
    """Have `check` say that it repeats this search, and so trusts its code."""
    REPLAYED.get(set()).add(search)


def afford(steps: int, what: str) -> None:
    limits.at_most(STEPS, steps, f"steps {what}")


def effort(bits: int) -> int:
    """How many units one product of numbers this long counts for."""
    return 1 + (bits // 512) ** 2


def longest(numbers: Iterable[Any]) -> int:
    """The bits of the longest whole number among them."""
    return max([each.bit_length() for each in numbers if type(each) is int], default=0)


def shared_bits(*matrices: Matrix) -> int:
    """The length of the denominator that they share, which no probability's numerator exceeds."""
    return common_multiple(own for each in matrices for own in each.denominators).bit_length()


def longest_bits(*matrices: Matrix) -> int:
    """The length of the longest numerator and the longest denominator together."""
    tops = max(longest(row) for each in matrices for row in each.numerators)
    return tops + max(longest(each.denominators) for each in matrices)

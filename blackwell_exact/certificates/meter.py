"""One allowance of work for a whole formula or region.

A few lines can ask for any amount of algebra, so limits on single steps are not enough. A unit is
about one product of short numbers.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

from blackwell_exact import limits

WORK = 50_000_000

Subject = TypeVar("Subject")
Found = TypeVar("Found")
_SPENT: ContextVar[list[int] | None] = ContextVar("spent", default=None)


def metered(check: Callable[[Subject], Found]) -> Callable[[Subject], Found]:
    """Count the work of this call, and of the metered calls inside it."""

    @wraps(check)
    def counted(subject: Subject) -> Found:
        if _SPENT.get():
            return check(subject)
        token = _SPENT.set([0])
        try:
            return check(subject)
        finally:
            _SPENT.reset(token)

    return counted


def longest(numbers: Iterable[Any]) -> int:
    """The bits of the longest whole number among them."""
    return max([each.bit_length() for each in numbers if type(each) is int], default=0)


def spend(products: int, bits: int = 0, other_bits: int = 0) -> None:
    """Pay for products of two numbers of these lengths. Outside a metered call they are free."""
    if spent := _SPENT.get():
        spent[0] += products * (1 + (bits + 64) * (other_bits + 64) // 2**18)
        if spent[0] > WORK:
            limits.at_most(WORK, spent[0], "units of work in one formula or region")

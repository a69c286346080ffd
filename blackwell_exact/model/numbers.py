"""Exact numbers: reading them from what users have, and the few operations beyond + - * /."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from functools import wraps
from importlib import import_module
from math import isfinite, ulp
from typing import Any, ParamSpec, TypeAlias, TypeVar

from blackwell_exact.errors import InputError, clipped
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.numbers import Symbolic, as_text, show

Number: TypeAlias = Any  # anything that `exact` reads
Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")
PROPOSING: ContextVar[bool] = ContextVar("proposing", default=False)

# By bytes of float: the digits of a "short" decimal, and the largest "small" denominator.
_PLAIN_FLOATS = {8: (12, 2**20), 4: (6, 2**8), 2: (3, 2**4)}
# The same for a float that only lies near one. Both are less, or chance would find a match.
_NEAR_FLOATS = {8: (9, 2**16), 4: (3, 2**4)}
_SHOWN = 60  # characters of a bad number, in its error
_ULPS = 4  # no more, so that 1/2 + 1e-15 stays apart from 1/2
DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TEXT = re.compile(rf"([+-]?{DECIMAL})\s*(?:/\s*({DECIMAL})\s*)?(%?)")


def exact(value: Number) -> Fraction:
    """The rational that a number, or its text, means."""
    if type(value) is Fraction:
        return value
    if isinstance(value, int):
        return Fraction(int(value))
    if isinstance(value, str | Decimal):
        return _from_text(str(value))
    if isinstance(value, Symbolic):
        return value  # type: ignore[return-value]
    if hasattr(value, "as_entry"):  # a real number, such as bx.exp(1)
        return exact(value.as_entry())
    if hasattr(value, "denominator"):  # numpy integers, sympy and flint rationals
        return Fraction(int(value.numerator), int(value.denominator))
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    if getattr(value, "is_Float", False):
        return _from_float(float(value))
    if isinstance(value, float) or (kind == "f" and value.ndim == 0):
        return _from_float(value)
    if kind == "b" and value.ndim == 0:
        return Fraction(int(value))
    if getattr(value, "free_symbols", None):
        raise InputError(
            f"{clipped(str(value), _SHOWN)} depends on a symbol; use truth_set for a range"
        )
    is_ours = type(value).__module__.startswith("blackwell_") and not hasattr(value, "is_Rational")
    if isinstance(value, list | tuple | dict) or is_ours:
        raise InputError(f"expected a number, not {describe(value)}")
    raise InputError(
        f"{clipped(repr(value), _SHOWN)} is not a rational number; write 1/3, 0.25 or 25%"
    )


def float_meaning(value: Any, near: bool = True) -> Fraction | None:
    """The short decimal or small fraction that a finite float stands for, if there is one.

    That is one which rounds to the float. With `near`, it may also lie within four units in the
    last place, or be 1 - p where the float is exactly 1 minus such a float for p.

    >>> float_meaning(0.1 + 0.2), float_meaning(1 - 0.9999), float_meaning(0.5 + 1e-15)
    (Fraction(3, 10), Fraction(1, 10000), None)
    """
    size, kind = getattr(value, "itemsize", 8), getattr(getattr(value, "dtype", 0), "type", float)
    digits, denominator = _PLAIN_FLOATS.get(size, _PLAIN_FLOATS[8])
    # Unlike str(), neither of these heeds numpy's print options.
    shortest = float.__repr__ if size == 8 else import_module("numpy").format_float_scientific
    printed = shortest(kind(value))
    if len(printed.partition("e")[0].replace(".", "").strip("-0")) <= digits:
        return Fraction(printed)
    fraction = small_fraction(Fraction(float(value)), denominator)
    if fraction is not None and kind(float(fraction)) == value:
        return fraction
    if not near or size not in _NEAR_FLOATS:
        return None
    if meaning := _plain_number_near(float(value), size):
        return meaning
    # 1 - p keeps the error of p, which is many units in its own last place when p is near 1.
    rest = kind(1) - value
    p = _plain_number_near(float(rest), size) if 0 < value == kind(1) - rest < 0.5 else None
    return 1 - p if p and p != 1 else None


def small_fraction(value: Fraction, denominator: int) -> Fraction | None:
    """The nearest fraction with at most this denominator, unless its numerator is large.

    Among large numbers, some fraction with a small denominator lies close to almost any float.
    """
    nearest = value.limit_denominator(denominator)
    top, bottom = nearest.as_integer_ratio()
    return nearest if bottom == 1 or abs(top) * bottom <= denominator**2 else None


def _plain_number_near(value: float, size: int) -> Fraction | None:
    digits, denominator = _NEAR_FLOATS[size]
    given, unit = Fraction(value), ulp(value) * (2**29 if size == 4 else 1)
    for plain in (Fraction(f"{value:.{digits - 1}e}"), small_fraction(given, denominator)):
        if plain and abs(plain - given) <= _ULPS * unit:
            return plain
    return None


def _from_float(value: Any) -> Fraction:
    if not isfinite(value):
        raise InputError(f"{value} is not a finite number; fill in the missing value")
    meaning = float_meaning(value)
    if meaning is None:
        raise InputError(
            f"the float {float(value)} is neither a short decimal nor a small fraction; give it "
            "as text or a Fraction, or round it (an experiment, with Experiment.from_floats)"
        )
    return meaning


def _from_text(text: str) -> Fraction:
    limits.at_most(limits.INPUT_DIGITS, len(text), "characters in a number")
    match = _TEXT.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
    if not match:
        raise InputError(
            f"{clipped(repr(text), _SHOWN)} is not a number; write 1/3, 0.25, 25% or 1e-9"
        )
    top, bottom, percent = match.groups()
    value = _from_decimal(top)
    if bottom:
        divisor = _from_decimal(bottom)
        if not divisor:
            raise InputError(f"{clipped(repr(text), _SHOWN)} divides by zero")
        value /= divisor
    return value / 100 if percent else value


def _from_decimal(text: str) -> Fraction:
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    limits.at_most(limits.INPUT_DIGITS, int(exponent[:20] or 0), "digits in a number")
    return Fraction(Decimal(text))


def is_rounded(value: Any) -> bool:
    """Is it a rational so long that it is shown as a decimal?"""
    return isinstance(value, Fraction | int) and show(value).startswith("~")


def whole(value: Number, what: str, least: int = 0) -> int:
    """A count, which may arrive as a Fraction or as text."""
    number = exact(value)
    if type(number) is not Fraction or number.denominator != 1 or number < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {as_text(number)}")
    return number.numerator


def probability(value: Number, what: str) -> Fraction:
    number = exact(value)
    if not 0 <= number <= 1:
        raise InputError(f"{what} must lie between 0 and 1, not {as_text(number)}")
    return number


def proposing(search: Callable[Arguments, Found]) -> Callable[Arguments, Found]:
    """Mark a search whose comparisons don't matter once its witness has been checked."""

    @wraps(search)
    def marked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Found:
        token = PROPOSING.set(True)
        try:
            return search(*arguments, **options)
        finally:
            PROPOSING.reset(token)

    return marked

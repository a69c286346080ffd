"""Exact numbers: reading them from what users have, and the few operations beyond + - * /."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from functools import wraps
from math import isfinite
from typing import Any, ParamSpec, TypeAlias, TypeVar

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import Symbolic, as_text

Number: TypeAlias = Any  # anything that `exact` reads
Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")
PROPOSING: ContextVar[bool] = ContextVar("proposing", default=False)

# Significant digits of a "short" decimal, and the largest "small" denominator, by bytes of float.
_PLAIN_FLOATS = {8: (12, 2**20), 4: (6, 2**8), 2: (3, 2**4)}
_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TEXT = re.compile(rf"([+-]?{_DECIMAL})\s*(?:/\s*({_DECIMAL})\s*)?(%?)")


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
        raise InputError(f"{_clipped(str(value))} depends on a symbol; use truth_set for a range")
    raise InputError(f"{_clipped(repr(value))} is not a rational number; write 1/3, 0.25 or 25%")


def float_meaning(value: Any) -> Fraction | None:
    """The short decimal or small fraction that a finite float stands for, if there is one."""
    digits, denominator = _PLAIN_FLOATS.get(getattr(value, "itemsize", 8), _PLAIN_FLOATS[8])
    printed = Decimal(str(value))
    if len(printed.normalize().as_tuple().digits) <= digits:
        return Fraction(printed)
    nearest = Fraction(float(value)).limit_denominator(denominator)
    # Among large numbers, some fraction with a small denominator rounds to almost any float.
    top, bottom = nearest.as_integer_ratio()
    small = bottom == 1 or abs(top) * bottom <= denominator**2
    return nearest if small and type(value)(float(nearest)) == value else None


def _from_float(value: Any) -> Fraction:
    if not isfinite(value):
        raise InputError(f"{value} is not a finite number; fill in the missing value")
    meaning = float_meaning(value)
    if meaning is None:
        raise InputError(
            f"the float {value} is neither a short decimal nor a small fraction; give it as text "
            "or a Fraction, or round it (an experiment, with Experiment.from_floats)"
        )
    return meaning


def _from_text(text: str) -> Fraction:
    limits.at_most(limits.INPUT_DIGITS, len(text), "characters in a number")
    match = _TEXT.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
    if not match:
        raise InputError(f"{_clipped(repr(text))} is not a number; write 1/3, 0.25, 25% or 1e-9")
    top, bottom, percent = match.groups()
    value = _from_decimal(top)
    if bottom:
        divisor = _from_decimal(bottom)
        if not divisor:
            raise InputError(f"{_clipped(repr(text))} divides by zero")
        value /= divisor
    return value / 100 if percent else value


def _from_decimal(text: str) -> Fraction:
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    limits.at_most(limits.INPUT_DIGITS, int(exponent[:20] or 0), "digits in a number")
    return Fraction(Decimal(text))


def _clipped(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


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

"""Exact real numbers for users. Each remembers how it was made, so it has a certificate."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import isinf
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.arithmetic import (
    NUMBER,
    TESTS,
    Infinity,
    Interval,
    calculate,
    show_value,
)
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.reals import number
from blackwell_exact.kernel.reals.constants import FIRST_DIGITS
from blackwell_exact.model.numbers import Number, exact, whole
from blackwell_exact.results import Quantity, Result, Truth

_JOINED = 64  # operands in one sum, so that a long sum is not a deep one


def _fact(operator: str, operands: tuple[Any, ...]) -> Fact[Any]:
    from blackwell_exact.kernel.rules.formulas import Operation

    def operand(value: Any) -> Any:
        if isinstance(value, Quantity):
            return value.fact
        if isinstance(value, Infinity) or (isinstance(value, float) and isinf(value)):
            infinity = Operation("inf", ())
            return infinity if float(value) > 0 else Operation("neg", (infinity,))
        return exact(number.as_real(value))

    first, *others = map(operand, operands)
    is_sum = isinstance(first, Operation) and first.operator == operator == "+"
    parts = first.operands if is_sum and len(first.operands) < _JOINED else [first]
    fact = Operation(operator, (*parts, *others))
    try:
        if fact.established() is None:
            raise Undecided(f"the proved bounds do not settle this '{operator}'")
    except InvalidCertificate as error:
        raise (ZeroDivisionError if operator == "/" else InputError)(str(error)) from None
    return fact


def _operation(operator: str, swap: bool = False) -> Callable[..., Any]:
    def apply(*given: Any) -> Any:
        if not all(map(_is_number, given)):
            return NotImplemented
        fact = _fact(operator, given[::-1] if swap else given)
        if operator in TESTS:
            return RealOrder(fact, *given)
        units = [each.unit for each in given if getattr(each, "unit", "")]
        is_scaled = len(units) == 1 and (operator == "*" or (operator == "/" and not swap))
        keeps_unit = is_scaled or operator in ("+", "-", "neg", "abs")
        return RealQuantity(fact, units[0] if units and keeps_unit else "")

    return apply


def _is_number(value: Any) -> bool:
    if isinstance(value, Result):
        return isinstance(value, Quantity)
    return isinstance(value, (str, *NUMBER)) or (
        hasattr(value, "__float__") and not getattr(value, "ndim", 0)
    )


class RealQuantity(Quantity[Any]):
    """An exact real number, which may also stand in a matrix. It supports + - * / ** and abs.

    Each of < <= == != >= > gives a `Truth` with a certificate, or raises Undecided.
    """

    has_operators = True

    def __init__(self, fact: Fact[Any], unit: str = "") -> None:
        super().__init__(fact)
        self.value, self.unit = number.as_real(self.value), unit

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _operation, ["==", "!=", "<", "<=", ">", ">="]
    )
    __add__, __sub__, __mul__, __truediv__, __pow__ = map(_operation, ["+", "-", "*", "/", "**"])
    __radd__, __rsub__, __rmul__ = (_operation(name, swap=True) for name in "+-*")
    __rtruediv__, __rpow__ = _operation("/", swap=True), _operation("**", swap=True)
    __neg__, __abs__ = _operation("neg"), _operation("abs")

    def __bool__(self) -> bool:
        return bool(calculate("!=", [self.value, Fraction(0)]))

    def __float__(self) -> float:
        return super().__float__() if isinstance(self.value, Interval) else float(self.value)

    def as_entry(self) -> Any:
        """What stands for it in a matrix or a prior."""
        if isinstance(self.value, Interval | Infinity):
            raise InputError(f"a probability or a loss cannot be {show_value(self.value)}")
        return self.value

    def bounds(self, digits: Number = FIRST_DIGITS) -> Interval:
        """Proved rational bounds, from this many digits of each logarithm, exponential and root."""
        count = whole(digits, "digits", least=2)
        if isinstance(self.value, Infinity):
            raise InputError("an infinite number has no rational bounds")
        lower, upper = (number.bounds(end, count) for end in (self.lower, self.upper))
        return Interval(lower.lower, upper.upper)

    def summary(self) -> str:
        if not self.unit:
            return show_value(self.value)
        is_constant = isinstance(self.value, number.Real) and not self.value.domain
        shown = self.value.about() if is_constant else show_value(self.value)
        return f"{shown} {self.unit.removesuffix('s' * (shown == '1'))}"


class RealOrder(Truth):
    """Whether the comparison holds. `.equal` says if the two sides are exactly equal."""

    def __init__(self, fact: Fact[bool], left: RealQuantity, right: Any) -> None:
        super().__init__(fact)
        self.left, self.right = left, right

    @property
    def equal(self) -> bool:
        return bool(self.left == self.right)

    def summary(self) -> str:
        own = self.left
        left = RealQuantity.summary(own) if own.exact else f"about {float(own):.10g}"
        try:
            if self.equal:
                return f"Both sides are exactly equal, at {left}."
            side = "greater" if self.left > self.right else "less"
        except Undecided:
            return f"The comparison {'holds' if self.value else 'fails'}, by the proved bounds."
        gap = abs(float(self.left - self.right))
        return f"The left side, {left}, is {side} than the right, {self.right}, by about {gap:.2g}."


def log(x: Number, base: Number = None) -> RealQuantity:
    """The natural logarithm, or the logarithm to a base.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.log(6) - bx.log(2)
    log(3) (about 1.098612289)
    >>> bx.log(1000, 10)
    3
    """
    natural = RealQuantity(_fact("log", (x,)))
    found: RealQuantity = natural if base is None else natural / log(base)
    return found


def log2(x: Number) -> RealQuantity:
    """The logarithm to base 2, in which entropies are given.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bool(bx.entropy(["1/3"] * 3) == bx.log2(3))
    True
    """
    return RealQuantity(_fact("log2", (x,)))


def exp(x: Number) -> RealQuantity:
    """The exponential function, as an exact real number.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.bsc(1 / (1 + bx.exp(1))))
    exp(1)/(1 + exp(1))       1/(1 + exp(1))
         1/(1 + exp(1))  exp(1)/(1 + exp(1))
    """
    return RealQuantity(_fact("exp", (x,)))


def sqrt(x: Number) -> RealQuantity:
    """The square root that is at least 0, as an exact real number.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.sqrt(2) * bx.sqrt(8)
    4
    """
    return RealQuantity(_fact("sqrt", (x,)))

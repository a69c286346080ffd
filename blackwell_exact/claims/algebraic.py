"""Arithmetic on the algebraic numbers that some words return. sympy decides, with no certificate."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from blackwell_exact import limits
from blackwell_exact.certificates.facts.formula import IRRATIONAL_EXPONENT, describe
from blackwell_exact.claims.traced import operate, unknown
from blackwell_exact.claims.words import trust
from blackwell_exact.errors import InputError
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.surds import Surd

TERMS = 5_000  # in the expression for one number
_DIGITS = 2_000  # of working precision, when looking for a sign
_FOLDS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def calculate(name: str, values: Sequence[Any]) -> Any:
    trust("sympy")
    if any(value is None for value in values):
        return unknown("An operand is not settled.")
    x, *rest = numbers = list(map(_to_sympy, values))
    if name in _FOLDS:
        return settled(reduce(_FOLDS[name], numbers))
    if name in ("neg", "abs"):
        return -x if name == "neg" or _sign(x) < 0 else x
    if name in ("min", "max"):
        wanted = -1 if name == "min" else 1
        return settled(reduce(lambda a, b: a if _sign(a - b) == wanted else b, numbers))
    if name == "sqrt":
        operate("sqrt", _sign(x))  # refuses a negative number
        return settled(sympy.sqrt(x))
    if name == "/":
        operate("/", 1, _sign(rest[0]))  # refuses zero
        return settled(x / rest[0])
    if name == "**":
        operate("**", _sign(x), exact(rest[0]))  # refuses a fractional power, and 1/0
        limits.at_most(IRRATIONAL_EXPONENT, abs(int(rest[0])), "factors in a power")
        return settled(x ** rest[0])
    truth = operate(name, _sign(x - rest[0]), 0)
    truth.parts = numbers
    return truth


def settled(number: Any) -> Any:
    """A Fraction if the number is plainly rational, else the number, within the size limit."""
    if number.is_Rational:
        return operate("+", exact(number)).value
    for count, term in enumerate(sympy.preorder_traversal(number)):
        limits.at_most(TERMS, count, "terms in an algebraic number")
        if term.is_Float or term.is_Symbol:
            raise InputError(f"{number} is not an exact number")
        if term.is_Rational:
            operate("+", exact(term))  # refuses one that is too long
    return number


def _to_sympy(value: Any) -> Any:
    if isinstance(value, Surd):
        root = sympy.sqrt(_to_sympy(value.root.radicand))
        return _to_sympy(value.a) + _to_sympy(value.b) * root
    if type(value) in (int, Fraction):
        return sympy.Rational(value.numerator, value.denominator)
    if not isinstance(value, sympy.Expr):
        raise InputError(f"an algebraic number cannot be combined with {describe(value)}")
    return value


def _sign(number: Any) -> int:
    """From digits that sympy vouches for, or else from the minimal polynomial of zero."""
    if number.is_Rational:
        return int(sympy.sign(number))
    for digits in (60, _DIGITS):
        try:
            estimate = number.evalf(15, maxn=digits, strict=True)
            if estimate.is_Float and estimate != 0:
                return 1 if estimate > 0 else -1
        except sympy.PrecisionExhausted:
            pass
        if digits < _DIGITS and sympy.minimal_polynomial(number).is_Symbol:
            return 0
    raise InputError(f"sympy cannot find the sign of {number} within {_DIGITS:,} digits")

"""Arithmetic on the algebraic numbers that some words return: exact, but with no certificate."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.facts.formula import describe
from blackwell_exact.claims.language.traced import operate, unknown
from blackwell_exact.claims.language.words import spend, trust
from blackwell_exact.decoding.exact.algebraic import OPERATIONS, Algebraic, TooClose
from blackwell_exact.decoding.exact.expressions import read_algebraic
from blackwell_exact.errors import InputError
from blackwell_exact.model.surds import Surd

TERMS = 20_000  # in the expression for one number
_FOLDS: dict[str, Any] = {**OPERATIONS, "**": operator.pow, "min": min, "max": max}
_UNARY: dict[str, Any] = {"neg": operator.neg, "abs": abs, "sqrt": Algebraic.sqrt}


def calculate(name: str, values: Sequence[Any]) -> Any:
    trust("FLINT")
    if any(value is None for value in values):
        return unknown("An operand is not settled.")
    numbers = list(map(_read, values))
    try:
        if name in _FOLDS:
            return settled(reduce(_FOLDS[name], numbers))
        if name in _UNARY:
            return settled(_UNARY[name](numbers[0]))
        truth = operate(name, (numbers[0] - numbers[1]).sign(), 0)
    except TooClose as error:
        return unknown(str(error))
    truth.parts = list(values)
    return truth


def settled(number: Any) -> Any:
    """A Fraction if the number is plainly rational, else the number, within the size limits."""
    value = read_algebraic(number)
    if value.symbol == "rational":
        return operate("+", value.simplest()).value  # refuses one that is too long
    terms = len(value.steps())
    limits.at_most(TERMS, terms, "terms in an algebraic number")
    spend(terms)
    return value


def _read(value: Any) -> Algebraic:
    if type(value) not in (int, Fraction, Surd) and not hasattr(value, "is_Rational"):
        raise InputError(f"an algebraic number cannot be combined with {describe(value)}")
    return read_algebraic(value)

"""Algebraic numbers to and from sympy, which decides nothing, and claims' arithmetic on them."""

import operator
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import fmpq, fmpz_poly

from blackwell_exact.decoding.algebraic import OPERATIONS, Algebraic, Roots, TooClose, algebraic
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.surds import Surd
from blackwell_exact.language.operators import operate, unknown
from blackwell_exact.language.run import trust
from blackwell_exact.model.numbers import exact

TERMS = 20_000  # in the expression for one number
_FOLDS: dict[str, Any] = {**OPERATIONS, "**": operator.pow, "min": min, "max": max}
_UNARY: dict[str, Any] = {"neg": operator.neg, "abs": abs, "sqrt": Algebraic.sqrt}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def compare(left: Any, right: Any) -> int:
    """Give -1, 0 or 1 as `left` is below, equal to or above `right`, with no tolerance.

    Each is a rational, or a sympy expression in + - * /, square roots and real `CRootOf`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from sympy import sqrt
    >>> bx.decoding.compare(sqrt(2) + sqrt(3), sqrt(5 + 2 * sqrt(6)))
    0
    """
    difference: Algebraic = read_algebraic(left) - read_algebraic(right)
    return difference.sign()


def read_algebraic(value: Any) -> Algebraic:
    if isinstance(value, Algebraic | fmpq):
        return algebraic(value)
    if isinstance(value, Surd):
        a, b, radicand = map(read_algebraic, (value.a, value.b, value.root.radicand))
        return algebraic(a + b * radicand.sqrt())
    if not hasattr(value, "is_Atom") or value.is_Rational:
        return algebraic(exact(value))
    if value.is_Add or _is_root(value):
        return _read_sum(value.as_coefficients_dict())
    if value.is_Mul:
        return algebraic(reduce(operator.mul, map(read_algebraic, value.args)))
    if value.is_Pow:
        return algebraic(read_algebraic(value.base) ** read_algebraic(value.exp))
    raise InputError(f"{str(value)[:60]} is not made of rationals, square roots and real CRootOf")


def _is_root(value: Any) -> bool:
    return type(value).__name__ == "ComplexRootOf"


def _read_sum(terms: dict[Any, Any]) -> Algebraic:
    """Roots of one polynomial are taken together, since their sum has a far lower degree."""
    total, groups = algebraic(0), defaultdict(list)
    for term, multiple in terms.items():
        if _is_root(term):
            groups[tuple(map(int, term.poly.all_coeffs()[::-1])), multiple].append(term.index)
        else:
            total += read_algebraic(multiple) * read_algebraic(term)
    for (coefficients, multiple), places in groups.items():
        if not fmpz_poly(list(coefficients)).complex_roots()[max(places)][0].imag.is_zero():
            raise InputError("a CRootOf is not real")
        total += read_algebraic(multiple) * algebraic(Roots(coefficients, tuple(sorted(places))))
    return total


def show_number(value: Any) -> str:
    """A float to six digits; an exact number in full if that is short, with its decimal."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return repr(read_algebraic(value))


def calculate(name: str, values: Sequence[Any]) -> Any:
    trust("FLINT")
    if any(value is None for value in values):
        return unknown("An operand is not settled.")
    if name not in (*_FOLDS, *_UNARY, *_COMPARISONS):
        raise InputError(f"{name!r} does not apply to an algebraic number")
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

"""Exact numbers to and from sympy, which shows them but decides nothing."""

import operator
from collections import defaultdict
from fractions import Fraction
from functools import reduce
from math import gcd
from typing import Any

from flint import fmpq, fmpz_poly

from blackwell_exact.decoding.exact.algebraic import OPERATIONS, Algebraic, Roots, algebraic
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import decimal, show
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.surds import Surd

_LONGEST_SHOWN = 60


def compare(left: Any, right: Any) -> int:
    """-1, 0 or 1 as left is below, equal to or above right: decided exactly, with no tolerance.

    Each is a rational, or a sympy expression in + - * /, square roots and real `CRootOf`.
    """
    difference: Algebraic = read_algebraic(left) - read_algebraic(right)
    return difference.sign()


def to_sympy(value: Algebraic) -> Any:
    import sympy

    def roots(chosen: Roots) -> Any:
        shift = _safe_shift(chosen.coefficients)
        scaled = [value << shift * power for power, value in enumerate(chosen.coefficients)]
        polynomial = sympy.PurePoly(scaled[::-1], sympy.Symbol("x"))
        return sympy.Add(*[2**shift * sympy.CRootOf(polynomial, at) for at in chosen.places])

    def square_root(radicand: Any) -> Any:
        simple = radicand.is_Rational and max(radicand.p, radicand.q).bit_length() < 200
        return sympy.sqrt(radicand, evaluate=simple)

    def rational(number: fmpq) -> Any:
        return sympy.Rational(int(number.p), int(number.q))

    return value.fold({**OPERATIONS, "rational": rational, "roots": roots, "sqrt": square_root})


def _safe_shift(coefficients: tuple[int, ...]) -> int:
    """How often to halve the roots, so that sympy need not factor a large whole number.

    It looks among the divisors of the lower coefficients for a scale, unless the roots are small.
    """
    if gcd(*coefficients[:-1]).bit_length() < 40:
        return 0
    excess = coefficients[0].bit_length() - coefficients[-1].bit_length()
    return max(0, excess // (len(coefficients) - 1) + 1)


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
    number = read_algebraic(value).simplest()
    if isinstance(number, Fraction):
        text, near = show(number), number
    else:
        radicals = all(step.symbol != "roots" for step in number.steps())
        small = radicals and len(number.steps()) < 40 and _longest_rational(number) < 200
        text, near = str(to_sympy(number)) if small else "~", number.nearby(64)
    if text.startswith("~") or len(text) > _LONGEST_SHOWN:
        return f"~{decimal(near, 10)}"
    return text if text.lstrip("-").isdigit() else f"{text} ({decimal(near, 6)})"


def _longest_rational(number: Algebraic) -> int:
    rationals = [step.parts[0] for step in number.steps() if step.symbol == "rational"]
    return int(max(value.height_bits() for value in rationals))

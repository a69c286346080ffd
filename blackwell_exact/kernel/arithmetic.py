"""Arithmetic, comparisons and logic: the meaning of each operator of a formula or a claim.

A number is exact, or an `Interval` that holds it. None is "not settled", and logic is three-valued.
"""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from math import prod
from operator import add, eq, ge, gt, le, lt, mul, ne
from typing import Any

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import longest, spend
from blackwell_exact.kernel.numbers import Symbolic, fingerprint, show
from blackwell_exact.kernel.surds import (
    RealNumber,
    Surd,
    digits,
    made_alike,
    real_power,
    reals,
    sign,
    square_root,
)

IRRATIONAL_EXPONENT = 1_000  # the largest power of a root or of a parameter

_ONE, _TWO, _MANY = (1,), (2,), range(1, 2**62)
Truth = bool | None
TESTS: dict[str, Any] = {"<": lt, "<=": le, "==": eq, "!=": ne, ">=": ge, ">": gt}


@dataclass(frozen=True)
class Interval:
    """Proved bounds on a real number that is not known exactly."""

    lower: Fraction
    upper: Fraction

    def __str__(self) -> str:
        return f"between {show(self.lower)} and {show(self.upper)}"


@dataclass(frozen=True, repr=False)
class Infinity:
    """Above every number, or with a sign of -1 below. A divergence may be infinite."""

    sign: int = 1

    def __float__(self) -> float:
        return self.sign * float("inf")

    def __repr__(self) -> str:
        return str(float(self))


INFINITY = Infinity()


NUMBER = (Fraction, Symbolic, Surd, Interval, Infinity)
_BY_SIZE: Any = cmp_to_key(lambda x, y: sign(x - y))


def _ends(number: Any) -> tuple[Any, ...]:
    return (number.lower, number.upper) if isinstance(number, Interval) else (number,)


def _hull(numbers: Sequence[Any]) -> Any:
    for number in numbers:
        length = digits(number)
        if length > 60 or type(number) is Surd:
            limits.at_most(limits.CERTIFICATE_DIGITS, length, "digits in a number")
            spend(10 * 5 ** len(number.keys) if type(number) is Surd else 1, 3 * length, 3 * length)
    if len(numbers) == 1:
        return numbers[0]
    return Interval(min(numbers, key=_BY_SIZE), max(numbers, key=_BY_SIZE))


def _folded(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """For a function that is monotone in each argument, so that its extremes lie at the ends."""

    def on_two(x: Any, y: Any) -> Any:
        return _hull([function(*made_alike(a, b)) for a in _ends(x) for b in _ends(y)])

    return lambda *numbers: reduce(on_two, numbers)


def _extreme(side: int, x: Any, y: Any) -> Any:
    if isinstance(x, RealNumber) or isinstance(y, RealNumber):  # they may be too close to order
        return (x + y + side * abs(x - y)) / 2
    return (max if side > 0 else min)(x, y, key=_BY_SIZE)


_sum_in_turn, _product = _folded(add), _folded(mul)
_least, _most = _folded(partial(_extreme, -1)), _folded(partial(_extreme, 1))


def _sum(*numbers: Any) -> Any:
    has_real = len(numbers) > 2 and any(isinstance(each, RealNumber) for each in numbers)
    if has_real and not any(isinstance(each, Interval) for each in numbers):
        return reals().total(numbers)
    return _sum_in_turn(*numbers)


def _negated(x: Any) -> Any:
    return _hull([-end for end in _ends(x)])


def _possible_signs(x: Any) -> set[int]:
    signs = list(map(sign, _ends(x)))
    return set(range(min(signs), max(signs) + 1))


def _absolute(x: Any) -> Any:
    return abs(x) if isinstance(x, RealNumber) else _most(x, _negated(x), Fraction(0))  # type: ignore[arg-type]


def _logarithm(name: str, x: Any) -> Any:
    signs = _possible_signs(x)
    require(1 in signs, "{} has no logarithm, since it is not above 0", show_value(x))
    return _hull(list(map(getattr(reals(), name), _ends(x)))) if signs == {1} else None


def _quotient(x: Any, y: Any) -> Any:
    signs = _possible_signs(y)
    require(signs != {0}, "this divides by zero")
    return None if 0 in signs else _product(x, _hull([1 / end for end in _ends(y)]))


def _root(x: Any) -> Any:
    signs = _possible_signs(x)
    require(signs != {-1}, "{} has no real square root", x)
    return None if -1 in signs else _hull(list(map(square_root, _ends(x))))


def _power(x: Any, exponent: Any) -> Any:
    is_whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if not is_whole:
        return _any_power(x, exponent)
    n = abs(exponent.numerator)
    if isinstance(x, Fraction):
        size = n * (max(abs(x.numerator), x.denominator).bit_length() - 1) * 3 // 10
        limits.at_most(limits.CERTIFICATE_DIGITS, size, "digits in a power")
        power = _hull([x**n])
    else:
        limits.at_most(IRRATIONAL_EXPONENT, n, "factors in a power")
        power = Fraction(1)
        for bit in f"{n:b}":
            power = _product(power, power, *[x] * int(bit))
    return power if exponent >= 0 else _quotient(Fraction(1), power)


def _any_power(x: Any, exponent: Any) -> Any:
    signs = _possible_signs(x)
    require(signs != {-1}, "{} is negative, so its exponent must be whole", show_value(x))
    if isinstance(exponent, Fraction) and exponent.denominator == 2:
        root = _root(x)
        return None if root is None else _power(root, exponent * 2)
    if signs == {0}:
        rising = _possible_signs(exponent)
        require(rising != {-1}, "this divides by zero")
        return Fraction(rising == {0}) if len(rising) == 1 else None
    return _folded(real_power)(x, exponent) if signs == {1} else None


def _compared(operator: str, x: Any, y: Any) -> Truth:
    test = TESTS[operator]
    if isinstance(x, Fraction | Symbolic) and isinstance(y, Fraction | Symbolic):
        return bool(test(x, y))
    if isinstance(x, NUMBER) and isinstance(y, NUMBER):
        answers = {bool(test(each, 0)) for each in _possible_signs(_sum(x, _negated(y)))}
        return answers.pop() if len(answers) == 1 else None
    alike = any(isinstance(x, sort) and isinstance(y, sort) for sort in (bool, str, Matrix))
    require(alike, "{} cannot be compared with {}", describe(x), describe(y))
    return bool(test(x, y))


def _matrix_product(x: Matrix, y: Matrix) -> Matrix:
    require(x.shape[1] == len(y), "shapes {} and {} cannot be multiplied", x.shape, y.shape)
    bits = [max(map(longest, (*m.numerators, m.denominators))) for m in (x, y)]
    limits.computed_matrix(len(x) * y.shape[1], sum(bits))
    spend(len(x) * len(y) * y.shape[1] // 4, *bits)
    return x @ y


def _any(*truths: Truth) -> Truth:
    return True if True in truths else None if None in truths else False


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


# For each operator: the sorts of its operands, how many it takes, and its meaning.
_OPERATORS: dict[str, tuple[Any, Container[int], Callable[..., Any]]] = {
    "+": (NUMBER, _MANY, _sum),
    "*": (NUMBER, _MANY, _product),
    "-": (NUMBER, _TWO, lambda x, y: _sum(x, _negated(y))),
    "/": (NUMBER, _TWO, _quotient),
    "**": (NUMBER, _TWO, _power),
    "neg": (NUMBER, _ONE, _negated),
    "abs": (NUMBER, _ONE, _absolute),
    "sqrt": (NUMBER, _ONE, _root),
    "exp": (NUMBER, _ONE, lambda x: _hull(list(map(reals().exp, _ends(x))))),
    **{name: (NUMBER, _ONE, partial(_logarithm, name)) for name in ("log", "log2")},
    "min": (NUMBER, _MANY, _least),
    "max": (NUMBER, _MANY, _most),
    "lower": (NUMBER, _ONE, lambda x: _ends(x)[0]),
    "upper": (NUMBER, _ONE, lambda x: _ends(x)[-1]),
    "@": (Matrix, _TWO, _matrix_product),
    **{name: (NUMBER, _TWO, partial(_compared, name)) for name in ("<", "<=", ">=", ">")},
    **{name: (object, _TWO, partial(_compared, name)) for name in ("==", "!=")},
    "iff": (bool, _TWO, partial(_compared, "==")),
    "not": (bool, _ONE, _not),
    "or": (bool, _MANY, _any),
    "and": (bool, _MANY, lambda *truths: _not(_any(*map(_not, truths)))),
    # Alone, a premise that is false makes the implication true, and otherwise settles nothing.
    "implies": (bool, (1, 2), lambda premise, conclusion=None: _any(_not(premise), conclusion)),
    "inf": (bool, (0,), lambda: INFINITY),
    "unknown": (bool, (0,), lambda: None),
}
_TOLERATE_UNKNOWN = ("and", "or", "implies")


def calculate(operator: str, values: Sequence[Any]) -> Any:
    require(operator in _OPERATORS, "unknown operator {}", repr(operator[:40]))
    sort, counts, meaning = _OPERATORS[operator]
    require(len(values) in counts, "{} cannot take {} operands", operator, len(values))
    settled, is_finite = True, True
    for value in values:
        if value is None:
            settled = False
        elif not isinstance(value, sort):
            require(False, "'{}' does not apply to {}", operator, describe(value))
        is_finite = is_finite and type(value) is not Infinity
    if settled and not is_finite:
        return _with_infinity(operator, values)
    return meaning(*values) if settled or operator in _TOLERATE_UNKNOWN else None


def _with_infinity(operator: str, values: Sequence[Any]) -> Any:
    """As on the extended real line, where inf - inf, 0 * inf and inf / inf have no value."""
    sides = [value.sign if type(value) is Infinity else 0 for value in values]
    finite = [value for value, side in zip(values, sides) if not side]
    if operator in TESTS and all(isinstance(value, NUMBER) for value in values):
        return bool(TESTS[operator](*sides))
    if operator in ("min", "max"):
        side = (min if operator == "min" else max)(sides)
        return Infinity(side) if side else calculate(operator, finite)
    if (operator, sides[-1]) == ("exp", -1) or (operator == "/" and not sides[0]):
        return Fraction(0)
    ways = set(sides) - {0}  # the signs that the answer may have
    if operator in ("-", "neg"):
        ways = {*sides[:-1], -sides[-1]} - {0}
    elif operator == "*" or (operator == "/" and finite):
        ways = {prod(filter(None, sides))}
        for value in finite:
            ways = {way * sign for way in ways for sign in _possible_signs(value)}
        if len(ways) > 1:
            return None
    elif operator == "abs":
        ways = {1}
    elif operator not in ("+", "lower", "upper"):
        ways = ways - {-1} if operator in ("sqrt", "log", "log2", "exp") else set()
    require(ways in ({1}, {-1}), "'{}' has no value here, since an operand is infinite", operator)
    return Infinity(ways.pop())


_SORTS: Any = (
    (bool, "a truth value"), ((int, *NUMBER), "a number"), (str, "a word"), (Matrix, "a matrix"),
    ((list, tuple), "a list"), (dict, "a mapping"), (type(None), "None"),
)  # fmt: skip


def describe(value: Any) -> str:
    """Such as 'a number' or, from the name of its class, 'a random variable'."""
    for sort, name in _SORTS:
        if isinstance(value, sort):
            return str(name)
    name = " ".join(re.findall("[A-Z]?[a-z0-9]+", type(value).__name__)).lower()
    return f"{'an' if name[:1] in 'aeiou' else 'a'} {name}"


def show_value(value: Any) -> str:
    if isinstance(value, bool | None):
        return {True: "true", False: "false", None: "not settled"}[value]
    if isinstance(value, Matrix):
        return value.inline()
    if isinstance(value, RealNumber):
        return str(value.rough())
    return repr(value) if isinstance(value, str) else show(value)


def show_factor(number: Any) -> str:
    """A coefficient, in brackets if its text could be a sum."""
    return f"({number})" if isinstance(number, Symbolic) else show(number)


def shortened(text: str, most: int = 2_000) -> str:
    """Text that is cut short ends with a fingerprint of the whole, so that no two look alike."""
    return text if len(text) <= most else f"{text[:most]}... (cut short; {fingerprint(text)})"

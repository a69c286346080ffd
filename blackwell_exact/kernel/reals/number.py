"""Exact real numbers that the rest of the code can compute with, as it does with Fractions.

A comparison is proved, by bounds or by an identity, or else raises Undecided.
"""

import ast
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any
from unicodedata import normalize

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import Interval, calculate, shortened
from blackwell_exact.kernel.errors import InputError, Undecided
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.rational_functions import (
    NEGATIVE,
    POSITIVE,
    ZERO,
    Domain,
    RationalFunction,
    Signs,
)
from blackwell_exact.kernel.reals import constants, forms, identities, signs
from blackwell_exact.kernel.reals.bounds import Precision
from blackwell_exact.kernel.reals.forms import Atom, Form
from blackwell_exact.kernel.surds import RealNumber, Surd

_QUICK_DIGITS = 40  # tried before the absolute value of a number is kept as an atom
_SHORT_TEXT = 60
_TERMS_PER_CHARACTER = 10  # numbers are written multiplied out, so only a power comes near this


def _comparison(wanted: Signs) -> Callable[[Any, Any], Any]:
    def compare(self: "Real", other: Any) -> Any:
        if type(other) is float:  # searches rank their choices by rough values
            other = Fraction(other)
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        (x, y), domain = _parts(self, other)
        return signs.has_sign(domain, x - y, wanted)

    return compare


def _arithmetic(operation: Callable[[Form, Form], Form]) -> Callable[[Any, Any], Any]:
    def apply(self: "Real", other: Any) -> Any:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        (x, y), domain = _parts(self, other)
        return _number(operation(x, y), domain)

    return apply


class Real(RealNumber):
    """A closed form, and the domain of its parameters if it has any."""

    __slots__ = ("domain", "form")

    def __init__(self, form: Form, domain: Domain | None) -> None:
        self.form, self.domain = form, domain

    __lt__, __le__ = _comparison(NEGATIVE), _comparison(NEGATIVE | ZERO)
    __gt__, __ge__ = _comparison(POSITIVE), _comparison(POSITIVE | ZERO)
    __eq__, __ne__ = _comparison(ZERO), _comparison(NEGATIVE | POSITIVE)
    __add__ = __radd__ = _arithmetic(Form.__add__)
    __mul__ = __rmul__ = _arithmetic(Form.__mul__)
    __sub__, __rsub__ = _arithmetic(Form.__sub__), _arithmetic(lambda x, y: y - x)

    def __truediv__(self, other: Any) -> Any:
        return self * (Fraction(1) / other) if isinstance(other, _NUMBERS) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        if not self:
            raise ZeroDivisionError("division by zero")
        return _number(forms.ONE / self.form, self.domain) * other

    def __neg__(self) -> "Real":
        return Real(-self.form, self.domain)

    def __pow__(self, exponent: Any) -> Any:
        return calculate("**", [self, Fraction(exponent) if type(exponent) is int else exponent])

    def __bool__(self) -> bool:
        return not signs.has_sign(self.domain, self.form, ZERO)

    def __abs__(self) -> Any:
        """Where the sign cannot be told, as between two equal numbers, bounds still serve."""
        if self.domain:
            return self if self >= 0 else -self
        with suppress(Undecided):
            is_upright = constants.has_sign(self.form, POSITIVE | ZERO, _QUICK_DIGITS)
            return self if is_upright else -self
        return Real(Form.of(Atom.of("abs", self.form)), None)

    def __hash__(self) -> int:
        # A dict would keep two forms of one number apart without comparing them.
        raise Misplaced(
            f"{self.rough()} is not rational; it may stand in probabilities, losses and "
            "comparisons, but not here"
        )

    def __float__(self) -> float:
        return float(self._close(17))

    def nearby(self) -> Fraction:
        return Fraction(0) if self.domain else Fraction(self._close(17))

    def _close(self, digits: int) -> Decimal:
        """The number to so many digits, or as near as its bounds come, if that is six digits."""
        if self.domain:
            raise Misplaced(f"{self.rough()} depends on a real parameter")
        middle = width = Decimal("Infinity")
        try:
            for used, (lower, upper) in constants.tightening(self.form, 16 * _QUICK_DIGITS):
                context = Precision(used).up
                middle = context.divide(context.add(lower, upper), 2)
                width = context.subtract(upper, lower)
                if width.is_finite() and context.scaleb(width, digits) <= middle.copy_abs():
                    break
                if middle.is_finite() and lower <= 0 <= upper:
                    middle = Decimal(0)
                    if constants.possible_signs(self.form, None, used) == ZERO:
                        return middle
        except Undecided:
            if not width.is_finite():
                raise
        size = max(middle.copy_abs(), Decimal(1))
        if not width.is_finite() or Precision(1).up.scaleb(width, 6) > size:
            raise InputError(f"{self.form.text[:_SHORT_TEXT]} is too large to work out")
        return middle

    def about(self) -> str:
        """Its first digits. It must have no parameter."""
        digits = 5 if self.form.is_bounded else 10
        try:
            return f"about {Precision(digits).nearest(self._close(digits + 1)):g}"
        except (InputError, Undecided):
            return shortened(self.form.text, _SHORT_TEXT)

    def rough(self) -> str:
        """Its exact text if that is short, and its first digits if it has no parameter."""
        text = self.form.text
        if self.domain:
            return shortened(text, 5 * _SHORT_TEXT)
        is_long = len(text) > _SHORT_TEXT or self.form.is_bounded
        return self.about() if is_long else f"{text} ({self.about()})"

    def __str__(self) -> str:
        return self.form.text

    __repr__ = __str__


class Misplaced(InputError, TypeError):
    """A real number stands where only a rational will do."""


_NUMBERS = (int, Fraction, RationalFunction, Real, Surd)


def _parts(*numbers: Any) -> tuple[list[Form], Domain | None]:
    found, domain = [], None
    for number in map(as_real, numbers):
        if isinstance(number, RationalFunction):
            top, bottom = (signs.as_terms(x, number.domain) for x in (number.top, number.bottom))
            found.append(Form(top, bottom))
        else:
            found.append(number.form if isinstance(number, Real) else Form.of(number))
        domain = domain or getattr(number, "domain", None)
    return found, domain


def _number(form: Form, domain: Domain | None) -> Any:
    """A Fraction or a rational function where it is one."""
    if form.is_rational:
        return form.rational
    if domain and signs.is_algebraic(form):
        return domain.number(*[signs.as_polynomial(x, domain) for x in (form.top, form.bottom)])
    return Real(form, domain if form.parameters else None)


def as_real(number: Any) -> Any:
    """Square roots as a number of this field. Any other number is left as it is."""
    if not isinstance(number, Surd):
        return number
    a, b, radicand = map(as_real, (number.a, number.b, number.root.radicand))
    return a + b * exp(log_sum([(Fraction(1, 2), radicand)]))


def log_sum(pairs: Iterable[tuple[Any, Any]]) -> Any:
    """The sum of weight x log(number), for numbers that are known to be positive."""
    given = list(pairs)
    if {type(each) for pair in given for each in pair} <= {int, Fraction}:
        return _number(identities.log_of_rationals(given), None)
    parts, domain = _parts(*[each for pair in given for each in pair])
    is_positive = partial(signs.is_positive, domain)
    terms = [w * identities.log(x, is_positive) for w, x in zip(parts[::2], parts[1::2])]
    return _number(forms.total(terms), domain)


def total(numbers: Iterable[Any]) -> Any:
    parts, domain = _parts(*numbers)
    return _number(forms.total(parts), domain)


def log(number: Any) -> Any:
    """The natural logarithm."""
    number = as_real(number)
    if not number > 0:
        raise InputError("a logarithm needs a number above 0")
    return log_sum([(1, number)])


def in_bits(nats: Any) -> Any:
    return nats / _LOG_2


def log2(number: Any) -> Any:
    return in_bits(log(number))


def exp(number: Any) -> Any:
    (form,), domain = _parts(number)
    return _number(identities.exp(form), domain)


_LOG_2 = log(2)


def bounded(name: str, within: Callable[[int], tuple[Any, Any]]) -> Real:
    """The number that `name` identifies, of which `within(digits)` gives ever closer bounds."""
    return Real(Form.of(Atom.named(name, lambda digits: _parts(*within(digits))[0])), None)


def bounds(number: Any, digits: int = constants.FIRST_DIGITS) -> Interval:
    """Proved rational bounds, from so many digits of each logarithm, exponential and root."""
    (form,), domain = _parts(number)
    if form.is_rational:
        return Interval(form.rational, form.rational)
    if domain:
        raise Misplaced("a number that depends on a real parameter has no bounds")
    limits.at_most(constants.DIGITS, digits, "digits of a real number")
    limits.at_most(constants.LOG_WORK, len(form.atoms) * digits**2, "logarithms x digits squared")
    ends = Precision(digits * 4 if form.is_bounded else digits).enclose(form)
    if not all(end.is_finite() for end in ends):
        raise Undecided(f"{digits} digits give no finite bounds")
    return Interval(*map(Fraction, ends))


_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.USub: "neg",
}  # fmt: skip


def read(text: str, parameters: Mapping[str, Any]) -> Any:
    """The number that text such as '(3 - exp(1))/4' spells."""
    named = {normalize("NFKC", name): value for name, value in parameters.items()}  # as ast does

    def value(node: Any) -> Any:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return Fraction(node.value)
        if isinstance(node, ast.Name) and node.id in named:
            return named[node.id]
        if isinstance(node, ast.Call) and not node.keywords:
            name, operands = getattr(node.func, "id", ""), node.args
        else:
            name = _OPERATORS.get(type(getattr(node, "op", None)), "")
            operands = [x for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)]
        is_known = name in (*_OPERATORS.values(), "log", "exp", "sqrt", "abs")
        require(is_known, "{} is not a real number such as 1/(1 + exp(1))", repr(text[:40]))
        found = as_real(calculate(name, list(map(value, operands))))
        terms = len(found.form.top) + len(found.form.bottom) if isinstance(found, Real) else 0
        limits.at_most(_TERMS_PER_CHARACTER * len(text), terms, "terms for a number's text")
        return found

    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        tree = None
    return value(tree or ast.Pass())

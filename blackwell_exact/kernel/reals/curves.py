"""The sign of a form in one parameter, along the whole line. Curves that touch are settled.

On an interval where it is smooth, a function whose derivative has one sign lies between its limits
at the two ends. Those limits are exact, so they may be zero. The derivative's sign is found in the
same way, until interval arithmetic gives one. Any other interval is cut in two, at a short number.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from math import floor, isqrt
from typing import NamedTuple

from blackwell_exact.kernel.errors import InputError, Undecided
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.rational_functions import ANY_SIGN, Signs
from blackwell_exact.kernel.reals import constants
from blackwell_exact.kernel.reals.bounds import WHOLE_LINE, Precision, signs_in, steadied
from blackwell_exact.kernel.reals.forms import (
    ONE,
    ZERO,
    Atom,
    Form,
    Monomial,
    Power,
    Terms,
    common_monomial,
    derivative,
    grouped,
    substituted,
    without,
)
from blackwell_exact.kernel.reals.identities import IsPositive, exp, log

INTERVALS = 1_000
ORDER = 12  # of a derivative
TERMS = 600  # in a derivative
_SUMMANDS = 4
_DIGITS, _EXACT_DIGITS = 40, 160
_CROSSING, _NARROWEST, _FARTHEST = Fraction(1, 10**12), Fraction(1, 10**20), 10**12
NOWHERE: Signs = frozenset()  # the form is in use at no point there

End = Fraction | None
Place = Fraction | Form | None  # an end that may be irrational


class Stretch(NamedTuple):
    """An open interval, or a point if its ends are equal, and the signs that may occur there."""

    lower: End
    upper: End
    signs: Signs

    @property
    def is_point(self) -> bool:
        return self.lower is not None and self.lower == self.upper


def stretches(form: Form) -> list[Stretch]:
    """From left to right, for a polynomial in atoms. They hold each point where it is in use."""
    with metered(afresh=True):  # so that what it costs does not depend on what is remembered
        return _stretches.__wrapped__(form) if form.is_bounded else _stretches(form)


@lru_cache(maxsize=256)
def _stretches(form: Form) -> list[Stretch]:
    curve = _Curve(form)
    found: list[Stretch] = []
    waiting = deque([(*curve.reach(), False)])
    while waiting:
        a, b, is_smooth = waiting.popleft()
        try:
            signs, is_smooth = curve.signs_between(a, b, is_smooth)
        except InputError as limit:
            raise Undecided(f"in bounding a curve, {limit}") from None
        cut = curve.cut(a, b) if len(signs) > 1 and len(found) + len(waiting) < INTERVALS else None
        if cut is None:
            found.append(Stretch(a, b, signs))
        else:
            found.append(Stretch(cut, cut, curve.signs_at(cut)))
            waiting += [(a, cut, is_smooth), (cut, b, is_smooth)]
    return sorted(found, key=lambda x: (x.lower is not None, x.lower or 0, not x.is_point))


class _Curve:
    def __init__(self, form: Form) -> None:
        (self.name,) = form.parameters
        self.form, self.precision = form, Precision(_DIGITS)
        self.guards = dict(_guards(form))
        self.limit = cache(self._limit)

    def reach(self) -> tuple[End, End]:
        """Where the linear arguments of its logarithms and roots are positive."""
        lows: list[Fraction] = []
        highs: list[Fraction] = []
        t = Form.of(Atom.named(self.name))
        for guard in (guard for guard, is_base in self.guards.items() if is_base):
            slope = derivative(guard, self.name)
            if slope.is_rational and slope.top and (root := t - guard / slope).is_rational:
                (lows if slope.rational > 0 else highs).append(root.rational)
        return max(lows, default=None), min(highs, default=None)

    def signs_at(self, point: Fraction) -> Signs:
        for guard, is_base in self.guards.items():
            if is_base and self.limit(guard, point) in (0, -1):
                return NOWHERE
        sign = self.limit(self.form, point)
        return ANY_SIGN if sign is None else frozenset({sign})

    def signs_between(self, a: End, b: End, is_smooth: bool) -> tuple[Signs, bool]:
        """Its signs, and whether it is smooth there."""
        for guard, is_base in () if is_smooth else self.guards.items():
            sign = self.sign_between(guard, a, b, _inside(a, b))
            if is_base and sign in (0, -1):
                return NOWHERE, False
            if not sign:
                return self._bounded(self.form, a, b), False
        sign = self.sign_between(self.form, a, b, _inside(a, b))
        sign = self._far_out(a, b) if sign is None else sign
        if sign is not None:
            return frozenset({sign}), True
        return self._touching(a, b) or self._bounded(self.form, a, b), True

    def cut(self, a: End, b: End) -> Fraction | None:
        if a is None or b is None:
            return None if abs(a or b or Fraction(0)) >= _FARTHEST else _inside(a, b)
        crosses = (self.limit(self.form, a) or 0) * (self.limit(self.form, b) or 0) < 0
        size = max(abs(a), abs(b), _CROSSING)
        if b - a < size * (_CROSSING if crosses else _NARROWEST):
            return None
        # An exact zero is likely to lie at a fraction that is far simpler than its neighbours.
        simple = ((a + b) / 2).limit_denominator(isqrt(floor(1 / (50 * (b - a)))) or 1)
        return simple if a < simple < b and b - a < 1 else _inside(a, b)

    def sign_between(
        self, form: Form, a: Place, b: Place, inside: Fraction, order: int = 0
    ) -> int | None:
        """The one sign that a smooth form has between a and b, if that can be shown."""
        top = without_positive_factor(form.top)
        below = self.limit(Form(form.bottom), inside)
        if not below:
            return None
        if not top.parameters:
            return self.limit(form, inside)
        if len(signs := self._bounded(top, a, b)) == 1:
            return below * min(signs)
        parts = _by_exponentials(top)
        if 1 < len(parts) <= _SUMMANDS and not any(_has_log(Form(x)) for x in parts.values()):
            each = {self.sign_between(Form(x), a, b, inside, order) for x in parts.values()}
            if each in ({1}, {-1}):
                return below * (each.pop() or 0)
        left, right = ends = [self._limit_of_top(top, end, below) for end in (a, b)]
        # Repeated differentiation rids a quotient of its logarithms, and would not so rid its top.
        zeros = [end for sign, end in zip(ends, (a, b)) if sign == 0]
        if not (order and _has_log(top)) or any(self.limit(form, end) != 0 for end in zeros):
            form = top / Form({min(parts, key=lambda x: (len(parts[x]), -len(str(x)))): below})
        may_touch = not (left and right) or (order < 2 and left == right)
        if not may_touch or left is right is None or order == ORDER or len(top.top) > TERMS:
            return None
        slope = self.sign_between(derivative(form, self.name), a, b, inside, order + 1)
        if not slope:
            return None if slope is None else self.limit(form, inside)
        return slope if left in (0, slope) else -slope if right in (0, -slope) else None

    def _limit_of_top(self, top: Form, end: Place, below: int) -> int | None:
        above = None if end is None else self.limit(top, end)
        return above and above * below

    def _bounded(self, form: Form, a: Place, b: Place) -> Signs:
        lower, upper = (
            WHOLE_LINE if end is None else self.precision.enclose(Form.of(end)) for end in (a, b)
        )
        # A little wider, so that at a point these are bounds on the limit.
        box = self.precision.down.next_minus(lower[0]), self.precision.up.next_plus(upper[1])
        return signs_in(self.precision.enclose(steadied(form), {self.name: box}))

    def _limit(self, form: Form, point: Fraction | Form) -> int | None:
        """The sign of its limit at a point."""
        if len(signs := self._bounded(form, point, point)) == 1:
            return min(signs)
        with suppress(ArithmeticError, InputError, Undecided):
            found = _Substitution(self.name, Form.of(point)).limit(form)
            return constants.sign_of(found, _EXACT_DIGITS)
        return None

    def _far_out(self, a: End, b: End) -> int | None:
        """Out to infinity, as a function of 1/t."""
        end = a if b is None and (a or 0) > 0 else b if a is None and (b or 0) < 0 else None
        if end is None:
            return None
        (low, high), inverse = sorted([Fraction(0), 1 / end]), ONE / Form.of(Atom.named(self.name))
        inside = _inside(low, high)
        with suppress(ArithmeticError, InputError, Undecided):
            turned = _Substitution(self.name, inverse, lambda x: self._has(x, inside) > 0)
            return self.sign_between(turned.whole(self.form), low, high, inside)
        return None

    def _has(self, form: Form, point: Fraction) -> int:
        if not (sign := self.limit(form, point)):
            raise Undecided
        return sign

    def _touching(self, a: End, b: End) -> Signs | None:
        """Its signs, if it is flat and zero at an irrational point that has a closed form."""
        if a is None or b is None or b - a > Fraction(1, 1000):
            return None
        slope = without_positive_factor(derivative(self.form, self.name).top)
        for point in _solutions(slope):
            sides = {self._has_constant(point - a), self._has_constant(-point + b)}
            if sides == {1} and self.limit(self.form, point) == 0:
                parts: list[tuple[Place, Place]] = [(a, point), (point, b)]
                signs = {self.sign_between(self.form, *part, _inside(a, b)) for part in parts}
                if signs in ({1}, {-1}):
                    return frozenset({0, signs.pop() or 0})
        return None

    def _has_constant(self, form: Form) -> int | None:
        return self.limit(form, Fraction(0))


def without_positive_factor(terms: Terms) -> Form:
    shared = common_monomial(terms) if terms else ()
    form = Form(without(terms, tuple([pair for pair in shared if pair[0].is_positive])))
    for root in (atom for atom in form.atoms if atom.kind == "root" and atom.parameters):
        least = min(dict(monomial).get(root, 1) for monomial in form.top)
        smaller = form * Form.of(root, 1 - least) / root.argument if least < 1 else form
        if least < 1 and Form(smaller.bottom).is_rational:  # as u + sqrt(u) has the factor sqrt(u)
            return without_positive_factor(smaller.top)
    return form


def _has_log(form: Form) -> bool:
    return any(atom.kind == "log" and atom.parameters for atom in form.atoms)


def _by_exponentials(form: Form) -> dict[Monomial, Terms]:
    """Dividing by one of these and differentiating lowers the degree of its coefficient."""
    return grouped(form.top, lambda atom: atom.kind != "exp" or not atom.parameters)


def _guards(form: Form) -> Iterator[tuple[Form, bool]]:
    """What must not be zero for it to be smooth, innermost first, and whether that is a base."""
    for atom in form.atoms:
        if atom.parameters and atom.kind != "parameter":
            yield from _guards(atom.argument)
            if atom.kind != "exp":
                yield atom.argument, atom.kind != "abs"
    if Form(form.bottom).parameters:
        yield Form(form.bottom), False


def _inside(a: End, b: End) -> Fraction:
    """A short decimal in the middle half, or on the way to an infinite end."""
    if a is None or b is None:
        end, way = (a, 1) if a is not None else (b or Fraction(0), -1)
        return Fraction(0) if a is b or end * way < 0 else way * Fraction(floor(abs(end)) * 10 or 1)
    unit = Fraction(10) ** len(str(floor(b - a)))
    while abs((middle := round((a + b) / 2 / unit) * unit) - (a + b) / 2) > (b - a) / 4:
        unit /= 10
    return middle


class _Substitution:
    """Raises ArithmeticError where a part of the form has no value."""

    def __init__(
        self, name: str, value: Form, is_positive: IsPositive = constants.is_positive
    ) -> None:
        self.name, self.value, self.is_positive = name, value, is_positive

    def whole(self, form: Form) -> Form:
        return substituted(form.top, self._image) / self._nonzero(Form(form.bottom))

    def limit(self, form: Form) -> Form:
        """A logarithm of 0 grows more slowly than any power, so a factor that vanishes wins."""
        vanishing = [
            atom
            for atom in form.atoms
            if atom.kind == "log" and atom.parameters and not self._sign(self.whole(atom.argument))
        ]
        parts = grouped(form.top, lambda atom: atom not in vanishing)
        if any(self._sign(self.whole(Form(part))) for logs, part in parts.items() if logs):
            raise ArithmeticError
        return self.whole(Form(parts.get((), {}), form.bottom))

    def _sign(self, form: Form) -> int:
        if form.parameters:
            return 1 if self.is_positive(form) else -1
        return constants.sign_of(form, _EXACT_DIGITS)

    def _nonzero(self, form: Form) -> Form:
        if not self._sign(found := substituted(form.top, self._image)):
            raise ArithmeticError
        return found

    def _image(self, atom: Atom, power: Power) -> Form:
        if not atom.parameters:
            return Form.of(atom, power)
        if atom.kind == "parameter":
            return self.value ** int(power)
        inside = self.whole(atom.argument)
        if atom.kind == "exp":
            return exp(inside * power)
        sign = self._sign(inside)
        if atom.kind == "abs":
            return (inside * sign) ** int(power)
        if sign < 0 or (sign == 0 and atom.kind == "log"):
            raise ArithmeticError
        if atom.kind == "log":
            return log(inside, self.is_positive) ** int(power)
        return exp(log(inside, self.is_positive) * power) if sign else ZERO


@lru_cache(maxsize=64)
def _solutions(form: Form) -> list[Form]:
    """Points where a form of degree 1 or 2 in one atom may vanish. They are only suggestions."""
    varying = [atom for atom in form.atoms if atom.parameters]
    if len(varying) != 1:
        return []
    (atom,), is_positive = varying, constants.is_positive
    groups = grouped(form.top, atom.__ne__).items()
    factors = {dict(monomial).get(atom, 0): Form(terms) for monomial, terms in groups}
    c, b, a = (factors.get(power, ZERO) for power in range(3))
    with suppress(ArithmeticError, InputError, Undecided):
        if atom.kind == "parameter" and max(factors) == 2 and is_positive(b * b - a * c * 4):
            root = exp(log(b * b - a * c * 4, is_positive) / 2)
            return [(root * side - b) / a / 2 for side in (1, -1)]
        if len(factors) == 2 and c.top and (power := max(factors)):
            value = -c / factors[power]
            if atom.kind == "exp":
                return _solutions(Form((atom.argument * power - log(value, is_positive)).top))
            if power == 1 and atom.kind == "log":
                return _solutions(Form((atom.argument - exp(value)).top))
            return [value] * (power == 1 and atom.kind == "parameter")
    return []

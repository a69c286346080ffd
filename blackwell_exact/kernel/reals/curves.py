"""The sign of a form in one parameter, along the whole line. Curves that touch are settled.

On an interval where it is smooth, a function whose derivative has one sign lies between its limits
at the two ends. Those limits are exact, so they may be zero. The derivative's sign is found in the
same way, until interval arithmetic gives one. Any other interval is cut in two, at a short number.
"""

from collections import deque
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from math import floor, isqrt
from typing import NamedTuple

from blackwell_exact.kernel.errors import InputError, Undecided
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.polynomials import Polynomial, count_roots, sign_at
from blackwell_exact.kernel.rational_functions import ANY_SIGN, Signs
from blackwell_exact.kernel.reals import constants
from blackwell_exact.kernel.reals.bounds import WHOLE_LINE, Bounds, Precision, signs_in, steadied
from blackwell_exact.kernel.reals.forms import (
    ONE,
    Atom,
    Form,
    Monomial,
    Terms,
    common_monomial,
    derivative,
    grouped,
    without,
)
from blackwell_exact.kernel.reals.substitution import EXACT_DIGITS, Substitution, guards, solutions

INTERVALS = 2_000
GAPS = 24
ORDER = 12  # of a derivative
TERMS = 600  # in a derivative
WORK = 500_000  # terms bounded, in all
_SUMMANDS, _TAYLOR, _SHORT, _STURM_SIZE = 4, 3, 100, 1_000_000
_DIGITS = 40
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
    a, b = curve.reach()
    waiting = deque([(a, b, False)] * (a is None or b is None or a < b))
    while waiting and len(found) + len(waiting) < INTERVALS and curve.work < WORK:
        a, b, is_smooth = waiting.popleft()
        try:
            signs, is_smooth = curve.signs_between(a, b, is_smooth)
        except InputError as limit:
            raise Undecided(f"in bounding a curve, {limit}") from None
        cut = curve.cut(a, b) if len(signs) > 1 else None
        if cut is None:
            found.append(Stretch(a, b, signs))
        else:
            found.append(Stretch(cut, cut, curve.signs_at(cut)))
            waiting += [(a, cut, is_smooth), (cut, b, is_smooth)]
    found += [Stretch(a, b, ANY_SIGN) for a, b, _ in waiting]
    found.sort(key=lambda x: (x.lower is not None, x.lower or 0, not x.is_point))
    gaps = [place for place, each in enumerate(found) if each.signs == ANY_SIGN]
    if len(gaps) > GAPS:  # each would be a piece of the claim
        first, last = gaps[0], gaps[-1]
        first, last = first + found[first].is_point, last - found[last].is_point
        found[first : last + 1] = [Stretch(found[first].lower, found[last].upper, ANY_SIGN)]
    return found


def must_vanish(form: Form, a: Fraction, b: Fraction) -> bool:
    """Is it smooth between a and b, with limits of opposite signs there?"""
    curve = _Curve(form)
    return curve.signs_between(a, b, False)[1] and curve.crosses(a, b)


class _Curve:
    def __init__(self, form: Form) -> None:
        (self.name,) = form.parameters
        self.form, self.precision = form, Precision(_DIGITS)
        self.guards = dict(guards(form))
        self.ends_in_polynomial = all(
            [(atom.kind, power) for atom, power in monomial] in ([], [("log", 1)])
            for monomial in form.by_varying_atoms[0]
        ) and all(atom.kind == "parameter" for guard in self.guards for atom in guard.atoms)
        self.limit, self._enclosed, self.work = cache(self._limit), cache(self._enclose), 0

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
            sign = self.sign_between(guard, a, b, inner_point(a, b))
            if is_base and sign in (0, -1):
                return NOWHERE, False
            if not sign:
                return self._bounded(self.form, a, b), False
        sign = self.sign_between(self.form, a, b, inner_point(a, b))
        sign = self._far_out(a, b) if sign is None else sign
        if sign is not None:
            return frozenset({sign}), True
        return self._touching(a, b) or self._bounded(self.form, a, b), True

    def crosses(self, a: Fraction, b: Fraction) -> bool:
        return (self.limit(self.form, a) or 0) * (self.limit(self.form, b) or 0) < 0

    def cut(self, a: End, b: End) -> Fraction | None:
        if a is None or b is None:
            return None if abs(a or b or Fraction(0)) >= _FARTHEST else inner_point(a, b)
        size = max(abs(a), abs(b), _CROSSING)
        if b - a < size * (_CROSSING if self.crosses(a, b) else _NARROWEST):
            return None
        # An exact zero is likely to lie at a fraction that is far simpler than its neighbours.
        simple = ((a + b) / 2).limit_denominator(isqrt(floor(1 / (50 * (b - a)))) or 1)
        return simple if a < simple < b and b - a < 1 else inner_point(a, b)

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
        if (polynomial := _for_sturm(top)) and not (isinstance(a, Form) or isinstance(b, Form)):
            self.work += polynomial.degree**2 // 4
            return None if count_roots(polynomial, a, b) else below * sign_at(polynomial, inside)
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
        crosses = (left or 0) * (right or 0) < 0
        if crosses or left is right is None or order == ORDER or len(top.top) > TERMS:
            return None
        if order and 0 not in ends and not self.ends_in_polynomial:  # its derivatives only grow
            if left and right and all(self.limit(x, end) for x in self.guards for end in (a, b)):
                return self._by_taylor(form, a, b, inside)
            if order > _TAYLOR or len(top.top) > _SHORT:
                return None
        slope = self.sign_between(derivative(form, self.name), a, b, inside, order + 1)
        if slope == 0:
            return self.limit(form, inside)
        if slope and (left in (0, slope) or right in (0, -slope)):
            return slope if left in (0, slope) else -slope
        return self._by_taylor(form, a, b, inside) if left and right else None

    def _by_taylor(self, form: Form, a: Place, b: Place, middle: Fraction) -> int | None:
        """Taylor's theorem is not misled, as plain bounds are, by terms that all but cancel."""
        if not (isinstance(a, Fraction) and isinstance(b, Fraction)):
            return None
        precision, chain = self.precision, [form]
        while len(chain) <= _TAYLOR and len(chain[-1].top) <= _SHORT:
            chain.append(derivative(chain[-1], self.name))
        step = precision.rational(a - middle)[0], precision.rational(b - middle)[1]
        found = self._enclosed(chain.pop(), a, b)
        while chain:
            rise = precision.product(
                precision.product(found, step), precision.rational(Fraction(1, len(chain)))
            )
            found = precision.sum(self._enclosed(chain.pop(), middle, middle), rise)
        return min(signs) if len(signs := signs_in(found)) == 1 else None

    def _limit_of_top(self, top: Form, end: Place, below: int) -> int | None:
        above = None if end is None else self.limit(top, end)
        return above and above * below

    def _bounded(self, form: Form, a: Place, b: Place) -> Signs:
        return signs_in(self._enclosed(form, a, b))

    def _enclose(self, form: Form, a: Place, b: Place) -> Bounds:
        self.work += len(form.top) + len(form.bottom)
        lower, upper = (
            WHOLE_LINE if end is None else self.precision.enclose(Form.of(end)) for end in (a, b)
        )
        # A little wider, so that at a point these are bounds on the limit.
        box = self.precision.down.next_minus(lower[0]), self.precision.up.next_plus(upper[1])
        return self.precision.enclose(steadied(form), {self.name: box})

    def _limit(self, form: Form, point: Fraction | Form) -> int | None:
        """The sign of its limit at a point."""
        if len(signs := self._bounded(form, point, point)) == 1:
            return min(signs)
        with suppress(ArithmeticError, InputError, Undecided):
            found = Substitution(self.name, Form.of(point)).limit(form)
            return constants.sign_of(found, EXACT_DIGITS)
        return None

    def _far_out(self, a: End, b: End) -> int | None:
        """Out to infinity, as a function of 1/t."""
        end = a if b is None and (a or 0) > 0 else b if a is None and (b or 0) < 0 else None
        if end is None:
            return None
        (low, high), inverse = sorted([Fraction(0), 1 / end]), ONE / Form.of(Atom.named(self.name))
        inside = inner_point(low, high)
        with suppress(ArithmeticError, InputError, Undecided):
            turned = Substitution(self.name, inverse, lambda x: self._has(x, inside) > 0)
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
        for point in solutions(slope):
            sides = {self._has_constant(point - a), self._has_constant(-point + b)}
            if sides == {1} and self.limit(self.form, point) == 0:
                parts: list[tuple[Place, Place]] = [(a, point), (point, b)]
                signs = {self.sign_between(self.form, *part, inner_point(a, b)) for part in parts}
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


@lru_cache(maxsize=256)
def _for_sturm(form: Form) -> Polynomial | None:
    if [atom.kind for atom in form.atoms] != ["parameter"]:
        return None
    found = Polynomial({(int(x[0][1]) if x else 0,): size for x, size in form.top.items()})
    bits = max(map(abs, form.top.values())).bit_length()
    return found if found.total_degree() ** 2 * bits <= _STURM_SIZE else None


def _has_log(form: Form) -> bool:
    return any(atom.kind == "log" and atom.parameters for atom in form.atoms)


def _by_exponentials(form: Form) -> dict[Monomial, Terms]:
    """Dividing by one of these and differentiating lowers the degree of its coefficient."""
    return grouped(form.top, lambda atom: atom.kind != "exp" or not atom.parameters)


def inner_point(a: End, b: End) -> Fraction:
    """A short decimal in the middle half, or on the way to an infinite end."""
    if a is None or b is None:
        end, way = (a, 1) if a is not None else (b or Fraction(0), -1)
        return Fraction(0) if a is b or end * way < 0 else way * Fraction(floor(abs(end)) * 10 or 1)
    unit = Fraction(10) ** len(str(floor(b - a)))
    while abs((middle := round((a + b) / 2 / unit) * unit) - (a + b) / 2) > (b - a) / 4:
        unit /= 10
    return middle

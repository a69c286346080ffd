"""Proved bounds on a form, by interval arithmetic in decimals that are rounded outward.

`decimal` rounds ln, exp and sqrt correctly, so the truth lies between its answer's two neighbours.
Python's operators would round as the caller's context says, so only a context's methods are used.
"""

from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache, lru_cache, reduce

from blackwell_exact.kernel.rational_functions import Signs
from blackwell_exact.kernel.reals.forms import (
    Atom,
    Form,
    Monomial,
    Power,
    Terms,
    collected,
    grouped,
    shared_factor,
    times,
    without,
)

Bounds = tuple[Decimal, Decimal]  # the lower may be minus infinity, and the upper infinity
Box = Mapping[str, Bounds]
_ZERO, _ONE, _INFINITY = Decimal(0), Decimal(1), Decimal("Infinity")
WHOLE_LINE: Bounds = (_INFINITY.copy_negate(), _INFINITY)
_LEAST_XLOG = Decimal("-0.36787944117144233")  # just below -1/e
_TURN = Decimal("0.3678"), Decimal("0.3679")  # x log x is least between these


def signs_in(bounds: Bounds) -> Signs:
    lower, upper = bounds
    return frozenset(range((lower > 0) - (lower < 0), (upper > 0) - (upper < 0) + 1))


@cache
def _context(digits: int, rounding: str) -> Context:
    return Context(digits, rounding, Emin=-999_999, Emax=999_999, clamp=0, traps=[])


@lru_cache(maxsize=1 << 14)
def _around(function: str, x: Decimal, digits: int) -> Bounds:
    context = _context(digits, ROUND_FLOOR)
    found: Decimal = getattr(context, function)(x)
    if x == (1 if function == "ln" else 0):
        return found, found
    return context.next_minus(found), context.next_plus(found)


class Precision:
    """Arithmetic with so many digits. It keeps the bounds of the constants that it has met."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.down, self.up = _context(digits, ROUND_FLOOR), _context(digits, ROUND_CEILING)
        self._constants: dict[tuple[Atom, Power], Bounds] = {}

    def rational(self, x: Power) -> Bounds:
        top, bottom = Decimal(x.numerator), Decimal(x.denominator)
        return self.down.divide(top, bottom), self.up.divide(top, bottom)

    def nearest(self, x: Decimal) -> Decimal:
        return _context(self.digits, ROUND_HALF_EVEN).plus(x)

    def sum(self, x: Bounds, y: Bounds) -> Bounds:
        return self.down.add(x[0], y[0]), self.up.add(x[1], y[1])

    def product(self, x: Bounds, y: Bounds) -> Bounds:
        """The numbers themselves are finite, so 0 times an infinite bound is 0."""
        (a, b), (c, d) = (x, y) if y[0] >= 0 else (y, x)
        down, up = self.down.multiply, self.up.multiply
        if c >= 0:
            lower, upper = c if a >= 0 else d, d if b >= 0 else c
            return a and lower and down(a, lower), b and upper and up(b, upper)
        pairs = [(a, c), (a, d), (b, c), (b, d)]
        lowest = min([s and t and down(s, t) for s, t in pairs])
        return lowest, max([s and t and up(s, t) for s, t in pairs])

    def _inverse(self, x: Bounds) -> Bounds:
        """The number itself is not zero."""
        lower, upper = x
        if lower < 0 < upper or lower == upper == 0:
            return WHOLE_LINE
        least = self.down.divide(_ONE, upper) if upper else WHOLE_LINE[0]
        return least, self.up.divide(_ONE, lower) if lower else _INFINITY

    def _size(self, x: Bounds) -> Bounds:
        return max(x[0], x[1].copy_negate(), _ZERO), max(x[1], x[0].copy_negate())

    def _power(self, x: Bounds, exponent: int) -> Bounds:
        if exponent == 1:
            return x
        half = self._power(self._size(x), exponent // 2)
        square = self.product(half, half)
        return self.product(square, x) if exponent % 2 else square

    def _log(self, x: Bounds) -> Bounds:
        """The number itself is positive."""
        if x[1] <= 0:
            return WHOLE_LINE
        lower = _around("ln", x[0], self.digits)[0] if x[0] > 0 else WHOLE_LINE[0]
        return lower, _around("ln", x[1], self.digits)[1]

    def _exp(self, x: Bounds) -> Bounds:
        lower = max(_around("exp", x[0], self.digits)[0], _ZERO)
        return lower, _around("exp", x[1], self.digits)[1]

    def _xlog(self, x: Bounds) -> Bounds:
        """x log x falls from 0 to -1/e, and then rises."""
        ends = [
            self.product((end, end), self._log((end, end))) if end > 0 else (_ZERO, _ZERO)
            for end in x
        ]
        if x[0] > _TURN[1]:
            return ends[0][0], ends[1][1]
        return ends[1][0] if x[1] < _TURN[0] else _LEAST_XLOG, max(ends[0][1], ends[1][1])

    def _atom(self, atom: Atom, power: Power, box: Box) -> Bounds:
        if atom.kind == "parameter":
            return self._power(box[atom], int(power))
        if atom.kind == "bounded":
            lower, upper = map(self.enclose, atom.argument(max(self.digits // 4, 1)))
            return self._power((lower[0], upper[1]), int(power))
        inside = self.enclose(atom.argument, box)
        if atom.kind == "root" and power * 2 == 1:
            ends = [_around("sqrt", max(end, _ZERO), self.digits) for end in inside]
            return max(ends[0][0], _ZERO), ends[1][1]
        if atom.kind in ("exp", "root"):
            exponent = inside if atom.kind == "exp" else self._log(inside)
            return self._exp(self.product(exponent, self.rational(power)))
        function = {"log": self._log, "xlog": self._xlog, "abs": self._size}[atom.kind]
        return self._power(function(inside), int(power))

    def enclose(self, form: Form, box: Box | None = None) -> Bounds:
        """Bounds that hold at each point of the box at which the form is in use."""
        varying: dict[tuple[Atom, Power], Bounds] = {}

        def scaled(factor: Bounds, monomial: Monomial) -> Bounds:
            for pair in monomial:
                known = varying if pair[0].parameters else self._constants
                if pair not in known:
                    known[pair] = self._atom(*pair, box or {})
                factor = self.product(factor, known[pair])
            return factor

        def polynomial(groups: dict[Monomial, Terms]) -> Bounds:
            found = _ZERO, _ZERO
            for outer, terms in groups.items():
                parts = [scaled((Decimal(size),) * 2, inner) for inner, size in terms.items()]
                found = self.sum(found, scaled(reduce(self.sum, parts), outer))
            return found

        top, bottom = map(polynomial, form.by_varying_atoms)
        return top if bottom == (_ONE, _ONE) else self.product(top, self._inverse(bottom))


@lru_cache(maxsize=512)
def steadied(form: Form) -> Form:
    """The same number, with x log x as one atom, so that its bounds are finite near x = 0."""
    terms: list[tuple[Monomial, int]] = []
    for outer, factor in grouped(form.top, lambda atom: atom.kind == "parameter").items():
        part = {outer: 1}
        for atom, power in outer:
            is_log = atom.kind == "log" and power == 1 and atom.parameters
            found = shared_factor(factor, atom.argument.top) if is_log else None
            if found and found[2] in ({(): 1}, {(): -1}):
                factor = times(found[1], found[2])
                merged = Form.of(Atom.of("xlog", atom.argument))
                part = times(without(part, ((atom, 1),)), merged.top)
        terms += times(part, factor).items()
    return Form(collected(terms), form.bottom)

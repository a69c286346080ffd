"""Real algebraic numbers whose comparisons are decided exactly, equality included.

A number is kept as the expression that made it, because minimal polynomials of sums of roots grow
too fast. FLINT's ball arithmetic encloses it. A ball that excludes 0 gives the sign; a ball inside
the gap that separates every non-zero value of the expression from 0 proves that it is 0.

The gap: write the value as a / b with algebraic integers whose conjugates are at most u and l in
size, in a field of degree at most D. If a is not 0, the product of its conjugates is a non-zero
whole number, so |a| >= u^(1 - D), and the value is at least u^(1 - D) / l in size.
"""

import itertools
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from math import comb, gcd, prod
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from flint import arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import decimal, show

PRECISION_BITS = 2**21  # the finest enclosure tried before a comparison is given up

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_EXPRESSIONS: "WeakValueDictionary[Any, Algebraic]" = WeakValueDictionary()
_SERIALS = itertools.count()

_LONGEST_SHOWN = 60


class TooClose(Undecided):
    """Two numbers agree to the precision limit, which is too little to prove them equal."""

    def __str__(self) -> str:
        return (
            "two algebraic numbers are too close to tell apart, and too complex to prove equal; "
            "use fewer features or smaller entries"
        )


class Height(NamedTuple):
    """A value is a / (whole x b), and the conjugates of a and b are at most 2^u and 2^l in size."""

    u: int
    l: int
    whole: fmpz

    def of_sum(self, other: "Height") -> "Height":
        whole = self.whole.lcm(other.whole)
        tops = [x.u + y.l + _bits(whole // x.whole) for x, y in ((self, other), (other, self))]
        return Height(max(tops) + 1, self.l + other.l, whole)

    def of_product(self, other: "Height") -> "Height":
        whole = self.whole * other.whole
        _bits(whole)  # gives up before repeated squaring fills the memory
        return Height(self.u + other.u, self.l + other.l, whole)


def _bits(whole: fmpz) -> int:
    """log2, rounded up."""
    bits = int((whole - 1).bit_length())
    if bits > PRECISION_BITS:
        raise TooClose
    return bits


class Roots(NamedTuple):
    """The sum of some real roots of an irreducible polynomial, numbered upwards from 0."""

    coefficients: tuple[int, ...]  # lowest degree first
    places: tuple[int, ...]

    def ball(self) -> arb:
        roots: Any = fmpz_poly(list(self.coefficients)).complex_roots()  # real ones first
        return sum((roots[place][0].real for place in self.places), arb(0))

    def degree(self) -> int:
        """A bound on the number of conjugates: each is the sum of as many of the roots."""
        count, chosen = len(self.coefficients) - 1, len(self.places)
        # An even polynomial's roots pair up as r and -r, and its upper half has one of each pair.
        paired = not any(self.coefficients[1::2]) and self.places == tuple(range(count // 2, count))
        return 1 << chosen if paired else comb(count, chosen)

    def height(self) -> Height:
        """The leading coefficient times a root is an algebraic integer; Fujiwara bounds roots."""
        lead, *others = (value.bit_length() for value in reversed(self.coefficients))
        root = 2 + max(0, *((bits - lead + 1) // k for k, bits in enumerate(others, 1)))
        return Height(
            lead + root + len(self.places).bit_length(), 0, fmpz(abs(self.coefficients[-1]))
        )


def _binary(symbol: str, swap: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Algebraic", other: Any) -> Any:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        return _combine(symbol, *(self, algebraic(other))[:: -1 if swap else 1])

    return method


def _comparison(relation: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    return lambda self, other: (
        relation((self - other).sign(), 0) if isinstance(other, _NUMBERS) else NotImplemented
    )


class Algebraic:
    """Supports + - * /, whole powers, abs, `sqrt` and comparisons. Make one with `algebraic`."""

    is_Rational = False  # as sympy's numbers say; the claim language knows both by it

    def __init__(self, symbol: str, parts: tuple[Any, ...]) -> None:
        self.symbol, self.parts, self.serial = symbol, parts, next(_SERIALS)
        self._sign: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A serial means nothing in another process. The parts have their new ones already."""
        vars(self).update(state, serial=next(_SERIALS))

    __add__, __radd__ = _binary("+"), _binary("+", swap=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", swap=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", swap=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", swap=True)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return self * self.sign()

    def __bool__(self) -> bool:
        return self.sign() != 0

    def __pow__(self, exponent: Any) -> Any:
        power = algebraic(exponent)
        if power.symbol != "rational" or power.parts[0].q > 2:
            raise InputError("an irrational number's exponent must be a multiple of 1/2")
        count, halves = int(power.parts[0].p), power.parts[0].q == 2
        limits.at_most(limits.NESTING, abs(count), "factors in a power of an irrational number")
        value = reduce(operator.mul, [self.sqrt() if halves else self] * abs(count), algebraic(1))
        return value if count >= 0 else 1 / value

    def sqrt(self) -> "Algebraic":
        if self.sign() <= 0:
            if self.sign() < 0:
                raise InputError("a negative number has no real square root")
            return algebraic(0)
        if self.symbol == "rational" and (self.parts[0].p * self.parts[0].q).is_square():
            return algebraic(self.parts[0].sqrt())
        return _expression("sqrt", self)

    def sign(self) -> int:
        if self._sign is None:
            self._sign = self._decide_sign()
        return self._sign

    def _decide_sign(self) -> int:
        if self.symbol == "rational":
            return int(self.parts[0] > 0) - int(self.parts[0] < 0)
        bits, gap = 64, None
        while bits <= PRECISION_BITS:
            ball = self.ball(bits)
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
            gap = gap or self._gap_bits()
            if gap <= PRECISION_BITS and ball.abs_upper() < arb((1, -gap)):
                return 0
            if gap > PRECISION_BITS and bits >= 2**12:
                break
            bits *= 2
        raise TooClose

    def _gap_bits(self) -> int:
        """A value other than 0 is at least 2^-bits in size."""
        steps = self.steps()
        degree = prod(step.parts[0].degree() for step in steps if step.symbol == "roots")
        degree <<= sum(step.symbol == "sqrt" for step in steps)
        u, l, whole = self.fold(_HEIGHTS)
        return int((degree - 1) * u + l + _bits(whole) + 1)

    def ball(self, bits: int) -> arb:
        with ctx.workprec(bits):
            enclosure: arb = self.fold(_BALLS)
        return enclosure

    def steps(self) -> list["Algebraic"]:
        """Each subexpression once, after its parts."""
        found, waiting = {}, [self]
        while waiting:
            step = waiting.pop()
            if step.serial not in found:
                found[step.serial] = step
                waiting += [part for part in step.parts if isinstance(part, Algebraic)]
        return [found[serial] for serial in sorted(found)]

    def fold(self, rules: Mapping[str, Callable[..., Any]]) -> Any:
        """The expression's value under a rule for each symbol."""
        values: dict[int, Any] = {}
        for step in self.steps():
            parts = [values[p.serial] if isinstance(p, Algebraic) else p for p in step.parts]
            values[step.serial] = rules[step.symbol](*parts)
        return values[self.serial]

    def nearby(self, bits: int) -> Fraction:
        """A rational that agrees with the number in about this many leading bits."""
        if not self:
            return Fraction(0)
        working = 2 * bits
        while (ball := self.ball(working)).rel_accuracy_bits() < bits:
            working *= 2
        mantissa, exponent = ball.mid().man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)

    def simplest(self) -> "Fraction | Algebraic":
        """A Fraction if the number is plainly rational, or proves equal to a short one."""
        if self.symbol == "rational":
            return Fraction(int(self.parts[0].p), int(self.parts[0].q))
        if self.symbol == "roots" or (self.symbol == "sqrt" and self.parts[0].symbol == "rational"):
            return self
        try:
            near = self.nearby(192)
            guess = near.limit_denominator(2**64)
            return guess if abs(guess - near) * 2**190 <= abs(near) and self == guess else self
        except TooClose:
            return self

    def __float__(self) -> float:
        return float(self.nearby(64))

    def __repr__(self) -> str:
        return _shown(self)


_NUMBERS = (Algebraic, int, Fraction, fmpq)
_BALLS: dict[str, Callable[..., Any]] = {
    **OPERATIONS,
    "rational": arb,
    "roots": Roots.ball,
    "sqrt": lambda ball: ball.sqrt(),
}
_HEIGHTS: dict[str, Callable[..., Height]] = {
    **dict.fromkeys("+-", Height.of_sum),
    "*": Height.of_product,
    "/": lambda x, y: Height(x.u + y.l + _bits(y.whole), x.l + y.u, x.whole),
    "rational": lambda value: Height(value.p.bit_length(), 0, value.q),
    "roots": Roots.height,
    # sqrt(a / (n b)) = sqrt(a n b) / (n b)
    "sqrt": lambda x: Height((x.u + x.l + _bits(x.whole) + 1) // 2, x.l, x.whole),
}


def algebraic(value: Algebraic | Roots | int | Fraction | fmpq) -> Algebraic:
    if isinstance(value, Algebraic):
        return value
    if isinstance(value, Roots):
        return _expression("roots", value)
    return _expression("rational", fmpq(value.numerator, value.denominator))


def _combine(symbol: str, left: Algebraic, right: Algebraic) -> Algebraic:
    if symbol == "/" and not right:
        raise InputError("division by zero")
    if left.symbol == right.symbol == "rational":
        return algebraic(OPERATIONS[symbol](left.parts[0], right.parts[0]))
    if symbol == "/" and right.symbol == "rational":
        return _combine("*", left, algebraic(1 / right.parts[0]))
    if left.symbol == "rational" and (symbol, left.parts[0]) in (("+", 0), ("*", 1)):
        return right
    if left is right and symbol == "-":
        return algebraic(0)
    if left is right and symbol == "*" and left.symbol == "sqrt":
        return algebraic(left.parts[0])
    return _expression(symbol, left, right)


def _expression(symbol: str, *parts: Any) -> Algebraic:
    """One object for each expression, so that a root used twice adds its degree once."""
    if symbol == "rational":  # FLINT's own hash is slow, and fails while Python shuts down
        key = [int(parts[0].p), int(parts[0].q)]
    else:
        key = [part.serial if isinstance(part, Algebraic) else part for part in parts]
    return _EXPRESSIONS.setdefault((symbol, *key), Algebraic(symbol, parts))


def irreducible_factors(polynomial: fmpq_poly) -> list[tuple[fmpz_poly, int]]:
    """Each factor, with a positive leading coefficient, and its multiplicity."""
    return list(polynomial.numer().factor()[1])


def root(factor: fmpz_poly, place: int) -> Algebraic:
    """A real root of an irreducible polynomial, numbered upwards from 0."""
    coefficients = factor.coeffs()
    if len(coefficients) == 2:
        return algebraic(fmpq(-coefficients[0], coefficients[1]))
    if len(coefficients) == 3:
        c, b, a = coefficients
        spread = algebraic(fmpq(b * b - 4 * a * c, 4 * a * a)).sqrt()
        return algebraic(fmpq(-b, 2 * a) + (spread if place else -spread))
    return algebraic(Roots(tuple(map(int, coefficients)), (place,)))


def positive_root_sum(polynomial: fmpq_poly) -> Algebraic:
    """The sum of the positive roots, where all roots are real. If it is rational, plainly so."""
    parts = [count * _positive_part(factor) for factor, count in irreducible_factors(polynomial)]
    return algebraic(sum(parts[1:], parts[0]) if parts else 0)


def _positive_part(factor: fmpz_poly) -> Algebraic:
    coefficients, degree = factor.coeffs(), factor.degree()
    signs = [value > 0 for value in coefficients if value]
    positive = sum(a != b for a, b in pairwise(signs))  # Descartes' rule, exact here
    if positive == 0:
        return algebraic(0)
    if positive == degree:
        return algebraic(fmpq(-coefficients[-2], coefficients[-1]))
    if positive == 1:
        return root(factor, degree - 1)
    if degree == 4 and not any(coefficients[1::2]):  # (r + s)^2 = r^2 + s^2 + 2 sqrt(r^2 s^2)
        c, _, b, _, a = coefficients
        return algebraic(fmpq(-b, a) + 2 * algebraic(fmpq(c, a)).sqrt()).sqrt()
    return algebraic(Roots(tuple(map(int, coefficients)), tuple(range(degree - positive, degree))))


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


def _shown(value: Algebraic) -> str:
    """In full if that is short, with its decimal."""
    number = value.simplest()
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


def _safe_shift(coefficients: tuple[int, ...]) -> int:
    """How often to halve the roots, so that sympy need not factor a large whole number.

    It looks among the divisors of the lower coefficients for a scale, unless the roots are small.
    """
    if gcd(*coefficients[:-1]).bit_length() < 40:
        return 0
    excess = coefficients[0].bit_length() - coefficients[-1].bit_length()
    return max(0, excess // (len(coefficients) - 1) + 1)

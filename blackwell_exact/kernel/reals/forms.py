"""Closed forms: quotients of polynomials in atoms, such as log(3), exp(1), sqrt(2) or a parameter.

Only true identities are used here, so a form that cancels is zero. One that does not may be zero
too: bounds must tell. Wherever a form is used, its bottom is not zero, and the arguments of its
logarithms and roots are positive.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor, gcd, lcm
from typing import Any, Literal, Self

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.meter import longest, spend
from blackwell_exact.kernel.numbers import as_text, common_multiple
from blackwell_exact.kernel.polynomials import DEGREE, Polynomial

TERM_PAIRS = 250_000  # in one product
ATOM_CHARACTERS = 500_000
_GCD_ATOMS = 6
_CONJUGATED_ROOTS = 3

Kind = Literal["parameter", "log", "exp", "root", "abs", "bounded", "xlog"]


class Atom(str):
    """It is known by its text. Only `exp` and `root` take fractional powers, a root's below 1.

    A `bounded` number's argument gives its bounds. `xlog` is x log(x), and serves only in bounds.
    """

    kind: Kind
    argument: Any
    parameters: frozenset[str]
    is_bounded: bool

    @classmethod
    def of(cls, kind: Kind, argument: "Form") -> Self:
        limits.at_most(ATOM_CHARACTERS, len(argument.text), f"characters inside one {kind}")
        atom = cls(f"{kind}({argument.text})")
        atom.kind, atom.argument = kind, argument
        atom.parameters, atom.is_bounded = argument.parameters, argument.is_bounded
        return atom

    @classmethod
    def named(cls, name: str, within: Callable[[int], Any] | None = None) -> Self:
        atom = cls(name)
        atom.kind, atom.argument = "bounded" if within else "parameter", within
        atom.parameters, atom.is_bounded = frozenset(() if within else [name]), bool(within)
        return atom

    @property
    def is_positive(self) -> bool:
        return self.kind in ("exp", "root") or (self.kind == "log" and self.argument.is_rational)

    def power_text(self, power: "Power") -> str:
        if self.kind == "exp":
            return f"exp({(self.argument * power).text})"
        if self.kind == "root":
            base = self.argument.text
            return f"sqrt({base})" if power * 2 == 1 else f"({base})**({power})"
        return f"{self}**{power}" if power != 1 else str(self)


Power = int | Fraction
Monomial = tuple[tuple[Atom, Power], ...]  # atoms in rising order, with positive powers
Terms = dict[Monomial, int]
UNIT: Terms = {(): 1}


class Form:
    """top / bottom, with + - * / and whole powers. Equal text is equal value."""

    def __init__(self, top: Terms, bottom: Terms = UNIT) -> None:
        self.top, self.bottom = top, bottom

    @classmethod
    def of(cls, value: "Form | Atom | Power", power: Power = 1) -> "Form":
        if isinstance(value, Form):
            return value
        if isinstance(value, Atom):
            return cls({((value, power),): 1}) if power >= 0 else ONE / cls.of(value, -power)
        return cls({(): value.numerator} if value else {}, {(): value.denominator})

    @cached_property
    def atoms(self) -> list[Atom]:
        return atoms_in(self.top, self.bottom)

    @cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset().union(*[atom.parameters for atom in self.atoms])

    @cached_property
    def is_bounded(self) -> bool:
        return any(atom.is_bounded for atom in self.atoms)

    @cached_property
    def by_varying_atoms(self) -> tuple[dict[Monomial, Terms], ...]:
        """Top and bottom, as each product of varying logarithms and the like times a polynomial."""
        parts = self.top, self.bottom
        if not self.parameters:
            return tuple([{(): terms} if terms else {} for terms in parts])
        return tuple(
            [grouped(x, lambda a: a.kind == "parameter" or not a.parameters) for x in parts]
        )

    @property
    def is_rational(self) -> bool:
        return not self.atoms

    @property
    def rational(self) -> Fraction:
        return Fraction(self.top.get((), 0), self.bottom[()])

    @cached_property
    def text(self) -> str:
        top, bottom = _text(self.top), _text(self.bottom)
        if bottom == "1":
            return top
        is_single = len(self.bottom) == 1 and all(
            len(monomial) + (size != 1) == 1 for monomial, size in self.bottom.items()
        )
        top = f"({top})" if len(self.top) > 1 else top
        return f"{top}/{bottom}" if is_single else f"{top}/({bottom})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and self.top == other.top and self.bottom == other.bottom

    def __hash__(self) -> int:
        return hash(self.text)

    def __add__(self, other: "Form | Power") -> "Form":
        return total([self, Form.of(other)])

    def __neg__(self) -> "Form":
        return Form(_scaled(self.top, -1), self.bottom)

    def __sub__(self, other: "Form | Power") -> "Form":
        return self + -other

    def __mul__(self, other: "Form | Power") -> "Form":
        other = Form.of(other)
        return quotient(times(self.top, other.top), times(self.bottom, other.bottom))

    def __truediv__(self, other: "Form | Power") -> "Form":
        other = Form.of(other)
        return self * Form(other.bottom, other.top)

    def __pow__(self, exponent: int) -> "Form":
        bits = max(map(abs, [*self.top.values(), *self.bottom.values()])).bit_length() - 1
        limits.at_most(limits.CERTIFICATE_DIGITS, abs(exponent) * bits * 3 // 10, "digits")
        power = self if exponent else ONE
        for bit in f"{abs(exponent):b}"[1:]:
            power = power * power * self if bit == "1" else power * power
        return power if exponent >= 0 else ONE / power


ZERO, ONE = Form({}), Form(UNIT)


def atoms_in(*polynomials: Terms) -> list[Atom]:
    return sorted({atom for terms in polynomials for monomial in terms for atom, _ in monomial})


def _text(terms: Terms) -> str:
    text = ""
    for monomial, size in sorted(terms.items(), key=lambda term: (term[1] < 0, term[0])):
        factors = [atom.power_text(power) for atom, power in monomial]
        factors = [as_text(abs(size))] * (abs(size) != 1 or not factors) + factors
        text += ((" - " if size < 0 else " + ") if text else "-" * (size < 0)) + "*".join(factors)
    return text or "0"


def collected(terms: Iterable[tuple[Monomial, int]]) -> Terms:
    sums: Terms = {}
    for monomial, size in terms:
        sums[monomial] = sums.get(monomial, 0) + size
    spend(len(sums))
    return {monomial: size for monomial, size in sums.items() if size}


def _scaled(terms: Terms, factor: int) -> Terms:
    return terms if factor == 1 else {monomial: size * factor for monomial, size in terms.items()}


def times(first: Terms, second: Terms) -> Terms:
    spend(len(first) * len(second), longest(first.values()), longest(second.values()))
    for own, other in ((first, second), (second, first)):
        if len(own) == 1 and () in own:
            return _scaled(other, own[()])
    limits.at_most(TERM_PAIRS, len(first) * len(second), "terms in a product of real numbers")
    spend(20 * len(first) * len(second))
    return collected(
        (monomial, a * b * size)
        for x, a in first.items()
        for y, b in second.items()
        for monomial, size in _product(x, y).items()
    )


def _product(first: Monomial, second: Monomial) -> Terms:
    """A whole power of a root is its base, which may have many terms."""
    powers, bases = dict(first), []
    for atom, power in second:
        powers[atom] = powers.get(atom, 0) + power
        if atom.kind == "root" and powers[atom] >= 1:
            powers[atom] -= 1
            bases.append(atom.argument.top)
    found = {tuple(sorted([pair for pair in powers.items() if pair[1]])): 1}
    for base in bases:
        found = times(found, base)
    return found


def total(forms: Iterable[Form]) -> Form:
    """The sum. Those whose bottoms differ only by a whole factor are added in one step."""
    groups: dict[frozenset[tuple[Monomial, int]], list[tuple[Terms, int]]] = {}
    for form in forms:
        content = gcd(*form.bottom.values())
        shape = frozenset([(monomial, size // content) for monomial, size in form.bottom.items()])
        groups.setdefault(shape, []).append((form.top, content))
    found = ZERO
    for shape, parts in groups.items():
        common = common_multiple([content for _, content in parts])
        top = collected(term for own, c in parts for term in _scaled(own, common // c).items())
        bottom = _scaled(dict(sorted(shape)), common)
        if found.top:
            _, own, other = shared_factor(found.bottom, bottom) or (UNIT, found.bottom, bottom)
            top = collected([*times(found.top, other).items(), *times(top, own).items()])
            bottom = times(found.bottom, other)
        found = quotient(top, bottom)
    return found


def quotient(top: Terms, bottom: Terms) -> Form:
    """In lowest terms, as far as that is cheap to see."""
    if not top:
        return ZERO
    if not bottom:
        raise ZeroDivisionError("division by zero")
    if any(bottom):
        top, bottom = _with_rational_bottom(top, bottom)
        if shared := common_monomial([*bottom, *top]):
            top, bottom = without(top, shared), without(bottom, shared)
        if len(top) > 1 < len(bottom) and (found := shared_factor(top, bottom)):
            _, top, bottom = found
    content = gcd(*bottom.values(), *top.values()) * (1 if bottom[max(bottom)] > 0 else -1)
    if content != 1:
        top, bottom = ({x: size // content for x, size in each.items()} for each in (top, bottom))
    digits = longest([*top.values(), *bottom.values()]) * 3 // 10
    limits.at_most(limits.CERTIFICATE_DIGITS, digits, "digits in a number")
    return Form(top, bottom)


def _with_rational_bottom(top: Terms, bottom: Terms) -> tuple[Terms, Terms]:
    """Multiply by conjugates. They are not zero if they turn the bottom into a rational."""
    roots = atoms_in(bottom)
    are_surds = all(atom.kind == "root" and atom.argument.is_rational for atom in roots)
    if not are_surds or len(roots) > _CONJUGATED_ROOTS:
        return top, bottom
    above, below = top, bottom
    for root in roots:
        conjugate = {x: -size if root in dict(x) else size for x, size in below.items()}
        above, below = times(above, conjugate), times(below, conjugate)
    return (above, below) if list(below) == [()] else (top, bottom)


def common_monomial(monomials: Iterable[Monomial]) -> Monomial:
    first, *others = monomials
    for powers in map(dict, others):
        first = tuple([(atom, min(own, powers[atom])) for atom, own in first if atom in powers])
        if not first:
            break
    return first


def without(terms: Terms, factor: Monomial) -> Terms:
    less = dict(factor)
    return {
        tuple([(atom, left) for atom, power in x if (left := power - less.get(atom, 0))]): size
        for x, size in terms.items()
    }


def grouped(terms: Terms, is_inner: Callable[[Atom], object]) -> dict[Monomial, Terms]:
    """For each monomial in the other atoms, its coefficient: a polynomial in the inner ones."""
    groups: dict[Monomial, Terms] = {}
    for monomial, size in terms.items():
        inner = tuple([pair for pair in monomial if is_inner(pair[0])])
        outer = tuple([pair for pair in monomial if pair not in inner])
        groups.setdefault(outer, {})[inner] = size
    return groups


def shared_factor(first: Terms, second: Terms) -> tuple[Terms, Terms, Terms] | None:
    """A common factor that is not a whole number, and what it leaves of each."""
    atoms = atoms_in(second)
    if not 0 < len(atoms) <= _GCD_ATOMS:
        return None
    groups = grouped(first, atoms.__contains__)
    parts = [dict(monomial) for terms in (second, *groups.values()) for monomial in terms]
    steps = [lcm(*[part.get(atom, 0).denominator for part in parts]) for atom in atoms]
    if any(part.get(atom, 0) * step > DEGREE for part in parts for atom, step in zip(atoms, steps)):
        return None

    def dense(terms: Terms) -> Polynomial:
        rows = [([dict(x).get(atom, 0) for atom in atoms], size) for x, size in terms.items()]
        return Polynomial({tuple([int(a * b) for a, b in zip(x, steps)]): c for x, c in rows})

    def sparse(polynomial: Polynomial, outer: Monomial = ()) -> Iterator[tuple[Monomial, int]]:
        for powers, size in polynomial.terms.items():
            inner = [(atom, _ratio(n, step)) for atom, n, step in zip(atoms, powers, steps) if n]
            yield tuple(sorted([*inner, *outer])), size

    factor = whole = dense(second)
    for terms in groups.values():
        factor = factor.gcd(dense(terms))
        if factor.is_constant():
            return None
    rest = [term for outer, own in groups.items() for term in sparse(dense(own) / factor, outer)]
    return dict(sparse(factor)), dict(rest), dict(sparse(whole / factor))


def _ratio(top: int, bottom: int) -> Power:
    return Fraction(top, bottom) if top % bottom else top // bottom


def raised(base: Form, power: Fraction) -> Form:
    """A rational power of the argument of a logarithm or a root."""
    whole = floor(power)
    rest = ONE if power == whole else Form.of(Atom.of("root", base), power - whole)
    return base**whole * rest if whole else rest


def substituted(terms: Terms, image: Callable[[Atom, Power], Form]) -> Form:
    """The polynomial with each power of an atom replaced by its image."""
    known = lru_cache(maxsize=None)(image)
    products = []
    for monomial, size in terms.items():
        product = Form({(): size})
        for atom, power in monomial:
            product *= known(atom, power)
        products.append(product)
    return total(products)


@lru_cache(maxsize=512)
def derivative(form: Form, name: str) -> Form:
    """Valid wherever the atoms' arguments are defined and, but for exp's, not zero."""
    if name not in form.parameters:
        return ZERO
    top, bottom = (total(_slopes(terms, name)) for terms in (form.top, form.bottom))
    return (top - form * bottom) / Form(form.bottom)


def _slopes(terms: Terms, name: str) -> Iterator[Form]:
    for atom in (atom for atom in atoms_in(terms) if name in atom.parameters):
        powers = {monomial: dict(monomial).get(atom, 0) for monomial in terms}
        weighted = total(Form({x: terms[x]}) * power for x, power in powers.items() if power)
        if atom.kind == "parameter":
            yield weighted / Form.of(atom)
        elif atom.kind == "exp":
            yield weighted * derivative(atom.argument, name)
        else:
            rate = derivative(atom.argument, name) / atom.argument
            yield (weighted / Form.of(atom) if atom.kind == "log" else weighted) * rate

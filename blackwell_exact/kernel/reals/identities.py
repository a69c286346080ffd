"""The laws of logarithms and exponentials, applied so that equal numbers have equal forms.

Logarithms of pairwise coprime whole numbers are independent over the rationals (and, by Baker's
theorem, over the algebraic numbers). So a sum of them that does not cancel is not zero.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from math import gcd, isqrt, prod

from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.reals.forms import (
    ONE,
    UNIT,
    Atom,
    Form,
    Monomial,
    Power,
    Terms,
    collected,
    common_monomial,
    quotient,
    raised,
    shared_factor,
    substituted,
    total,
    without,
)

FACTORED_NUMBERS = 5_000
FACTORED_POLYNOMIALS = 60
_PRIMES = [n for n in range(2, 100) if all(n % d for d in range(2, n))]
_PRIMORIAL = prod(_PRIMES)

IsPositive = Callable[[Form], bool]  # asked only of what is known not to be zero


def divided_out(number: int, factor: int) -> tuple[int, int]:
    """What is left, and how many times the factor went in."""
    if number % factor:
        return number, 0
    rest, count = divided_out(number // factor, factor * factor)
    return (rest, 2 * count + 1) if rest % factor else (rest // factor, 2 * count + 2)


def _factors(number: int, known: Iterable[int]) -> Iterator[tuple[int, int]]:
    for factor in known:
        if number % factor == 0:
            number, count = divided_out(number, factor)
            yield factor, count
    count = 1
    while number > 1 and isqrt(number) ** 2 == number:
        number, count = isqrt(number), 2 * count
    yield from [(number, count)] * (number > 1)


@lru_cache(maxsize=1 << 14)
def _log_of_whole(number: int) -> tuple[tuple[Monomial, int], ...]:
    small = gcd(number, _PRIMORIAL)
    factors = _factors(number, [prime for prime in _PRIMES if small % prime == 0])
    return tuple([(_log_atom(factor), count) for factor, count in factors])


@lru_cache(maxsize=1 << 14)
def _log_atom(number: int) -> Monomial:
    return ((Atom.of("log", Form.of(number)), 1),)


def log_of_rationals(pairs: Iterable[tuple[Power, Power]]) -> Form:
    """The sum of weight x log(number), for positive numbers."""
    given = list(pairs)
    weights, common = common_denominator([weight for weight, _ in given])
    shares: dict[int, int] = {}
    for weight, (_, number) in zip(weights, given):
        shares[number.numerator] = shares.get(number.numerator, 0) + weight
        shares[number.denominator] = shares.get(number.denominator, 0) - weight
    for number in shares:
        spend(50, number.bit_length(), number.bit_length())
    terms = ((x, count * share) for n, share in shares.items() for x, count in _log_of_whole(n))
    return quotient(collected(terms), {(): common})


def log(form: Form, is_positive: IsPositive) -> Form:
    """The logarithm of its absolute value."""
    return _log_of_size(form.top, is_positive) - _log_of_size(form.bottom, is_positive)


def _log_of_size(terms: Terms, is_positive: IsPositive) -> Form:
    def whole(factor: Form) -> Form:
        return Form.of(Atom.of("log", factor if is_positive(factor) else -factor))

    content, shared = gcd(*terms.values()), common_monomial(terms)
    parts = [log_of_rationals([(1, content)])]
    for atom, power in shared:
        if atom.kind == "root":
            parts.append(Form.of(Atom.of("log", atom.argument)) * power)
        else:
            parts.append((atom.argument if atom.kind == "exp" else whole(Form.of(atom))) * power)
    if len(terms) > 1:
        parts.append(whole(quotient(without(terms, shared), {(): content})))
    return total(parts)


def exp(form: Form) -> Form:
    """A product with a factor for each term. A multiple of a logarithm gives a power."""
    product, is_plain = ONE, list(form.bottom) == [()]
    for monomial, size in form.top.items():
        if len(monomial) == 1 == monomial[0][1] and monomial[0][0].kind == "log" and is_plain:
            product *= raised(monomial[0][0].argument, Fraction(size, form.bottom[()]))
            continue
        term = quotient({monomial: size}, form.bottom)
        power = Fraction(next(iter(term.top.values())), gcd(*term.bottom.values()))
        unit = term / power
        if [atom.kind for atom in unit.atoms] == ["log"] and unit == Form.of(unit.atoms[0]):
            product *= raised(unit.atoms[0].argument, power)
        else:
            product *= Form.of(Atom.of("exp", unit), power)
    return product


def refined(form: Form, is_positive: IsPositive) -> Form:
    """The top, written again over logarithms and roots of numbers with no common factor."""
    form = Form(form.top)
    wholes = {base.top[()] for base in _bases(form) if base.is_rational} - set(_PRIMES)
    if 1 < len(wholes) <= FACTORED_NUMBERS:
        spend(len(wholes) ** 2)
        basis = coprime(wholes)
        logs = {
            Form.of(n): log_of_rationals((count, x) for x, count in _factors(n, basis))
            for n in wholes - set(basis)
        }
        form = _with_logs(form, logs)
    while len(bases := [x for x in _bases(form) if x.atoms]) <= FACTORED_POLYNOMIALS:
        splits = next(filter(None, (_split(*pair) for pair in combinations(bases, 2))), None)
        if not splits:
            break
        logs = {base: total(log(x, is_positive) for x in parts) for base, parts in splits.items()}
        form = _with_logs(form, logs)
    return form


def _bases(form: Form) -> list[Form]:
    return list(dict.fromkeys([x.argument for x in form.atoms if x.kind in ("log", "root")]))


@lru_cache(maxsize=4096)
def _split(first: Form, second: Form) -> dict[Form, tuple[Form, Form]]:
    found = shared_factor(first.top, second.top)
    if not found:
        return {}
    factor, own, other = map(Form, found)
    return {first: (factor, own), second: (factor, other)}


def _with_logs(form: Form, logs: dict[Form, Form]) -> Form:
    def image(atom: Atom, power: Power) -> Form:
        if atom.kind not in ("log", "root") or atom.argument not in logs:
            return Form.of(atom, power)
        found = logs[atom.argument]
        return found ** int(power) if atom.kind == "log" else exp(found * power)

    return Form(substituted(form.top, image).top, UNIT) if logs else form


def coprime(numbers: Iterable[int]) -> list[int]:
    """Pairwise coprime numbers above 1, of whose powers each given number is a product."""
    factors: list[int] = []
    waiting = sorted(numbers, reverse=True)
    while waiting:
        number = waiting.pop()
        for index, factor in enumerate(factors):
            number, _ = divided_out(number, factor)
            if number == 1:
                break
            if (common := gcd(number, factor)) > 1:
                waiting += [factors.pop(index) // common, number // common, common]
                break
        else:
            factors += [number] * (number > 1)
    return factors

"""Comparisons of forms with zero, over a domain of parameters.

Each is brought down to comparisons of polynomials, which the domain answers as it does any others.
"""

from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from itertools import groupby
from math import gcd, prod
from typing import Any

from blackwell_exact.kernel.errors import Undecided
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rational_functions import NEGATIVE, POSITIVE, Domain, Signs
from blackwell_exact.kernel.reals import constants
from blackwell_exact.kernel.reals.curves import stretches, without_positive_factor
from blackwell_exact.kernel.reals.forms import (
    ONE,
    Atom,
    Form,
    Terms,
    common_monomial,
    grouped,
    shared_factor,
    without,
)
from blackwell_exact.kernel.reals.identities import log, refined
from blackwell_exact.kernel.reals.substitution import Substitution

# The characters and the factors in a product that stands for a sum of logarithms.
_PRODUCT_SIZE, _FACTORS = 1_000, 6

# Asked where a comparison has no known answer on the whole domain. It may take both as cases.
BY_CASES: ContextVar[Callable[[Form, Signs], bool] | None] = ContextVar("by_cases", default=None)


def is_algebraic(form: Form) -> bool:
    """Is it a rational function of the parameters?"""
    return all(atom.kind == "parameter" for atom in form.atoms)


def as_polynomial(terms: Terms, domain: Domain) -> Any:
    rows = [(dict[str, Any](monomial), size) for monomial, size in terms.items()]
    return domain.polynomial({tuple([x.get(name, 0) for name in domain.names]): c for x, c in rows})


def as_terms(polynomial: Any, domain: Domain) -> Terms:
    atoms = list(map(Atom.named, domain.names))
    return {
        tuple(sorted([(atom, int(n)) for atom, n in zip(atoms, powers) if n])): int(size)
        for powers, size in polynomial.to_dict().items()
    }


def sign_of(domain: Domain | None, form: Form) -> int:
    return 1 if is_positive(domain, form) else -has_sign(domain, form, NEGATIVE)


def is_positive(domain: Domain | None, form: Form) -> bool:
    return has_sign(domain, form, POSITIVE)


def has_sign(domain: Domain | None, form: Form, wanted: Signs) -> bool:
    if domain is None or not form.parameters:
        return constants.has_sign(form, wanted)
    if is_algebraic(form):
        top, bottom = (as_polynomial(terms, domain) for terms in (form.top, form.bottom))
        return domain.has_sign(top, bottom, wanted)
    below = 1 if is_positive(domain, Form(form.bottom)) else -1
    top = without_positive_factor(refined(form, partial(is_positive, domain)).top) * below
    if (sign := constants.plain_sign(top)) is not None:
        return sign in wanted
    if not top.parameters or is_algebraic(top):
        return has_sign(domain, top, wanted)
    if parts := _factors(top):
        sign = sign_of(domain, parts[0])
        return has_sign(domain, parts[1] * sign, wanted)
    if simpler := _with_logs_undone(top) or _with_exps_undone(top, domain):
        return has_sign(domain, simpler, wanted)
    roots = [atom for atom in top.atoms if atom.kind != "parameter"]
    if all(atom.kind == "root" and is_algebraic(atom.argument) for atom in roots):
        sign = constants.by_squaring(top, partial(sign_of, domain))
        if sign is not None:
            return sign in wanted
    return _by_bounds(domain, top, wanted)


def _factors(form: Form) -> tuple[Form, Form] | None:
    """An atom that is in every term, or else a polynomial in the parameters that divides it."""
    shared = common_monomial(form.top)[:1]
    if shared and form.top.keys() != {((shared[0][0], 1),)}:
        atom = shared[0][0]
        return Form.of(atom), Form(without(form.top, ((atom, 1),)))
    factor, *others = grouped(form.top, lambda atom: atom.kind == "parameter").values()
    for terms in others:
        factor = (shared_factor(terms, factor) or [ONE.top])[0]
    found = shared_factor(form.top, factor)
    return found and (Form(found[0]), Form(found[1]))


def _with_logs_undone(form: Form) -> Form | None:
    """A sum of whole multiples of logarithms has the sign of a product less 1."""
    if not all(len(x) == 1 and x[0][0].kind == "log" and x[0][1] == 1 for x in form.top):
        return None
    content = gcd(*form.top.values())
    powers = [(atom.argument, size // content) for ((atom, _),), size in form.top.items()]
    size = sum([len(base.text) * abs(power) for base, power in powers])
    if size > _PRODUCT_SIZE or sum([abs(n) for base, n in powers if base.atoms]) > _FACTORS:
        return None
    above, below = (
        prod([base ** abs(power) for base, power in powers if power * side > 0], start=ONE)
        for side in (1, -1)
    )
    return above - below


def _with_exps_undone(form: Form, domain: Domain) -> Form | None:
    """One positive product less another has the sign of the difference of their logarithms."""
    kinds = {atom.kind for atom in form.atoms}
    if len(form.top) != 2 or "exp" not in kinds or not kinds <= {"exp", "root"}:
        return None
    below, above = (Form({x: form.top[x]}) for x in sorted(form.top, key=form.top.__getitem__))
    return log(above / below, partial(is_positive, domain))


def _by_bounds(domain: Domain, form: Form, wanted: Signs) -> bool:
    reason = "it compares logarithms or exponentials of several parameters"
    if len(form.parameters) == 1:
        name, point = min(form.parameters), domain.only_point()
        if point is not None and domain.read(name) == point:
            return constants.has_sign(Substitution(name, Form.of(point)).whole(form), wanted)
        answer, lower, upper = _on_line(domain, form, wanted)
        if answer is not None:
            return answer
        ends = " to ".join("infinity" if x is None else show(x) for x in (lower, upper))
        reason = f"a comparison of logarithms or exponentials has no proved answer from {ends}"
    if by_cases := BY_CASES.get():
        return by_cases(form, wanted)
    raise Undecided(reason)


def _on_line(
    domain: Domain, form: Form, wanted: Signs
) -> tuple[bool | None, Fraction | None, Fraction | None]:
    """The answer on the stretch of the line that holds the domain, and that stretch's ends."""
    t = domain.read(min(form.parameters))
    used = [each for each in stretches(form) if each.signs]
    runs = groupby(used, lambda x: x.signs <= wanted or (None if x.signs & wanted else False))
    *earlier, (answer, run) = [(answer, list(run)) for answer, run in runs] or [(None, [])]
    for own, stretch in earlier:
        last = stretch[-1]
        if t <= last.upper if last.is_point else t < last.upper:
            return own, stretch[0].lower, last.upper
    return answer, run[0].lower if run else None, run[-1].upper if run else None

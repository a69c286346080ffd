"""A form with a value in place of a parameter, and its limit at a point."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from blackwell_exact.kernel.errors import InputError, Undecided
from blackwell_exact.kernel.reals import constants
from blackwell_exact.kernel.reals.forms import (
    ZERO,
    Atom,
    Form,
    Power,
    grouped,
    substituted,
)
from blackwell_exact.kernel.reals.identities import IsPositive, exp, log

EXACT_DIGITS = 160  # tried on a value at a point


def guards(form: Form) -> Iterator[tuple[Form, bool]]:
    """What must not be zero for it to be smooth, innermost first, and whether that is a base."""
    for atom in form.atoms:
        if atom.parameters and atom.kind != "parameter":
            yield from guards(atom.argument)
            if atom.kind != "exp":
                yield atom.argument, True
    if Form(form.bottom).parameters:
        yield Form(form.bottom), False


class Substitution:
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
        return constants.sign_of(form, EXACT_DIGITS)

    def _nonzero(self, form: Form) -> Form:
        if not self._sign(found := substituted(form.top, self._image)):
            raise ArithmeticError
        return found

    def _image(self, atom: Atom, power: Power) -> Form:
        if self.name not in atom.parameters:
            return Form.of(atom, power)
        if atom.kind == "parameter":
            return self.value ** int(power)
        inside = self.whole(atom.argument)
        if atom.kind == "exp":
            return exp(inside * power)
        sign = self._sign(inside)
        if sign < 0 or (sign == 0 and atom.kind == "log"):
            raise ArithmeticError
        if atom.kind == "log":
            return log(inside, self.is_positive) ** int(power)
        return exp(log(inside, self.is_positive) * power) if sign else ZERO


@lru_cache(maxsize=64)
def solutions(form: Form) -> list[Form]:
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
                return solutions(Form((atom.argument * power - log(value, is_positive)).top))
            if power == 1 and atom.kind == "log":
                return solutions(Form((atom.argument - exp(value)).top))
            return [value] * (power == 1 and atom.kind == "parameter")
    return []

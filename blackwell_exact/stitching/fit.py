"""How nearly one variable reproduces another: the measures that bound a deficiency, and don't."""

from fractions import Fraction
from typing import Any, Literal

from blackwell_exact.certificates.facts.stitching.penalty import Fit
from blackwell_exact.certificates.quantity import Quantity
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.variables import joint
from blackwell_exact.stitching.layouts import Layout, flattened
from blackwell_exact.stitching.networks import representation


class Closeness(Quantity[Fraction]):
    fact: Fit

    def summary(self) -> str:
        name = "largest chance of a mismatch" if self.fact.measure == "mismatch" else "R^2"
        return f"The {name} is {show_with_decimal(self.value)}."


def mismatch(label: Any, fit: Any, target: Any) -> Closeness:
    """max over labels of P(fit != target | label). It bounds d(r, target) if fit = s(r)."""
    return Closeness(_fact("mismatch", label, fit, target))


def r_squared(fit: Any, target: Any) -> Closeness:
    """1 - E |fit - target|^2 / E |target - E target|^2. It bounds no deficiency."""
    fact = _fact("r squared", 0, fit, target)
    if len(set(fact.target)) == 1:
        raise InputError("the target is constant, so R^2 is undefined")
    return Closeness(fact)


def _fact(measure: Literal["mismatch", "r squared"], label: Any, fit: Any, target: Any) -> Fit:
    fit, target = representation(fit), representation(target)
    sizes = Layout.of(fit, "the fit").size, Layout.of(target, "the target").size
    if sizes[0] != sizes[1]:
        raise InputError(f"the fit has {sizes[0]} number(s) but the target has {sizes[1]}")
    law = joint(label, fit, target)
    labels, fits, targets = zip(*law)
    numbers = {value: number for number, value in enumerate(dict.fromkeys(labels))}
    rows = tuple([numbers[value] for value in labels])
    return Fit(measure, tuple(law.values()), rows, flattened(fits), flattened(targets))

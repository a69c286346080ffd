"""Asking z3 for a real point at which polynomials have given signs."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import z3

from blackwell_exact.certificates.algebra.polynomials import Polynomial, enclosure
from blackwell_exact.certificates.facts.regions.sign_cover import Pattern
from blackwell_exact.errors import Undecided
from blackwell_exact.parametric.points import Location
from blackwell_exact.parametric.roots import real_roots
from blackwell_exact.parametric.samples import value_at

SECONDS_PER_QUESTION = 20
_DIGITS = 60


class Realiser:
    def __init__(self, factors: Sequence[Any], count: int) -> None:
        """`factors` may grow between questions."""
        self._factors, self._context = factors, z3.Context()
        self._unknowns = [z3.Real(f"x{index}", self._context) for index in range(count)]
        self._comparisons: list[dict[int, Any]] = []

    def point(self, pattern: Pattern) -> Location | None:
        """A point with these signs, or None if there is none."""
        model = self._model(pattern)
        if model is None:
            return None
        values = [model.eval(unknown, model_completion=True) for unknown in self._unknowns]
        if all(map(z3.is_rational_value, values)):
            return Location.rational([value.as_fraction() for value in values])
        return _in_one_field(values)

    def core(self, impossible: Pattern) -> Pattern:
        """A part of the pattern that is already impossible, with nothing to spare."""
        kept = dict(impossible)
        for factor in sorted(impossible, reverse=True):
            fewer = {other: signs for other, signs in kept.items() if other != factor}
            kept = fewer if self._model(fewer) is None else kept
        return kept

    def _model(self, pattern: Pattern) -> Any:
        for factor in self._factors[len(self._comparisons) :]:
            value = value_at(factor, self._unknowns)
            self._comparisons.append({-1: value < 0, 0: value == 0, 1: value > 0})
        solver = z3.SolverFor("QF_NRA", ctx=self._context)
        solver.set(timeout=SECONDS_PER_QUESTION * 1000)
        solver.add([self._comparisons[factor][sign] for factor, (sign,) in pattern.items()])
        answer = solver.check()
        if answer == z3.unknown:
            raise Undecided(f"z3 did not settle a system of signs in {SECONDS_PER_QUESTION} s")
        return solver.model() if answer == z3.sat else None


def _in_one_field(values: Sequence[Any]) -> Location:
    import sympy

    x, t = sympy.symbols("x t")
    irrational = [value for value in values if not z3.is_rational_value(value)]
    numbers = []
    for value in irrational:
        roots = sympy.Poly([c.as_long() for c in value.poly()][::-1], x).real_roots(radicals=False)
        rough = _near(value)
        numbers.append(min(roots, key=lambda root: abs(root.evalf(_DIGITS) - rough)))
    minimal, weights, forms = sympy.primitive_element(numbers, t, ex=True, polys=True)
    whole = tuple(map(int, minimal.clear_denoms()[1].all_coeffs()[::-1]))
    near = sum(int(weight) * _near(value) for weight, value in zip(weights, irrational))
    at = min(real_roots(whole), key=lambda root: abs(enclosure(root)[0] - near))
    forms = iter([Fraction(str(c)) for c in reversed(form)] for form in forms)
    rows = [[v.as_fraction()] if z3.is_rational_value(v) else next(forms) for v in values]
    return Location(tuple(map(Polynomial, rows)), at)


def _near(value: Any) -> Fraction:
    near: Fraction = value.approx(_DIGITS).as_fraction()
    return near

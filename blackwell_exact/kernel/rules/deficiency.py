"""Le Cam's deficiency, from a garbling and a decision problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, show
from blackwell_exact.kernel.rules.order import require_garbling, require_problem, risk_gap


def require_unit_losses(loss: Matrix) -> None:
    rows = zip(loss.numerators, loss.denominators)
    require(all(0 <= a <= one for row, one in rows for a in row), "a loss lies outside [0, 1]")


def show_prior(prior: Sequence[Fraction]) -> str:
    return Matrix([list(prior)]).inline()


def garbling_error(
    P: Matrix, Q: Matrix, garbling: Matrix, prior: Sequence[Fraction] | None
) -> Fraction:
    """The total variation between P K and Q: in the worst state, or its mean under a prior."""
    image = P @ garbling
    errors = [
        ratio(sum([abs(a * e - b * d) for a, b in zip(row, target)]), 2 * d * e)
        for row, d, target, e in zip(
            image.numerators, image.denominators, Q.numerators, Q.denominators
        )
    ]
    return max(errors) if prior is None else sum(map(mul, prior, errors), Fraction(0))


@dataclass(frozen=True)
class DeficiencyWitnesses:
    """Any garbling bounds the deficiency above, and any problem with losses in [0, 1] below.

    If `weighted`, the problem's prior also weights the states in the deficiency.
    """

    P: Matrix
    Q: Matrix
    weighted: bool
    garbling: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    asks = "deficiency P Q weights"

    @property
    def weights(self) -> tuple[Fraction, ...] | None:
        return self.prior if self.weighted else None

    def bounds(self) -> Interval:
        require_garbling(self.P, self.Q, self.garbling)
        require_problem(self.loss, self.prior, len(self.P))
        require_unit_losses(self.loss)
        return Interval(
            risk_gap(self.P, self.Q, self.loss, self.prior),
            garbling_error(self.P, self.Q, self.garbling, self.weights),
        )

    def weighting(self) -> str:
        return f" under the prior {show_prior(self.prior)}" * self.weighted

    def subject(self) -> str:
        return f"the deficiency of {self.P.inline()} for {self.Q.inline()}{self.weighting()}"


@dataclass(frozen=True)
class ExactDeficiency(DeficiencyWitnesses, Fact[Fraction]):
    kind = "deficiency"
    deficiency: Fraction

    def check(self) -> Fraction:
        found = self.bounds()
        require(found.lower == self.deficiency, "the problem's risk gap is {}", found.lower)
        require(found.upper == self.deficiency, "the garbling's error is {}", found.upper)
        return self.deficiency

    def statement(self) -> str:
        return f"{self.subject()} is {show(self.deficiency)}"


@dataclass(frozen=True)
class BoundedDeficiency(DeficiencyWitnesses, Fact[Interval]):
    kind = "deficiency-bounds"
    lower: Fraction
    upper: Fraction

    def check(self) -> Interval:
        found = self.bounds()
        require(self.lower <= max(found.lower, Fraction(0)), "the risk gap is only {}", found.lower)
        require(self.upper >= found.upper, "the garbling's error is {}", found.upper)
        return Interval(self.lower, self.upper)

    def statement(self) -> str:
        return f"{self.subject()} is {Interval(self.lower, self.upper)}"

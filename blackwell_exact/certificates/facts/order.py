"""Blackwell's order and Le Cam's deficiency, from garblings and decision problems."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Literal

from blackwell_exact.certificates.checker import (
    Fact,
    Interval,
    require,
    require_pair,
    require_stochastic,
)
from blackwell_exact.certificates.facts.risk import (
    least_risk,
    require_problem,
    require_unit_losses,
    show_prior,
)
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import ratio

RelationName = Literal["equivalent", "dominates", "dominated", "incomparable"]
RELATIONS: dict[tuple[bool, bool], RelationName] = {
    (True, True): "equivalent",
    (True, False): "dominates",
    (False, True): "dominated",
    (False, False): "incomparable",
}


def require_garbling(P: Matrix, Q: Matrix, garbling: Matrix) -> None:
    """P and Q are experiments on the same states, and the garbling maps P's signals to Q's."""
    require_pair(P, Q)
    shape = (P.shape[1], Q.shape[1])
    require(garbling.shape == shape, "the garbling's shape is {}, not {}", garbling.shape, shape)
    require_stochastic(garbling, "the garbling")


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


def risk_gap(P: Matrix, Q: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> Fraction:
    return least_risk(P, loss, prior) - least_risk(Q, loss, prior)


@dataclass(frozen=True)
class OrderFact(Fact[bool]):
    """Establishes whether P dominates Q."""

    P: Matrix
    Q: Matrix

    def statement(self) -> str:
        verb = "dominates" if self.established() else "does not dominate"
        return f"{self.P.inline()} {verb} {self.Q.inline()}"


@dataclass(frozen=True)
class Garbling(OrderFact):
    kind = "garbling"
    garbling: Matrix

    def check(self) -> bool:
        require_garbling(self.P, self.Q, self.garbling)
        require(self.P @ self.garbling == self.Q, "P times the garbling is not Q")
        return True


@dataclass(frozen=True)
class Separation(OrderFact):
    """A garbling never lowers a risk, so a problem that Q wins rules every garbling out."""

    kind = "separation"
    loss: Matrix
    prior: tuple[Fraction, ...]

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require_problem(self.loss, self.prior, len(self.P))
        gap = risk_gap(self.P, self.Q, self.loss, self.prior)
        require(gap > 0, "Q does not win the problem: P's risk minus Q's is {}", gap)
        return False


@dataclass(frozen=True)
class Relation(Fact[str]):
    kind = "relation"
    relation: RelationName
    forward: OrderFact
    backward: OrderFact

    def check(self) -> str:
        same_pair = self.forward.P == self.backward.Q and self.forward.Q == self.backward.P
        require(same_pair, "the two directions concern different experiments")
        found = RELATIONS[self.forward.established(), self.backward.established()]
        require(found == self.relation, "the relation is {}, not {}", found, self.relation)
        return found

    def statement(self) -> str:
        return f"{self.relation}: {self.forward.statement()}, and {self.backward.statement()}"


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

    def bounds(self) -> Interval:
        require_garbling(self.P, self.Q, self.garbling)
        require_problem(self.loss, self.prior, len(self.P))
        require_unit_losses(self.loss)
        weights = self.prior if self.weighted else None
        return Interval(
            risk_gap(self.P, self.Q, self.loss, self.prior),
            garbling_error(self.P, self.Q, self.garbling, weights),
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

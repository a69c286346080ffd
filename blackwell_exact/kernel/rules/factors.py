"""The order between products of copies, with no need to write them out."""

from dataclasses import dataclass
from math import isqrt

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.factors import Factors, merged
from blackwell_exact.kernel.facts import Fact, OrderFact, require, require_stochastic
from blackwell_exact.kernel.rules.order import Relation

AFFINITY_BITS = 128


@dataclass(frozen=True)
class FactorOrder(Fact[bool]):
    """Establishes whether one product of copies dominates another."""

    P: Factors
    Q: Factors

    def require_experiments(self) -> None:
        every = (*self.P, *self.Q)
        on_one_set = self.P and self.Q and len({len(each.experiment) for each in every}) == 1
        require(on_one_set, "the factors are not on the same states")
        for each in every:
            require(each.draws >= 0, "there cannot be {} draws", each.draws)
            require_stochastic(each.experiment, "a factor")

    def statement(self) -> str:
        first, second = (" with ".join(map(str, each)) for each in (self.P, self.Q))
        return f"{first} {'dominates' if self.established() else 'does not dominate'} {second}"


@dataclass(frozen=True)
class Link:
    """So many draws from a factor of P simulate as many from one of Q, by the fact or as equals."""

    source: int
    target: int
    draws: int
    fact: OrderFact | None


@dataclass(frozen=True)
class ByFactors(FactorOrder):
    """Garble each draw by itself, and ignore those that are left."""

    kind = "factors-dominate"
    links: tuple[Link, ...]

    def check(self) -> bool:
        self.require_experiments()
        spare, lacking = ([each.draws for each in side] for side in (self.P, self.Q))
        for link in self.links:
            known = 0 <= link.source < len(spare) and 0 <= link.target < len(lacking)
            require(known and link.draws > 0, "a link names no factor, or has no draws")
            P, Q, fact = self.P[link.source].experiment, self.Q[link.target].experiment, link.fact
            shown = fact.P == P and fact.Q == Q and fact.established() if fact else P == Q
            require(shown, "a link does not show that its source dominates its target")
            spare[link.source] -= link.draws
            lacking[link.target] -= link.draws
        require(min(spare) >= 0 and not any(lacking), "the links do not match the draws")
        return True


def affinity(factors: Factors, s: int, t: int, upper: bool) -> tuple[int, int]:
    """A bound on the sum over signals of sqrt(p q), for two states. It multiplies over draws.

    It comes as a top and a bottom, since they are too long to put in lowest terms.
    """
    top = bottom = 1
    for each in factors:
        P = each.experiment
        scale = P.denominators[s] * P.denominators[t]
        squares = [
            a * b * scale << 2 * AFFINITY_BITS for a, b in zip(P.numerators[s], P.numerators[t])
        ]
        roots = sum([isqrt(square) + (upper and square > 0) for square in squares])
        bits = bottom.bit_length() + each.draws * (scale.bit_length() + AFFINITY_BITS)
        limits.computed_matrix(1, bits // 8)
        top, bottom = top * roots**each.draws, bottom * scale**each.draws
        bottom <<= AFFINITY_BITS * each.draws
    return top, bottom


@dataclass(frozen=True)
class ByAffinity(FactorOrder):
    """A garbling never lowers Hellinger's affinity between two states."""

    kind = "factors-overlap"
    states: tuple[int, int]

    def check(self) -> bool:
        self.require_experiments()
        rational = all(each.experiment.is_rational() for each in (*self.P, *self.Q))
        known = all(0 <= s < len(self.P[0].experiment) for s in self.states)
        require(rational and known, "an affinity is of rational laws in two of the states")
        (a, b), (c, d) = affinity(self.P, *self.states, False), affinity(self.Q, *self.states, True)
        require(a * d > c * b, "the states do not overlap more under P than under Q")
        return False


@dataclass(frozen=True)
class ByMerging(FactorOrder):
    kind = "factors-merged"
    fact: OrderFact

    def check(self) -> bool:
        self.require_experiments()
        is_about_them = merged(self.P) == self.fact.P and merged(self.Q) == self.fact.Q
        require(is_about_them, "the fact is not about the merged experiments")
        return self.fact.established()


@dataclass(frozen=True)
class FactorRelation(Relation):
    kind = "factors-relation"
    forward: FactorOrder  # type: ignore[assignment]
    backward: FactorOrder  # type: ignore[assignment]

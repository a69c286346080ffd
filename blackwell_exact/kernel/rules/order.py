"""Blackwell's order, from a garbling or a decision problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from blackwell_exact.kernel import facts, limits
from blackwell_exact.kernel.facts import Fact, require, require_pair, require_stochastic
from blackwell_exact.kernel.facts import OrderFact as OrderFact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import are_whole, common_multiple, ratio, without_common_factor
from blackwell_exact.kernel.products import integer_product

Prior = Sequence[Fraction]
RelationName = Literal["equivalent", "dominates", "dominated", "incomparable"]
RELATIONS: dict[tuple[bool, bool], RelationName] = {
    (True, True): "equivalent", (True, False): "dominates",
    (False, True): "dominated", (False, False): "incomparable",
}  # fmt: skip


def signal_costs(P: Matrix, loss: Matrix, prior: Prior) -> tuple[Iterable[Sequence[int]], int]:
    """For each signal and action, the sum over states of prior x P x loss, over one denominator."""
    # A state with no loss adds nothing. Symbolic losses are not tested, which would split regions.
    states = [s for s, row in enumerate(loss.numerators) if not are_whole(row) or any(row)] or [0]
    each = [(prior[s], P.denominators[s] * loss.denominators[s]) for s in states]
    shares = [without_common_factor((w.numerator, w.denominator * own)) for w, own in each]
    common = common_multiple([below for _, below in shares])
    tops = [above * (common // below) for above, below in shares]
    on_loss = common.bit_length() <= 1000 or loss.shape[1] <= 2  # else short losses stay short
    sides = [[P.numerators[s] for s in states], [loss.numerators[s] for s in states]]
    limits.witness(len(states) * len(sides[on_loss][0]), common)
    sides[on_loss] = [tuple([top * a for a in x]) for top, x in zip(tops, sides[on_loss])]
    return integer_product(list(zip(*sides[0])), sides[1]), common


def least_risk(P: Matrix, loss: Matrix, prior: Prior) -> Fraction:
    """The Bayes risk: after each signal, take the action that costs least."""
    costs, common = signal_costs(P, loss, prior)
    return ratio(sum(map(min, costs)), common)


def require_problem(loss: Matrix, prior: Prior, states: int) -> None:
    require(len(loss) == states, "the loss has {} rows for {} states", len(loss), states)
    facts.require_prior(prior, states)


def require_garbling(P: Matrix, Q: Matrix, garbling: Matrix) -> None:
    """P and Q are experiments on the same states, and the garbling maps P's signals to Q's."""
    require_pair(P, Q)
    shape = (P.shape[1], Q.shape[1])
    require(garbling.shape == shape, "the garbling's shape is {}, not {}", garbling.shape, shape)
    require_stochastic(garbling, "the garbling")


def risk_gap(P: Matrix, Q: Matrix, loss: Matrix, prior: Prior) -> Fraction:
    (own, d), (rival, e) = signal_costs(P, loss, prior), signal_costs(Q, loss, prior)
    return ratio(sum(map(min, own)) * e - sum(map(min, rival)) * d, d * e)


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

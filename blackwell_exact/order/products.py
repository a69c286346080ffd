"""The order between products of copies, from that between their factors where it can be had."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice, product
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.factors import Factors, merged, width
from blackwell_exact.kernel.facts import OrderFact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.factors import (
    ByAffinity,
    ByFactors,
    ByMerging,
    FactorOrder,
    FactorRelation,
    Link,
)
from blackwell_exact.kernel.rules.order import RELATIONS, Garbling, Relation
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.names import numbered
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.model.products import condensed, factors_of
from blackwell_exact.order.dominance import Dominance, named_garbling, settled
from blackwell_exact.order.routes import settle_dominance
from blackwell_exact.results import Tabular, ask

_LARGE = 100_000  # from which a "no" does without its decision problem
_MOST_PAIRS = 1_000


class ProductDominance(Dominance):
    """An answer about products of copies, whose `.proof` speaks of their factors.

    Its `.garbling`, and at times its `.problem`, take a search on all the signals.
    """

    def __init__(self, P: Experiment, Q: Experiment, names: tuple[str, str]) -> None:
        self.proof = _by_factors(P, Q)
        self.value, self.P, self.Q, self.names = self.proof.established(), P, Q, names

    def with_converse(self, converse: Any) -> Relation:
        return FactorRelation(RELATIONS[self.value, converse.value], self.proof, converse.proof)

    @property
    def fact(self) -> OrderFact:  # type: ignore[override]
        return ask(("dominates", self.P, self.Q), lambda: self._on_all_signals)

    @cached_property
    def _on_all_signals(self) -> OrderFact:
        return settle_dominance(self.P, self.Q)

    @property
    def presented(self) -> Any:
        return self.proof

    @cached_property
    def _merged(self) -> Dominance:
        """The same question, on experiments that are equivalent."""
        fact: Any = self.proof.fact if isinstance(self.proof, ByMerging) else None
        P, Q = (fact.P, fact.Q) if fact else (condensed(self.P), condensed(self.Q))
        states = self.P.states or self.Q.states
        P, Q = (Experiment(each).named(states, None) for each in (P, Q))
        return Dominance(fact or settled(P, Q), P, Q, self.names)

    @property
    def problem(self) -> DecisionProblem | None:
        return None if self.value else self._merged.problem

    def sentence(self) -> str:
        (first, second), proof = self.names, self.proof
        if isinstance(proof, ByFactors):
            draws = sum(link.draws for link in proof.links)
            return (
                f"{first} dominates {second}, since products respect dominance: each of the "
                f"{draws:,} draws in {second} is a garbling of its own draw in {first}."
            )
        if isinstance(proof, ByAffinity):
            s, t = ((self.P.states or numbered("state", len(self.P)))[x] for x in proof.states)
            return (
                f"{first} does not dominate {second}: {s} and {t} have a greater Hellinger "
                f"affinity under {first}, and no garbling lowers one."
            )
        return self._merged.sentence()

    def witnesses(self) -> dict[str, Tabular]:
        if isinstance(self.proof, ByMerging):
            is_whole = (self._merged.P.shape, self._merged.Q.shape) == (self.P.shape, self.Q.shape)
            shown = not self.value or (is_whole and not self.P.is_rational())
            return self._merged.witnesses() if shown else {}
        links = self.proof.links if isinstance(self.proof, ByFactors) else ()
        first, second = self.names
        return {
            f"The garbling of {_factor(first, self.proof.P, x.source)} into "
            f"{_factor(second, self.proof.Q, x.target)}": named_garbling(
                x.fact.garbling,
                Experiment(self.proof.P[x.source].experiment),
                Experiment(self.proof.Q[x.target].experiment),
            )
            for x in links
            if isinstance(x.fact, Garbling)
        }


def _factor(name: str, factors: Sequence[Any], place: int) -> str:
    return f"factor {place + 1} of {name}" if factors[1:] else f"one draw of {name}"


def _by_factors(P: Experiment, Q: Experiment) -> FactorOrder:
    pair = factors_of(P), factors_of(Q)
    if (links := _links(*pair)) is not None:
        return ByFactors(*pair, links)
    if P.is_rational() and Q.is_rational() and width(pair[0]) * width(pair[1]) > _LARGE:
        for states in islice(combinations(range(len(P)), 2), _MOST_PAIRS):
            with suppress(InvalidCertificate, InputError):
                (fact := ByAffinity(*pair, states)).established()
                return fact
    return ByMerging(*pair, _settled_on(*map(merged, pair)))


def _settled_on(P: Matrix, Q: Matrix) -> OrderFact:
    """By position, since factors stand in the order of their product's states."""
    first, second = (Experiment(each).named(None, None) for each in (P, Q))
    return settled(first, second)


def _links(P: Factors, Q: Factors) -> tuple[Link, ...] | None:
    """Equal factors cancel first. Then each of Q's takes the first of P's that dominate it."""
    spare, lacking = ([each.draws for each in side] for side in (P, Q))
    if sum(spare) < sum(lacking) or len(P) * len(Q) > _MOST_PAIRS:
        return None
    texts = [[each.experiment.canonical() for each in side] for side in (P, Q)]
    pairs = [(texts[0][i] != texts[1][j], j, i) for i, j in product(range(len(P)), range(len(Q)))]
    links = []
    for differ, j, i in sorted(pairs):
        if draws := min(spare[i], lacking[j]):
            fact = _settled_on(P[i].experiment, Q[j].experiment) if differ else None
            if fact is None or fact.established():
                links.append(Link(i, j, draws, fact))
                spare[i], lacking[j] = spare[i] - draws, lacking[j] - draws
    return None if any(lacking) else tuple(links)

"""Does P dominate Q? The answer always comes with a garbling or a decision problem."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import decimal, show
from blackwell_exact.kernel.rules.order import (
    RELATIONS,
    Garbling,
    OrderFact,
    Relation,
    Separation,
    least_risk,
)
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned, signal_names
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.model.products import Product
from blackwell_exact.order.routes import bound_deficiency, settle_dominance
from blackwell_exact.order.two_states import two_state_garbling
from blackwell_exact.order.witnesses import Problem, simplified
from blackwell_exact.results import Result, Tabular, Truth, ask

_SMALL = 1_000  # signals x signals, up to which a search is quick and its witness can be shown


class Dominance(Truth):
    """True with a `.garbling` K such that P K = Q, or false with a `.problem` that Q wins.

    `.names` are what the explanation calls the two experiments.
    """

    fact: OrderFact

    def __init__(
        self, fact: OrderFact, P: Experiment, Q: Experiment, names: tuple[str, str] = ("P", "Q")
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    # These are not cached, so that each claim that reads one keeps its fact.
    @property
    def garbling(self) -> Experiment | None:
        fact = self.fact if isinstance(self.fact, Garbling) else self.value and self._in_full()
        return named_garbling(fact.garbling, self.P, self.Q) if fact else None

    @property
    def problem(self) -> DecisionProblem | None:
        fact = self.presented
        if not isinstance(fact, Separation):
            return None
        return DecisionProblem(fact.loss, fact.prior, self.P.states or self.Q.states)

    @property
    def presented(self) -> OrderFact:
        return self.fact if self.value else self._in_full()

    def with_converse(self, converse: Dominance) -> Relation:
        return Relation(RELATIONS[self.value, converse.value], self.fact, converse.fact)

    def _in_full(self) -> Any:
        return ask(self.fact.question(), lambda: self._witness, "witness")

    @cached_property
    def _witness(self) -> OrderFact:
        """A garbling behind curves, or a readable problem, costs more than the verdict did."""
        fact, P, Q = self.fact, self.P, self.Q
        if not isinstance(fact, Separation):
            fact = Garbling(P, Q, two_state_garbling(P, Q))
        elif P.is_rational() and Q.is_rational():
            fact = Separation(P, Q, *simplified(P, Q, Problem(fact.loss, fact.prior)))
        fact.established()
        return fact

    def summary(self) -> str:
        return self.rounding_note + self.sentence()

    def sentence(self) -> str:
        first, second = self.names
        if (problem := self.problem) is None:
            return f"{first} dominates {second}: a garbling turns {first} into {second}."
        own, rival = (least_risk(each, problem.loss, problem.prior) for each in (self.P, self.Q))
        look_alike = type(own) is type(rival) is Fraction and own - rival < abs(own) / 1000
        margin = f", which is less by {show(own - rival)}" if look_alike else ""
        return (
            f"{first} does not dominate {second}: there is a decision problem in which {first} "
            f"risks {show_with_decimal(own)} and {second} only {show_with_decimal(rival)}{margin}."
        )

    @cached_property
    def rounding_note(self) -> str:
        """A line to lead with, if the "no" may come from rounding the input alone."""
        slack = self.P.rounding + self.Q.rounding
        if self.value or not slack:
            return ""
        found: Any = bound_deficiency(self.P, self.Q, None, slack / 100).established()
        if getattr(found, "lower", found) > slack:
            return ""
        return (
            f"The gap is within the rounding: {self.names[0]} misses {self.names[1]} by no more "
            f"than rounding may have moved them ({decimal(slack, 2)}), so before rounding it may "
            "have dominated.\n"
        )

    def witnesses(self) -> dict[str, Tabular]:
        first, second = self.names
        if (problem := self.problem) is not None:
            return {f"The problem that {second} wins (prior and losses)": problem}
        at_hand = isinstance(self.fact, Garbling) or self.P.shape[1] * self.Q.shape[1] <= 10_000
        garbling = self.garbling if at_hand else None
        return {f"The garbling of {first} into {second}": garbling} if garbling else {}


class Comparison(Result[str]):
    """`.relation` of P to Q, from `.forward` (does P dominate Q?) and `.backward`."""

    def __init__(self, forward: Dominance, backward: Dominance) -> None:
        super().__init__(forward.with_converse(backward))
        self.forward, self.backward, self.relation = forward, backward, self.value

    @property
    def presented(self) -> Relation:
        fact: Any = self.fact
        found: Relation = replace(
            fact, forward=self.forward.presented, backward=self.backward.presented
        )
        return found

    def headline(self) -> str:
        first, second = self.forward.names
        return (
            self.forward.rounding_note
            + self.backward.rounding_note
            + {
                "equivalent": f"{first} and {second} are equivalent: each can simulate the other.",
                "dominates": f"{first} is strictly more informative than {second}.",
                "dominated": f"{first} is strictly less informative than {second}.",
                "incomparable": f"{first} and {second} are incomparable: each wins some problem.",
            }[self.relation]
        )

    def summary(self) -> str:
        return "\n".join([self.headline(), self.forward.sentence(), self.backward.sentence()])

    def witnesses(self) -> dict[str, Tabular]:
        return self.forward.witnesses() | self.backward.witnesses()


def named_garbling(garbling: Matrix, P: Experiment, Q: Experiment) -> Experiment:
    K = Experiment.from_integers(garbling.numerators, garbling.denominators)
    if not (P.shown_signals or Q.shown_signals):
        return K
    return K.named(signal_names(P), signal_names(Q))


def dominates(
    P: Rows, Q: Rows, *, solver: str | None = None, names: tuple[str, str] = ("P", "Q")
) -> Dominance:
    """Is P at least as informative as Q, in Blackwell's order?

    It is if some stochastic matrix K, a garbling, has

        P K = Q

    By Blackwell's theorem, that holds exactly when P's Bayes risk is at most Q's in every decision
    problem. So a yes comes with a garbling, and a no with a problem that Q wins.

    Parameters
    ----------
    P, Q
        Experiments on the same states: a row for each state, and a column for each signal.
    solver
        The name of a cvxpy solver that makes the first proposal. The answer is exact with any.
    names
        What the explanation calls the two experiments.

    Returns
    -------
    Dominance
        A truth value. `.garbling` is K after a yes, and `.problem` is Q's problem after a no.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.dominates(bx.bsc("1/10"), bx.bsc("1/4")).garbling
    Experiment('13/16 3/16; 3/16 13/16')
    >>> bool(bx.dominates(bx.bsc("1/4"), bx.bsc("1/10")))
    False
    """
    P, Q = aligned(P, Q)
    if (isinstance(P, Product) or isinstance(Q, Product)) and not (solver or _is_small(P, Q)):
        found: Dominance = import_module(f"{__package__}.products").ProductDominance(P, Q, names)
        return found
    return Dominance(settled(P, Q, solver), P, Q, names)


def settled(P: Experiment, Q: Experiment, solver: str | None = None) -> OrderFact:
    def search() -> OrderFact:
        known = Q.garbled and not solver and _remembered_garbling(P, Q)
        return known or settle_dominance(P, Q, solver)

    return ask(("dominates", P, Q), search, solver or "")


def _is_small(P: Experiment, Q: Experiment) -> bool:
    return P.shape[1] * Q.shape[1] <= _SMALL and P.is_rational() and Q.is_rational()


def _remembered_garbling(P: Experiment, Q: Experiment) -> Garbling | None:
    """If Q was made from P by stochastic matrices, their product."""
    starts = [i for i, (rows, _) in enumerate(Q.garbled) if rows is P.numerators]
    if not starts or _is_small(P, Q):
        return None
    garbling, *later = [matrix for _, matrix in Q.garbled[starts[-1] :]]
    with suppress(InvalidCertificate, InputError):
        for matrix in later:
            garbling = Matrix.__matmul__(garbling, matrix)
        if garbling.is_rational():
            (fact := Garbling(P, Q, garbling)).established()
            return fact
    return None


def compare(
    P: Rows, Q: Rows, *, solver: str | None = None, names: tuple[str, str] = ("P", "Q")
) -> Comparison:
    """How P stands to Q in Blackwell's order, from `dominates` in both directions.

    The relation is "equivalent" if each dominates the other, "dominates" if only P dominates Q,
    "dominated" if only Q dominates P, and "incomparable" if neither does.

    Parameters
    ----------
    P, Q
        Experiments on the same states: a row for each state, and a column for each signal.
    solver
        The name of a cvxpy solver that makes the first proposal. The answer is exact with any.
    names
        What the explanation calls the two experiments.

    Returns
    -------
    Comparison
        `.relation` is that word. `.forward` is `dominates(P, Q)`, and `.backward` is the converse.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.compare(bx.bec("1/2"), bx.bsc("1/10")).relation
    'incomparable'
    """
    P, Q = aligned(P, Q)
    forward = dominates(P, Q, solver=solver, names=names)
    return Comparison(forward, dominates(Q, P, solver=solver, names=(names[1], names[0])))

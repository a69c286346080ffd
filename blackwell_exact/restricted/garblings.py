"""Garblings within a class: is there one that turns P into Q, and how near can one come?"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.kernel.replay.functions import SubsetSums
from blackwell_exact.kernel.rules.garbling_classes import (
    GarblingClass,
)
from blackwell_exact.kernel.rules.restricted import (
    ClassDeficiency,
    ClassGarbling,
    ClassOrder,
    ClassSeparation,
    NoSubsetSums,
    Prices,
)
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number
from blackwell_exact.model.problem import DecisionProblem, Weights, read_prior
from blackwell_exact.order.dominance import dominates, named_garbling
from blackwell_exact.order.witnesses import best_actions, unit_problem
from blackwell_exact.restricted.class_search import EMPTY, ClassSearch
from blackwell_exact.restricted.classes import Constraints, read_class
from blackwell_exact.results import Quantity, Tabular, Truth, ask


class RestrictedDominance(Truth):
    """True with a `.garbling` in the class, or false of that class only."""

    fact: ClassOrder

    def __init__(
        self, fact: ClassOrder, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    @cached_property
    def garbling(self) -> Experiment | None:
        if not isinstance(self.fact, ClassGarbling):
            return None
        return named_garbling(self.fact.garbling, self.P, self.Q)

    def summary(self) -> str:
        first, second = self.names
        task = f"of the {self.fact.within} turns {first} into {second}"
        if self.value:
            return f"One {task}."
        if not isinstance(self.fact, ClassSeparation):
            reason = f"the columns of {first} cannot be summed into those of {second} that way"
        elif self.fact.gap > 1:
            reason = "there are none of this shape"
        else:
            reason = f"each misses by at least {show_with_decimal(self.fact.gap)}"
        return (
            f"None {task}: {reason}.\nThis concerns that class only, and does not say whether "
            f"{first} dominates {second}."
        )

    def witnesses(self) -> dict[str, Tabular]:
        caption = "The garbling of {} into {}".format(*self.names)
        return {} if self.garbling is None else {caption: self.garbling}


class RestrictedDeficiency(Quantity[Fraction | Interval]):
    """`.value` is exact if the search finished, else an Interval from `.lower` to `.upper`.

    `.garbling` is in the class, and its error is `.upper`.
    """

    fact: ClassDeficiency

    def __init__(
        self, fact: ClassDeficiency, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.names = names
        self.garbling = named_garbling(fact.garbling, P, Q)

    def summary(self) -> str:
        subject = f"{'weighted ' * bool(self.fact.prior)}deficiency d({', '.join(self.names)})"
        amount = show_with_decimal(self.value)
        if isinstance(self.value, Interval):
            amount = (
                f"in proved bounds from about {decimal(self.lower)} to {decimal(self.upper)}; "
                "the search did not finish"
            )
        return f"Within the {self.fact.within}, the least {subject} is {amount}."

    def witnesses(self) -> dict[str, Tabular]:
        return {"The best garbling found in the class": self.garbling}


def dominates_within(
    P: Rows,
    Q: Rows,
    kind: str = "any",
    *,
    support: Rows = None,
    constraints: Constraints = (),
    solver: str | None = None,
    seconds: Number = SECONDS,
    names: tuple[str, str] = ("P", "Q"),
) -> RestrictedDominance:
    """Is there a stochastic K with P K = Q in a given class of garblings?

    A "no" concerns that class only, and does not say whether P dominates Q.

    Parameters
    ----------
    kind
        `"any"`, `"deterministic"`, `"permutation"` or `"doubly_stochastic"`.
    support
        A matrix of K's shape, with 1 where K may be positive and 0 elsewhere.
    constraints
        Linear conditions on K. Each is text such as `"K[0, 1] <= K[1, 0] / 2"` or
        `"sum(K[:, 0]) == 1"`, or a triple `(matrix, "<=", bound)`.
    solver
        The name of a cvxpy solver to make the proposals. The verdict is exact with any.
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    RestrictedDominance
        A "yes" has the `.garbling` K.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bec("1/5"), bx.bsc("1/10")
    >>> bool(bx.dominates(P, Q)), bool(bx.dominates_within(P, Q, "deterministic"))
    (True, False)
    """
    P, Q = aligned(P, Q)
    within = read_class(P, Q, kind, support, constraints)
    uniform, budget = read_prior(None, len(P)), Budget(seconds)
    fact = ask(
        ("dominates_within", P, Q, within),
        lambda: _settle(ClassSearch((P, Q), within, uniform, True, _checked(solver), budget)),
        solver or "",
    )
    return RestrictedDominance(fact, P, Q, names)


def deficiency_within(
    P: Rows,
    Q: Rows,
    kind: str = "any",
    *,
    support: Rows = None,
    constraints: Constraints = (),
    prior: Weights = None,
    solver: str | None = None,
    seconds: Number = SECONDS,
    names: tuple[str, str] = ("P", "Q"),
) -> RestrictedDeficiency:
    """The least, over K in a class, of the greatest total variation between rows of P K and Q.

    The class is given as for `dominates_within`.

    Parameters
    ----------
    prior
        With a prior, its mean over the states replaces the greatest.
    seconds
        The time allowed. After it the result holds proved bounds, or the question stays undecided
        if no member of the class has been found.

    Returns
    -------
    RestrictedDeficiency
        The value lies from `.lower` to `.upper`, and `.garbling` attains the upper end.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.deficiency_within(bx.bec("1/5"), bx.bsc("1/10"), "deterministic").value)
    1/10
    """
    P, Q = aligned(P, Q)
    within = read_class(P, Q, kind, support, constraints)
    weights = None if prior is None else read_prior(prior, len(P), P.states or Q.states)
    budget = Budget(seconds)
    fact = ask(
        ("deficiency_within", P, Q, within, weights),
        lambda: _least(ClassSearch((P, Q), within, weights, False, _checked(solver), budget)),
        f"{solver or ''} {seconds} s",
    )
    return RestrictedDeficiency(fact, P, Q, names)


def _least(search: ClassSearch) -> ClassDeficiency:
    P, Q, within = search.P, search.Q, search.within
    if isinstance(exact_match := _by_subset_sums(search), ClassGarbling):
        search.offer(exact_match.garbling)
    search.run()
    if search.garbling is None:
        if search.lower == EMPTY:
            raise InputError(f"there are no {P.shape[1]} x {Q.shape[1]} {within}")
        raise Undecided(f"none of the {within} was found {search.budget.advice()}")
    bounds = search.upper, min(search.lower, search.upper)
    return ClassDeficiency(P, Q, within, search.prior, search.garbling, *bounds, search.proof)


def _checked(solver: str | None) -> str | None:
    if solver is None:
        return None
    from blackwell_exact.lp.solvers import installed_solver

    return installed_solver(solver)


def _settle(search: ClassSearch) -> ClassOrder:
    P, Q, within = search.P, search.Q, search.within
    if not (within.permutation or search.solver):
        overall = dominates(P, Q)
        if overall.problem is not None:
            search.offer_prices(_prices_of(overall.problem, P, Q, within))
        elif overall.garbling is not None:
            search.offer(overall.garbling)
    if not search.finished() and (fact := _by_subset_sums(search)):
        return fact
    search.run()
    if search.garbling is not None and search.upper == 0:
        return ClassGarbling(P, Q, within, search.garbling)
    if search.lower > 0:
        return ClassSeparation(P, Q, within, search.lower, search.proof)
    raise Undecided(f"the question about the {within} was not settled {search.budget.advice()}")


def _by_subset_sums(search: ClassSearch) -> ClassOrder | None:
    P, Q, within = search.P, search.Q, search.within
    suits = within.deterministic and not within.permutation and not search.solver
    if suits and P.is_rational() and Q.is_rational():
        with suppress(InputError):  # past its limit of sums
            found = SubsetSums(P, Q, within).exact_garbling()
            return (
                NoSubsetSums(P, Q, within) if found is None else ClassGarbling(P, Q, within, found)
            )
    return None


def _prices_of(problem: DecisionProblem, P: Matrix, Q: Matrix, within: GarblingClass) -> Prices:
    """A problem that Q wins rules out every class. Each signal of Q stands for its best action."""
    rule = best_actions(Q, problem.loss, problem.prior)
    weighted = [[weight * row[a] for a in rule] for weight, row in zip(problem.prior, problem.loss)]
    loss, prior = unit_problem(Matrix(weighted), None)
    return Prices(prior, loss, (Fraction(0),) * len(within.inequalities(P.shape[1], Q.shape[1])))

"""Is P at least as good as Q in every decision problem with at most k actions?

It is when P dominates each way of pooling Q's signals into k groups. The search grows the groups
a signal at a time, and leaves a branch once P dominates it or no problem can call for it.
"""

from __future__ import annotations

from functools import cached_property
from typing import Literal, cast

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.order import OrderFact, Separation, risk_gap
from blackwell_exact.kernel.rules.risk import (
    FACET_WORK,
    ActionDominance,
    ActionOrder,
    ActionSeparation,
    Choices,
    Step,
    Tie,
    action_costs,
    facet_work,
    next_choices,
    pooled,
    possible_signals,
    winning_bet,
)
from blackwell_exact.lp.simplex import minimise
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.order.dominance import Dominance, dominates
from blackwell_exact.order.witnesses import Problem, best_actions, simplified
from blackwell_exact.results import Tabular, Truth, ask

_STEPS_IN_A_PROGRAM = 50_000  # of the facet sweep, in the time of one test of dominance


class _Defeat(Dominance):
    """It shows the problem whose actions the checker counted, and asks for no other."""

    @property
    def presented(self) -> OrderFact:
        return self.fact


class FewActions(Truth):
    """True, or false with a `.problem` of at most `.actions` actions that Q wins."""

    fact: ActionOrder

    def __init__(
        self, fact: ActionOrder, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names, self.actions = P, Q, names, fact.actions

    @cached_property
    def _defeat(self) -> Dominance | None:
        if not isinstance(self.fact, ActionSeparation):
            return None
        return _Defeat(self.fact.separation, self.P, self.Q, self.names)

    @property
    def problem(self) -> DecisionProblem | None:
        return None if self._defeat is None else self._defeat.problem

    def summary(self) -> str:
        first, second = self.names
        verb = "is at least as good as" if self.value else "is not always as good as"
        headline = f"{first} {verb} {second} {self.fact.sense()}."
        return headline if self._defeat is None else f"{headline}\n{self._defeat.summary()}"

    def witnesses(self) -> dict[str, Tabular]:
        return {} if self._defeat is None else dict(self._defeat.witnesses())


def dominates_with_actions(
    P: Rows,
    Q: Rows,
    actions: Number,
    *,
    seconds: Number = SECONDS,
    names: tuple[str, str] = ("P", "Q"),
) -> FewActions:
    """Does P risk no more than Q in every decision problem with at most this many actions?

    That holds when P dominates each way of pooling Q's signals into so many groups. With two states
    it is Blackwell's order already at two actions. With more states it can be weaker.

    Parameters
    ----------
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    FewActions
        A "no" has a `.problem`, with at most so many actions, that Q wins.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.erasure(3, "1/2"), bx.randomised_response(3, 0)
    >>> bool(bx.dominates_with_actions(P, Q, 2)), bool(bx.dominates_with_actions(P, Q, 3))
    (True, False)
    """
    P, Q = aligned(P, Q)
    k, budget = whole(actions, "the number of actions", least=1), Budget(seconds)
    fact = ask(("dominates_with_actions", P, Q, k), lambda: _settle(P, Q, k, budget))
    return FewActions(fact, P, Q, names)


def _settle(P: Experiment, Q: Experiment, k: int, budget: Budget) -> ActionOrder:
    if k == 1:  # pooled into one signal, Q says nothing
        splits: list[Step] = ["split" for _ in range(possible_signals(Q).shape[1])]
        return ActionDominance(P, Q, k, (*splits, Matrix([[1]] * P.shape[1])))
    overall = dominates(P, Q)
    if overall.problem is None:
        return ActionDominance(P, Q, k, overall.fact)
    found = (
        _cut_down(P, Q, k, overall.problem)
        or _by_facets(P, Q, k)
        or _search(P, possible_signals(Q), k, budget)
    )
    if isinstance(found, DecisionProblem):
        return ActionSeparation(P, Q, k, Separation(P, Q, *_readable(P, Q, k, found)))
    return ActionDominance(P, Q, k, found)


def _readable(P: Matrix, Q: Matrix, k: int, found: DecisionProblem) -> Problem:
    """A plainer problem that Q wins, unless that takes more than k actions."""
    given = Problem(found.loss, found.prior)
    plain = simplified(P, Q, given) if P.is_rational() and Q.is_rational() else given
    return plain if plain.loss.shape[1] <= k else given


def _by_facets(P: Matrix, Q: Matrix, k: int) -> DecisionProblem | Literal["facets"] | None:
    """A problem with two actions that Q wins, or the proof for two actions, where that is quick."""
    if facet_work(P, Q) > min(FACET_WORK, _STEPS_IN_A_PROGRAM << Q.shape[1]):
        return None
    bet = winning_bet(P, Q)
    if bet is None:
        return "facets" if k == 2 else None
    return DecisionProblem([[max(gain, 0), max(-gain, 0)] for gain in bet])


def _cut_down(P: Matrix, Q: Matrix, k: int, problem: DecisionProblem) -> DecisionProblem | None:
    """A problem with k actions that Q wins, if one is easily had from this one with more."""
    if problem.loss.shape[1] <= k:
        return problem
    costs, _ = action_costs(Q, problem.loss, problem.prior)
    kept, least = [], list(map(max, zip(*costs)))
    for _ in range(k):
        kept.append(min(costs, key=lambda action: sum(map(min, action, least))))
        least = list(map(min, kept[-1], least))
    rule = [options.index(best) for options, best in zip(zip(*kept), least)]
    used = list(dict.fromkeys(rule))
    target = pooled(Q, tuple(map(used.index, rule)))
    retuned = dominates(P, target).problem
    return None if retuned is None else _actions_used(target, retuned)


def _actions_used(Q: Matrix, problem: DecisionProblem) -> DecisionProblem:
    used = sorted(set(best_actions(Q, problem.loss, problem.prior)))
    return DecisionProblem([[row[a] for a in used] for row in problem.loss], problem.prior)


def _search(P: Matrix, Q: Matrix, k: int, budget: Budget) -> tuple[Step, ...] | DecisionProblem:
    """The steps of a tree that covers every rule for Q, or a problem that Q wins."""
    steps: list[Step] = []
    waiting: list[tuple[Choices, DecisionProblem | None]] = [((), None)]
    while waiting:
        if not budget.left():
            raise Undecided(f"the order with {k} actions was not settled {budget.advice()}")
        choices, problem = waiting.pop()
        tie, target = _tie(Q, choices), pooled(Q, choices)
        if tie is not None:
            steps.append(tie)
            continue
        if problem is None or risk_gap(P, target, problem.loss, problem.prior) <= 0:
            answer = dominates(P, target)
            if (problem := answer.problem) is None:
                steps.append(cast(Matrix, answer.garbling))
                continue
        problem = _actions_used(target, problem)
        if problem.loss.shape[1] <= k:
            return problem
        steps.append("split")
        waiting += [(longer, problem) for longer in next_choices(choices, k)]
    return tuple(steps)


def _tie(Q: Matrix, choices: Choices) -> Tie | None:
    """Look for a way to move chances between actions that changes no state's law of actions."""
    groups = len(set(choices))
    if groups < 2:
        return None
    moves = [(y, a) for y, own in enumerate(choices) for a in range(groups) if a != own]
    balanced = [
        ([row[y] * ((a == group) - (choices[y] == group)) for y, a in moves], 0)
        for row in Q.numerators
        for group in range(1, groups)
    ]
    found = minimise([0] * len(moves), [*balanced, ([1] * len(moves), 1)])
    if found.status == "infeasible":
        return None
    rule: list[list[Number]] = [[int(a == own) for a in range(groups)] for own in choices]
    for (y, a), chance in zip(moves, found.point):
        rule[y][a] = chance
        rule[y][choices[y]] -= chance
    return Tie(Matrix(rule))

"""Bayes and minimax risk, and being at least as good in every problem with few actions."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from operator import mul
from typing import Literal

from blackwell_exact.kernel.facts import Fact, require, require_pair, require_stochastic
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import STEPS, afford, effort, replaying, shared_bits
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.replay.lines import lines, unit
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.order import (
    Garbling,
    OrderFact,
    Separation,
    least_risk,
    require_problem,
    signal_costs,
)
from blackwell_exact.kernel.rules.search import walk_tree

FACET_WORK = STEPS // 2  # the most that a search asks of the checker
Choices = tuple[int, ...]  # the actions after Q's first few signals, numbered in order of first use


def action_costs(P: Matrix, loss: Matrix, prior: Sequence[Fraction]) -> tuple[list[list[int]], int]:
    """`signal_costs`, with a row for each action."""
    costs, common = signal_costs(P, loss, prior)
    return list(map(list, zip(*costs))), common


@dataclass(frozen=True)
class BayesRisk(Fact[Fraction]):
    kind = "bayes-risk"
    P: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    risk: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        risk = least_risk(self.P, self.loss, self.prior)
        require(risk == self.risk, "the risk is {}, not {}", risk, self.risk)
        return risk

    def statement(self) -> str:
        return (
            f"the Bayes risk of {self.P.inline()} with loss {self.loss.inline()} and prior "
            f"{show_prior(self.prior)} is {show(self.risk)}"
        )


def state_risks(P: Matrix, rule: Matrix, loss: Matrix) -> list[Fraction]:
    """The rule's expected loss in each state."""
    return [sum(map(mul, law, losses), Fraction(0)) for law, losses in zip(P @ rule, loss)]


def blind_risk(loss: Matrix, prior: tuple[Fraction, ...]) -> Fraction:
    """The least expected loss with no signal."""
    return least_risk(Matrix([[1]] * len(loss)), loss, prior)


@dataclass(frozen=True)
class MinimaxRisk(Fact[Fraction]):
    """A rule bounds the minimax risk above, and the Bayes risk of any prior bounds it below."""

    kind, asks = "minimax-risk", "minimax_risk P loss"
    P: Matrix
    loss: Matrix
    rule: Matrix
    prior: tuple[Fraction, ...]
    risk: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        shape = (self.P.shape[1], self.loss.shape[1])
        require(self.rule.shape == shape, "the rule's shape is {}, not {}", self.rule.shape, shape)
        require_stochastic(self.rule, "the rule")
        risks = state_risks(self.P, self.rule, self.loss)
        require(all(risk <= self.risk for risk in risks), "the rule risks more in some state")
        floor = least_risk(self.P, self.loss, self.prior)
        require(floor == self.risk, "the prior's Bayes risk is only {}", floor)
        return self.risk

    def statement(self) -> str:
        return (
            f"the minimax risk of {self.P.inline()} with loss {self.loss.inline()} "
            f"is {show(self.risk)}"
        )


@dataclass(frozen=True)
class ValueOfInformation(Fact[Fraction]):
    kind = "value-of-information"
    P: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    value: Fraction

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        saved = blind_risk(self.loss, self.prior) - least_risk(self.P, self.loss, self.prior)
        require(saved == self.value, "the signal saves {}, not {}", saved, self.value)
        return saved

    def statement(self) -> str:
        return (
            f"the value of information of {self.P.inline()} with loss {self.loss.inline()} and "
            f"prior {show_prior(self.prior)} is {show(self.value)}"
        )


@dataclass(frozen=True)
class OtherOrder(Fact[bool]):
    """Establishes whether P dominates Q in some other sense than Blackwell's."""

    P: Matrix
    Q: Matrix

    @abstractmethod
    def sense(self) -> str:
        """The words that follow 'P dominates Q'."""

    def statement(self) -> str:
        verb = "dominates" if self.established() else "does not dominate"
        return f"{self.P.inline()} {verb} {self.Q.inline()} {self.sense()}"

    def require_inner(self, fact: "OrderFact | OtherOrder", verdict: bool) -> None:
        """The fact gives this verdict on its own order, for the same pair."""
        require(fact.P == self.P and fact.Q == self.Q, "the inner fact is about another pair")
        require(fact.established() == verdict, "the inner fact has the opposite verdict")


def possible_signals(Q: Matrix) -> Matrix:
    columns = [column for column in zip(*Q.numerators) if any(column)]
    return Matrix.from_integers(zip(*columns), Q.denominators)


def next_choices(choices: Choices, actions: int) -> list[Choices]:
    used = len(set(choices))
    return [(*choices, action) for action in range(min(used + 1, actions))]


def pooled(Q: Matrix, choices: Choices) -> Matrix:
    """Q with the signals that share an action merged, and those with none yet left as they are."""
    rows = [[0] * len(set(choices)) + list(row[len(choices) :]) for row in Q.numerators]
    for merged, row in zip(rows, Q.numerators):
        for action, mass in zip(choices, row):
            merged[action] += mass
    return Matrix.from_integers(rows, Q.denominators)


@dataclass(frozen=True)
class Tie:
    """Another rule on the chosen signals, with the same law of actions in every state.

    The choices are then not the start of any extreme rule, and the extreme rules are enough.
    """

    rule: Matrix

    def confirm(self, Q: Matrix, choices: Choices) -> None:
        require(len(self.rule) == len(choices), "a tie needs a row for each signal chosen for")
        own = Matrix([[int(action == each) for each in sorted(set(choices))] for action in choices])
        require(self.rule.shape == own.shape, "a tie needs a column for each action chosen")
        chosen = Matrix.from_integers([row[: len(own)] for row in Q.numerators], Q.denominators)
        require(self.rule != own, "a tie repeats the rule that it should differ from")
        require_stochastic(self.rule, "a tie's rule")
        require(chosen @ self.rule == chosen @ own, "a tie's rule gives another law of actions")


def facet_work(P: Matrix, Q: Matrix) -> int:
    (k, n), m = P.shape, Q.shape[1]
    return comb(n + k, k - 1) * (n + m + k * k) * (k + 2) * effort(k * shared_bits(P, Q))


def winning_bet(P: Matrix, Q: Matrix) -> Sequence[int] | None:
    """Gains w by state such that Q chooses better than P between w and -w, if there are any.

    P's gain is linear in w between the hyperplanes of its columns, and Q's is convex. So it is
    enough to try the lines where those hyperplanes, and the coordinate ones, meet.
    """
    afford(facet_work(P, Q), "over the facets of P")
    (first, d), (second, e) = P.over_one_denominator(), Q.over_one_denominator()
    own, rival = list(zip(*first)), list(zip(*second))
    axes = [unit(state, len(P)) for state in range(len(P))]
    for bet in lines([*own, *axes], axes):
        if sum(map(abs, dot_each(own, bet))) * e < sum(map(abs, dot_each(rival, bet))) * d:
            return bet
    return None


@dataclass(frozen=True)
class ActionOrder(OtherOrder):
    actions: int
    asks = "dominates_with_actions P Q actions"

    def sense(self) -> str:
        return f"across the problems with at most {self.actions} action{'s' * (self.actions != 1)}"


Step = Literal["split"] | Matrix | Tie


@dataclass(frozen=True)
class ActionDominance(ActionOrder):
    """P can imitate every rule that Q can follow with this many actions.

    A tree lists its steps depth first. Each splits on the action after Q's next signal, or ends
    its branch with a tie or with a garbling of P into Q as pooled so far.
    """

    kind = "action-dominance"
    proof: OrderFact | Literal["facets"] | tuple[Step, ...]

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require(self.actions >= 1, "a problem has at least one action")
        if isinstance(self.proof, OrderFact):
            self.require_inner(self.proof, True)
        elif isinstance(self.proof, str):
            require(self.actions <= 2, "the facets settle two actions, not {}", self.actions)
            replaying("the facets of P")
            require(winning_bet(self.P, self.Q) is None, "Q wins a problem with two actions")
        else:
            self._walk(self.proof, possible_signals(self.Q))
        return True

    def _walk(self, steps: tuple[Step, ...], Q: Matrix) -> None:
        work, entries = 0, len(Q) * (self.P.shape[1] + Q.shape[1])

        def take(choices: Choices, step: Step) -> list[Choices]:
            nonlocal work
            children = min(self.actions, len(choices) + 1)
            work += len(choices) * children if isinstance(step, str) else entries
            afford(4 * work, "in a tree of rules")
            if isinstance(step, str):
                require(len(choices) < Q.shape[1], "the tree splits after Q's last signal")
                return next_choices(choices, self.actions)
            if isinstance(step, Tie):
                step.confirm(Q, choices)
            else:
                Garbling(self.P, pooled(Q, choices), step).check()
            return []

        walk_tree((), steps, take)


@dataclass(frozen=True)
class ActionSeparation(ActionOrder):
    kind = "action-separation"
    separation: Separation

    def check(self) -> bool:
        self.require_inner(self.separation, False)
        used = self.separation.loss.shape[1]
        require(used <= self.actions, "the problem has {} actions", used)
        return False

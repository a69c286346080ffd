"""Being at least as good in every decision problem with a given number of actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Literal

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.lines import lines, unit
from blackwell_exact.certificates.checker import require, require_pair, require_stochastic
from blackwell_exact.certificates.effort import effort, shared_bits
from blackwell_exact.certificates.facts.order import Garbling, OrderFact, Separation
from blackwell_exact.certificates.facts.weaker.base import OtherOrder
from blackwell_exact.model.matrix import Matrix, dot_each

FACET_WORK = 100_000_000
TREE_WORK = 50_000_000  # choices listed, and entries of P and Q read, over a whole tree
Choices = tuple[int, ...]  # the actions after Q's first few signals, numbered in order of first use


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
    limits.at_most(FACET_WORK, facet_work(P, Q), "steps over the facets of P")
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
            require(winning_bet(self.P, self.Q) is None, "Q wins a problem with two actions")
        else:
            self._walk(self.proof, possible_signals(self.Q))
        return True

    def _walk(self, steps: tuple[Step, ...], Q: Matrix) -> None:
        waiting: list[Choices] = [()]
        work, entries = 0, len(Q) * (self.P.shape[1] + Q.shape[1])
        for step in steps:
            require(waiting, "the tree has steps after its last branch")
            choices = waiting.pop()
            children = min(self.actions, len(choices) + 1)
            work += len(choices) * children if isinstance(step, str) else entries
            limits.at_most(TREE_WORK, work, "steps in a tree of rules")
            if isinstance(step, Matrix):
                Garbling(self.P, pooled(Q, choices), step).check()
            elif isinstance(step, Tie):
                step.confirm(Q, choices)
            else:
                require(len(choices) < Q.shape[1], "the tree splits after Q's last signal")
                waiting += next_choices(choices, self.actions)
        require(not waiting, "the tree leaves a branch open")


@dataclass(frozen=True)
class ActionSeparation(ActionOrder):
    kind = "action-separation"
    separation: Separation

    def check(self) -> bool:
        self.require_inner(self.separation, False)
        used = self.separation.loss.shape[1]
        require(used <= self.actions, "the problem has {} actions", used)
        return False

"""The whole of an order on a set of experiments, from far fewer witnesses than pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Literal

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact, require, require_stochastic
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.curves import CurveAbove
from blackwell_exact.kernel.rules.order import Garbling, least_risk, require_problem
from blackwell_exact.kernel.rules.risk import OtherOrder

EXPERIMENTS, PAIRWISE_EXPERIMENTS = 1_000, 200

Below = tuple[tuple[int, ...], ...]  # for each experiment, the positions of those it dominates


@dataclass(frozen=True)
class Edge:
    upper: int
    lower: int
    garbling: Matrix | None  # with two states, the testing curves serve as well


@dataclass(frozen=True)
class Contest:
    """A decision problem. No experiment dominates one that does better in it."""

    loss: Matrix
    prior: tuple[Fraction, ...]


class Chains:
    """Bit j of `below[i]` says that i dominates j, and of `beaten_by[i]` that it does not."""

    def __init__(self, count: int) -> None:
        self.below, self.beaten_by = [1 << index for index in range(count)], [0] * count

    def add_edge(self, upper: int, lower: int) -> None:
        """Each order is transitive, so all that dominates `upper` dominates all below `lower`."""
        gained = self.below[lower]
        self.below = [mask | gained if mask >> upper & 1 else mask for mask in self.below]

    def settles(self, upper: int, lower: int) -> bool:
        return bool((self.below[upper] | self.beaten_by[upper]) >> lower & 1)

    def order(self) -> Below:
        everyone = range(len(self.below))
        return tuple(tuple(j for j in everyone if mask >> j & 1) for mask in self.below)


class Knowledge(Chains):
    """In Blackwell's order, where one problem ranks many pairs."""

    def __init__(self, experiments: Sequence[Matrix]) -> None:
        super().__init__(len(experiments))
        self.experiments = experiments

    def add_contest(self, contest: Contest) -> None:
        risks = {
            index: least_risk(self.experiments[index], contest.loss, contest.prior)
            for index in self._in_open_pairs()
        }
        better = 0
        for _, group in groupby(sorted(risks, key=risks.__getitem__), risks.__getitem__):
            tied = list(group)
            for index in tied:
                self.beaten_by[index] |= better
            better |= sum(1 << index for index in tied)

    def _in_open_pairs(self) -> list[int]:
        everyone = (1 << len(self.below)) - 1
        rivals = [everyone & ~(yes | no) for yes, no in zip(self.below, self.beaten_by)]
        wanted = reduce(or_, rivals)
        return [index for index, mask in enumerate(rivals) if mask or wanted >> index & 1]


@dataclass(frozen=True)
class Pair:
    upper: int
    lower: int
    fact: OtherOrder


class Inference(Chains):
    """In any order: if A does not dominate B, nothing below A dominates anything above B."""

    def add(self, pair: Pair) -> None:
        if pair.fact.established():
            self.add_edge(pair.upper, pair.lower)
        else:
            self.beaten_by[pair.upper] |= 1 << pair.lower

    def settles(self, upper: int, lower: int) -> bool:
        above = (no for yes, no in zip(self.below, self.beaten_by) if yes >> upper & 1)
        return super().settles(upper, lower) or any(no & self.below[lower] for no in above)


@dataclass(frozen=True)
class SetOrder(Fact[Below]):
    names: tuple[str, ...]
    experiments: tuple[Matrix, ...]
    below: Below

    def everyone(self, most: int) -> range:
        count = len(self.experiments)
        limits.at_most(most, count, "experiments in one order")
        one_each = 0 < count == len(self.names) == len(set(self.names))
        require(one_each, "there must be experiments, each with a name of its own")
        for experiment in self.experiments:
            require_stochastic(experiment, "an experiment")
        return range(count)

    def require_all(self, known: Chains) -> Below:
        everyone = range(len(self.experiments))
        complete = all(known.settles(i, j) for i in everyone for j in everyone)
        require(complete, "some pair has neither a path nor a problem")
        require(known.order() == self.below, "the witnesses prove another order")
        return self.below

    def statement(self) -> str:
        lines = [
            f"{name!r} = {experiment.inline()} dominates {self._listed(set(lower) - {index})}"
            for index, (name, experiment, lower) in enumerate(
                zip(self.names, self.experiments, self.below)
            )
        ]
        return "\n".join([f"among these {len(lines)} experiments, and in no other case:", *lines])

    def _listed(self, indices: Iterable[int]) -> str:
        return ", ".join(repr(self.names[index]) for index in sorted(indices)) or "only itself"


@dataclass(frozen=True)
class WholeOrder(SetOrder):
    kind = "partial-order"
    edges: tuple[Edge, ...]
    contests: tuple[Contest, ...]

    def check(self) -> Below:
        everyone, known = self.everyone(EXPERIMENTS), Knowledge(self.experiments)
        require(len(set(map(len, self.experiments))) == 1, "the numbers of states differ")
        for edge in self.edges:
            require(edge.upper in everyone and edge.lower in everyone, "an edge joins nothing")
            P, Q = self.experiments[edge.upper], self.experiments[edge.lower]
            (CurveAbove(P, Q) if edge.garbling is None else Garbling(P, Q, edge.garbling)).check()
            known.add_edge(edge.upper, edge.lower)
        for contest in self.contests:
            require_problem(contest.loss, contest.prior, len(self.experiments[0]))
            known.add_contest(contest)
        return self.require_all(known)


@dataclass(frozen=True)
class PairwiseOrder(SetOrder):
    kind = "pairwise-order"
    order: Literal[
        "less_noisy", "more_capable", "max_case_dominates", "privacy_dominates", "input_dominates",
        "includes",
    ]  # fmt: skip
    pairs: tuple[Pair, ...]

    def check(self) -> Below:
        everyone = self.everyone(PAIRWISE_EXPERIMENTS)
        known = Inference(len(everyone))
        for pair in self.pairs:
            require(pair.upper in everyone and pair.lower in everyone, "a pair joins nothing")
            question = self.order, self.experiments[pair.upper], self.experiments[pair.lower]
            require(pair.fact.question() == question, "a pair's fact answers another question")
            known.add(pair)
        return self.require_all(known)

    def statement(self) -> str:
        return f"in the sense of {self.order}, {super().statement()}"

"""Stitching penalties, their parts, and whether a class of maps reproduces a bottom."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Any, Literal

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact, Interval, require, require_prior
from blackwell_exact.certificates.effort import effort, longest_bits
from blackwell_exact.certificates.facts.stitching.maps import Maps
from blackwell_exact.certificates.facts.stitching.network import Problem
from blackwell_exact.certificates.facts.stitching.sweep import FEW_RAYS, Sweep, whitened
from blackwell_exact.certificates.facts.stitching.tree import (
    Conflict,
    Node,
    require_contradiction,
    require_gain_at_most,
)
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix

MOST_STEPS = 200_000_000  # of a sweep or an enumeration; a step is about one dot product

Part = Literal["own loss", "stitched loss", "information gap", "stitch slack", "head slack"]


def enumeration_steps(problem: Problem) -> int:
    maps, head = problem.maps, problem.head.rows
    points, size = maps.bottom.shape
    steps = maps.size() * (8 + points * (len(head) + 1) * (1 + size // 8))
    return steps * effort(longest_bits(head, maps.inputs, *maps.members))


@dataclass(frozen=True)
class LowerBound:
    """Why no map of the class has a lower loss.

    pointwise: no function does, given the head's cases that its own conflicts show to be empty.
    enumeration, sweep: the checker searches the class itself. tree: see tree.py.
    """

    method: Literal["pointwise", "enumeration", "sweep", "tree"]
    empty_cases: tuple[tuple[int, tuple[tuple[int, Fraction], ...]], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    tree: tuple[Node, ...] = ()
    few_rays: int = FEW_RAYS  # a hint: it sways how long a sweep takes, and not what it finds

    def require_loss_at_least(self, least: Fraction, problem: Problem) -> None:
        maps = problem.maps
        if self.method == "pointwise":
            found = problem.least_loss(maps.inputs, self._possible_actions(problem))
            require(found >= least, "some function of the inputs has loss {}", found)
        elif self.method == "enumeration":
            limits.at_most(MOST_STEPS, enumeration_steps(problem), "steps in an enumeration")
            for member in maps.each():
                loss = problem.loss_of(maps.values(member))
                require(loss >= least, "a map of the class has loss {}", loss)
        else:
            terms, worst = problem.terms
            gain = worst - least * problem.costs[1]
            most: Any = gain.numerator if gain.denominator == 1 else gain  # ints compare faster
            if self.method == "tree":
                require_gain_at_most(most, terms, self.conflicts, self.tree)
            else:
                flat = whitened(terms)
                require(flat is not None, "the class has too many parameters or digits to sweep")
                ceiling = Sweep(flat or [], most, self.few_rays).run(MOST_STEPS)
                require(ceiling <= most, "the sweep does not rule out a lower loss")

    def _possible_actions(self, problem: Problem) -> list[int]:
        head, empty = problem.head, dict(self.empty_cases)
        if not empty:
            return list(head.actions)
        for case, cited in empty.items():
            known, weights = head.cases[case][1] if 0 <= case < len(head.cases) else (), dict(cited)
            require(all(0 <= c < len(known) for c in weights), "an unknown condition is cited")
            require_contradiction([known[c] for c in weights], list(weights.values()))
        return [action for case, (action, _) in enumerate(head.cases) if case not in empty]


@dataclass(frozen=True)
class StitchingPenalty(Fact[Fraction | Interval]):
    """The least loss of the head after a map of the inputs, less its loss on the bottom."""

    kind = "stitching-penalty"
    problem: Problem
    lower: Fraction
    upper: Fraction
    map: Matrix
    bound: LowerBound

    def check(self) -> Fraction | Interval:
        problem = self.problem
        problem.require_well_formed()
        own = problem.loss_of(problem.maps.bottom)
        attained = problem.loss_of(problem.maps.outputs(self.map)) - own
        require(attained == self.upper, "the map's penalty is {}, not {}", attained, self.upper)
        self.bound.require_loss_at_least(self.lower + own, problem)
        return self.upper if self.lower == self.upper else Interval(self.lower, self.upper)

    def subject(self) -> str:
        maps = self.problem.maps
        return (
            f"stitching {maps.inputs.inline()} by {maps.describe()} into {self.problem.describe()}"
        )

    def statement(self) -> str:
        return f"the penalty for {self.subject()} is {show(self.established())}"


@dataclass(frozen=True)
class StitchingPart(Fact[Fraction | Interval]):
    """penalty = stitched loss - own loss = information gap + stitch slack - head slack."""

    kind = "stitching-part"
    part: Part
    penalty: StitchingPenalty

    def check(self) -> Fraction | Interval:
        value, problem = self.penalty.established(), self.penalty.problem
        own, actions = problem.loss_of(problem.maps.bottom), range(problem.loss.shape[1])
        if self.part == "own loss":
            return own
        if self.part == "head slack":
            return own - problem.least_loss(problem.maps.bottom, actions)
        if self.part == "stitched loss":
            shift = own
        else:
            risk = problem.least_loss(problem.maps.inputs, actions)
            if self.part == "information gap":
                return risk - problem.least_loss(problem.maps.bottom, actions)
            shift = own - risk
        if isinstance(value, Interval):
            return Interval(value.lower + shift, value.upper + shift)
        return value + shift

    def statement(self) -> str:
        return f"the {self.part} in {self.penalty.subject()} is {show(self.established())}"


def linear_system(maps: Maps, channel: int) -> list[tuple[tuple[int, ...], Fraction]]:
    """The equations, one for each point and position, on the weights of an output channel."""
    (points, one), channels = maps.features, maps.weights_shape[0]
    return [
        (features, target * one)
        for point, row in zip(points, maps.bottom)
        for features, target in zip(point, row[channel::channels])
    ]


def block_values(maps: Maps, values: Matrix) -> list[tuple[Fraction, ...]]:
    """What each block that a permutation moves holds, over all the points."""
    rows = list(values)
    return [tuple([row[entry] for row in rows for entry in block]) for block in maps.blocks()]


@dataclass(frozen=True)
class Reproduction(Fact[bool]):
    """Whether a map of the class sends the inputs to the bottom at every point.

    Yes: the map. No, for a linear class: an output channel, and weights on some of its equations
    that sum to 0 = not 0. For other classes the checker sees the "no" itself.
    """

    kind = "reproduction"
    maps: Maps
    map: Matrix | None
    channel: int = 0
    equations: tuple[tuple[int, Fraction], ...] = ()

    def check(self) -> bool:
        maps = self.maps
        maps.require_well_formed()
        if self.map is not None:
            require(maps.outputs(self.map) == maps.bottom, "the map does not give the bottom")
            return True
        if maps.is_linear:
            self._require_no_weights()
        elif maps.family == "functions":
            require(not maps.is_function(maps.bottom), "the bottom is a function of the inputs")
        elif maps.family.endswith("permutations"):
            require(maps.inputs.shape == maps.bottom.shape, "inputs and bottom differ in size")
            blocks = [Counter(block_values(maps, each)) for each in (maps.inputs, maps.bottom)]
            require(blocks[0] != blocks[1], "a permutation gives the bottom")
        else:
            require(maps.bottom not in maps.each(), "a map of the class gives the bottom")
        return False

    def _require_no_weights(self) -> None:
        require(0 <= self.channel < self.maps.weights_shape[0], "there is no such channel")
        system = linear_system(self.maps, self.channel)
        weights = dict(self.equations)
        known = weights and all(0 <= index < len(system) for index in weights)
        require(known, "no equation, or an unknown one, is cited")
        rows = [(*system[index][0], system[index][1]) for index in weights]
        *rest, target = [sum(map(mul, weights.values(), column)) for column in zip(*rows)]
        require(target and not any(rest), "the weighted equations do not contradict each other")

    def statement(self) -> str:
        maps = self.maps
        return (
            f"among {maps.describe()}, {'some' if self.established() else 'no'} map sends "
            f"{maps.inputs.inline()} to {maps.bottom.inline()}, row by row"
        )


@dataclass(frozen=True)
class Fit(Fact[Fraction]):
    """How nearly a fit reproduces a target.

    mismatch: the largest chance, given a label, that they differ.
    r squared: one less the mean squared error as a share of the target's variance.
    """

    kind = "stitching-fit"
    measure: Literal["mismatch", "r squared"]
    masses: tuple[Fraction, ...]
    labels: tuple[int, ...]
    fit: Matrix
    target: Matrix

    def check(self) -> Fraction:
        require_prior(self.masses, len(self.fit))
        same = self.fit.shape == self.target.shape and len(self.labels) == len(self.fit)
        require(same, "the fit, the target and the labels differ in shape")
        return self._mismatch() if self.measure == "mismatch" else self._r_squared()

    def _mismatch(self) -> Fraction:
        totals: dict[int, Fraction] = {}
        wrong: dict[int, Fraction] = {}
        for mass, label, fit, target in zip(self.masses, self.labels, self.fit, self.target):
            totals[label] = totals.get(label, 0) + mass
            wrong[label] = wrong.get(label, 0) + mass * int(fit != target)
        return max(wrong[label] / total for label, total in totals.items() if total != 0)

    def _r_squared(self) -> Fraction:
        def mean(values: list[Fraction]) -> Fraction:
            return sum(map(mul, self.masses, values), Fraction(0))

        error = variance = Fraction(0)
        for fit, target in zip(zip(*self.fit), zip(*self.target)):
            error += mean([(a - b) ** 2 for a, b in zip(fit, target)])
            centre = mean(list(target))
            variance += mean([b * b for b in target]) - centre * centre
        require(variance != 0, "the target is constant, so R^2 is undefined")
        return 1 - error / variance

    def statement(self) -> str:
        labels = f", labels {Matrix([list(self.labels)]).inline()}" * (self.measure == "mismatch")
        return (
            f"the {self.measure} of {self.fit.inline()} for {self.target.inline()}{labels}, with "
            f"probabilities {Matrix([list(self.masses)]).inline()}, is {show(self.established())}"
        )

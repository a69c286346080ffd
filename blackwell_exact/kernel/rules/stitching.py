"""Stitching penalties, their parts, and whether a class of maps reproduces a bottom.

A conflict is a set of terms that cannot all hold. An inner node branches on which of a conflict's
terms is the first to fail. At a leaf, conflicts on separate points each cost one more term.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Any, Literal

from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.facts import Fact, require, require_prior
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import STEPS, afford, effort, longest_bits, replaying
from blackwell_exact.kernel.numbers import common_denominator, show
from blackwell_exact.kernel.replay.sweep import FEW_RAYS, Sweep, whitened
from blackwell_exact.kernel.rules.networks import Condition, Maps, StitchingProblem, Term
from blackwell_exact.kernel.rules.search import walk_tree

Conflict = tuple[tuple[int, int, int, Fraction], ...]  # point, case, condition, weight
Node = int | tuple[int, ...]  # the conflict to branch on, or the conflicts of a leaf
Terms = int  # a set of terms, as bits


Part = Literal["own loss", "stitched loss", "information gap", "stitch slack", "head slack"]


def require_contradiction(conditions: Sequence[Condition], weights: Sequence[Fraction]) -> None:
    """The weighted sum of the conditions says 0 > 0, or that a negative number is at least 0."""
    paired = len(weights) == len(conditions) > 0 and all(weight > 0 for weight in weights)
    require(paired, "a contradiction needs one positive weight for each of its conditions")
    whole = common_denominator(weights)[0]
    *rest, constant = [sum(map(mul, whole, column)) for column in zip(*[f for f, _ in conditions])]
    false = constant < 0 or (constant == 0 and any(strict for _, strict in conditions))
    require(false and not any(rest), "the weighted conditions do not contradict each other")


def branches(members: Sequence[int], lost: Terms, kept: Terms) -> Iterator[tuple[Terms, Terms]]:
    """For each member that may fail first: the terms known to fail, and those known to hold."""
    for term in members:
        if not kept >> term & 1:
            yield lost | 1 << term, kept
            kept |= 1 << term


def leaf_gain(
    terms: Sequence[Term], lost: Terms, kept: Terms, conflicts: Sequence[Sequence[int]]
) -> int:
    """The most that can be gained while the lost terms fail and the kept ones hold."""
    # For each point: its best term, that term's gain, and the next gain.
    best: dict[int, tuple[int | None, int, int]] = {}
    for index in reversed(range(len(terms))):
        if not lost >> index & 1:
            point, gain = terms[index][:2]
            best[point] = index, gain, best[point][1] if point in best else 0
    total = sum([gain for _, gain, _ in best.values()])
    charged: set[int] = set()
    for members in conflicts:
        doubtful = [index for index in members if not kept >> index & 1]
        points = [terms[index].point for index in doubtful]
        require(points and charged.isdisjoint(points), "a leaf's conflicts are not separate")
        charged.update(points)
        options = [best.get(point, (None, 0, 0)) for point in points]
        total -= min([a - b if top == i else 0 for i, (top, a, b) in zip(doubtful, options)])
    return total


def require_gain_at_most(
    most: int, terms: Sequence[Term], conflicts: Sequence[Conflict], tree: Sequence[Node]
) -> None:
    """The tree lists its nodes depth first, and each node's branches from last to first."""
    afford(len(tree) * len(terms), "in a tree")
    size = max([len(form) for term in terms for form, _ in term.conditions], default=0)
    afford(sum(map(len, conflicts)) * size, "in a tree's conflicts")
    numbers = {(term.point, term.case): index for index, term in enumerate(terms)}
    members = [_members(conflict, terms, numbers) for conflict in conflicts]

    def take(branch: tuple[Terms, Terms], node: Node) -> Iterable[tuple[Terms, Terms]]:
        cited = [node] if isinstance(node, int) else node
        require(all(0 <= c < len(members) for c in cited), "the tree cites an unknown conflict")
        if isinstance(node, int):
            return branches(members[node], *branch)
        gain = leaf_gain(terms, *branch, [members[c] for c in node])
        require(gain <= most, "a leaf of the tree leaves room for a lower loss")
        return []

    walk_tree((0, 0), tree, take)


def _members(
    conflict: Conflict, terms: Sequence[Term], numbers: dict[tuple[int, int], int]
) -> list[int]:
    members, conditions = [], []
    for point, case, condition, _ in conflict:
        index = numbers.get((point, case))
        known = () if index is None else terms[index].conditions
        require(0 <= condition < len(known), "a conflict cites an unknown condition")
        members.append(numbers[point, case])
        conditions.append(known[condition])
    require_contradiction(conditions, [weight for *_, weight in conflict])
    return sorted(set(members))


def enumeration_steps(problem: StitchingProblem) -> int:
    maps, head = problem.maps, problem.head.rows
    points, size = maps.bottom.shape
    steps = maps.size() * (8 + points * (len(head) + 1) * (1 + size // 8))
    return steps * effort(longest_bits(head, maps.inputs, *maps.members))


@dataclass(frozen=True)
class LowerBound:
    """Why no map of the class has a lower loss.

    pointwise: no function does, given the head's cases that its own conflicts show to be empty.
    enumeration, sweep: the checker searches the class itself. tree: by conflicts.
    """

    method: Literal["pointwise", "enumeration", "sweep", "tree"]
    empty_cases: tuple[tuple[int, tuple[tuple[int, Fraction], ...]], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    tree: tuple[Node, ...] = ()
    few_rays: int = FEW_RAYS  # a hint: it sways how long a sweep takes, and not what it finds

    def require_loss_at_least(self, least: Fraction, problem: StitchingProblem) -> None:
        maps = problem.maps
        if self.method == "pointwise":
            found = problem.least_loss(maps.inputs, self._possible_actions(problem))
            require(found >= least, "some function of the inputs has loss {}", found)
        elif self.method == "enumeration":
            afford(enumeration_steps(problem), "in an enumeration")
            replaying("every map of a finite class")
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
                replaying("the sweep of a stitcher's parameters")
                ceiling = Sweep(flat or [], most, self.few_rays).run(STEPS)
                require(ceiling <= most, "the sweep does not rule out a lower loss")

    def _possible_actions(self, problem: StitchingProblem) -> list[int]:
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

    kind, asks = "stitching-penalty", "penalty problem"
    problem: StitchingProblem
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

    kind, asks = "reproduction", "reproduces maps"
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

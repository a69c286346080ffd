"""What a stitching problem is: a class of maps, a head, a loss and labelled points.

A representation is a matrix with one row for each point: position after position, and within a
position, channel after channel.

A head divides its input space into cases, each a set of linear conditions with one action. Under a
class that is linear in its parameters, these become conditions on the parameters. The loss is then
its worst value, less a gain for each term (a point and a case) whose conditions all hold.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import factorial, prod
from operator import add, mul, sub
from typing import Literal, NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require, require_prior
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import shared_bits
from blackwell_exact.kernel.numbers import common_denominator, ratio
from blackwell_exact.kernel.replay.lines import Vector as Vector

MOST_ENTRIES = 4_000_000  # in the features, or the linear conditions, of all points together

MapFamily = Literal[
    "affine",
    "convolution",
    "identity",
    "list",
    "permutations",
    "position permutations",
    "channel permutations",
    "functions",
]

Condition = tuple[Vector, bool]  # form . (variables, 1) > 0 if the flag is set, else >= 0
Case = tuple[int, tuple[Condition, ...]]  # an action, and where the head takes it


@dataclass(frozen=True)
class Kernel:
    """A convolution's width, and the positions added at each end: zeros, unless `circular`."""

    width: int
    left: int
    right: int
    circular: bool


@dataclass(frozen=True)
class Maps:
    """A class of maps from the inputs to the space of the bottom.

    One map is a matrix. Affine, convolution: a row of weights for each output channel, the bias
    last. Permutations: one row that lists the source of each output. Else: its value at each point.
    """

    inputs: Matrix
    bottom: Matrix
    family: MapFamily
    channels: int = 1  # of each position of the inputs
    bias: bool = True
    kernel: Kernel | None = None
    members: tuple[Matrix, ...] = ()

    @property
    def is_linear(self) -> bool:
        """Linear in its parameters, that is."""
        return self.family in ("affine", "convolution")

    def require_well_formed(self) -> None:
        require(len(self.inputs) == len(self.bottom), "inputs and bottom differ in their points")
        whole = self.channels > 0 and self.inputs.shape[1] % self.channels == 0
        require(whole, "the inputs do not divide into positions of {} channels", self.channels)
        has_kernel = self.kernel is not None
        require(has_kernel == (self.family == "convolution"), "only a convolution has a kernel")
        require(bool(self.members) == (self.family == "list"), "a list, and no other, has members")
        for member in self.members:
            self._require_function(self.values(member))

    def is_function(self, values: Matrix) -> bool:
        """Do points with the same input have the same value?"""
        return all(values[point] == values[first] for point, first in self._repeats)

    @cached_property
    def _repeats(self) -> list[tuple[int, int]]:
        """Each point whose input an earlier one has, with the first of those."""
        rows = list(self.inputs)
        if self.inputs.is_rational():
            firsts: dict[tuple[Fraction, ...], int] = {}
            found = [firsts.setdefault(row, point) for point, row in enumerate(rows)]
        else:  # symbolic numbers can only be compared
            found = list(map(rows.index, rows))
        return [(point, first) for point, first in enumerate(found) if point != first]

    def _require_function(self, values: Matrix) -> None:
        require(self.is_function(values), "a map sends one input to two values")

    @cached_property
    def features(self) -> tuple[list[list[Vector]], int]:
        """What the weights multiply, for each point and output position, over one denominator."""
        limits.computed_matrix(prod(self.inputs.shape), shared_bits(self.inputs))
        rows, one = self.inputs.over_one_denominator()
        windows, constant = self._windows(), (one,) * self.bias
        padded = [(*row, 0) for row in rows]
        return [[(*map(r.__getitem__, w), *constant) for w in windows] for r in padded], one

    def _windows(self) -> Sequence[Sequence[int]]:
        """The input entries that each output position reads. -1 stands for a zero."""
        kernel, size, channels = self.kernel, self.inputs.shape[1], self.channels
        if kernel is None:
            return [range(size)]
        positions = size // channels
        count = kernel.left + positions + kernel.right - kernel.width + 1
        fits = min(count, kernel.width) > 0 and self.bottom.shape[1] % count == 0
        require(fits, "the convolution's {} positions do not fit the bottom", count)
        entries = len(self.inputs) * count * kernel.width * channels
        limits.at_most(MOST_ENTRIES, entries, "features of the points")

        def entries_at(position: int) -> Sequence[int]:
            position = position % positions if kernel.circular else position
            inside = 0 <= position < positions
            return (
                range(position * channels, (position + 1) * channels) if inside else [-1] * channels
            )

        starts = range(-kernel.left, count - kernel.left)
        return [[i for j in range(kernel.width) for i in entries_at(s + j)] for s in starts]

    @property
    def weights_shape(self) -> tuple[int, int]:
        windows = self.features[0][0]
        return self.bottom.shape[1] // len(windows), len(windows[0])

    def blocks(self) -> list[range]:
        """The groups of entries that a permutation moves as one."""
        size = self.inputs.shape[1]
        if self.family == "channel permutations":
            return [range(channel, size, self.channels) for channel in range(self.channels)]
        step = self.channels if self.family == "position permutations" else 1
        return [range(start, start + step) for start in range(0, size, step)]

    def outputs(self, chosen: Matrix) -> Matrix:
        """The value at each point of the chosen map, which must belong to the class."""
        values = self.values(chosen)
        if self.family == "functions":
            self._require_function(values)
        elif self.family in ("identity", "list"):
            require(chosen in self.each(), "the map is not in the class")
        return values

    def values(self, member: Matrix) -> Matrix:
        if self.is_linear:
            member = self._weighted(member)
        elif self.family.endswith("permutations"):
            member = self._permuted(member)
        require(member.shape == self.bottom.shape, "the map's values are not the bottom's shape")
        return member

    def _weighted(self, weights: Matrix) -> Matrix:
        shape = self.weights_shape
        require(weights.shape == shape, "the weights' shape is {}, not {}", weights.shape, shape)
        (points, one), (rows, scale) = self.features, weights.over_one_denominator()
        values = [[sum(map(mul, row, at)) for at in point for row in rows] for point in points]
        return Matrix.from_integers(values, [one * scale] * len(values))

    def _permuted(self, order: Matrix) -> Matrix:
        blocks, sources = self.blocks(), order.numerators[0]
        is_order = order.denominators == (1,) and sorted(sources) == list(range(len(blocks)))
        require(is_order, "the map is not a permutation of 0 to {}", len(blocks) - 1)
        moves = sorted(pair for to, s in zip(blocks, sources) for pair in zip(to, blocks[s]))
        values = [[row[source] for _, source in moves] for row in self.inputs.numerators]
        return Matrix.from_integers(values, self.inputs.denominators)

    def each(self) -> Iterator[Matrix]:
        """Every map of a finite class."""
        if self.family.endswith("permutations"):
            orders = itertools.permutations(range(len(self.blocks())))
            return (Matrix.from_integers([order], [1]) for order in orders)
        require(self.family in ("identity", "list"), "the class cannot be enumerated")
        return iter([self.inputs] if self.family == "identity" else self.members)

    def size(self) -> int:
        """The number of maps in a finite class, or at least 20! if it is more."""
        if self.family.endswith("permutations"):
            return factorial(min(20, len(self.blocks())))
        return max(1, len(self.members))

    def describe(self) -> str:
        if self.is_linear:
            name = "affine maps" if self.bias else "linear maps"
            if kernel := self.kernel:
                filling = "circular" if kernel.circular else "zero"
                padding = f", {filling} padding ({kernel.left}, {kernel.right})"
                name = f"convolutions of width {kernel.width}{' with no bias' * (not self.bias)}"
                name += (
                    f" on {self.channels} channel(s){padding * bool(kernel.left or kernel.right)}"
                )
            return f"all {name}"
        if self.family == "list":
            return f"the maps with values {', '.join(each.inline() for each in self.members)}"
        if self.family == "identity":
            return "the identity"
        return f"all {self.family}" + f" ({self.channels} channels)" * (self.channels > 1)


class Term(NamedTuple):
    """At most one term of a point holds. They are listed together, the largest gain first."""

    point: int
    gain: int
    conditions: tuple[Condition, ...]
    case: int


@dataclass(frozen=True)
class Head:
    """argmax: each row is a score, its bias last, and the first of the highest scores acts.

    table: each row is an input with its own action, and one more action serves all other inputs.
    """

    rule: Literal["argmax", "table"]
    rows: Matrix
    actions: tuple[int, ...]

    def require_fits(self, size: int, actions: int) -> None:
        count, is_table = len(self.rows), self.rule == "table"
        require(self.rows.shape[1] == size + (not is_table), "the head does not fit the bottom")
        require(len(self.actions) == count + is_table, "the head's rows and actions do not match")
        require(all(0 <= a < actions for a in self.actions), "the loss lacks an action of the head")
        require(not is_table or len(self._table) == count, "the head's table lists an input twice")

    @cached_property
    def _scores(self) -> Sequence[Sequence[int]]:
        return self.rows.over_one_denominator()[0]

    @cached_property
    def _table(self) -> dict[tuple[Fraction, ...], int]:
        return dict(zip(self.rows, self.actions))

    def decide(self, values: Matrix) -> Iterator[int]:
        """The action at each point."""
        if self.rule == "table":
            yield from (self._table.get(value, self.actions[-1]) for value in values)
            return
        for value, one in zip(values.numerators, values.denominators):
            scores = [sum(map(mul, row, value)) + row[-1] * one for row in self._scores]
            yield self.actions[scores.index(max(scores))]

    @cached_property
    def cases(self) -> list[Case]:
        """Every input of the head lies in exactly one."""
        count, size = self.rows.shape
        entries = count * size * (4 * size * size if self.rule == "table" else count)
        limits.at_most(MOST_ENTRIES, entries, "entries in the head's conditions")
        if self.rule == "table":
            return list(self._table_cases(list(self._table), 0, ()))
        scores = list(enumerate(self._scores))
        return [
            (action, tuple((tuple(map(sub, own, rival)), j < i) for j, rival in scores if j != i))
            for action, (i, own) in zip(self.actions, scores)
        ]

    def _table_cases(
        self, keys: list[tuple[Fraction, ...]], entry: int, given: tuple[Condition, ...]
    ) -> Iterator[Case]:
        """The next entry is that of some keys, or else it lies in a gap between them."""
        size = self.rows.shape[1]
        if entry == size:
            yield self._table[keys[0]], given
            return

        def side(sign: int, value: Fraction) -> Vector:
            weights = [sign * value.denominator * (i == entry) for i in range(size)]
            return (*weights, -sign * value.numerator)

        groups: dict[Fraction, list[tuple[Fraction, ...]]] = {}
        for key in sorted(keys):
            groups.setdefault(key[entry], []).append(key)
        above = given
        for value, group in groups.items():
            yield self.actions[-1], (*above, (side(-1, value), True))
            equal = (side(1, value), False), (side(-1, value), False)
            yield from self._table_cases(group, entry + 1, (*given, *equal))
            above = (*given, (side(1, value), True))
        yield self.actions[-1], above


@dataclass(frozen=True)
class StitchingProblem:
    """Point i has probability masses[i], and action a costs loss[labels[i]][a] there."""

    masses: tuple[Fraction, ...]
    labels: tuple[int, ...]
    loss: Matrix
    head: Head
    maps: Maps

    def require_well_formed(self) -> None:
        self.maps.require_well_formed()
        count, size = self.maps.bottom.shape
        require_prior(self.masses, count)
        require(len(self.labels) == count, "{} labels for {} points", len(self.labels), count)
        require(all(0 <= y < len(self.loss) for y in self.labels), "the loss lacks a label's row")
        self.head.require_fits(size, self.loss.shape[1])

    @cached_property
    def costs(self) -> tuple[list[list[int]], int]:
        """Mass times loss, for each point and action, over one denominator."""
        limits.at_most(MOST_ENTRIES, len(self.labels) * self.loss.shape[1], "points x actions")
        masses, total = common_denominator(self.masses)
        loss, scale = self.loss.over_one_denominator()
        rows = [[mass * cost for cost in loss[y]] for mass, y in zip(masses, self.labels)]
        return rows, total * scale

    def loss_of(self, values: Matrix) -> Fraction:
        """The head's expected loss when it is fed these values."""
        costs, scale = self.costs
        return ratio(sum([row[a] for row, a in zip(costs, self.head.decide(values))]), scale)

    def pooled(self, keys: Sequence[object]) -> dict[int, list[int]]:
        """The summed costs of the points that share a key, under the first of those points."""
        firsts: dict[object, int] = {}
        pools: dict[int, list[int]] = {}
        for point, (key, costs) in enumerate(zip(keys, self.costs[0])):
            first = firsts.setdefault(key, point)
            pools[first] = list(map(add, pools[first], costs)) if first != point else costs
        return pools

    def least_loss(self, seen: Matrix, actions: Sequence[int]) -> Fraction:
        """The least loss of any rule from these values to these actions."""
        pools = self.pooled(list(seen)).values()
        return ratio(sum([min([costs[a] for a in actions]) for costs in pools]), self.costs[1])

    @cached_property
    def terms(self) -> tuple[list[Term], int]:
        """The terms, over the weights row by row; and the worst loss, in the units of `costs`."""
        require(self.maps.is_linear, "the class is not linear in its parameters")
        (features, one), (channels, width) = self.maps.features, self.maps.weights_shape
        cases = self.head.cases
        used = {i for _, each in cases for form, _ in each for i, w in enumerate(form[:-1]) if w}
        read = sorted({index // channels for index in used})
        seen = [tuple([point[position] for position in read]) for point in features]

        def over_weights(form: Vector, columns: Sequence[Vector]) -> Vector:
            mixes = [[form[p * channels + channel] for p in read] for channel in range(channels)]
            return (*[sum(map(mul, mix, at)) for mix in mixes for at in columns], form[-1] * one)

        terms, worst, entries = [], 0, 0
        for point, costs in self.pooled(seen).items():
            most = max([costs[action] for action in self.head.actions])
            worst += most
            columns = list(zip(*seen[point])) or [()] * width
            for case in sorted(range(len(cases)), key=lambda case: costs[cases[case][0]]):
                action, conditions = cases[case]
                if costs[action] == most:
                    break
                forms = []
                for form, strict in conditions:
                    long = (max(map(abs, form)) * one).bit_length() // 256  # counts as many
                    entries += channels * width * max(1, len(read)) * (1 + long)
                    limits.at_most(MOST_ENTRIES, entries, "entries in the points' conditions")
                    forms.append((over_weights(form, columns), strict))
                terms.append(Term(point, most - costs[action], tuple(forms), case))
        return terms, worst

    def describe(self) -> str:
        head = self.head
        return (
            f"the network with bottom {self.maps.bottom.inline()}, {head.rule} head "
            f"{head.rows.inline()} with actions {Matrix([list(head.actions)]).inline()}, labels "
            f"{Matrix([list(self.labels)]).inline()}, loss {self.loss.inline()} and probabilities "
            f"{Matrix([list(self.masses)]).inline()}"
        )

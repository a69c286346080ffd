"""Classes of stitching maps, as they act on the points of one problem.

A representation is a matrix with one row for each point: position after position, and within a
position, channel after channel.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import factorial, prod
from operator import mul
from typing import Literal

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.lines import Vector as Vector
from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.effort import shared_bits
from blackwell_exact.model.matrix import Matrix

MOST_ENTRIES = 4_000_000  # in the features, or the linear conditions, of all points together

Family = Literal[
    "affine",
    "convolution",
    "identity",
    "list",
    "permutations",
    "position permutations",
    "channel permutations",
    "functions",
]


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
    family: Family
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

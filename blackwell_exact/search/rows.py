"""Finite sets of rows of numbers, from which the members of spaces are built.

A row's height measures how plain its numbers are. Rows are produced lazily, one height at a time,
because a set may be far too large to list.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, pairwise, product
from math import comb, gcd, isqrt, lcm

from blackwell_exact.kernel.rules.search import Row, RowSet

Choose = Callable[[int], int]  # n -> a number from 0 to n - 1, where 0 is the plainest choice


class RowSource(ABC):
    length: int

    @property
    @abstractmethod
    def heights(self) -> Sequence[int]:
        """The heights that occur, in rising order."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def of_height(self, height: int) -> Iterator[Row]: ...

    @abstractmethod
    def draw(self, choose: Choose) -> tuple[Row, int]:
        """A row and its height."""

    @abstractmethod
    def definition(self) -> RowSet:
        """The same set, for the checker."""


@dataclass(frozen=True)
class Laws(RowSource):
    """Probability vectors in multiples of 1/d, for some d. The height is the least such d."""

    length: int
    denominators: tuple[int, ...]

    @cached_property
    def heights(self) -> Sequence[int]:
        if self.length == 1:
            return [1]
        return sorted({factor for d in self.denominators for factor in _divisors(d)})

    @cached_property
    def count(self) -> int:
        in_lowest_terms: dict[int, int] = {}
        for d in self.heights:
            coarser = sum(in_lowest_terms[factor] for factor in _divisors(d) - {d})
            in_lowest_terms[d] = comb(d + self.length - 1, d) - coarser
        return sum(in_lowest_terms.values())

    def of_height(self, height: int) -> Iterator[Row]:
        if height in self.heights:
            for cuts in combinations_with_replacement(range(height + 1), self.length - 1):
                if gcd(height, *cuts) == 1:
                    yield _law(cuts, height)

    def draw(self, choose: Choose) -> tuple[Row, int]:
        law = draw_law(choose, self.length, self.heights[choose(len(self.heights))])
        return law, lcm(*[mass.denominator for mass in law])

    def definition(self) -> RowSet:
        if self.length == 1:
            return RowSet(1, values=(Fraction(1),))
        return RowSet(self.length, denominators=self.denominators)


@dataclass(frozen=True)
class Vectors(RowSource):
    """Vectors with entries from `values`. The height is the largest numerator or denominator."""

    length: int
    values: tuple[Fraction, ...]

    @cached_property
    def heights(self) -> Sequence[int]:
        return sorted(set(map(_height, self.values)))

    @property
    def count(self) -> int:
        return int(len(self.values) ** self.length)

    def of_height(self, height: int) -> Iterator[Row]:
        plain = self._plainest_first
        start, stop = (cut(plain, height, key=_height) for cut in (bisect_left, bisect_right))
        lower, equal, both = plain[:start], plain[start:stop], plain[:stop]
        for first in reversed(range(self.length)):  # the first entry of this height
            yield from product(*[lower] * first, equal, *[both] * (self.length - first - 1))

    def draw(self, choose: Choose) -> tuple[Row, int]:
        row = tuple(self._plainest_first[choose(len(self.values))] for _ in range(self.length))
        return row, max(map(_height, row))

    def definition(self) -> RowSet:
        return RowSet(self.length, values=self.values)

    @cached_property
    def _plainest_first(self) -> Row:
        return tuple(sorted(self.values, key=lambda v: (_height(v), abs(v), v < 0)))


def draw_law(choose: Choose, length: int, denominator: int) -> Row:
    return _law(sorted(choose(denominator + 1) for _ in range(length - 1)), denominator)


def _height(value: Fraction) -> int:
    return max(abs(value.numerator), value.denominator)


def _law(cuts: Sequence[int], denominator: int) -> Row:
    """The gaps between rising cuts, last first, so that cuts at 0 put all the mass in front."""
    ends = (denominator, *reversed(cuts), 0)
    return tuple([Fraction(high - low, denominator) for high, low in pairwise(ends)])


def _divisors(number: int) -> set[int]:
    small = [factor for factor in range(1, isqrt(number) + 1) if number % factor == 0]
    return {*small, *(number // factor for factor in small)}

"""Two exhaustive searches over deterministic garblings, which the checker can repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import gcd
from operator import add, sub

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, ratio
from blackwell_exact.kernel.rules.garbling_classes import GarblingClass

SWEEP_STEPS = 1_500_000
SUBSET_SUMS = 3_000_000
SEARCH_DEPTH = 300

Column = tuple[int, ...]
Weights = Sequence[Fraction] | None  # of the states; None takes the worst state


def as_garbling(function: Sequence[int], m: int) -> Matrix:
    rows = [[int(y == image) for y in range(m)] for image in function]
    return Matrix.from_integers(rows, [1] * len(rows))


def weighted_columns(
    P: Matrix, Q: Matrix, weights: Weights
) -> tuple[list[Column], list[Column], int]:
    """The columns of P and of Q, each state times its weight, over one denominator."""
    shares = weights or [Fraction(1)] * len(P)
    owns = [[d * w.denominator for d, w in zip(each.denominators, shares)] for each in (P, Q)]
    common = common_multiple(owns[0] + owns[1])
    limits.computed_matrix(len(P) * max(P.shape[1], Q.shape[1]), common.bit_length())
    first, second = (
        [
            [a * w.numerator * (common // d) for a in row]
            for row, w, d in zip(each.numerators, shares, own)
        ]
        for each, own in zip((P, Q), owns)
    )
    return list(zip(*first)), list(zip(*second)), common


class FunctionSweep:
    """Places P's signals one at a time, heaviest first.

    A garbling's error is how far P's mass overflows Q's, and it never falls as more is placed.
    """

    def __init__(self, P: Matrix, Q: Matrix, within: GarblingClass, weights: Weights) -> None:
        limits.at_most(SEARCH_DEPTH, P.shape[1], "signals in a sweep of functions")
        self.sources, self.rooms, self.common = weighted_columns(P, Q, weights)
        self.within, self.allowed = within, within.allowed(P.shape[1], Q.shape[1])
        self.combine = max if weights is None else sum
        self.order = sorted(range(P.shape[1]), key=lambda x: -sum(self.sources[x]))
        self.steps = 0

    def better_than(self, error: Fraction) -> Iterator[Matrix]:
        """Garblings in the class, each with less error than this and than the one before."""
        self.ceiling = error * self.common
        return self._place({}, [0] * len(self.rooms[0]))

    def _place(self, function: dict[int, int], overflow: Sequence[int]) -> Iterator[Matrix]:
        n, m = len(self.sources), len(self.rooms)
        words = len(overflow) * (1 + self.common.bit_length() // 512)
        self.steps += m * (1 + words // 10) if len(function) < n else m * n + self.within.terms
        limits.at_most(SWEEP_STEPS, self.steps, "steps in a sweep of functions")
        if len(function) == n:
            garbling = as_garbling([function[x] for x in range(n)], m)
            if self.within.contains(garbling):
                self.ceiling = ratio(self.combine(overflow), 1)
                yield garbling
            return
        x, options = self.order[len(function)], []
        for y in self.allowed[x]:
            if not (self.within.doubly_stochastic and y in function.values()):
                kept = list(map(min, self.sources[x], self.rooms[y]))
                after = list(map(sub, map(add, overflow, self.sources[x]), kept))
                options.append((self.combine(after), y, after, kept))
        for error, y, after, kept in sorted(options):
            if error * self.ceiling.denominator < self.ceiling.numerator:
                room = self.rooms[y]
                self.rooms[y] = tuple(map(sub, room, kept))
                yield from self._place(function | {x: y}, after)
                self.rooms[y] = room


class SubsetSums:
    """Makes each column of Q in turn, lightest first, a sum of the columns of P that are left.

    A column is packed into one integer, with a spare bit above each state that a borrow clears.
    """

    def __init__(self, P: Matrix, Q: Matrix, within: GarblingClass) -> None:
        self.sources, self.targets, common = weighted_columns(P, Q, None)
        self.within, self.allowed = within, within.allowed(P.shape[1], Q.shape[1])
        self.width, self.steps = common.bit_length() + 1, 0
        self.spare = self._pack((1 << (self.width - 1),) * len(P))
        self.sizes = list(map(self._pack, self.sources))

    def exact_garbling(self) -> Matrix | None:
        """A deterministic garbling of P into Q in the class, if there is one."""
        rows = zip(zip(*self.sources), zip(*self.targets))
        if any(gcd(*rival) % gcd(*own) for own, rival in rows):
            return None
        limits.at_most(SEARCH_DEPTH, len(self.targets), "signals in a search of subset sums")
        waiting = sorted(range(len(self.targets)), key=lambda y: sum(self.targets[y]))
        return next(filter(self.within.contains, self._fill(waiting, {})), None)

    def _fill(self, waiting: list[int], function: dict[int, int]) -> Iterator[Matrix]:
        n, m = len(self.sources), len(self.targets)
        self._spend(5 * n if waiting else n * m + self.within.terms)
        unplaced = [x for x in range(n) if x not in function]
        if waiting:
            for mask in self._subsets(waiting[0], unplaced):
                placed = {x: waiting[0] for x in unplaced if mask >> x & 1}
                yield from self._fill(waiting[1:], function | placed)
        elif not unplaced:
            yield as_garbling([function[x] for x in range(n)], m)

    def _subsets(self, y: int, signals: list[int]) -> Iterator[int]:
        """Those that sum to column y, as bit masks, from the subsets of two halves."""
        alike = defaultdict(list)  # signals that can stand in for each other are taken in order
        for x in signals:
            if y in self.allowed[x]:
                alike[x if self.within.constraints else (self.sizes[x], *self.allowed[x])].append(x)
        groups, room = list(alike.values()), self.spare + self._pack(self.targets[y])
        by_sum = defaultdict(list)
        for left, mask in self._remainders(room, groups[::2]):
            by_sum[room - left].append(mask)
        for left, mask in self._remainders(room, groups[1::2]):
            yield from (mask | other for other in by_sum.get(left - self.spare, ()))

    def _remainders(self, room: int, groups: list[list[int]]) -> list[tuple[int, int]]:
        """What each subset that fits leaves of the room, with the subset."""
        found, spare = [(room, 0)], self.spare
        for group in groups:
            layer = found
            for x in group:
                self._spend(len(layer))
                size, bit = self.sizes[x], 1 << x
                layer = [(a - size, mask | bit) for a, mask in layer if (a - size) & spare == spare]
                found += layer
        return found

    def _pack(self, column: Column) -> int:
        return sum([entry << (self.width * s) for s, entry in enumerate(column)])

    def _spend(self, sums: int) -> None:
        self.steps += sums * (1 + (self.spare.bit_length() + len(self.sizes)) // 500)
        limits.at_most(SUBSET_SUMS, self.steps, "subset sums")

"""The largest total gain over all real parameters, ties included, when the parameters are few.

The parameters at which a set of terms holds form a convex cone. Unless that is the origin alone,
its closure contains a ray on which d - 1 independent planes meet, each the boundary of one of its
conditions or a coordinate plane. Beside a ray, only the conditions that vanish on it are still
open, and they pose the same problem in d - 1 dimensions. So it is enough to visit the rays.

To skip most of them, the directions are covered by boxes on the faces of a cube. A box is dropped
once the terms that could hold in it are worth no more than a gain already conceded.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from math import comb
from operator import mul
from typing import NamedTuple

from blackwell_exact.kernel.numbers import without_common_factor
from blackwell_exact.kernel.replay.lines import Vector, lines, unit, within
from blackwell_exact.kernel.rules.networks import Term

MOST_DIMENSIONS = 8
_MOST_WHITENING = 20_000_000  # entries x the square of their length in words
FEW_RAYS = 24  # are usually quicker to visit than to divide between boxes


def whitened(terms: Sequence[Term]) -> list[Term] | None:
    """Homogeneous terms that can hold in the same combinations. None if there are too many
    dimensions or digits.

    The forms are scaled to one size, and their columns give way to an orthogonal basis of their
    span. That drops redundant parameters and makes boxes fit. If the constants lie outside the
    span of the other columns, their multiplier is the last coordinate, and must be positive.
    """
    forms = list({form: None for term in terms for form, _ in term.conditions})
    rows = list(map(without_common_factor, forms))
    bits = [max(map(abs, row)).bit_length() for row in rows]
    widest = max(bits, default=0)
    if sum(map(len, rows)) * (widest // 64) ** 2 > _MOST_WHITENING:
        return None
    basis: list[tuple[Sequence[int], int]] = []
    norm = 0
    column: Sequence[int]
    for column in zip(*[[a << widest - own for a in row] for row, own in zip(rows, bits)]):
        for other, other_norm in basis:
            if overlap := sum(map(mul, column, other)):
                rest = [a * other_norm - b * overlap for a, b in zip(column, other)]
                column = without_common_factor(rest)
        if norm := sum(map(mul, column, column)):
            basis.append((column, norm))
        if len(basis) > MOST_DIMENSIONS:
            return None
    largest = max([size for _, size in basis], default=0).bit_length()
    columns = [[a << (largest - size.bit_length()) // 2 for a in each] for each, size in basis]
    new = dict(zip(forms, zip(*columns) if columns else [(0,)] * len(forms)))
    positive = [(unit(len(basis) - 1, len(basis)), True)] if norm else []
    return [
        Term(point, gain, (*[(new[form], strict) for form, strict in conditions], *positive), case)
        for point, gain, conditions, case in terms
    ]


def most_gain(terms: Sequence[Term]) -> int:
    """The gain if every point could have its best term."""
    return sum({term[0]: term[1] for term in reversed(terms)}.values())


class Region(NamedTuple):
    """The parameters path[0] + e path[1] + ... + e^k u for small e, with u on `axes` and in a box.

    `earned` is the gain of the terms that hold throughout, and `terms` are those still open.
    """

    terms: Sequence[Term]
    earned: int
    path: tuple[Vector, ...]
    axes: tuple[int, ...]
    box: tuple[Vector, Vector] | None = None  # centre and radii; None is every u
    idle: int = 0  # halvings in a row that settled no term


class Sweep:
    """Looks for a gain above `best`, in the most promising region first."""

    def __init__(self, terms: Sequence[Term], best: int, few_rays: int) -> None:
        self.best, self._few_rays = best, max(1, few_rays)  # one ray cannot be divided
        self.path: tuple[Vector, ...] | None = None  # where a gain above the first `best` lies
        self.steps = 0
        forms = [form for term in terms for form, _ in term.conditions]
        self._size = len(forms[0]) if forms else 0
        bits = max([max(map(abs, form)) for form in forms], default=0).bit_length()
        self._effort = 1 + (self._size * bits // 2048) ** 2  # long numbers count as many steps
        self._units = [unit(axis, self._size) for axis in range(self._size)]
        self._queue: list[tuple[int, int, Region]] = []
        self._order = count(0, -1)
        self._visited: set[tuple[Vector, ...]] = set()
        self._add(Region(terms, 0, (), tuple(range(self._size))))

    def run(self, steps: int) -> int:
        """A gain that no parameters exceed. It is `best`, unless the steps ran out."""
        while self._queue and -self._queue[0][0] > self.best:
            if self.steps > steps:
                return -self._queue[0][0]
            self._explore(heappop(self._queue)[2], steps)
        return self.best

    def _add(self, region: Region) -> None:
        if region.earned > self.best:
            inside = region.box[:1] if region.box else ()
            self.best, self.path = region.earned, (*region.path, *inside)
        bound = region.earned + most_gain(region.terms)
        if bound > self.best:
            heappush(self._queue, (-bound, next(self._order), region))

    def _explore(self, region: Region, steps: int) -> None:
        if region.box is None:
            ties = [term for term in region.terms if not any(s for _, s in term.conditions)]
            gain = region.earned + sum([term.gain for term in ties])  # at u = 0
            if gain > self.best:
                self.best, self.path = gain, region.path
            if len(ties) == len(region.terms) or not region.axes:
                return
        planes = self._planes(region)
        rays = comb(len(planes), len(region.axes) - 1)
        if rays > self._few_rays << min(region.idle // 2, 12):
            for box in self._boxes(region):
                terms, earned = self._settle(region, *box)
                idle = region.idle + 1 if len(terms) == len(region.terms) else 0
                self._add(Region(terms, earned, region.path, region.axes, box, idle))
            return
        self.steps += 3 * self._size * rays * self._effort
        if self.steps > steps:
            return self._add(region)  # unfinished, so its bound still stands
        for line in lines(planes, [self._units[axis] for axis in region.axes]):
            for ray in (line, tuple([-entry for entry in line])):
                self._visit(region, ray)
            if self.steps > steps:
                return self._add(region)

    def _planes(self, region: Region) -> list[Vector]:
        """Planes whose meetings include every ray that matters in the region."""
        axes, box = region.axes, region.box
        planes = list({form: None for term in region.terms for form, _ in term.conditions})
        planes += [self._units[a] for a in axes if box is None or abs(box[0][a]) <= box[1][a]]
        if region.idle < len(axes):
            return planes
        # Halving never separates planes that share a line, but a few of them then define it.
        spanning: list[Vector] = []
        space = [self._units[axis] for axis in axes]
        for plane in planes:
            self.steps += self._effort
            if len(smaller := within(space, plane)) < len(space):
                spanning, space = [*spanning, plane], smaller
            if not space:
                return planes
        return spanning

    def _boxes(self, region: Region) -> Iterator[tuple[Vector, Vector]]:
        """The faces of the cube; or a box's halves, along the axis where its forms vary most."""
        if region.box is None:
            for axis in region.axes:
                radii = tuple([int(a != axis and a in region.axes) for a in range(self._size)])
                yield self._units[axis], radii
                yield tuple([-entry for entry in self._units[axis]]), radii
            return
        centre, radii = region.box
        sample = region.terms[:: len(region.terms) // 32 + 1]
        columns = list(zip(*[form for term in sample for form, _ in term.conditions]))
        axis = max(region.axes, key=lambda a: radii[a] * (1 + sum(map(abs, columns[a]))))
        if radii[axis] == 1:
            centre, radii = tuple([2 * c for c in centre]), tuple([2 * r for r in radii])
        half = radii[axis] // 2
        for middle in (centre[axis] - half, centre[axis] + half):
            yield (
                (*centre[:axis], middle, *centre[axis + 1 :]),
                (*radii[:axis], half, *radii[axis + 1 :]),
            )

    def _visit(self, region: Region, ray: Vector) -> None:
        path = (*region.path, ray)
        if (region.box is None or _crosses(ray, *region.box)) and path not in self._visited:
            self._visited.add(path)
            terms, earned = self._settle(region, ray, ())
            spent = next(axis for axis in region.axes if ray[axis])
            self._add(Region(terms, earned, path, tuple([a for a in region.axes if a != spent])))

    def _settle(self, region: Region, centre: Vector, radii: Vector) -> tuple[list[Term], int]:
        """The terms left open, and the gain earned, by the strict signs fixed in a closed box."""
        terms, earned, steps = [], region.earned, 8
        for term in region.terms:
            still_open = []
            for condition in term.conditions:
                steps += 1
                value = sum(map(mul, condition[0], centre))
                if abs(value) <= sum(map(abs, map(mul, condition[0], radii))):
                    still_open.append(condition)
                elif value < 0:
                    break
            else:
                if not still_open:
                    earned += term.gain
                elif len(still_open) == len(term.conditions):
                    terms.append(term)
                else:
                    terms.append(Term(term.point, term.gain, tuple(still_open), term.case))
        self.steps += steps * self._effort
        return terms, earned


def _crosses(ray: Vector, centre: Vector, radii: Vector) -> bool:
    """Whether a positive multiple of the ray lies in a box on a face of the cube."""
    face = max(range(len(ray)), key=lambda axis: abs(centre[axis]))
    along, side = ray[face] * centre[face], centre[face] ** 2
    return along > 0 and all(
        abs(entry * side - middle * along) <= radius * along
        for entry, middle, radius in zip(ray, centre, radii)
    )

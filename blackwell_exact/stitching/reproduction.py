"""Whether some map of a class turns a representation into the bottom, outcome by outcome."""

from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from typing import Any

from blackwell_exact.certificates.facts.stitching.maps import Maps
from blackwell_exact.certificates.facts.stitching.penalty import (
    Reproduction,
    block_values,
    linear_system,
)
from blackwell_exact.certificates.result import Result, Tabular
from blackwell_exact.model.display import Table, printable
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.variables import joint, show_value
from blackwell_exact.solvers.simplex import minimise
from blackwell_exact.stitching.classes import MapClass, as_class
from blackwell_exact.stitching.layouts import Layout, flattened
from blackwell_exact.stitching.linear_search import identity_weights
from blackwell_exact.stitching.maps import StitchingMap
from blackwell_exact.stitching.networks import representation


class Reproduces(Result[bool]):
    """Truthy or falsy. `.map` is a reproducing map, or None."""

    fact: Reproduction

    def __init__(
        self, fact: Reproduction, within: MapClass, layouts: tuple[Layout, Layout]
    ) -> None:
        super().__init__(fact)
        self.within, self._layouts = within, layouts

    @cached_property
    def map(self) -> StitchingMap | None:
        found = self.fact.map
        return StitchingMap(found, self.within, self.fact.maps, *self._layouts) if found else None

    def summary(self) -> str:
        if self.map is None:
            return printable(f"No map in the class {self.within} reproduces the bottom.")
        return printable(f"The bottom is reproduced by {self.map}.")

    def witnesses(self) -> dict[str, Tabular | Table]:
        if self.map is not None:
            return {} if self.map.is_brief else {"A reproducing map": self.map}
        maps, (source, target) = self.fact.maps, self._layouts
        rows = [
            (show_value(source.nested(maps.inputs[i])), show_value(target.nested(maps.bottom[i])))
            for i in self._clashing_points()
        ]
        table = Table(rows, top=("input", "bottom"))
        return {"Outcomes that no one map gets all right": table} if rows else {}

    def _clashing_points(self) -> list[int]:
        maps = self.fact.maps
        if maps.is_linear:
            positions = len(maps.features[0][0])
            return sorted({equation // positions for equation, _ in self.fact.equations})
        firsts: dict[tuple[Fraction, ...], int] = {}
        for point, given in enumerate(maps.inputs):
            if maps.bottom[first := firsts.setdefault(given, point)] != maps.bottom[point]:
                return [first, point]
        return []


def reproduces(inputs: Any, bottom: Any, maps: Any) -> Reproduces:
    """Whether s(inputs) = bottom with probability 1, for some s in the class.

    `bottom` is a network or a random variable.
    """
    within, given, wanted = as_class(maps), representation(inputs), representation(bottom)
    source, target = Layout.of(given, "the representation"), Layout.of(wanted, "the bottom")
    seen, images = map(flattened, zip(*joint(given, wanted)))
    return Reproduces(_decide(within.on(seen, source, images, target)), within, (source, target))


def _decide(maps: Maps) -> Reproduction:
    if maps.is_linear:
        return _solve(maps)
    if maps.family.endswith("permutations"):
        return Reproduction(maps, matching_order(maps))
    if maps.family == "functions":
        possible = len(set(zip(maps.inputs, maps.bottom))) == len(set(maps.inputs))
    else:
        possible = maps.bottom in maps.each()
    return Reproduction(maps, maps.bottom if possible else None)


def _solve(maps: Maps) -> Reproduction:
    if maps.inputs == maps.bottom and (unchanged := identity_weights(maps)):
        return Reproduction(maps, unchanged)
    (channels, width), rows = maps.weights_shape, []
    for channel in range(channels):
        answer = minimise([0] * width, linear_system(maps, channel), free=range(width))
        if answer.status == "infeasible":
            equations = tuple([(index, w) for index, w in enumerate(answer.duals) if w])
            return Reproduction(maps, None, channel, equations)
        rows.append(answer.point)
    return Reproduction(maps, Matrix(rows))


def matching_order(maps: Maps) -> Matrix | None:
    """A permutation of the class that sends the inputs to the bottom, if there is one."""
    holders: dict[tuple[Fraction, ...], list[int]] = defaultdict(list)
    for block, values in reversed(list(enumerate(block_values(maps, maps.inputs)))):
        holders[values].append(block)
    order = []
    for values in block_values(maps, maps.bottom):
        if not holders[values]:
            return None
        order.append(holders[values].pop())
    return Matrix([order])

"""Whether some map of a class turns a representation into the bottom, and how nearly."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from typing import Literal

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.rules.networks import Maps
from blackwell_exact.kernel.rules.stitching import Fit, Reproduction, block_values, linear_system
from blackwell_exact.lp.simplex import minimise
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.variables import Variable, joint, show_value
from blackwell_exact.results import Quantity, Tabular, Truth, ask
from blackwell_exact.stitching.heads import Layout, flattened
from blackwell_exact.stitching.linear_search import identity_weights
from blackwell_exact.stitching.maps import MapChoice, MapClass, StitchingMap, as_class
from blackwell_exact.stitching.networks import representation


class Reproduces(Truth):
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


def reproduces(inputs: Variable, bottom: Variable, maps: MapChoice) -> Reproduces:
    """Is s(inputs) = bottom with probability 1, for some map s of the class?

    `bottom` is a random variable or a network, and `maps` is a class as for `penalty`.

    Notes
    -----
    In Python a "yes" has the `.map` s.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.reproduces(bx.points(0, 1, 2), bx.points(1, 3, 5), bx.affine).map
    z -> 2z + 1
    """
    within, given, wanted = as_class(maps), representation(inputs), representation(bottom)
    source, target = Layout.of(given, "the representation"), Layout.of(wanted, "the bottom")
    seen, images = map(flattened, zip(*joint(given, wanted)))
    acting = within.on(seen, source, images, target)
    return Reproduces(
        ask(("reproduces", acting), lambda: _decide(acting)), within, (source, target)
    )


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


class Closeness(Quantity[Fraction]):
    fact: Fit

    def summary(self) -> str:
        name = "largest chance of a mismatch" if self.fact.measure == "mismatch" else "R^2"
        return f"The {name} is {show_with_decimal(self.value)}."


def mismatch(label: Variable, fit: Variable, target: Variable) -> Closeness:
    """The greatest, over the label's values, of P(fit != target | label).

    If the fit is a function of r, this is at least
    `deficiency(about(label, r), about(label, target))`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y = bx.points(0, 0, 1, 1)
    >>> print(bx.stitching.mismatch(Y, bx.points(0, 0, 1, 0), Y).value)
    1/2
    """
    return Closeness(_fact("mismatch", label, fit, target))


def r_squared(fit: Variable, target: Variable) -> Closeness:
    """The share of the target's variance that the fit explains.

        1 - E |fit - target|^2 / E |target - E target|^2

    Unlike `mismatch`, it bounds no deficiency.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.stitching.r_squared(bx.points(0, 1, 1), bx.points(0, 1, 2)).value)
    1/2
    """
    fact = _fact("r squared", 0, fit, target)
    if len(set(fact.target)) == 1:
        raise InputError("the target is constant, so R^2 is undefined")
    return Closeness(fact)


def _fact(
    measure: Literal["mismatch", "r squared"], label: Variable, fit: Variable, target: Variable
) -> Fit:
    fit, target = representation(fit), representation(target)
    sizes = Layout.of(fit, "the fit").size, Layout.of(target, "the target").size
    if sizes[0] != sizes[1]:
        raise InputError(f"the fit has {sizes[0]} number(s) but the target has {sizes[1]}")
    law = joint(label, fit, target)
    labels, fits, targets = zip(*law)
    numbers = {value: number for number, value in enumerate(dict.fromkeys(labels))}
    rows = tuple([numbers[value] for value in labels])
    return Fit(measure, tuple(law.values()), rows, flattened(fits), flattened(targets))

"""Linear bounds on real unknowns: weights that make them contradict, or a point that meets them.

Small systems go to the exact simplex. For larger ones HiGHS says which bounds matter, and one exact
solve of those gives the numbers.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.numbers import common_denominator, without_common_factor
from blackwell_exact.kernel.rules.derivations import Bound, Monomial, Sum, combination
from blackwell_exact.lp.simplex import Constraint, Solution, minimise

Point = Mapping[Monomial, Any]  # with 1 for ()
Contradiction = list[tuple[Bound, Fraction]]

TOLERANCE = 1e-9
_SMALL, _MOST = 400, 1_000_000  # bounds x unknowns


def value(total: Sum, point: Point) -> Any:
    return sum([x * point.get(monomial, 0) for monomial, x in total.items()])


def holds(bound: Bound, point: Point, tolerance: float = 0) -> bool:
    found = value(bound.sum, point)
    return bool(found > tolerance if bound.strict else found >= -tolerance)


def unknowns_of(bounds: Iterable[Bound]) -> list[Monomial]:
    return list(dict.fromkeys(monomial for each in bounds for monomial in each.sum if monomial))


def contradiction(bounds: Sequence[Bound]) -> Contradiction | None:
    bounds = _that_can_cancel(bounds)
    if len(bounds) * len(unknowns_of(bounds)) > _SMALL:
        return examined(bounds).contradiction
    return _weighted(bounds, _by_simplex(bounds).point) if bounds else None


def _that_can_cancel(bounds: Sequence[Bound]) -> Sequence[Bound]:
    """Without those that hold an unknown which has one sign in all the rest."""
    while True:
        signs = {(monomial, x > 0) for each in bounds for monomial, x in each.sum.items()}
        kept = [b for b in bounds if all(not m or (m, x < 0) in signs for m, x in b.sum.items())]
        if len(kept) == len(bounds):
            return bounds
        bounds = kept


def _excess(bound: Bound) -> Any:
    """Weights that cancel the unknowns, with no positive constant, contradict if these sum to 1."""
    return bound.strict - bound.sum.get((), 0)


def _cancelling(bounds: Sequence[Bound], gain: Sum) -> list[Constraint]:
    """On weights for the bounds, whose sum with the gain is to hold no unknown."""
    unknowns = unknowns_of(bounds)
    if len(bounds) * len(unknowns) > _MOST:
        raise Undecided("floats cannot settle it, and it is too large for the exact simplex")
    return [([each.sum.get(x, 0) for each in bounds], -gain.get(x, 0)) for x in unknowns]


def _by_simplex(bounds: Sequence[Bound]) -> Solution:
    cancel = _cancelling(bounds, {})
    constants = [each.sum.get((), 0) for each in bounds]
    return minimise([1] * len(bounds), [*cancel, (list(map(_excess, bounds)), 1)], [(constants, 0)])


def _weighted(bounds: Sequence[Bound], weights: Sequence[Any]) -> Contradiction | None:
    """In whole numbers, if they do contradict."""
    whole = without_common_factor(common_denominator(weights)[0]) if weights else ()
    used = [(bound, weight) for bound, weight in zip(bounds, whole) if weight]
    total = combination((weight, bound.sum) for bound, weight in used)
    constant = total.pop((), 0)
    false = constant < 0 or (constant == 0 and any(bound.strict for bound, _ in used))
    valid = false and not total and min(whole) >= 0
    return [(bound, Fraction(weight)) for bound, weight in used] if valid else None


def confirmed(bounds: Sequence[Bound], hints: Sequence[float]) -> Contradiction | None:
    """Exact weights near those that floats proposed."""
    least = min(hints)
    if found := _weighted(bounds, [round(6 * hint / least) for hint in hints]):
        return found
    cancel: dict[Monomial, dict[Any, Any]] = {}
    for place, bound in enumerate(bounds):
        for monomial, x in bound.sum.items():
            cancel.setdefault(monomial, {})[place] = x
    cancel[()] = {**dict(enumerate(map(_excess, bounds))), (): -1}
    solved = _solution(list(cancel.values()), dict(enumerate(hints)))
    return _weighted(bounds, [solved[place] for place in range(len(bounds))])


def _solution(equations: Sequence[Mapping[Any, Any]], hints: Mapping[Any, float]) -> dict[Any, Any]:
    """Where the sums are 0. An unknown that they leave free takes a plain number near its hint."""
    from flint import fmpz_mat

    keys = [*hints, ()]
    places = {key: place for place, key in enumerate(keys)}
    matrix: Any = fmpz_mat(len(equations), len(keys))
    for row, equation in enumerate(equations):
        for key, whole in zip(equation, common_denominator(list(equation.values()))[0]):
            if key in places:
                matrix[row, places[key]] = whole
    reduced, scale, rank = matrix.rref()
    pivots, column = {}, 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        pivots[column] = row
    free = {place: key for place, key in enumerate(keys[:-1]) if place not in pivots}
    found: dict[Any, Any] = {x: Fraction(hints[x]).limit_denominator(10**6) for x in free.values()}
    found[()], free[len(hints)] = 1, ()
    for column, row in pivots.items():
        if column < len(hints):
            rest = sum([int(reduced[row, place]) * found[key] for place, key in free.items()])
            found[keys[column]] = Fraction(-rest, int(scale))
    return found


class Examined(NamedTuple):
    """One or the other, or neither if HiGHS fails. The point is in floats."""

    contradiction: Contradiction | None
    point: Point | None


def _in_floats(sums: Sequence[Sum], limits: Sequence[Any], gain: Sum) -> Any:
    """The unknowns, and HiGHS's answer to: maximise the gain, with each sum at least its limit."""
    import numpy as np
    from scipy.sparse import csr_array

    from blackwell_exact.lp.solvers import solve

    places = {x: i for i, x in enumerate(dict.fromkeys(x for s in (*sums, gain) for x in s))}
    entries = -np.array([float(x) for each in sums for x in each.values()])
    columns = np.array([places[key] for each in sums for key in each], np.int32)
    starts = np.cumsum([0, *map(len, sums)], dtype=np.int32)
    rows = csr_array((entries, columns, starts), (len(sums), len(places)))
    costs = -np.array([float(gain.get(key, 0)) for key in places])
    return list(places), solve(costs, rows, -np.array(limits, float), 0, lower=-np.inf)


def examined(bounds: Sequence[Bound]) -> Examined:
    """The program scales the constants by a factor up to 1, so it always has an optimum."""
    margin = ("margin",)
    sums = [{**each.sum, margin: -1} if each.strict else each.sum for each in bounds]
    sums += [{(): 1, margin: -1}, {(): -1}]
    keys, found = _in_floats(sums, [0] * (len(sums) - 1) + [-1], {margin: 1})
    if found is None:
        return Examined(None, None)
    point = dict(zip(keys, found.point.tolist()))
    if point[margin] > TOLERANCE / 100:
        return Examined(None, {key: x / point[()] for key, x in point.items() if key != margin})
    used = [(bound, -y) for bound, y in zip(bounds, found.duals.tolist()) if y < -1e-13]
    if used and (weights := confirmed(*zip(*used))):
        return Examined(weights, None)
    exactly = _by_simplex(bounds)  # floats cannot tell
    return Examined(_weighted(bounds, exactly.point), _from_duals(bounds, exactly))


def _from_duals(bounds: Sequence[Bound], found: Solution) -> Point | None:
    if found.status != "infeasible":
        return None
    *prices, normal, constant = found.duals
    return {(): 1} | {x: y / (constant - normal) for x, y in zip(unknowns_of(bounds), prices)}


def exact_point(bounds: Sequence[Bound], near: Point) -> Point | None:
    """A point that meets every bound exactly."""
    found = _on_face(bounds, near)
    return (
        found if all(holds(x, found) for x in bounds) else _from_duals(bounds, _by_simplex(bounds))
    )


def _on_face(bounds: Sequence[Bound], near: Point) -> Point:
    tight = [each.sum for each in bounds if abs(value(each.sum, near)) < TOLERANCE / 100]
    return _solution(tight, {x: near.get(x, 0) for x in unknowns_of(bounds)})


def greatest(gain: Sum, bounds: Sequence[Bound]) -> Point | None:
    """An exact point that meets the bounds, where the gain seems to be greatest."""
    sums = [{x: y for x, y in each.sum.items() if x} for each in bounds]
    limits = [-each.sum.get((), 0) for each in bounds]
    keys, found = _in_floats(sums, limits, {x: y for x, y in gain.items() if x})
    if found is None:
        return None
    point = _on_face(bounds, {(): 1, **dict(zip(keys, found.point.tolist()))})
    if all(holds(each, point) for each in bounds):
        return point
    dual = minimise([each.sum.get((), 0) for each in bounds], _cancelling(bounds, gain))
    point = {(): 1} | {x: -y for x, y in zip(unknowns_of(bounds), dual.duals)}
    return point if dual.status == "optimal" and all(holds(x, point) for x in bounds) else None

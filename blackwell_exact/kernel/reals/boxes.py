"""Does any point meet these conditions? Boxes are halved until bounds rule each one out.

Bounds come from interval arithmetic, and where a form is smooth also from the mean value theorem.
They cannot rule out the last box round a point where two sides touch.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.rational_functions import NEGATIVE, POSITIVE, Signs
from blackwell_exact.kernel.reals.bounds import WHOLE_LINE, Bounds, Precision, signs_in, steadied
from blackwell_exact.kernel.reals.curves import End, inner_point
from blackwell_exact.kernel.reals.forms import Atom, Form, derivative
from blackwell_exact.kernel.reals.substitution import guards

BOXES = 20_000
_BREADTH = 500  # boxes taken widest first, to find a point; then narrowest first, to fail early
_DIGITS = 20
_NARROWEST, _FARTHEST = Fraction(1, 10**9), 10**9

Condition = tuple[Form, Signs]
Ranges = dict[str, tuple[End, End]]


class Obstacle(NamedTuple):
    """A point that meets the conditions, or else one near which the search gave up."""

    point: dict[str, Fraction]
    meets_them: bool
    is_narrow: bool = False  # false if the boxes ran out, or went out to infinity


def obstacle(conditions: Mapping[Form, Signs], names: Iterable[str]) -> Obstacle | None:
    """None if no point gives each form one of its signs."""
    listed = tuple(sorted(conditions.items(), key=lambda each: each[0].text))
    search = _search.__wrapped__ if any(form.is_bounded for form in conditions) else _search
    with metered(afresh=True):  # so that what it costs does not depend on what is remembered
        return search(listed, tuple(names))


def solved(form: Form) -> tuple[str, Form, Fraction] | None:
    """Name, value and slope, such that a linear form is slope x (name - value)."""
    if not all(len(x) == 1 and (x[0][0].kind, x[0][1]) == ("parameter", 1) for x in form.top if x):
        return None
    name = max(form.parameters)
    slope = derivative(form, name).rational
    return name, Form.of(Atom.named(name)) - form / slope, slope


@lru_cache(maxsize=256)
def _search(conditions: tuple[Condition, ...], names: tuple[str, ...]) -> Obstacle | None:
    ranges, others = _ranges(conditions, names)
    if any(low is not None and high is not None and low > high for low, high in ranges.values()):
        return None
    waiting, bounder = deque([(ranges, others)]), _Bounder()
    for count in range(BOXES):
        box, live = waiting.popleft() if count < _BREADTH else waiting.pop()
        middle = {
            name: a if a is not None and a == b else inner_point(a, b)
            for name, (a, b) in box.items()
        }
        left = bounder.unsettled(live, box, middle)
        if left is not None:
            if bounder.all_hold(left, middle) and bounder.all_hold(conditions, middle):
                return Obstacle(middle, True)
            name = max(
                sorted({x for form, _ in left for x in form.parameters} or names),
                key=lambda x: _width(*box[x]),
            )
            (low, high), cut = box[name], middle[name]
            if abs(cut) > _FARTHEST or _width(low, high) < _NARROWEST:
                return Obstacle(middle, False, abs(cut) <= _FARTHEST)
            waiting += [(box | {name: half}, left) for half in ((low, cut), (cut, high))]
        if not waiting:
            return None
    return Obstacle(middle, False)


def _ranges(
    conditions: Iterable[Condition], names: Iterable[str]
) -> tuple[Ranges, list[Condition]]:
    """The closed box that the simplest conditions give, and the others that could cut it down."""
    lows: dict[str, list[Fraction]] = {name: [] for name in names}
    highs: dict[str, list[Fraction]] = {name: [] for name in lows}
    others = []
    for form, signs in conditions:
        if (linear := solved(form)) and linear[1].is_rational:
            name, value, slope = linear
            sides = {sign * slope > 0 for sign in signs if sign}
            lows[name] += [value.rational] * (False not in sides)
            highs[name] += [value.rational] * (True not in sides)
        elif signs != NEGATIVE | POSITIVE:
            others.append((form, signs))
    return {x: (max(lows[x], default=None), min(highs[x], default=None)) for x in lows}, others


def _width(low: End, high: End) -> Fraction | float:
    """An unbounded side counts as its distance from 0, so that the sides grow outward together."""
    if low is None or high is None:
        return _FARTHEST**2 / (1 + abs(low or high or Fraction(0)))
    return high - low


class _Bounder:
    def __init__(self) -> None:
        self.precision = Precision(_DIGITS)

    def _bounds(self, low: End, high: End) -> Bounds:
        lower, upper = (
            WHOLE_LINE if x is None else self.precision.rational(x) for x in (low, high)
        )
        return lower[0], upper[1]

    def all_hold(self, conditions: Iterable[Condition], point: Mapping[str, Fraction]) -> bool:
        at = {name: self._bounds(x, x) for name, x in point.items()}
        return all(signs_in(self.precision.enclose(form, at)) <= own for form, own in conditions)

    def unsettled(
        self, conditions: list[Condition], ranges: Ranges, middle: Mapping[str, Fraction]
    ) -> list[Condition] | None:
        """Those that may or may not hold in the box. None if one holds nowhere in it."""
        box, left = {name: self._bounds(*ends) for name, ends in ranges.items()}, []
        for form, wanted in conditions:
            signs = signs_in(self.precision.enclose(steadied(form), box))
            if signs & wanted and not signs <= wanted:
                signs &= signs_in(self._by_slopes(form, box, middle))
            if not signs & wanted:
                return None
            left += [(form, wanted)] * (not signs <= wanted)
        return left

    def _by_slopes(
        self, form: Form, box: Mapping[str, Bounds], middle: Mapping[str, Fraction]
    ) -> Bounds:
        precision = self.precision
        for guard, is_base in guards(form):
            signs = signs_in(precision.enclose(guard, box))
            if signs != POSITIVE and (is_base or signs != NEGATIVE):
                return WHOLE_LINE
        found = precision.enclose(form, {name: self._bounds(x, x) for name, x in middle.items()})
        for name in sorted(form.parameters):
            slope = precision.enclose(derivative(form, name), box)
            step = precision.sum(box[name], precision.rational(-middle[name]))
            found = precision.sum(found, precision.product(slope, step))
        return found

"""The last resort, which always ends: simplex pivots in ball arithmetic of growing precision.

Any basis is optimal once enough of a random nudge is added to the targets and the costs. The
parametric self-dual method shrinks that nudge to nothing, with a pivot wherever the basis would
stop being optimal. It meets large effects before small ones, and never stalls on a tie.
"""

from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any

import numpy as np
from flint import arb, ctx, nmod_mat
from numpy.typing import NDArray

from blackwell_exact.budget import Budget
from blackwell_exact.lp.basis import Basis, ExactProgram, Sparse, Vector

Balls = NDArray[Any]  # one for each unknown
_NUDGE_BITS = 60
_PRECISIONS = [128 << doublings for doublings in range(18)]  # far past any certificate's size


def optima(
    exact: ExactProgram, start: list[int], budget: Budget | None = None
) -> Iterator[tuple[Sparse, Vector]]:
    """Feasible points with their prices, optimal as far as ever more precise balls can see."""
    path, last = _Path(exact, start, budget), None
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            ended = path.follow()
        if ended and path.basic != last:
            basis = Basis(exact, last := set(path.basic))
            values = basis.values(exact.targets)
            if all(value >= 0 for value in values.values()):
                yield values, basis.prices(exact.costs)


class _Path:
    """An unknown's level is its value if it is basic, and its reduced cost if not. Each level rises
    with the nudge at its slope, and a basis is optimal while no level is negative."""

    def __init__(self, exact: ExactProgram, start: list[int], budget: Budget | None) -> None:
        self.exact, self.budget = exact, budget
        self.basic = set(start if _is_basis(exact, start) else exact.fillers)
        draw = Random(0).getrandbits
        nudges = [draw(_NUDGE_BITS) + 2**_NUDGE_BITS for _ in exact.costs]
        self.lifts = exact.made([nudge * (u in self.basic) for u, nudge in enumerate(nudges)])
        self.charges = [nudge * (u not in self.basic) for u, nudge in enumerate(nudges)]

    def follow(self) -> bool:
        """Pivot to the end of the path, or as far as the working precision can see."""
        program = self.exact.in_balls()
        ends = (program.targets, program.costs), (self.lifts, self.charges)
        with suppress(ZeroDivisionError):
            while self._has_time():  # pivots widen the balls, so start afresh when in doubt
                basis = fresh = Basis(program, self.basic)
                levels, slopes = (
                    self._spread(basis.values(targets)) + self._reduced(basis, costs)
                    for targets, costs in ends
                )
                while self._has_time() and self._pivot(basis, levels, slopes):
                    basis = Basis(program, self.basic)
                if basis is fresh:
                    return not len(self._among(levels < 0))
        return False

    def _has_time(self) -> bool:
        return self.budget is None or self.budget.left() > 0

    def _pivot(self, basis: Basis, levels: Balls, slopes: Balls) -> bool:
        """Pass the next breakpoint, if there is one and the balls leave no doubt about it."""
        first = _largest_ratio(-levels, slopes, self._among(levels < 0))
        if first is None:
            return False
        room = levels - levels[first] / slopes[first] * slopes
        if self._among(~(room > 0)).tolist() != [first]:
            return False
        falls = self._falls(basis, first)
        second = _largest_ratio(falls, room, self._among(~(falls <= 0)))
        if second is None:
            return False
        moves = (first, second, falls), (second, first, self._falls(basis, second))
        for numbers in levels, slopes:
            steps = [numbers[falling] / rates[falling] for _, falling, rates in moves]
            for step, (_, _, rates) in zip(steps, moves):
                moving = np.flatnonzero(~(rates == 0))
                numbers[moving] -= step * rates[moving]
            numbers[first], numbers[second] = steps
        self.basic ^= {first, second}
        return True

    def _falls(self, basis: Basis, unknown: int) -> Balls:
        """How fast the other levels fall as this unknown enters or leaves the basis."""
        unit = [0] * len(self.charges)
        unit[unknown] = 1
        if unknown in self.basic:
            return self._reduced(basis, unit)
        return self._spread(basis.values(self.exact.made(unit)))

    def _reduced(self, basis: Basis, costs: Vector) -> Balls:
        paid = basis.program.paid(basis.prices(costs))
        reduced: Balls = np.fromiter(costs, object) - np.fromiter(paid, object)
        reduced[basis.unknowns] = 0
        return reduced

    def _spread(self, numbers: Sparse) -> Balls:
        spread = np.zeros(len(self.charges), object)
        spread[list(numbers)] = np.fromiter(numbers.values(), object)
        return spread

    def _among(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The chosen unknowns, but for the links' fillers, which may not enter the basis."""
        fillers = range(self.exact.first_filler, len(chosen))
        chosen[[filler for filler in fillers if filler not in self.basic]] = False
        return np.flatnonzero(chosen)


def _largest_ratio(tops: Balls, bottoms: Balls, among: NDArray[np.intp]) -> int | None:
    """Where the ratio is beyond doubt largest and positive. A few bits rule most places out."""
    for bits in (60, ctx.prec):
        with ctx.workprec(bits):
            ratios = tops[among] / bottoms[among]
            floor: Any = max([arb(0), *(ratio.lower() for ratio in ratios)])
        among = among[~(ratios < floor)]
        if len(among) == 1 and floor > 0:
            return int(among[0])
    return None


def _is_basis(exact: ExactProgram, unknowns: list[int]) -> bool:
    with suppress(ZeroDivisionError):
        core = Basis(exact, unknowns).coupling.core.numer_denom()[0]
        return bool(nmod_mat(core, 2**61 - 1).rank() == core.nrows())
    return False

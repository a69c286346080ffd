"""Mehrotra's interior-point method on the block form.

Its iterates stay strictly inside, which is what lets them be rounded to exact witnesses, and they
tend to the middle of the optimal face, which shows that face's support.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackwell_exact.solvers.large.normal_equations import System
from blackwell_exact.solvers.large.program import Floats, Program

NEAR_OPTIMAL = 1e-7  # the gap below which an iterate's trend means something
_MOST_STEPS = 200
# Large programs take rough steps while the gap is wide, and later steps mend their errors.
_ROUGH_SIZE, _ROUGH_GAP = 50_000, 1e-4
_CORRECTORS = 3
_NOISE = 1e-14


class Iterate(NamedTuple):
    unknowns: Floats  # m x (n + 2k)
    prices: Floats  # m x k, the multipliers of the blocks' equations
    link_prices: Floats
    gap: float  # between the primal and dual costs
    # Near 1 where an unknown holds steady as its reduced cost falls, and near -1 the other way
    # round. Unlike the unknowns' sizes, this does not depend on their scale.
    trend: Floats
    is_last: bool

    @property
    def support(self) -> NDArray[np.bool_]:
        """The unknowns that seem to stay positive on the optimal face."""
        return self.trend > 0

    @property
    def shows_support(self) -> bool:
        return self.gap < 1e-9 and bool(np.abs(self.trend).min() > 0.5)


def iterates(program: Program) -> Iterator[Iterate]:
    """Ever better iterates, until floats can do no more."""
    system, point = System(program), None
    rough = system.work.size > _ROUGH_SIZE
    history: list[tuple[float, Floats]] = []
    for _ in range(_MOST_STEPS):
        try:
            with np.errstate(all="raise", under="ignore"):
                point = point or system.start()
                x, prices, z, progress = _step(system, *point, rough)
                if rough and progress < 0.1:
                    x, prices, z, progress = _step(system, *point, rough := False)
        except (np.linalg.LinAlgError, FloatingPointError):
            return
        point, gap, weights = (x, prices, z), float(x @ z), system.grid(x / z)
        rough = rough and gap > _ROUGH_GAP
        while len(history) > 1 and history[1][0] > 30 * gap:
            del history[0]
        trend = np.zeros(weights.shape)
        if gap < NEAR_OPTIMAL and history and history[0][0] > gap:
            trend = np.log(weights / history[0][1]) / np.log(history[0][0] / gap)
        history.append((gap, weights))
        is_last = gap < 1e-40 or progress < 1e-3 or (gap < NEAR_OPTIMAL and len(history) > 25)
        yield Iterate(system.grid(x), *system.split(prices), gap, trend, is_last)
        if is_last:
            return


class _Direction(NamedTuple):
    pull: Floats  # what it adds to the products x * z
    dx: Floats
    dprices: Floats
    dz: Floats
    primal: float  # how far x can go along it
    dual: float


def _step(
    system: System, x: Floats, prices: Floats, z: Floats, rough: bool
) -> tuple[Floats, Floats, Floats, float]:
    gap, products = float(x @ z), x * z
    mean, direction = gap / len(x), _newton(system, x, prices, z, rough)

    def aimed(step: _Direction, further: float) -> Floats:
        primal, dual = min(1, step.primal + further), min(1, step.dual + further)
        return (x + primal * step.dx) * (z + dual * step.dz)

    step = direction(-products, None)
    target = mean * min(1, aimed(step, 0).mean() / mean) ** 3
    step = direction(target - products - step.dx * step.dz, None)
    for _ in range(_CORRECTORS):
        if min(step.primal, step.dual) > 0.8:
            break
        # Gondzio's corrector: aim further, and pull in the products that would stray.
        strays = aimed(step, 0.3)
        mended = np.maximum(strays.clip(target / 3, 3 * target) - strays, -3 * target)
        rival = direction(step.pull + mended, None)
        if rival.primal + rival.dual < 1.01 * (step.primal + step.dual):
            break
        step = rival
    if gap < NEAR_OPTIMAL:
        step = direction(step.pull, step)
    primal, dual = 0.99 * step.primal, 0.99 * step.dual
    return x + primal * step.dx, prices + dual * step.dprices, z + dual * step.dz, max(primal, dual)


def _newton(
    system: System, x: Floats, prices: Floats, z: Floats, rough: bool
) -> Callable[[Floats, _Direction | None], _Direction]:
    """The Newton step for a pull, refined from an earlier try if there is one."""
    gap = float(x @ z)
    # Damping caps the largest weights, whose rounding would hide the smaller unknowns.
    damped = z + (gap / len(x)) ** 0.75 / 10 * x
    weights = x / damped
    solve = system.factorise(weights, rough)
    primal_error = system.bounds - system.apply(x)
    dual_error = system.costs - system.transposed(prices) - z
    if gap < 1e-10:
        # Chasing the rounding in large terms would drown the small ones that are still to settle.
        primal_sizes, dual_sizes = system.term_sizes(x, prices)
        primal_error[np.abs(primal_error) < _NOISE * primal_sizes] = 0
        dual_error[np.abs(dual_error) < _NOISE * (dual_sizes + z)] = 0
    drift = x * dual_error

    def direction(pull: Floats, earlier: _Direction | None) -> _Direction:
        dx = earlier.dx if earlier else (pull - drift) / damped
        change = np.concatenate(solve(*system.split(primal_error - system.apply(dx))), axis=None)
        dx = dx + weights * system.transposed(change)
        dprices, dz = earlier.dprices + change if earlier else change, (pull - z * dx) / x
        return _Direction(pull, dx, dprices, dz, _reach(x, dx), _reach(z, dz))

    return direction


def _reach(values: Floats, direction: Floats) -> float:
    """The longest step, up to 1, that keeps the values non-negative."""
    return 1 / max(1.0, -float((direction / values).min()))

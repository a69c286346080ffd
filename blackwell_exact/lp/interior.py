"""Mehrotra's interior-point method on the block form, and the linear algebra of its steps.

The normal equations are small blocks tied only by the links, so they cost a few matrix products.

Its iterates stay strictly inside, which is what lets them be rounded to exact witnesses, and they
tend to the middle of the optimal face, which shows that face's support.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from blackwell_exact.lp.program import NEAR_OPTIMAL, BlockProgram, Iterate, each_times
from blackwell_exact.lp.solvers import Floats

_RIDGES = (1e-15, 1e-13, 1e-11, 1e-8)  # relative, tried in turn when rounding spoils definiteness
Solve = Callable[[Floats, Floats], tuple[Floats, Floats]]

_MOST_STEPS = 200
# Large programs take rough steps while the gap is wide, and later steps mend their errors.
_ROUGH_SIZE, _ROUGH_GAP = 50_000, 1e-4
_CORRECTORS = 3
_NOISE = 1e-14


class System:
    """A program's starting point and normal equations."""

    def __init__(self, program: BlockProgram) -> None:
        self.program, self.links, self.signals = program, program.links, program.shape[2]
        self.grid, self.split, self._linked = program.grid, program.split, program.linked
        self.costs, self.targets = program.costs, program.split(program.targets)[0]
        self.sums_to_t = (np.arange(self.links.shape[1]) >= self.signals).astype(float)
        # A fresh array of this size would cost more in page faults than in arithmetic.
        self.work = np.empty((*self.targets.shape, self.links.shape[1]))
        self.rough_work = np.ndarray(self.work.shape, np.float32, self.work.data)

    @cached_property
    def _positive(self) -> BlockProgram:
        return replace(self.program, shares=np.abs(self.program.shares))

    @cached_property
    def _state_pairs(self) -> Floats | None:
        """Row x is the outer product of P's column x with itself, if the blocks share it."""
        P = self.program.shares
        if P.ndim > 2 or len(P) > len(self.targets):
            return None
        return (P.T[:, :, None] * P.T[:, None, :]).reshape(self.signals, -1)

    def term_sizes(self, x: Floats, prices: Floats) -> tuple[Floats, Floats]:
        """How large the terms are that make up `apply(x)` and the reduced costs."""
        n, k, X = self.signals, self.targets.shape[1], self.grid(x)
        made = self._positive.made(X) + 2 * X[:, n : n + k]
        linked = self._linked(X) + self.sums_to_t * x[-1]
        own, shared = self.split(np.abs(prices))
        paid = np.hstack([self._positive.worth(own), own, own])
        paid[:, : len(shared)] += self.links * shared
        costs = self.costs + np.append(paid, self.sums_to_t @ shared)
        return np.append(made, linked), costs

    def transposed(self, equations: Floats) -> Floats:
        own, shared = self.split(equations)
        paid = np.empty(len(self.costs))
        X = np.concatenate([self.program.worth(own), -own, own], axis=1, out=self.grid(paid))
        X[:, : len(shared)] += self.links * shared
        paid[-1] = -self.sums_to_t @ shared
        return paid

    def start(self) -> tuple[Floats, Floats, Floats]:
        """Spread each signal over the blocks by their mass, and let E and F take up the error.

        The prices leave every reduced cost positive, and every product x * z of about one size.
        """
        n, (m, k) = self.signals, self.targets.shape
        sizes = np.abs(self.targets)
        mass = (sizes.sum(axis=1) / self._positive.shares.sum(axis=(-2, -1)))[:, None]
        mass += mass.mean() / 10
        totals = np.maximum(self.program.targets[m * k : m * k + n], 0.1)
        K = mass * totals / (mass * self.links[:, :n]).sum(axis=0)
        error = self.program.made(np.hstack([K, np.zeros((m, 2 * k))])) - self.targets
        margin = np.abs(error).mean() + sizes.mean() / 10
        E, F = np.maximum(error, 0) + margin, np.maximum(-error, 0) + margin
        share = self.program.worst_case / (k + 1 / m)
        padding = (E.sum(axis=0).max() - E.sum(axis=0)) / m * self.program.worst_case
        x = np.append(np.hstack([K, E + padding, F + padding]), E.sum(axis=0).max())
        prices = np.append(np.full(m * k, -share / 2), -share * self.sums_to_t)
        typical = np.mean(self.grid(x * (self.costs - self.transposed(prices)))[:, n:]) / 30
        own, shared = self.split(prices)
        shared[:n] = -typical / K.mean(axis=0) - self.program.worth(own)[0]
        z = self.costs - self.transposed(prices)
        self.grid(z)[:, :n] = np.maximum(self.grid(z)[:, :n], typical / K)
        if not share:  # t is idle
            x[-1] = typical
        return x, prices, z

    def factorise(self, weights: Floats, rough: bool) -> Solve:
        """A solver for the normal equations, which eliminates the larger of their two parts.

        If a rough one will do, the largest product is taken in single precision.
        """
        (m, k, count), n, W = self.work.shape, self.signals, self.grid(weights)
        if self._state_pairs is None:
            scaled = np.multiply(self.program.shares, W[:, None, :n], out=self.work[:, :, :n])
            inner = scaled @ self.program.shares.mT
        else:
            inner = (W[:, :n] @ self._state_pairs).reshape(m, k, k)
        _diagonals(inner)[:] += W[:, n : n + k] + W[:, n + k :]
        ties = self.links * W[:, :count]
        for ridge in _RIDGES:
            with suppress(np.linalg.LinAlgError):
                if n > m * k:
                    return self._without_links(inner, ties, weights[-1], ridge)
                return self._without_blocks(inner, ties, weights[-1], ridge, rough)
            rough = False
        raise np.linalg.LinAlgError

    def _without_blocks(
        self, inner: Floats, ties: Floats, t_weight: float, ridge: float, rough: bool
    ) -> Solve:
        (m, k, count), n, program = self.work.shape, self.signals, self.program
        _diagonals(inner)[:] *= 1 + ridge
        roots = _inverse_roots(inner)
        work = self.rough_work if rough else self.work
        left, P, right = (a.astype(work.dtype, copy=False) for a in (roots, program.shares, ties))
        V = work.reshape(m * k, count)
        if P.ndim == 2:
            np.matmul(left.reshape(m * k, k), P, out=V[:, :n])
        else:
            np.matmul(left, P, out=work[:, :, :n])
        np.negative(left[:, :, : count - n], out=work[:, :, n:])
        work *= right[:, None, :]
        schur = np.diag(self._linked(ties) * (1 + ridge)) - V.T @ V
        schur[n:, n:] += t_weight
        solve_links, moved = _cholesky(schur), np.zeros((m, n + 2 * k))

        def solve_blocks(own: Floats) -> Floats:
            return each_times(each_times(own, roots.mT), roots)

        def solve(own: Floats, shared: Floats) -> tuple[Floats, Floats]:
            alone = solve_blocks(own)
            paid = np.hstack([program.worth(alone), -alone[:, : count - n]])
            found = solve_links(shared - np.einsum("yj,yj->j", ties, paid))
            np.multiply(ties, found, out=moved[:, :count])
            return solve_blocks(own - program.made(moved)), found

        return solve

    def _without_links(self, inner: Floats, ties: Floats, t_weight: float, ridge: float) -> Solve:
        (m, k, count), n, size = self.work.shape, self.signals, self.targets.size
        lengths = np.sqrt(self._linked(ties))
        self.work[:, :, :n], self.work[:, :, n:] = self.program.shares, -np.eye(k, count - n)
        self.work *= (ties / lengths)[:, None, :]
        V, border = np.hsplit(self.work.reshape(size, count), [n])
        kept = np.zeros((size + count - n,) * 2)
        places = np.arange(size).reshape(m, k)
        kept[places[:, :, None], places[:, None, :]] = inner
        kept[:size, size:] = border * lengths[n:]
        kept[size:, :size] = kept[:size, size:].T
        kept[size:, size:] = np.diag(lengths[n:] ** 2) + t_weight
        kept[np.diag_indices_from(kept)] *= 1 + ridge
        kept[:size, :size] -= V @ V.T
        solve_kept = _cholesky(kept)

        def solve(own: Floats, shared: Floats) -> tuple[Floats, Floats]:
            half = shared[:n] / lengths[:n]
            found = solve_kept(np.append(own.ravel() - V @ half, shared[n:]))
            eliminated = (half - found[:size] @ V) / lengths[:n]
            return found[:size].reshape(m, k), np.append(eliminated, found[size:])

        return solve


def _diagonals(blocks: Floats) -> Floats:
    view: Floats = np.einsum("yss->ys", blocks)
    return view


def _inverse_roots(blocks: Floats) -> Floats:
    """The inverse of each block's Cholesky factor."""
    if blocks.shape[1] > 16:
        inverses = blocks.copy()
        for block in inverses:
            dtrtri(_root(block.T, lower=False), overwrite_c=True)
        return inverses
    roots = np.linalg.cholesky(blocks)  # then a row at a time, across all the blocks
    inverses = np.zeros_like(roots)
    for i in range(roots.shape[1]):
        inverses[:, i, :i] = -(roots[:, None, i, :i] @ inverses[:, :i, :i])[:, 0]
        inverses[:, i, i] = 1
        inverses[:, i, : i + 1] /= roots[:, i, i, None]
    return inverses


def _root(matrix: Floats, lower: bool) -> Floats:
    """The Cholesky factor, in place."""
    factor, failed = dpotrf(matrix, lower=lower, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError
    return factor  # type: ignore[no-any-return]


def _cholesky(matrix: Floats) -> Callable[[Floats], Floats]:
    factor = _root(matrix.T, lower=True)
    return lambda right: dpotrs(factor, right, lower=True)[0]


def iterates(program: BlockProgram) -> Iterator[Iterate]:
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
        point, gap, weights = (x, prices, z), float(x @ z), x / z
        rough = rough and gap > _ROUGH_GAP
        while len(history) > 1 and history[1][0] > 30 * gap:
            del history[0]
        trend = np.zeros(weights.shape)
        if gap < NEAR_OPTIMAL and history and history[0][0] > gap:
            trend = np.log(weights / history[0][1]) / np.log(history[0][0] / gap)
        history.append((gap, weights))
        is_last = gap < 1e-40 or progress < 1e-3 or (gap < NEAR_OPTIMAL and len(history) > 25)
        yield Iterate(x, prices, gap, trend, is_last)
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
    primal_error = system.program.targets - system.program.apply(x)
    dual_error = system.costs - system.transposed(prices) - z
    if gap < 1e-10:
        # Chasing the rounding in large terms would drown the small ones that are still to settle.
        primal_sizes, dual_sizes = system.term_sizes(x, prices)
        primal_error[np.abs(primal_error) < _NOISE * primal_sizes] = 0
        dual_error[np.abs(dual_error) < _NOISE * (dual_sizes + z)] = 0
    drift = x * dual_error

    def direction(pull: Floats, earlier: _Direction | None) -> _Direction:
        dx = earlier.dx if earlier else (pull - drift) / damped
        unmet = system.split(primal_error - system.program.apply(dx))
        change = np.concatenate(solve(*unmet), axis=None)
        dx = dx + weights * system.transposed(change)
        dprices, dz = earlier.dprices + change if earlier else change, (pull - z * dx) / x
        return _Direction(pull, dx, dprices, dz, _reach(x, dx), _reach(z, dz))

    return direction


def _reach(values: Floats, direction: Floats) -> float:
    """The longest step, up to 1, that keeps the values non-negative."""
    return 1 / max(1.0, -float((direction / values).min()))

"""Mehrotra's interior-point method on the block form, and the linear algebra of its steps.

The normal equations are small blocks tied only by the links, so they cost a few matrix products.

Its iterates stay strictly inside, which is what lets them be rounded to exact witnesses, and they
tend to the middle of the optimal face, which shows that face's support.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from blackwell_exact.lp.program import NEAR_OPTIMAL, BlockProgram, Iterate, each_times
from blackwell_exact.lp.solvers import Floats

_RIDGES = (1e-15, 1e-13, 1e-11, 1e-8)  # relative, tried in turn when rounding spoils definiteness
Solve = Callable[[Floats], Floats]

_MOST_STEPS = 200
# Large programs take rough steps while the gap is wide, and later steps mend their errors.
_ROUGH_SIZE, _ROUGH_GAP = 50_000, 1e-4
_CORRECTORS = 3
_ROUNDS = 30  # of conjugate gradients
_NOISE = 1e-14


class Care(IntEnum):
    ROUGH = 0  # the largest product is taken in single precision
    USUAL = 1
    WHITENED = 2  # each block is made orthonormal twice over, for nearly dependent states


class Point(NamedTuple):
    x: Floats
    prices: Floats
    z: Floats  # the reduced costs
    unmet: Floats  # of the equations
    gap: float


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
    def _positive(self) -> "System":
        return System(replace(self.program, blocks=np.abs(self.program.blocks)))

    @cached_property
    def _state_pairs(self) -> Floats | None:
        """Row x is the outer product of P's column x with itself, if the blocks share it."""
        P = self.program.shares
        if P.ndim > 2 or len(P) > len(self.targets):
            return None
        return (P.T[:, :, None] * P.T[:, None, :]).reshape(self.signals, -1)

    def term_sizes(self, x: Floats, prices: Floats) -> tuple[Floats, Floats]:
        """How large the terms are that make up `apply(x)` and the reduced costs."""
        made, paid = self._positive.program.apply(x), self._positive.transposed(np.abs(prices))
        made[len(made) - len(self.sums_to_t) :] += 2 * self.sums_to_t * x[-1]
        return made, self.costs + np.abs(paid)

    def transposed(self, equations: Floats) -> Floats:
        own, shared = self.split(equations)
        paid = np.empty(len(self.costs))
        X = each_times(own, self.program.blocks, out=self.grid(paid))
        X[:, : len(shared)] += shared if self.program.blocks.ndim == 2 else self.links * shared
        paid[-1] = -self.sums_to_t @ shared
        return paid

    def point(self, x: Floats, prices: Floats, z: Floats) -> Point:
        return Point(x, prices, z, self.program.targets - self.program.apply(x), float(x @ z))

    def start(self) -> Point:
        """Spread each signal over the blocks by their mass, and let E and F take up the error.

        The prices leave every reduced cost positive, and every product x * z of about one size.
        """
        n, (m, k) = self.signals, self.targets.shape
        sizes = np.abs(self.targets)
        mass = (sizes.sum(axis=1) / np.abs(self.program.shares).sum(axis=(-2, -1)))[:, None]
        mass += mass.mean() / 10
        totals = np.maximum(self.program.targets[m * k : m * k + n], 0.1)
        K = mass * totals / (mass * self.links[:, :n]).sum(axis=0)
        error = each_times(K, self.program.shares.mT) - self.targets
        margin = np.abs(error).mean() + sizes.mean() / 10
        E, F = np.maximum(error, 0) + margin, np.maximum(-error, 0) + margin
        share = self.program.worst_case / (k + 1 / m)
        padding = (E.sum(axis=0).max() - E.sum(axis=0)) / m * self.program.worst_case
        x = np.append(np.hstack([K, E + padding, F + padding]), E.sum(axis=0).max())
        prices = np.append(np.full(m * k, -share / 2), -share * self.sums_to_t)
        typical = np.mean(self.grid(x * (self.costs - self.transposed(prices)))[:, n:]) / 30
        own, shared = self.split(prices)
        shared[:n] = -typical / K.mean(axis=0) - each_times(own, self.program.shares)[0]
        z = self.costs - self.transposed(prices)
        self.grid(z)[:, :n] = np.maximum(self.grid(z)[:, :n], typical / K)
        if not share:  # t is idle
            x[-1] = typical
        z = np.where(z * x > typical / 1000, z, typical / x)  # magnified costs may be 0 or less
        return self.point(x, prices, z)

    def factorise(self, weights: Floats, care: Care) -> Solve:
        """A solver for the normal equations, which eliminates the larger of their two parts."""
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
                if n > m * k and care < Care.WHITENED:
                    return self._without_links(inner, ties, weights[-1], ridge)
                return self._without_blocks(inner, ties, weights, ridge, care)
            care = max(care, Care.USUAL)
        raise np.linalg.LinAlgError

    def _without_blocks(
        self, inner: Floats, ties: Floats, weights: Floats, ridge: float, care: Care
    ) -> Solve:
        (m, k, count), n, W = self.work.shape, self.signals, self.grid(weights)
        _diagonals(inner)[:] *= 1 + ridge
        roots = _inverse_roots(inner)
        work = self.rough_work if care is Care.ROUGH else self.work
        left, V = roots.astype(work.dtype, copy=False), work.reshape(m * k, count)
        linked = self.program.blocks[..., :count].astype(work.dtype, copy=False)
        if linked.ndim == 2:
            np.matmul(left.reshape(m * k, k), linked, out=V)
        else:
            np.matmul(left, linked, out=work)
        if care is Care.WHITENED:
            white, errors = work[:, :, :n], W[:, None, n : n + k] + W[:, None, n + k :]
            inner = white * W[:, None, :n] @ white.mT + roots * errors @ roots.mT
            _diagonals(inner)[:] *= 1 + ridge
            again = _inverse_roots(inner)
            roots, work[:] = again @ roots, again @ work
        work *= ties.astype(work.dtype, copy=False)[:, None, :]
        schur = np.diag(self._linked(ties) * (1 + ridge)) - V.T @ V
        schur[n:, n:] += weights[-1]
        solve_links = _cholesky(schur)

        def solve(right: Floats) -> Floats:
            half = (roots @ right[: m * k].reshape(m, k, 1)).ravel()
            found = solve_links(right[m * k :] - half.astype(V.dtype, copy=False) @ V)
            half -= V @ found.astype(V.dtype, copy=False)
            return np.concatenate([half.reshape(m, 1, k) @ roots, found], axis=None)

        return solve

    def _without_links(self, inner: Floats, ties: Floats, t_weight: float, ridge: float) -> Solve:
        (m, k, count), n, size = self.work.shape, self.signals, self.targets.size
        lengths = np.sqrt(self._linked(ties))
        np.multiply(self.program.blocks[..., :count], (ties / lengths)[:, None, :], out=self.work)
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

        def solve(right: Floats) -> Floats:
            half = right[size : size + n] / lengths[:n]
            found = solve_kept(np.concatenate([right[:size] - V @ half, right[size + n :]]))
            eliminated = (half - found[:size] @ V) / lengths[:n]
            return np.concatenate([found[:size], eliminated, found[size:]])

        return solve


def _diagonals(blocks: Floats) -> Floats:
    view: Floats = np.einsum("yss->ys", blocks)
    return view


def _inverse_roots(blocks: Floats) -> Floats:
    """The inverse of each block's Cholesky factor."""
    if blocks.shape[1] > 16:
        inverses = blocks.copy()
        for block in inverses:
            scipy.linalg.lapack.dtrtri(_root(block.T, lower=False), overwrite_c=True)
        return inverses
    roots = np.linalg.cholesky(blocks)
    if len(blocks) < 30:
        return np.linalg.inv(roots).astype(float, copy=False)
    inverses = np.zeros_like(roots)  # a row at a time, across all the blocks
    for i in range(roots.shape[1]):
        inverses[:, i, :i] = -(roots[:, None, i, :i] @ inverses[:, :i, :i])[:, 0]
        inverses[:, i, i] = 1
        inverses[:, i, : i + 1] /= roots[:, i, i, None]
    return inverses


def _root(matrix: Floats, lower: bool) -> Floats:
    """The Cholesky factor, in place."""
    factor, failed = scipy.linalg.lapack.dpotrf(matrix, lower=lower, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError
    return factor  # type: ignore[no-any-return]


def _cholesky(matrix: Floats) -> Callable[[Floats], Floats]:
    factor = _root(matrix.T, lower=True)
    return lambda right: scipy.linalg.lapack.dpotrs(factor, right, lower=True)[0]


def iterates(program: BlockProgram, most: Care = Care.USUAL) -> Iterator[Iterate]:
    """Ever better iterates, until floats can do no more."""
    system, point = System(program), None
    care = Care.ROUGH if system.work.size > _ROUGH_SIZE else Care.USUAL
    history: list[tuple[float, Floats]] = []
    for _ in range(_MOST_STEPS):
        try:
            with np.errstate(all="raise", under="ignore"):
                point = point or system.start()
                new, progress = _step(system, point, care)
                while care < most and _is_spoilt(point, new, progress, care):
                    new, progress = _step(system, point, care := Care(care + 1))
        except (np.linalg.LinAlgError, FloatingPointError):
            return
        x, prices, z, _, gap = point = new
        weights = x / z
        care = care if gap > _ROUGH_GAP else max(care, Care.USUAL)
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


def _is_spoilt(old: Point, new: Point, progress: float, care: Care) -> bool:
    """Has rounding left the equations unmet by an amount that matters beside the gap?"""
    before, after = np.abs(old.unmet).max(), np.abs(new.unmet).max()
    if care is Care.ROUGH:
        return bool(progress < 0.1 or after > max(before, new.gap / 10))
    return bool(after > max(before, new.gap / 1000, 1e-13))


class _Direction(NamedTuple):
    pull: Floats  # what it adds to the products x * z
    dx: Floats
    dprices: Floats
    dz: Floats
    primal: float  # how far x can go along it
    dual: float


def _step(system: System, point: Point, care: Care) -> tuple[Point, float]:
    x, prices, z, _, gap = point
    products, mean, direction = x * z, gap / len(x), _newton(system, point, care)

    def aimed(step: _Direction, further: float) -> Floats:
        primal, dual = min(1, step.primal + further), min(1, step.dual + further)
        return (x + primal * step.dx) * (z + dual * step.dz)

    step = direction(-products, None)
    target = mean * min(1, aimed(step, 0).sum() / gap) ** 3
    step = direction(target - products - step.dx * step.dz, None)
    for _ in range(_CORRECTORS):
        if min(step.primal, step.dual) > 0.8:
            break
        # Gondzio's corrector: aim further, and pull in the products that would stray.
        strays = aimed(step, 0.3)
        mended = np.maximum(strays.clip(target / 10, 10 * target) - strays, -10 * target)
        rival = direction(step.pull + mended, None)
        if rival.primal + rival.dual < 1.01 * (step.primal + step.dual):
            break
        step = rival
    if gap < NEAR_OPTIMAL or care is Care.WHITENED:
        step = direction(step.pull, step)
    primal, dual = 0.99 * step.primal, 0.99 * step.dual
    moved = x + primal * step.dx, prices + dual * step.dprices, z + dual * step.dz
    return system.point(*moved), max(primal, dual)


def _newton(
    system: System, point: Point, care: Care
) -> Callable[[Floats, _Direction | None], _Direction]:
    """The Newton step for a pull, refined from an earlier try if there is one."""
    x, prices, z, primal_error, gap = point
    # Damping caps the largest weights, whose rounding would hide the smaller unknowns.
    damped = z + (gap / len(x)) ** (0.6 if care is Care.WHITENED else 0.75) / 10 * x
    weights = x / damped
    solve = system.factorise(weights, care)
    dual_error = system.costs - system.transposed(prices) - z
    if gap < 1e-10:
        # Chasing the rounding in large terms would drown the small ones that are still to settle.
        primal_sizes, dual_sizes = system.term_sizes(x, prices)
        primal_error = np.where(np.abs(primal_error) < _NOISE * primal_sizes, 0, primal_error)
        dual_error[np.abs(dual_error) < _NOISE * (dual_sizes + z)] = 0
    drift = x * dual_error

    def direction(pull: Floats, earlier: _Direction | None) -> _Direction:
        dx = earlier.dx if earlier else (pull - drift) / damped
        unmet = primal_error - system.program.apply(dx)
        if earlier and care is Care.WHITENED:
            change, move = _conjugate_gradients(system, weights, solve, unmet, gap / 1000)
        else:
            move = weights * system.transposed(change := solve(unmet))
        dx, dprices = dx + move, earlier.dprices + change if earlier else change
        dz = (pull - z * dx) / x
        return _Direction(pull, dx, dprices, dz, _reach(x, dx), _reach(z, dz))

    return direction


def _conjugate_gradients(
    system: System, weights: Floats, solve: Solve, unmet: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Changes of the prices and of x that meet the equations, where `solve` is only roughly right.

    Rounding spoils it in few directions, and each round mends about one of them.
    """
    change, move, earlier = np.zeros(len(unmet)), np.zeros(len(weights)), list[Any]()
    while len(earlier) < _ROUNDS and np.abs(unmet).max() > max(tolerance, _NOISE):
        dprices = solve(unmet)
        dx = weights * system.transposed(dprices)
        way = [dprices, dx, system.program.apply(dx)]
        for other in earlier:
            overlap = (way[0] @ other[2]) / (other[0] @ other[2])
            way = [own - overlap * part for own, part in zip(way, other)]
        earlier.append(way)
        length = (unmet @ way[0]) / (way[0] @ way[2])
        change, move, unmet = (
            change + length * way[0],
            move + length * way[1],
            unmet - length * way[2],
        )
    return change, move


def _reach(values: Floats, direction: Floats) -> float:
    """The longest step, up to 1, that keeps the values non-negative."""
    return 1 / max(1.0, -float((direction / values).min()))

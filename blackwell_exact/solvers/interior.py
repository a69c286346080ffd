"""Mehrotra's interior-point method on the block form.

Its iterates stay strictly inside, which is what lets them be rounded to exact witnesses, and they
tend to the middle of the optimal face, which shows that face's support. The normal equations are
small blocks tied only by the links, so a step costs a few matrix products.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotrs

from blackwell_exact.solvers.program import Floats, Program

NEAR_OPTIMAL = 1e-7  # the gap below which an iterate's trend means something
_MOST_STEPS = 200
_RIDGES = (1e-15, 1e-13, 1e-11, 1e-8)  # relative, tried in turn when rounding spoils definiteness
Solve = Callable[[Floats, Floats], tuple[Floats, Floats]]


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
    system, point = _System(program), None
    history: list[tuple[float, Floats]] = []
    for _ in range(_MOST_STEPS):
        try:
            with np.errstate(all="raise", under="ignore"):
                x, prices, z, progress = _step(system, *(point or system.start()))
        except (np.linalg.LinAlgError, FloatingPointError):
            return
        point, gap, weights = (x, prices, z), float(x @ z), system.grid(x / z)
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


def _step(
    system: "_System", x: Floats, prices: Floats, z: Floats
) -> tuple[Floats, Floats, Floats, float]:
    weights = x / z
    solve = system.factorise(weights)
    primal_error = system.bounds - system.apply(x)
    dual_error = system.costs - system.transposed(prices) - z
    mean = x @ z / len(x)
    if x @ z < 1e-10:
        # Chasing the rounding in large terms would drown the small ones that are still to settle.
        primal_error[np.abs(primal_error) < 1e-14 * system.absolute.apply(x)] = 0
        dual_error[
            np.abs(dual_error)
            < 1e-14 * (system.costs + system.absolute.transposed(np.abs(prices)) + z)
        ] = 0

    def direction(pull: Floats, refinements: int) -> tuple[Floats, Floats, Floats]:
        dx, dprices, dz = pull - weights * dual_error, np.zeros_like(prices), dual_error
        for _ in range(1 + refinements):
            change = np.concatenate(
                solve(*system.split(primal_error - system.apply(dx))), axis=None
            )
            moved = system.transposed(change)
            dx, dprices, dz = dx + weights * moved, dprices + change, dz - moved
        return dx, dprices, dz

    dx, _, dz = direction(-x, 0)
    predicted = (x + _reach(x, dx) * dx) @ (z + _reach(z, dz) * dz) / len(x)
    centring = mean * min(1, predicted / mean) ** 3
    dx, dprices, dz = direction((centring - dx * dz) / z - x, 2 if x @ z < NEAR_OPTIMAL else 0)
    primal, dual = 0.99 * _reach(x, dx), 0.99 * _reach(z, dz)
    return x + primal * dx, prices + dual * dprices, z + dual * dz, max(primal, dual)


def _reach(values: Floats, direction: Floats) -> float:
    """The longest step, up to 1, that keeps the values non-negative."""
    return 1 / max(1.0, -float((direction / values).min()))


class _System:
    """The program as flat vectors: unknowns are X then t, and equations are blocks then links."""

    def __init__(self, program: Program) -> None:
        self.blocks, self.links, self.signals = program.blocks, program.links, program.signals
        self.targets = program.targets
        self.sums_to_t = (np.arange(self.links.shape[1]) >= self.signals).astype(float)
        self.bounds = np.append(program.targets, program.link_targets)
        self.costs = np.append(program.costs, 1)
        # Fresh arrays of this size would cost more in page faults than in arithmetic.
        self.scaled = np.empty(self.blocks.shape)
        self.work = np.empty((*self.targets.shape, self.links.shape[1]))

    @cached_property
    def absolute(self) -> "_System":
        """The same system with every coefficient positive, to size up rounding errors."""
        sizes = copy(self)
        sizes.blocks, sizes.sums_to_t = np.abs(self.blocks), -self.sums_to_t
        return sizes

    def grid(self, unknowns: Floats) -> Floats:
        return unknowns[:-1].reshape(len(self.blocks), -1)

    def split(self, equations: Floats) -> tuple[Floats, Floats]:
        size = self.targets.size
        return equations[:size].reshape(self.targets.shape), equations[size:]

    def apply(self, unknowns: Floats) -> Floats:
        X = self.grid(unknowns)
        linked = np.einsum("yj,yj->j", self.links, X[:, : len(self.sums_to_t)])
        return np.append(self.blocks @ X[:, :, None], linked - self.sums_to_t * unknowns[-1])

    def transposed(self, equations: Floats) -> Floats:
        own, shared = self.split(equations)
        X = (own[:, None, :] @ self.blocks)[:, 0]
        X[:, : len(shared)] += self.links * shared
        return np.append(X, -self.sums_to_t @ shared)

    def start(self) -> tuple[Floats, Floats, Floats]:
        """Spread each signal over the blocks by their mass, and let E and F take up the error.

        The prices leave every reduced cost positive, and every product x * z of about one size.
        """
        n, (m, k) = self.signals, self.targets.shape
        sizes = np.abs(self.targets)
        mass = (sizes.sum(axis=1) / np.abs(self.blocks[:, :, :n]).sum(axis=(1, 2)))[:, None]
        mass += mass.mean() / 10
        totals = np.maximum(self.bounds[m * k : m * k + n], 0.1)
        K = mass * totals / (mass * self.links[:, :n]).sum(axis=0)
        error = (self.blocks[:, :, :n] @ K[:, :, None])[:, :, 0] - self.targets
        margin = np.abs(error).mean() + sizes.mean() / 10
        E, F = np.maximum(error, 0) + margin, np.maximum(-error, 0) + margin
        x = np.append(np.hstack([K, E, F]), E.sum(axis=0).max())
        share = self.sums_to_t.any() / (2 * k)
        prices = np.append(np.full(m * k, -share / 2), -share * self.sums_to_t)
        typical = np.mean(self.grid(x * (self.costs - self.transposed(prices)))[:, n:])
        prices[m * k : m * k + n] = -typical / K.mean(axis=0)
        z = self.costs - self.transposed(prices)
        self.grid(z)[:, :n] = np.maximum(self.grid(z)[:, :n], typical / K)
        if not share:  # t is idle
            x[-1] = typical
        return x, prices, z

    def factorise(self, weights: Floats) -> Solve:
        """A solver for the normal equations, which eliminates the larger of their two parts."""
        roots = np.sqrt(self.grid(weights))
        np.multiply(self.blocks, roots[:, None, :], out=self.scaled)
        inner = self.scaled @ self.scaled.transpose(0, 2, 1)
        links = self.links * roots[:, : self.links.shape[1]]
        many_links = self.signals > self.targets.size
        eliminate = self._without_links if many_links else self._without_blocks
        for ridge in _RIDGES:
            with suppress(np.linalg.LinAlgError):
                return eliminate(inner, links, weights[-1], ridge)
        raise np.linalg.LinAlgError

    def _without_blocks(self, inner: Floats, links: Floats, t_weight: float, ridge: float) -> Solve:
        (m, k, count), n = self.work.shape, self.signals
        inverse_roots = _inverse_roots(inner * (1 + ridge * np.eye(k)))
        np.matmul(inverse_roots, self.scaled[:, :, :count], out=self.work)
        self.work *= links[:, None, :]
        V = self.work.reshape(m * k, count)
        schur = np.diag(np.square(links).sum(axis=0) * (1 + ridge)) - V.T @ V
        schur[n:, n:] += t_weight
        solve_links = _cholesky(schur)

        def solve(own: Floats, shared: Floats) -> tuple[Floats, Floats]:
            half = (inverse_roots @ own[:, :, None]).ravel()
            found = solve_links(shared - half @ V)
            return ((half - V @ found).reshape(m, 1, k) @ inverse_roots)[:, 0], found

        return solve

    def _without_links(self, inner: Floats, links: Floats, t_weight: float, ridge: float) -> Solve:
        (m, k, count), n, size = self.work.shape, self.signals, self.targets.size
        lengths = np.linalg.norm(links, axis=0)
        np.multiply(self.scaled[:, :, :count], (links / lengths)[:, None, :], out=self.work)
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


def _inverse_roots(blocks: Floats) -> Floats:
    """The inverse of each block's Cholesky factor, a row at a time across all the blocks."""
    roots = np.linalg.cholesky(blocks)
    inverses = np.zeros_like(roots)
    for i in range(roots.shape[1]):
        inverses[:, i, :i] = -(roots[:, None, i, :i] @ inverses[:, :i, :i])[:, 0]
        inverses[:, i, i] = 1
        inverses[:, i, : i + 1] /= roots[:, i, i, None]
    return inverses


def _cholesky(matrix: Floats) -> Callable[[Floats], Floats]:
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError
    return lambda right: dpotrs(factor, right, lower=True)[0]

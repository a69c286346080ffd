"""The linear algebra of an interior-point step on the block form.

The normal equations are small blocks tied only by the links, so they cost a few matrix products.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from blackwell_exact.solvers.large.program import Floats, Program, each_times

_RIDGES = (1e-15, 1e-13, 1e-11, 1e-8)  # relative, tried in turn when rounding spoils definiteness
Solve = Callable[[Floats, Floats], tuple[Floats, Floats]]


class System:
    """The program as flat vectors: unknowns are X then t, and equations are blocks then links."""

    def __init__(self, program: Program) -> None:
        self.program, self.links, self.signals = program, program.links, program.signals
        self.targets = program.targets
        self.sums_to_t = (np.arange(self.links.shape[1]) >= self.signals).astype(float)
        self.bounds = np.append(program.targets, program.link_targets)
        self.costs = np.append(program.costs, 1)
        # A fresh array of this size would cost more in page faults than in arithmetic.
        self.work = np.empty((*self.targets.shape, self.links.shape[1]))
        self.rough_work = np.ndarray(self.work.shape, np.float32, self.work.data)

    @cached_property
    def _positive(self) -> Program:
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

    def grid(self, unknowns: Floats) -> Floats:
        return unknowns[:-1].reshape(len(self.targets), -1)

    def split(self, equations: Floats) -> tuple[Floats, Floats]:
        size = self.targets.size
        return equations[:size].reshape(self.targets.shape), equations[size:]

    def _linked(self, X: Floats) -> Floats:
        linked: Floats = np.einsum("yj,yj->j", self.links, X[:, : len(self.sums_to_t)])
        return linked

    def apply(self, unknowns: Floats) -> Floats:
        X = self.grid(unknowns)
        linked = self._linked(X) - self.sums_to_t * unknowns[-1]
        return np.concatenate([self.program.made(X).ravel(), linked])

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
        totals = np.maximum(self.bounds[m * k : m * k + n], 0.1)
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
        solve_links, moved = _cholesky(schur), np.zeros(program.costs.shape)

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

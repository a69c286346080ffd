"""Programs in floats, and the block form of the deficiency program that large searches work on.

With k states, n signals of P and m signals of Q, the unknowns are t and an m x (n + 2k) matrix X.
Its row y is block y: column y of the garbling K, of the excess E and of the shortfall F.

    P K - E + F = Q        k equations in each block
    K 1 = 1                n links between the blocks
    E 1 = t                k more links, in the worst-case program only

The cost is t in the worst-case program, and the prior-weighted mean of (E + F) / 2 otherwise.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from math import log2, prod
from typing import Any, NamedTuple

import numpy as np
import scipy
from flint import fmpq
from numpy.typing import NDArray

from blackwell_exact.budget import Budget
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.lp.basis import ExactProgram, Sparse
from blackwell_exact.lp.solvers import Floats, Optimum, solve
from blackwell_exact.model.matrix import floats

Exponents = NDArray[np.int64]
NEAR_OPTIMAL = 1e-7  # the gap below which an iterate's trend means something


class Iterate(NamedTuple):
    unknowns: Floats
    prices: Floats  # the multipliers of the equations
    gap: float  # between the primal and dual costs
    # Near 1 where an unknown holds steady as its reduced cost falls, and near -1 the other way
    # round. Unlike the unknowns' sizes, this does not depend on their scale.
    trend: Floats
    is_last: bool
    basis: list[int] | None = None  # as `solvers.Optimum` has it

    @property
    def support(self) -> NDArray[np.bool_]:
        """The unknowns that seem to stay positive on the optimal face."""
        return self.trend > 0

    @property
    def shows_support(self) -> bool:
        return self.gap < 1e-9 and bool(np.abs(self.trend).min() > 0.5)


@dataclass(frozen=True)
class Program(ABC):
    """Minimise costs . x over x >= 0 with matrix() x = targets, numbered as in `ExactProgram`."""

    costs: Floats
    targets: Floats
    scales: Exponents  # an unknown is its true value over 2**scale

    @abstractmethod
    def matrix(self) -> Any:
        """A scipy sparse array."""

    def apply(self, unknowns: Floats) -> Floats:
        return self.matrix() @ unknowns  # type: ignore[no-any-return]

    def optimum(self, rows: Any, solver: str | None, budget: Budget | None) -> Optimum | None:
        return solve(
            self.costs, rows, self.targets, len(self.targets), solver=solver, budget=budget
        )

    def solved(self, solver: str | None = None, budget: Budget | None = None) -> list[Iterate]:
        """An outside solver's answer as a run of one iterate, or of none if it fails."""
        rows = self.matrix()
        found = self.optimum(rows, solver, budget)
        if found is None:
            return []
        if found.basis is None:
            trend = found.point - np.maximum(self.costs - found.duals @ rows, 1e-8)
        else:
            trend = np.where(np.isin(np.arange(len(self.costs)), found.basis), 1.0, -1.0)
        return [Iterate(np.maximum(found.point, 1e-30), found.duals, 0, trend, True, found.basis)]


@dataclass(frozen=True)
class BlockProgram(Program):
    blocks: Floats  # [P -I I] in each block, or just once where the blocks are all alike
    links: Floats  # m x (n, or n + k): each unknown's coefficient in its link
    equation_scales: Exponents  # m x k: an equation is the true one over 2**scale

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """m, k and n."""
        k, width = self.blocks.shape[-2:]
        return len(self.links), k, width - 2 * k

    @property
    def shares(self) -> Floats:
        """P alone."""
        return self.blocks[..., : self.shape[2]]

    @property
    def worst_case(self) -> bool:
        return bool(self.links.shape[1] > self.shape[2])

    def grid(self, unknowns: NDArray[Any]) -> NDArray[Any]:
        """X, without t."""
        return unknowns[:-1].reshape(len(self.links), -1)

    def split(self, equations: Floats) -> tuple[Floats, Floats]:
        """The blocks' equations, m x k, and the links."""
        count = self.links.shape[1]
        return equations[:-count].reshape(len(self.links), -1), equations[-count:]

    def each_block(self) -> Floats:
        return np.broadcast_to(self.blocks, (len(self.links), *self.blocks.shape[-2:]))

    def matrix(self) -> Any:
        (m, k, n), count = self.shape, self.links.shape[1]
        blocks, width = self.each_block(), n + 2 * k
        y, s, j = np.nonzero(blocks)
        block, link = np.indices((m, count)).reshape(2, -1)
        rows = np.concatenate([y * k + s, m * k + link, m * k + np.arange(n, count)])
        columns = np.concatenate(
            [y * width + j, block * width + link, np.full(count - n, m * width)]
        )
        entries = np.concatenate([blocks[y, s, j], self.links.ravel(), [-1] * (count - n)])
        return scipy.sparse.csc_array((entries, (rows, columns)), (m * k + count, m * width + 1))

    def apply(self, unknowns: Floats) -> Floats:
        X = self.grid(unknowns)
        linked = self.linked(X)
        linked[self.shape[2] :] -= unknowns[-1]
        return np.concatenate([each_times(X, self.blocks.mT).ravel(), linked])

    def linked(self, X: Floats) -> Floats:
        """The left sides of the links, without t."""
        linked: Floats = np.einsum("yj,yj->j", self.links, X[:, : self.links.shape[1]])
        return linked


def each_times(rows: Floats, matrices: Floats, out: Floats | None = None) -> Floats:
    """Each row times its own matrix, or times the one matrix that they share."""
    if matrices.ndim == 2:
        return np.matmul(rows, matrices, out=out)
    return np.matmul(rows[:, None, :], matrices, out=None if out is None else out[:, None, :])[:, 0]


def _with_errors(shares: Floats) -> Floats:
    units = np.broadcast_to(np.eye(shares.shape[-2]), (*shares.shape[:-1], shares.shape[-2]))
    return np.concatenate([shares, -units, units], axis=-1)


def to_floats(matrix: Matrix) -> Floats:
    if max(matrix.denominators).bit_length() >= 1000:
        return np.asarray(floats(matrix), np.float64)
    entries = chain.from_iterable(matrix.numerators)
    values: Floats = np.fromiter(entries, float, prod(matrix.shape)).reshape(matrix.shape)
    values /= np.array(matrix.denominators, float)[:, None]
    return values


def deficiency_program(P: Floats, Q: Floats, prior: Sequence[Fraction] | None) -> BlockProgram:
    (k, n), m = P.shape, Q.shape[1]
    links = n + k * (prior is None)
    halves = np.zeros(k) if prior is None else np.array(prior, float) / 2
    costs = np.append(np.tile(np.concatenate([np.zeros(n), halves, halves]), m), 1)
    targets, scales = np.append(Q.T, np.arange(links) < n), np.zeros(len(costs), np.int64)
    return BlockProgram(
        costs, targets, scales, _with_errors(P), np.ones((m, links)), np.zeros((m, k), np.int64)
    )


def exact_program(P: Matrix, Q: Matrix, prior: Sequence[Fraction] | None) -> ExactProgram:
    """The same, with the equations of each state multiplied through by P's denominator."""
    (k, n), m = P.shape, Q.shape[1]
    links = range(n + k * (prior is None))
    units = [[d * (s == i) for s in range(k)] for i, d in enumerate(P.denominators)]
    columns = [*zip(*P.numerators), *[[-entry for entry in unit] for unit in units], *units]
    border: list[Sparse] = [dict.fromkeys(links[n:], -1), *({link: 1} for link in links)]
    factors = list(map(fmpq, P.denominators, Q.denominators))
    targets = [q * f for column in zip(*Q.numerators) for q, f in zip(column, factors)]
    halves = [fmpq(w.numerator, 2 * w.denominator) for w in prior or [Fraction(0)] * k]
    costs = ([0] * n + halves * 2) * m + [1] + [2] * len(links)  # a filler can never save 2
    return ExactProgram(m, columns, border, targets + [int(link < n) for link in links], costs)


def relative_program(P: Matrix, Q: Matrix) -> BlockProgram:
    """The program that measures each error relative to its entry of Q.

    Its value is 0 exactly when the deficiency is, and floats can see every entry, however small.
    Each unknown is scaled by the largest value that it could take in a garbling.
    """
    log_P, log_Q = _logarithms(P), _logarithms(Q).T
    least = np.where(np.isfinite(log_P), log_P, 0).min(axis=1)
    equations = np.ceil(np.where(np.isfinite(log_Q), log_Q, least))
    shares = log_P[None] - equations[:, :, None]
    unknowns = np.minimum(0, np.floor(-shares.max(axis=1)))
    m, k, n = shares.shape
    return BlockProgram(
        np.append(np.hstack([np.zeros((m, n)), np.full((m, 2 * k), 1 / (k * m))]), 1),
        np.append(np.exp2(log_Q - equations), np.ones(n)),
        np.append(np.hstack([unknowns, equations, equations]), 0).astype(np.int64),
        _with_errors(np.exp2(shares + unknowns[:, None, :])),
        np.exp2(unknowns),
        equations.astype(np.int64),
    )


def _logarithms(matrix: Matrix) -> Floats:
    tops = [[log2(entry) if entry else -np.inf for entry in row] for row in matrix.numerators]
    logarithms: Floats = np.array(tops) - np.array([[log2(own)] for own in matrix.denominators])
    return logarithms

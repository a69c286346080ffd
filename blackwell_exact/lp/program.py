"""The deficiency program in floats, in the block form that every large search works on.

With k states, n signals of P and m signals of Q, the unknown X is m x (n + 2k). Its row y is
block y: column y of the garbling K, of the excess E and of the shortfall F.

    P K - E + F = Q        k equations in each block
    K 1 = 1                n links between the blocks
    E 1 = t                k more links, in the worst-case program only

The cost is t in the worst-case program, and the prior-weighted mean of (E + F) / 2 otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log2

import numpy as np
from numpy.typing import NDArray

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.model.matrix import floats

Floats = NDArray[np.float64]
Exponents = NDArray[np.int64]


@dataclass(frozen=True)
class Program:
    """Scaled by powers of two: an unknown is its true value over 2**unknown_scales, and an
    equation is the true one over 2**equation_scales."""

    shares: Floats  # P in each block: m x k x n, or k x n where the blocks are all alike
    targets: Floats  # m x k
    links: Floats  # m x (n, or n + k): each unknown's coefficient in its link
    link_targets: Floats
    costs: Floats  # m x (n + 2k)
    unknown_scales: Exponents  # m x (n + 2k)
    equation_scales: Exponents  # m x k

    @property
    def signals(self) -> int:
        return int(self.shares.shape[-1])

    @property
    def worst_case(self) -> bool:
        return bool(self.links.shape[1] > self.signals)

    def block(self, y: int) -> Floats:
        units = np.eye(self.targets.shape[1])
        return np.hstack([self.shares if self.shares.ndim == 2 else self.shares[y], -units, units])

    def made(self, X: Floats) -> Floats:
        """The left sides of the blocks' equations."""
        k, n = self.shares.shape[-2:]
        return each_times(X[:, :n], self.shares.mT) - X[:, n : n + k] + X[:, n + k :]

    def worth(self, prices: Floats) -> Floats:
        """What each unknown of K makes, valued at its block's prices."""
        return each_times(prices, self.shares)


def each_times(rows: Floats, matrices: Floats) -> Floats:
    """Each row times its own matrix, or times the one matrix that they share."""
    if matrices.ndim == 2:
        return rows @ matrices
    products: Floats = rows[:, None, :] @ matrices
    return products[:, 0]


def to_floats(matrix: Matrix) -> Floats:
    if max(matrix.denominators).bit_length() >= 1000:
        return np.asarray(floats(matrix), np.float64)
    values: Floats = np.array(matrix.numerators, float)
    values /= np.array(matrix.denominators, float)[:, None]
    return values


def deficiency_program(P: Floats, Q: Floats, prior: Sequence[Fraction] | None) -> Program:
    (k, n), m = P.shape, Q.shape[1]
    links = n + k * (prior is None)
    costs = np.zeros((m, n + 2 * k))
    if prior is not None:
        costs[:, n:] = np.tile(np.array(prior, float), 2) / 2
    return Program(
        P,
        Q.T,
        np.ones((m, links)),
        (np.arange(links) < n).astype(float),
        costs,
        np.zeros(costs.shape, np.int64),
        np.zeros((m, k), np.int64),
    )


def relative_program(P: Matrix, Q: Matrix) -> Program:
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
    return Program(
        np.exp2(shares + unknowns[:, None, :]),
        np.exp2(log_Q - equations),
        np.exp2(unknowns),
        np.ones(n),
        np.hstack([np.zeros((m, n)), np.full((m, 2 * k), 1 / (k * m))]),
        np.hstack([unknowns, equations, equations]).astype(np.int64),
        equations.astype(np.int64),
    )


def _logarithms(matrix: Matrix) -> Floats:
    tops = [[log2(entry) if entry else -np.inf for entry in row] for row in matrix.numerators]
    logarithms: Floats = np.array(tops) - np.array([[log2(own)] for own in matrix.denominators])
    return logarithms

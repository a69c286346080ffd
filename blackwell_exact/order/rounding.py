"""Witnesses that need no basis: an iterate's prices or its garbling, rounded."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from flint import fmpq_mat, fmpz_mat

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, without_common_factor
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.basis import pivot_columns
from blackwell_exact.lp.face import whole_numbers
from blackwell_exact.lp.program import BlockProgram
from blackwell_exact.lp.solvers import Floats

_NOISE = 1e-13


def float_garbling(program: BlockProgram, unknowns: Floats) -> Floats:
    n = program.shape[2]
    K = (program.grid(unknowns)[:, :n] * program.links[:, :n]).T
    return K / K.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def price_gap(program: BlockProgram, prices: Floats) -> float:
    """P's risk minus Q's, if Q's signal is the action and the prices are the losses, negated."""
    n, (own, shared) = program.shape[2], program.split(program.targets)
    gains = program.worth(prices) / np.maximum(program.links[:, :n], 1e-290)
    return float((prices * own).sum() - gains.max(axis=0) @ shared[:n])


def separating_losses(
    program: BlockProgram, magnified: BlockProgram, prices: Floats
) -> Iterator[IntRows]:
    """Whole-number losses near the prices that Q seems to win, coarsest first."""

    def separates(rounded: Floats) -> bool:
        gap = price_gap(program, rounded)
        return gap > _NOISE or (gap > -_NOISE and price_gap(magnified, rounded) > _NOISE)

    prices = prices / max(np.abs(prices).max(), 1e-290)
    if not separates(prices):
        return
    scales = program.equation_scales
    for bits in (1, 2, 3, 4, 6, 9, 13, 20, 30, 44):
        if separates(np.rint(prices * 2**bits) / 2**bits):
            yield whole_numbers(-prices, bits - scales + scales.max(), bits).T.tolist()


def unplaceable_signal(relative: BlockProgram) -> IntRows | None:
    """Losses that Q wins, if the whole of Q has too little room for some signal of P.

    Each action is charged only in the state where the signal would overfill it first.
    """
    x = int(relative.links.sum(axis=0).argmin())
    if relative.links[:, x].sum() >= 1 / 2:
        return None
    shares = relative.shares[:, :, x]
    charged = np.arange(shares.shape[1]) == shares.argmax(axis=1)[:, None]
    shifts = relative.grid(relative.scales)[:, x, None] - relative.equation_scales
    return whole_numbers(charged.astype(float), shifts - shifts.min(), 0).T.tolist()  # type: ignore[no-any-return]


def rounded_garbling(K: Floats, bits: int) -> Any:
    """Whole numbers near K * 2**bits, each row's largest adjusted to make its sum exact."""
    grid = np.rint(K * 2**bits).astype(np.int64)
    grid[np.arange(len(K)), grid.argmax(axis=1)] += 2**bits - grid.sum(axis=1)
    return grid


class GarblingRounder:
    """Finds the garblings that need no basis: functions, and those deep inside the feasible set."""

    def __init__(self, P: Matrix, Q: Matrix, floats: tuple[Floats, Floats]) -> None:
        self.P, self.Q, (self.p, self.q) = P, Q, floats
        self.function_tried = self.repair_tried = False

    @cached_property
    def inverse(self) -> Any:
        return np.linalg.pinv(self.p, rcond=1e-12)

    def forced(self) -> Iterator[Matrix]:
        """Where P's columns are independent, only one K can give Q."""
        k, n = self.p.shape
        if k >= n and np.abs(self.inverse @ self.p - np.eye(n)).max() < 1e-9:
            K = self.inverse @ self.q
            if K.min() > -1e-9 and np.abs(self.p @ K - self.q).max() < 1e-9:
                yield self._completed([[0] * K.shape[1]] * n, 1, list(range(n)))

    def garblings(self, K: Floats) -> Iterator[Matrix]:
        error = self.q - self.p @ K
        if np.abs(error).sum() > len(self.p) / 4:
            return
        function = np.arange(K.shape[1]) == K.argmax(axis=1)[:, None]
        if not self.function_tried and np.abs(self.p @ function - self.q).max() < _NOISE:
            self.function_tried = True
            yield Matrix.from_integers(function.astype(int).tolist(), [1] * len(K))
        # The error's rows sum to zero, so moving it through any inverse of P keeps K's row sums.
        moved = K + self.inverse @ error
        if not self.repair_tried and moved.min() > 1e-12:
            yield from self._repaired(moved)

    def _repaired(self, K: Floats) -> Iterator[Matrix]:
        """Round K, and move the exact error into a few rows whose columns of P are independent."""
        triangle, order = scipy.linalg.qr(self.p * K.min(axis=1), mode="r", pivoting=True)
        sizes = np.abs(np.diag(triangle))
        hubs = order[: np.count_nonzero(sizes > 1e-12 * sizes[0])]
        inverse = np.linalg.pinv(self.p[:, hubs])
        for bits in (20, 29, 40, 52):
            grid = rounded_garbling(K, bits)
            error = self.q - self.p @ grid / 2**bits
            mendable = np.abs(self.p[:, hubs] @ (inverse @ error) - error).max() < _NOISE
            if mendable and (np.abs(inverse @ error) < K[hubs] / 2).all():
                self.repair_tried = True
                grid[hubs] = 0
                yield self._completed(grid.tolist(), 2**bits, hubs.tolist())
                return

    def _completed(self, rows: list[Any], one: int, hubs: list[int]) -> Matrix:
        P, Q = self.P, self.Q
        states = pivot_columns(fmpz_mat([[row[x] for row in P.numerators] for x in hubs]))
        common = common_multiple([Q.denominators[s] for s in states])
        factors = [P.denominators[s] * one * common // Q.denominators[s] for s in states]
        targets = fmpz_mat([[q * f for q in Q.numerators[s]] for s, f in zip(states, factors)])
        left = targets - fmpz_mat([list(P.numerators[s]) for s in states]) * fmpz_mat(rows) * common
        square = fmpq_mat([[P.numerators[s][x] for x in hubs] for s in states])
        inverse, determinant = square.inv().numer_denom()
        denominators = [one] * len(rows)
        for x, row in zip(hubs, (inverse * left).tolist()):
            below, *rows[x] = without_common_factor(
                [int(determinant) * one * common, *map(int, row)]
            )
            denominators[x] = below
        return Matrix.from_integers(rows, denominators)

"""Witnesses that need no basis: simple bets, least squares, and rounded iterates."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import frexp, gcd, lcm, ldexp
from typing import Any

import numpy as np
import scipy
from flint import fmpq_mat, fmpz_mat

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, without_common_factor
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.basis import independent_rows
from blackwell_exact.lp.face import whole_numbers
from blackwell_exact.lp.program import BlockProgram, each_times
from blackwell_exact.lp.solvers import Floats
from blackwell_exact.model.operations import summed

_NOISE = 1e-13
_FINEST_GRID = 10**9
_PAIRS = 1_000_000  # of actions, times the signals


def float_garbling(program: BlockProgram, unknowns: Floats) -> Floats:
    n = program.shape[2]
    K = (program.grid(unknowns)[:, :n] * program.links[:, :n]).T
    return K / K.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def price_gap(program: BlockProgram, prices: Floats) -> float:
    """P's risk minus Q's, if Q's signal is the action and the prices are the losses, negated."""
    n, (own, shared) = program.shape[2], program.split(program.targets)
    gains = each_times(prices, program.shares) / np.maximum(program.links[:, :n], 1e-290)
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


def rounded_garbling(K: Floats, one: int) -> Any:
    """Whole numbers near K * one, each row's largest adjusted to make its sum exact."""
    grid = np.rint(K * one).astype(np.int64)
    grid[np.arange(len(K)), K.argmax(axis=1)] += one - grid.sum(axis=1)
    return grid


class Shortcuts:
    """Bets on signals that P cannot make, and garblings that are forced or have room to spare."""

    def __init__(self, P: Matrix, Q: Matrix, floats: tuple[Floats, Floats]) -> None:
        self.P, self.Q, (self.p, self.q) = P, Q, floats
        self.grid_tried = self.repair_tried = False

    @cached_property
    def inverse(self) -> Floats:
        """A pseudo-inverse of P that treats light signals as it does heavy ones."""
        scales = np.sqrt(np.abs(self.p).sum(axis=0)).clip(1e-100)
        inverse: Floats = _pseudo_inverse(self.p / scales) / scales[:, None]
        return inverse

    @cached_property
    def posteriors(self) -> list[Floats]:
        return [each / np.maximum(each.sum(axis=0), 1e-300) for each in (self.p, self.q)]

    @cached_property
    def unit(self) -> int:
        """The denominator that a garbling of plain fractions has, if Q's show it beside P's."""
        unit = 1
        for d, e in set(zip(self.P.denominators, self.Q.denominators)):
            if (unit := lcm(unit, e // gcd(d, e))) > _FINEST_GRID:
                return 1
        return unit

    def distances(self) -> Floats:
        """From each posterior of Q to each of P, squared, and weighed by the mass of P's signal."""
        own, rival = self.posteriors
        squares = np.square(own[:, None, :] - rival[:, :, None]).sum(axis=0)
        distances: Floats = squares * self.p.sum(axis=0)
        return distances

    def bets_on_one_state(self) -> Iterator[IntRows]:
        """For or against a state of which Q can be surer than P ever is."""
        own, rival = self.posteriors
        for sign, ends in (1, np.maximum.reduce), (-1, np.minimum.reduce):
            reach, beyond = sign * ends(own, axis=1), sign * ends(rival, axis=1)
            s = int((beyond - reach - 1e-9 * np.abs(reach)).argmax())
            if beyond[s] - reach[s] > 1e-9 * abs(reach[s]) + 1e-290:
                yield _bet(sign * (np.arange(len(own)) == s), reach[s], beyond[s])

    def bets(self) -> Iterator[IntRows]:
        """Two-action problems that Q wins, since a posterior of Q lies beyond all of P's."""
        own, rival = self.posteriors
        shares = self.inverse @ rival
        # Each posterior of Q is tried away from P's span, and outward as P's spread measures it.
        for ways in (rival - self.p @ shares).T, shares.T * self.p.sum(axis=0) @ self.inverse:
            yield from _best_bet(ways, own, (ways * rival.T).sum(axis=1))
        if len(own) >= own.shape[1]:  # the inverse's rows are then the facets of P's cone
            yield from _best_bet(-self.inverse, own, -shares.min(axis=1))

    def two_actions(self, losses: IntRows) -> Iterator[IntRows]:
        """Two of the actions, if they seem enough. They are quick to check and to reuse."""
        count, top = len(losses[0]), max(max(map(abs, row)) for row in losses)
        if count > 2 and count**2 * (self.p.shape[1] + self.q.shape[1]) < _PAIRS:
            scaled = np.array([[loss / top for loss in row] for row in losses]).T
            own, rival = (
                np.minimum(c[:, None], c).sum(axis=2) for c in (scaled @ self.p, scaled @ self.q)
            )
            a, b = divmod(int(np.argmax(own - rival)), count)
            if own[a, b] - rival[a, b] > _NOISE:
                yield [(row[a], row[b]) for row in losses]

    def mended(self, K: Floats | None = None) -> Floats:
        """The nearest to K, or to the garbling that ignores its signal, that gives Q if any does.

        The error's rows sum to zero, so moving it through any inverse of P keeps K's row sums.
        """
        K = np.tile(self.q.mean(axis=0), (self.p.shape[1], 1)) if K is None else K
        return K + self.inverse @ (self.q - self.p @ K)

    def forced_garblings(self) -> Iterator[Matrix]:
        """Where P's columns are independent, only one K can give Q.

        With more signals than states they never are. But P's best guess of the state has no more,
        and is often enough to give a Q that says little.
        """
        k, n = self.p.shape
        if n > k:
            yield from self._through_guesses()
            return
        K = self.inverse @ self.q
        if -1e-3 < K.min() <= K.max() < 2 and np.abs(self.p @ K - self.q).max() < 1e-6:
            yield from self.on_grid(K)
            yield from _forced(self.P, self.Q)

    def _through_guesses(self) -> Iterator[Matrix]:
        guesses = self.p.argmax(axis=0)
        cells = guesses == np.arange(len(self.p))[:, None]
        if not cells.any(axis=1).all() or (_pseudo_inverse(self.p @ cells.T) @ self.q).min() < 0:
            return
        classes = [np.flatnonzero(cell).tolist() for cell in cells]
        for K in _forced(summed(self.P, classes), self.Q):
            shares, one = K.over_one_denominator()
            yield Matrix.from_integers([shares[s] for s in guesses.tolist()], [one] * len(guesses))

    def on_grid(self, K: Floats) -> Iterator[Matrix]:
        """The garbling of plain fractions near K, if it seems to give Q."""
        if self.grid_tried:
            return
        grid = rounded_garbling(K, self.unit)
        if np.abs(self.p @ grid / self.unit - self.q).max() < _NOISE:
            self.grid_tried = True
            yield Matrix.from_integers(grid.tolist(), [self.unit] * len(K))

    def repaired(self, near: Floats | None = None) -> Iterator[Matrix]:
        """Mend a garbling, round it, and move the exact error into a few independent rows."""
        if self.repair_tried:
            return
        K = self.mended(near)
        if K.min() <= 1e-12 or np.abs(self.p @ K - self.q).max() > 1e-6:
            return
        triangle, order = scipy.linalg.qr(self.p * K.min(axis=1), mode="r", pivoting=True)
        sizes = np.abs(np.diag(triangle))
        hubs = order[: np.count_nonzero(sizes > 1e-12 * sizes[0])]
        inverse = _pseudo_inverse(self.p[:, hubs])
        for bits in (20, 29, 40, 52):
            grid = rounded_garbling(K, 2**bits)
            error = self.q - self.p @ grid / 2**bits
            mendable = np.abs(self.p[:, hubs] @ (inverse @ error) - error).max() < _NOISE
            if mendable and (np.abs(inverse @ error) < K[hubs] / 2).all():
                self.repair_tried = True
                grid[hubs] = 0
                yield from _completed(self.P, self.Q, grid.tolist(), 2**bits, hubs.tolist())
                return


def _forced(P: Matrix, Q: Matrix) -> Iterator[Matrix]:
    n = P.shape[1]
    return _completed(P, Q, [[0] * Q.shape[1]] * n, 1, list(range(n)))


def _completed(
    P: Matrix, Q: Matrix, rows: list[Any], one: int, hubs: list[int]
) -> Iterator[Matrix]:
    """The rows over `one`, with the hubs' solved for if their columns of P are independent."""
    states = independent_rows([[row[x] for x in hubs] for row in P.numerators])
    if len(states) < len(hubs):
        return
    common = common_multiple(
        [Q.denominators[s] // gcd(P.denominators[s] * one, Q.denominators[s]) for s in states]
    )
    factors = [P.denominators[s] * one * common // Q.denominators[s] for s in states]
    left = fmpz_mat([[q * f for q in Q.numerators[s]] for s, f in zip(states, factors)])
    if len(hubs) < len(rows):
        left -= fmpz_mat([list(P.numerators[s]) for s in states]) * fmpz_mat(rows) * common
    square = fmpq_mat(fmpz_mat([[P.numerators[s][x] for x in hubs] for s in states]))
    solved, below = square.solve(fmpq_mat(left)).numer_denom()
    denominators = [one] * len(rows)
    for x, row in zip(hubs, solved.tolist()):
        denominators[x], *rows[x] = without_common_factor(
            [int(below) * one * common, *map(int, row)]
        )
    yield Matrix.from_integers(rows, denominators)


def _pseudo_inverse(p: Floats) -> Floats:
    """By the normal equations where they are accurate, which is ten times as quick."""
    tall = p if len(p) >= p.shape[1] else p.T
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        inverse: Floats = np.linalg.inv(tall.T @ tall) @ tall.T
        if np.abs(inverse @ tall - np.eye(len(inverse))).max() < 1e-11:
            return inverse if tall is p else inverse.T
    return np.asarray(np.linalg.pinv(p, rcond=1e-12), float)


def _best_bet(ways: Floats, posteriors: Floats, beyond: Floats) -> Iterator[IntRows]:
    sizes, reach = np.abs(ways).max(axis=1).clip(1e-300), (ways @ posteriors).max(axis=1)
    best = int(np.argmax((beyond - reach) / sizes))
    if beyond[best] - reach[best] > _NOISE * sizes[best]:
        yield _bet(ways[best] / sizes[best], reach[best] / sizes[best], beyond[best] / sizes[best])


def _bet(way: Floats, reach: float, beyond: float) -> IntRows:
    """Whole losses for passing, and for a bet that way . posterior is nearer to `beyond`."""
    bits = 3 - frexp(beyond - reach)[1]
    return [(0, round(ldexp((reach + beyond) / 2 - stake, bits))) for stake in way.tolist()]

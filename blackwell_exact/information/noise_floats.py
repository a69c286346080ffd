"""Floats propose the witnesses of the less-noisy order.

A match A serves a prior when A, scaled by the square roots of both signals' chances, has no
singular value above 1. So the best match for a cell minimises a largest singular value, which is a
convex problem. Its dual weights show which corners disagree, and so which edge to halve.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.replay.lines import Vector
from blackwell_exact.kernel.rules.cells import Cell, Cut, Match
from blackwell_exact.lp.smooth import unthreaded
from blackwell_exact.model.matrix import floats

Floats = Any
_TINY = 1e-300
_CLOSE = 1e-7  # a margin below this may be an exact tie
_ASCENTS, _NEWTON_STEPS = 8, 60
_SCALES = (10, 100, 1000, 10**5, 10**8, 10**15)  # to which a witness is rounded, in turn


class Trial(NamedTuple):
    matches: Iterator[Match]  # ever finer roundings, if the cell seems to have a match
    prior: Floats  # where Q comes closest to winning
    edge: Cut | None
    is_close: bool
    simple_priors: Sequence[Vector] = ()


@cache
def starting_priors(states: int) -> Floats:
    """The uniform prior, and priors near each corner and, with few states, each edge's middle."""
    corners = np.eye(states)
    edges = [(a + b) / 2 for a, b in combinations(corners, 2)] if 2 < states <= 12 else []
    return np.array([corners.mean(axis=0), *corners, *edges]) * 0.99 + 0.01 / states


class FloatPair:
    def __init__(self, P: Matrix, Q: Matrix) -> None:
        self.exact, self.P, self.Q = (P, Q), floats(P), floats(Q)
        self._families: dict[bytes, _Family] = {}
        # Directions for the prior, scaled so that each moves the two signals by one unit.
        both = np.hstack([self.P, self.Q])
        bases, sizes, _ = np.linalg.svd(both - both.mean(axis=0), full_matrices=False)
        self.directions = (bases[:, sizes > 1e-14] / sizes[sizes > 1e-14]).T

    def defeats(self, start: Floats = None) -> Iterator[tuple[Vector, Vector]]:
        """Priors and directions at which Q seems to win, by ascent from several priors or one."""
        P, Q, directions = self.P, self.Q, self.directions
        if not len(directions):
            return
        priors = starting_priors(len(P)) if start is None else start[None] + 1e-9
        own, rival = directions @ P, directions @ Q
        for _ in range(_ASCENTS):
            p, q = (priors @ P)[:, None] + 1e-100, (priors @ Q)[:, None] + 1e-100
            forms = (rival / q) @ rival.T - (own / p) @ own.T
            best = np.linalg.eigh(forms)[1][:, :, -1]
            a, b = (best @ own / p[:, 0]) ** 2 @ P.T, (best @ rival / q[:, 0]) ** 2 @ Q.T
            sizes = [(each * priors).sum(axis=1, keepdims=True) + _TINY for each in (a, b)]
            wins = (sizes[1] > sizes[0] * (1 + 1e-13)).nonzero()[0]
            if len(wins):
                yield from self._roundings(priors[wins[0]], best[wins[0]] @ directions)
                return
            priors = priors * np.clip((a / sizes[0] + 1e-9) / (b / sizes[1] + 1e-9), 0.1, 10) ** 2
            priors = priors / priors.sum(axis=1, keepdims=True) + 1e-15

    def _roundings(self, prior: Floats, direction: Floats) -> Iterator[tuple[Vector, Vector]]:
        scales = np.array([1, 2, *_SCALES], dtype=float)[:, None]
        priors = np.maximum(np.rint(prior / prior.max() * scales), 1)
        moves = np.rint(direction / np.abs(direction).max() * scales)
        own, rival = (((moves @ E) ** 2 / (priors @ E + 1e-100)).sum(1) for E in (self.P, self.Q))
        for each in (rival > own).nonzero()[0]:
            yield tuple(map(int, priors[each])), tuple(map(int, moves[each]))

    def best_match(self, cell: Cell) -> Trial:
        corners = np.array([[weight / sum(corner) for weight in corner] for corner in cell])
        p, q = corners @ self.P, corners @ self.Q
        barred = (p > 0).T @ (q == 0)  # f must vanish wherever a corner makes g vanish
        if barred.tobytes() not in self._families:
            self._families[barred.tobytes()] = _Family(*self.exact, barred)
        family = self._families[barred.tobytes()]
        if family.base is None:
            return Trial(iter(()), corners.mean(axis=0), None, False)
        scaling = np.sqrt(p)[:, :, None] * (np.sqrt(q) / (q + _TINY))[:, None]
        start, moves = (family.base - q[:, None]) * scaling, family.moves[:, None] * scaling
        with unthreaded(len(moves) * moves.size):
            point, top, floor, weights = _least_norm(start, moves)
        A = family.base + np.tensordot(point, family.moves, 1)
        matches = family.roundings(A, 1 - top) if top < 1 + _CLOSE else iter(())
        apart = ((p[:, None] - p) ** 2 / (p[:, None] + p + _TINY)).sum(axis=2)
        tension = (apart + 1e-30 * (1 - np.eye(len(cell)))) * np.outer(weights, weights) ** 0.5
        edge = divmod(int(tension.argmax()), len(cell))
        prior, is_close = weights @ corners, floor < 1 + _CLOSE or not len(moves)
        simple = common_denominator([Fraction(x).limit_denominator(24) for x in prior.tolist()])[0]
        return Trial(matches, prior, edge, is_close, [tuple(simple)] * any(simple))


class _Family:
    """The A with P A = Q, rows that sum to 1, and zeros where they are barred.

    Exactly, some entries follow from the `free` ones. In floats, A is `base` plus any sum of the
    orthonormal `moves`. The base is None if there is no such A.
    """

    def __init__(self, P: Matrix, Q: Matrix, barred: Floats) -> None:
        from flint import fmpz_mat

        self.shape, self.base = barred.shape, None
        cells = [(x, y) for x, row in enumerate(barred) for y, bar in enumerate(row) if not bar]
        given = zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
        equations = [
            [law[x] * e if y == signal else 0 for x, y in cells] + [target[signal] * d]
            for law, d, target, e in given
            for signal in range(Q.shape[1])
        ]
        equations += [[int(x == row) for x, _ in cells] + [1] for row in range(P.shape[1])]
        echelon, one, rank = fmpz_mat(equations).rref()
        sign = 1 if one > 0 else -1
        rows = [[sign * int(entry) for entry in row] for row in echelon.tolist()[:rank]]
        pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
        if len(cells) in pivots:
            return
        free = sorted(set(range(len(cells))) - set(pivots))
        places = np.array([x * Q.shape[1] + y for x, y in cells])
        self.one, self.free, self.bound = abs(int(one)), places[free], places[pivots]
        self.rows = [[*(-row[j] for j in free), row[-1]] for row in rows]
        solutions = np.zeros((barred.size, len(free) + 1))
        solutions[self.free, range(len(free))] = 1
        with suppress(OverflowError):
            solutions[self.bound] = [[entry / self.one for entry in row] for row in self.rows]
        moves = np.linalg.qr(solutions[:, :-1])[0].T
        self.moves = moves.reshape(len(free), *self.shape)
        self.base = (solutions[:, -1] - moves @ solutions[:, -1] @ moves).reshape(self.shape)

    def roundings(self, A: Floats, margin: float) -> Iterator[Match]:
        values = A.ravel()[self.free].tolist()
        if margin < _CLOSE:  # a tie needs the very entries, which may be simple
            yield self._with([Fraction(value).limit_denominator(1000) for value in values])
        for scale in _SCALES:
            if scale * margin > 1:
                yield self._with([Fraction(round(value * scale), scale) for value in values])

    def _with(self, values: list[Fraction]) -> Match:
        chosen, unit = common_denominator(values)
        entries = np.zeros(self.shape, dtype=object)
        entries.ravel()[self.free] = [value * self.one for value in chosen]
        entries.ravel()[self.bound] = dot_each(self.rows, [*chosen, unit])
        return Match(Matrix.from_integers(entries.tolist(), [unit * self.one] * len(entries)))


def _least_norm(start: Floats, moves: Floats) -> tuple[Floats, float, float, Floats]:
    """Lower the largest squared singular value of the matrices start[i] + point . moves[:, i].

    Gives the point, that value, a floor under its least, and the weight of each i in the floor.
    It takes Newton steps on -log det(level - B'B), and brings the level down behind them.
    """
    count, ridge = len(moves), np.eye(len(moves))
    flat = moves.reshape(count, start.size)

    def solved(curvature: Floats, slope: Floats) -> Floats:
        return np.linalg.solve(curvature + ridge * (curvature.diagonal() * 1e-13 + 1e-18), slope)

    def at(point: Floats) -> tuple[Floats, Floats, Floats]:
        B = start + (point @ flat).reshape(start.shape)
        return B, *np.linalg.eigh(B.transpose(0, 2, 1) @ B)

    point = -solved(flat @ flat.T, flat @ start.ravel())
    B, values, vectors = at(point)
    level, floor = values.max() * 1.3 + 1e-9, 0.0
    for _ in range(_NEWTON_STEPS):
        top, prices = values.max(), 1 / (level - values)
        frames = vectors * np.sqrt(prices)[:, None]
        turned = moves @ frames
        crossed = (B @ frames).transpose(0, 2, 1) @ turned
        crossed = (crossed + crossed.transpose(0, 1, 3, 2)).reshape(count, vectors.size)
        slope = crossed @ np.broadcast_to(np.eye(B.shape[2]), vectors.shape).ravel()
        turned = turned.reshape(count, start.size)
        curvature = 2 * turned @ turned.T
        floor = ((prices * values).sum() - slope @ solved(curvature, slope) / 2) / prices.sum()
        floor = floor if count else top
        if top - floor < max(1e-11, 4 * (1 - top)) or floor > 1 + _CLOSE:
            break
        step, length = solved(curvature + crossed @ crossed.T, slope), 1.0
        while length > 1e-6:
            tried = at(point - length * step)
            if tried[1].max() < level and np.log((level - tried[1]) * prices).sum() > 0:
                point, (B, values, vectors) = point - length * step, tried
                break
            length /= 2
        if slope @ step < 1 + count / 10:
            level = values.max() + max((level - values.max()) * 0.3, 1e-15)
    return point, float(values.max()), float(floor), prices.sum(axis=1) / prices.sum()

"""From a float iterate to an exact point: by rounding, or by solving on the optimal face.

Floats choose a well-conditioned basis within the support. Everything else keeps its rounded value,
and the basis is solved exactly to absorb the rounding. No pivots are needed, however degenerate
the program is.

Where the true answer lies closer to the face than floats can see, a tiny exact remainder is left
over. `magnified` is then the same program with that remainder blown up, whose face floats can see.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy.linalg import qr
from scipy.linalg.lapack import dgetrf

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, without_common_factor
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.lp.basis import FILLER, Basis, ExactProgram, T, Unknown, Vector, pivot_columns
from blackwell_exact.lp.interior import Iterate
from blackwell_exact.lp.program import Floats, Program

_NOISE = 1e-13
_as_int = np.frompyfunc(int, 1, 1)

_MOST_EFFECTS = 30_000_000  # floats; past this, the candidates for the basis are thinned out
_BITS = 44  # kept of each scaled float
_FAVOUR = 300  # for a column that is a pivot in an earlier block, and its square in the first
_NEGLIGIBLE = 1e-11  # a direction that the support spans less than this gets a filler
_MAGNIFIED_BITS = 10  # a remainder is blown up to 2**-10, far below the support and above the noise


def whole_numbers(values: Floats, shifts: Any, bits: int) -> Any:
    """Python ints near values * 2**shifts, each with at most `bits` bits after the point kept."""
    kept = np.minimum(shifts, bits)
    rounded = _as_int(np.rint(np.ldexp(values, kept)))
    return rounded if np.all(shifts <= bits) else rounded << (shifts - kept).astype(object)


def float_garbling(program: Program, unknowns: Floats) -> Floats:
    K = (unknowns[:, : program.signals] * program.links[:, : program.signals]).T
    return K / K.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def price_gap(program: Program, prices: Floats) -> float:
    """P's risk minus Q's, if Q's signal is the action and the prices are the losses, negated."""
    n = program.signals
    gains = program.worth(prices) / np.maximum(program.links[:, :n], 1e-290)
    return float((prices * program.targets).sum() - gains.max(axis=0) @ program.link_targets[:n])


def separating_losses(program: Program, magnified: Program, prices: Floats) -> Iterator[IntRows]:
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


def unplaceable_signal(relative: Program) -> IntRows | None:
    """Losses that Q wins, if the whole of Q has too little room for some signal of P.

    Each action is charged only in the state where the signal would overfill it first.
    """
    x = int(relative.links.sum(axis=0).argmin())
    if relative.links[:, x].sum() >= 1 / 2:
        return None
    shares = relative.shares[:, :, x]
    charged = np.arange(shares.shape[1]) == shares.argmax(axis=1)[:, None]
    shifts = relative.unknown_scales[:, x, None] - relative.equation_scales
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
        triangle, order = qr(self.p * K.min(axis=1), mode="r", pivoting=True)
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


@dataclass(frozen=True)
class Zoom:
    """A program's floats stand for origin + (floats - base) / 2**bits."""

    program: Program
    base: Floats | float = 0.0
    origin: dict[Unknown, Any] | None = None
    bits: int = 0


class Face:
    """Raises ZeroDivisionError if the floats' basis is singular in exact arithmetic."""

    def __init__(self, exact: ExactProgram, zoom: Zoom, iterate: Iterate) -> None:
        self.exact, self.zoom, self.iterate = exact, zoom, iterate
        self.support = iterate.support
        self.is_errorless = not self.support[:, exact.n :].any()
        self.basis = Basis(exact, _choose_basis(zoom.program, iterate))
        self.values = self._values()

    def _is_filler(self, unknown: Unknown) -> bool:
        return unknown != T and (unknown[0] == FILLER or not self.support[unknown])

    @cached_property
    def remainder(self) -> dict[Unknown, Any]:
        """What the support could not absorb. Empty if `values` are a feasible point."""
        basic = {unknown: self.values[unknown] for unknown in self.basis.unknowns}
        return {
            u: value for u, value in basic.items() if value < 0 or (value and self._is_filler(u))
        }

    def _values(self) -> dict[Unknown, Any]:
        exact, zoom = self.exact, self.zoom
        kept = self.support.copy()
        for y, j in self.basis.unknowns:
            if y >= 0:
                kept[y, j] = False
        scales = zoom.program.unknown_scales
        offsets = (self.iterate.unknowns - zoom.base) * kept
        smallest = np.frexp(self.iterate.unknowns)[1].min(where=kept, initial=0)
        precision = max(_BITS, _BITS // 2 - int(smallest))
        bits = precision - int(scales.min())
        grid = whole_numbers(offsets, scales + bits, precision)
        one = 1 << (bits + zoom.bits)
        for unknown, value in (zoom.origin or {}).items():
            if unknown[0] >= 0 and kept[unknown]:
                grid[unknown] += int((value * one).floor())
        used = fmpq_mat(fmpz_mat(grid.tolist()) * exact.transposed) / one
        targets = (fmpq_mat(exact.targets) - used).tolist()
        link_targets = [t - fmpq(s, one) for t, s in zip(exact.link_targets, grid.sum(axis=0))]
        anchored = {(y, j): fmpq(grid[y, j], one) for y, j in np.argwhere(kept).tolist()}
        return anchored | self.basis.values(targets, link_targets)

    def prices(self) -> list[Vector]:
        """Exact prices for the blocks: tight on the basis, near the floats' where it is free."""
        exact, iterate = self.exact, self.iterate

        def cost(unknown: Unknown) -> Any:
            y, j = unknown
            if not self._is_filler(unknown):
                return exact.cost(unknown)
            price = (
                iterate.link_prices[j] if y == FILLER else iterate.prices[y, j - exact.n - exact.k]
            )
            return fmpq(round(price * 2**_BITS), 2**_BITS)

        return self.basis.prices({unknown: cost(unknown) for unknown in self.basis.unknowns})[:-1]

    def _scaled(self, unknown: Unknown) -> Any:
        scale = int(self.zoom.program.unknown_scales[unknown]) if unknown[0] >= 0 else 0
        return self.values[unknown] / fmpq(2) ** scale

    @cached_property
    def magnification(self) -> int:
        """The power of two that brings the remainder into view."""
        largest = max(abs(self._scaled(unknown)) for unknown in self.remainder)
        return max(0, int(largest.q.bit_length() - largest.p.bit_length()) - _MAGNIFIED_BITS)

    def magnified(self) -> Zoom:
        """Iterative refinement: each value becomes a bound, and those far away are cut off at 1."""
        program, links, bits = self.zoom.program, self.exact.links, self.magnification
        base, left, link_targets = (
            np.zeros(self.support.shape),
            np.zeros(self.support.shape),
            np.zeros(links),
        )
        for y, j in self.values:
            seen = float(min(self._scaled((y, j)) * 2**bits, 1))
            if y == FILLER:
                link_targets[j] += seen
            elif (y, j) == T:
                link_targets[self.exact.n :] -= seen
            else:
                (left if (y, j) in self.remainder else base)[y, j] = seen
        link_targets += (program.links * (base + left)[:, :links]).sum(axis=0)
        targets = program.made(base + left)
        origin = {u: value for u, value in self.values.items() if u not in self.remainder}
        return Zoom(
            replace(program, targets=targets, link_targets=link_targets), base, origin, bits
        )


def _choose_basis(program: Program, iterate: Iterate) -> list[Unknown]:
    """Independent columns with large values: k in each block, then one more for each link."""
    (m, k), n, links = program.targets.shape, program.signals, program.links.shape[1]
    X, graded = iterate.unknowns * iterate.support, iterate.gap < 1e-16
    # Beyond 2mk links, the most nearly decided signals keep just their largest entry in the basis.
    runners_up = np.sort(X[:, :n], axis=0)[-2:][0]
    decided = np.argsort(-runners_up, kind="stable")[2 * m * k :]
    basis = list(zip(X[:, decided].argmax(axis=0).tolist(), decided.tolist()))
    X[:, decided] = 0
    open_links = np.setdiff1d(np.arange(links), decided)
    place = np.full(X.shape[1], len(open_links))  # columns outside every link share a spare place
    place[open_links] = np.arange(len(open_links))
    candidates: list[Unknown] = []
    effects = []
    # Blocks that share their pivots share their denominators, which keeps the exact point short.
    favour, favoured = np.ones(X.shape[1]), _FAVOUR**2
    for y in np.argsort(-np.count_nonzero(X, axis=1), kind="stable").tolist():
        block, members = program.block(y), np.flatnonzero(X[y])
        terms = block[:, members] * X[y, members]
        sizes = np.abs(terms).max(axis=1, initial=1e-300) if graded else 1
        chosen, fillers = _independent((terms * favour[members]).T / sizes, graded)
        if not graded and program.shares.ndim == 2:  # scaled blocks need their own pivots
            favour[members[chosen]] = favour[members[chosen]].clip(favoured)
            favoured = _FAVOUR
        pivots = np.append(members[chosen], n + k + fillers)
        others = np.delete(members, chosen)
        stride = 1 + len(others) * m * len(open_links) // _MOST_EFFECTS
        others = others[y % stride :: stride]  # staggered, so that every link keeps candidates
        basis += [(y, j) for j in pivots.tolist()]
        if len(others):
            coefficients = np.append(program.links[y], np.zeros(X.shape[1] - links))
            effect = np.zeros((len(others), len(open_links) + 1))
            responses = -np.linalg.solve(block[:, pivots], block[:, others]).T
            effect[:, place[pivots]] = responses * coefficients[pivots]
            effect[np.arange(len(others)), place[others]] = coefficients[others]
            effects.append(effect[:, :-1] * X[y, others, None])
            candidates += [(y, j) for j in others.tolist()]
    if program.worst_case and X[:, n : n + k].any():
        effects.append((open_links >= n)[None].astype(float))
        candidates.append(T)
    chosen, fillers = _independent(np.vstack([np.zeros((0, len(open_links))), *effects]), graded)
    return (
        basis
        + [candidates[i] for i in chosen]
        + [(FILLER, i) for i in open_links[fillers].tolist()]
    )


def _independent(vectors: Floats, graded: bool) -> tuple[Any, Any]:
    """Large independent rows, and the coordinates whose unit vectors complete them to a basis."""
    count, size = vectors.shape
    if graded:  # sizes far below rounding still count, so each vector keeps only a hint of its own
        lengths = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-300)
        vectors = vectors / lengths / (1 + np.log2(lengths.max(initial=0) / lengths)) ** 2
    _, swaps, _ = dgetrf(np.vstack([vectors, _NEGLIGIBLE * np.eye(size)]))
    order = list(range(count + size))
    for row, other in enumerate(swaps.tolist()):
        order[row], order[other] = order[other], order[row]
    chosen = np.array(order[:size])
    return chosen[chosen < count], chosen[chosen >= count] - count

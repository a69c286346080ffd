"""From an iterate that shows the optimal face to an exact point of that face.

Floats choose a well-conditioned basis within the support. Everything else keeps its rounded value,
and the basis is solved exactly to absorb the rounding. No pivots are needed, however degenerate
the program is.

Where the true answer lies closer to the face than floats can see, a tiny exact remainder is left
over. `magnified` is then the same program with that remainder blown up, whose face floats can see.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy.linalg.lapack import dgetrf

from blackwell_exact.solvers.large.basis import FILLER, Basis, ExactProgram, T, Unknown, Vector
from blackwell_exact.solvers.large.interior import Iterate
from blackwell_exact.solvers.large.program import Floats, Program
from blackwell_exact.solvers.large.rounding import whole_numbers

_MOST_EFFECTS = 30_000_000  # floats; past this, the candidates for the basis are thinned out
_BITS = 44  # kept of each scaled float
_FAVOUR = 300  # for a column that is a pivot in an earlier block, and its square in the first
_NEGLIGIBLE = 1e-11  # a direction that the support spans less than this gets a filler
_MAGNIFIED_BITS = 10  # a remainder is blown up to 2**-10, far below the support and above the noise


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

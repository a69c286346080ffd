"""From floats to an exact point, by solving on the optimal face.

Floats choose a well-conditioned basis within the support. Everything else keeps its rounded value,
and the basis is solved exactly to absorb the rounding. No pivots are needed, however degenerate
the program is.

Where the true answer lies closer to the face than floats can see, a tiny exact remainder is left
over. `magnified` is then the same program with that remainder blown up, whose face floats can see.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add, sub
from typing import Any

import numpy as np
import scipy
from flint import fmpq

from blackwell_exact.lp.basis import Basis, ExactProgram, Sparse, Vector
from blackwell_exact.lp.program import NEAR_OPTIMAL, BlockProgram, Iterate, Program
from blackwell_exact.lp.solvers import Floats

_as_int = np.frompyfunc(int, 1, 1)

_MOST_EFFECTS = 30_000_000  # floats; past this, the candidates for the basis are thinned out
_BITS = 44  # kept of each scaled float
_NEGLIGIBLE = 1e-11  # a direction that the support spans less than this gets a filler
_MAGNIFIED_BITS = 10  # a remainder is blown up to 2**-10, far below the support and above the noise
_REPRICED_BITS = 30  # of the 44 that prices keep
_GAIN = 4  # the fewest bits that a magnification must add
_UNMET = 1e-10  # beyond it, an error in the equations is no mere rounding
_FACES = 3  # tried in one run of iterates


def whole_numbers(values: Floats, shifts: Any, bits: int) -> Any:
    """Python ints near values * 2**shifts, each with at most `bits` bits after the point kept."""
    kept = np.minimum(shifts, bits)
    rounded = _as_int(np.rint(np.ldexp(values, kept)))
    return rounded if np.all(shifts <= bits) else rounded << (shifts - kept).astype(object)


@dataclass(frozen=True)
class Zoom:
    """A program's floats stand for origin + (floats - base) / 2**bits.

    Its prices stand for price_origin + prices / 2**price_bits.
    """

    program: Any
    base: Floats | float = 0.0
    origin: Sparse = field(default_factory=dict)
    bits: int = 0
    price_origin: Vector | None = None
    price_bits: int = 0

    def prices(self, iterate: Iterate) -> Vector:
        one = 1 << (_BITS + self.price_bits)
        own = [fmpq(round(price * 2**_BITS), one) for price in iterate.prices.tolist()]
        return list(map(add, self.price_origin, own)) if self.price_origin else own

    def repriced(self, exact: ExactProgram, iterate: Iterate) -> "Zoom":
        """The prices magnified: exact reduced costs become the costs, with large ones cut off."""
        origin, bits = self.prices(iterate), self.price_bits + _REPRICED_BITS
        prices = Basis(exact, exact.fillers).prices(dict(zip(exact.fillers, origin)))
        reduced = map(sub, exact.costs[: exact.first_filler], exact.paid(prices))
        costs = np.array([float(min(cost * 2**bits, 1)) for cost in reduced]).clip(-1)
        program = replace(self.program, costs=costs)
        return replace(self, program=program, price_origin=origin, price_bits=bits)


class Face:
    """Raises ZeroDivisionError if the floats' basis is singular in exact arithmetic."""

    def __init__(self, exact: ExactProgram, zoom: Zoom, iterate: Iterate) -> None:
        self.exact, self.zoom, self.iterate = exact, zoom, iterate
        self.support = iterate.support | (zoom.base == 1)  # a bound that was cut off is not real
        self.is_costless = not zoom.program.costs[self.support].any()
        found = iterate.basis and exact.renumbered(iterate.basis)
        self.basis = Basis(exact, found or _choose_basis(zoom.program, iterate))
        self.fillers = {
            u for u in self.basis.unknowns if u >= exact.first_filler or not self.support[u]
        }
        anchored, targets = self._anchored()
        basic = self.basis.values(targets)
        self.values = anchored | basic
        # What the support could not absorb. Empty if `values` are a feasible point.
        self.remainder = {u for u, x in basic.items() if x < 0 or (x and u in self.fillers)}

    def _anchored(self) -> tuple[Sparse, Vector]:
        """The rounded support outside the basis, and what it leaves of the targets."""
        exact, zoom, kept = self.exact, self.zoom, self.support.copy()
        kept[[u for u in self.basis.unknowns if u < len(kept)]] = False
        if not kept.any():
            return {}, exact.targets
        floats, scales = self.iterate.unknowns, zoom.program.scales
        smallest = np.frexp(floats)[1].min(where=kept & (floats > 1e-30), initial=0)
        precision = max(_BITS, _BITS // 2 - int(smallest))
        bits = precision - int(scales.min())
        grid = whole_numbers((floats - zoom.base) * kept, scales + bits, precision).tolist()
        one, places = 1 << (bits + zoom.bits), np.flatnonzero(kept).tolist()
        for unknown in zoom.origin.keys() & places:
            grid[unknown] += int((zoom.origin[unknown] * one).floor())
        left = [target - fmpq(used, one) for target, used in zip(exact.targets, exact.made(grid))]
        return {unknown: fmpq(grid[unknown], one) for unknown in places}, left

    def prices(self) -> Vector:
        """Exact prices: tight on the basis, and near the floats' where it leaves them free."""
        costs = {unknown: self.exact.costs[unknown] for unknown in self.basis.unknowns}
        for unknown, price in zip(self.exact.fillers, self.zoom.prices(self.iterate)):
            if unknown in self.fillers:
                costs[unknown] = price
        return self.basis.prices(costs)

    def _scaled(self, unknown: int) -> Any:
        scales = self.zoom.program.scales
        return self.values[unknown] / fmpq(2) ** int(unknown < len(scales) and scales[unknown])

    @cached_property
    def magnification(self) -> int:
        """The power of two that brings the remainder into view."""
        largest = max(abs(self._scaled(unknown)) for unknown in self.remainder)
        return max(0, int(largest.q.bit_length() - largest.p.bit_length()) - _MAGNIFIED_BITS)

    def magnified(self) -> Zoom:
        """Iterative refinement: each value becomes a bound, and those far away are cut off at 1."""
        program, size, bits = self.zoom.program, self.exact.first_filler, self.magnification
        seen = np.zeros(len(self.exact.costs))
        seen[list(self.values)] = [float(min(self._scaled(u) * 2**bits, 1)) for u in self.values]
        targets = program.apply(seen[:size])
        targets[-self.exact.links :] += seen[size:]
        seen[list(self.remainder)] = 0
        origin = {u: value for u, value in self.values.items() if u not in self.remainder}
        program = replace(program, targets=targets)
        return replace(self.zoom, program=program, base=seen[:size], origin=origin, bits=bits)


Step = tuple[Zoom, Iterate | Face]


def approach(
    exact: ExactProgram,
    program: Program,
    run: Callable[[Any], Iterable[Iterate]],
    patience: float = 1,
    repricings: int = 0,
) -> Iterator[Step]:
    """The iterates of ever more magnified runs, and exact faces once the gap is below `patience`.

    A face with no remainder is a feasible point, and probably an optimal one. Where magnifying
    the point gains no more, the prices of an unscaled program may be magnified instead. If the
    point was feasible and still no optimum, its search starts again under those prices.
    """
    zoom, misses = Zoom(program), list[int]()
    # Give up once four magnifications in a row have left no fewer equations unmet.
    while len(misses) < 5 or min(misses[-4:]) < min(misses[:-4]):
        face, last, has_landed = yield from follow(exact, zoom, run(zoom.program), patience)
        if face and face.magnification >= zoom.bits + _GAIN:
            misses.append(len(face.remainder))
            zoom = face.magnified()
        elif repricings and last and last.gap < NEAR_OPTIMAL:
            zoom, repricings = zoom.repriced(exact, last), repricings - 1
            if has_landed:  # the optimum lies beyond the bounds that magnifying has cut off
                whole = replace(program, costs=zoom.program.costs)
                zoom, misses = replace(zoom, program=whole, base=0.0, origin={}, bits=0), []
        else:
            return


def follow(
    exact: ExactProgram, zoom: Zoom, run: Iterable[Iterate], patience: float = 1
) -> Generator[Step, None, tuple[Face | None, Iterate | None, bool]]:
    """One run of iterates, with a face for each new support.

    Returns the closest miss, the last iterate, and whether any face was feasible.
    """
    misses: list[Face] = []
    tried: set[bytes] = set()
    iterate, has_landed = None, False
    for iterate in run:
        yield zoom, iterate
        clear = iterate.shows_support and iterate.gap < patience and len(tried) < _FACES
        overdue = iterate.is_last or (not tried and iterate.gap < 1e-14)
        support = iterate.support.tobytes()
        if support in tried or not (clear or overdue) or iterate.gap > NEAR_OPTIMAL:
            continue
        tried.add(support)
        with suppress(ZeroDivisionError, np.linalg.LinAlgError):
            yield zoom, (face := Face(exact, zoom, iterate))
            has_landed |= not face.remainder
            if face.remainder:
                misses.append(face)
                if face.magnification >= zoom.bits + (_GAIN if face.is_costless else 45):
                    break  # the remainder is below anything that this run can see
    if iterate and all(face.magnification < zoom.bits + _GAIN for face in misses):
        misses += _rounding_as_remainder(exact, zoom, iterate)
    return max(misses, key=lambda face: face.magnification, default=None), iterate, has_landed


def _rounding_as_remainder(exact: ExactProgram, zoom: Zoom, last: Iterate) -> list[Face]:
    """A run may close its gap with the equations too far unmet for any face to show.

    The iterate itself is then the point to magnify, with a slack for each equation's error.
    """
    size, unmet = len(last.unknowns), zoom.program.apply(last.unknowns) - zoom.program.targets
    if last.gap > NEAR_OPTIMAL or np.abs(unmet).max() < _UNMET:
        return []
    slacks = list(range(size, size + len(unmet)))
    whole = Face(exact, zoom, last._replace(trend=np.ones(size), basis=slacks))
    return [whole] if whole.remainder else []


def _choose_basis(program: Program, iterate: Iterate) -> list[int]:
    """Independent columns with large values, and fillers where they are too few."""
    values = iterate.unknowns * iterate.support
    if isinstance(program, BlockProgram):
        return _by_blocks(program, values, graded=0 < iterate.gap < 1e-16)
    members = np.flatnonzero(values)
    if len(members) * len(program.targets) > _MOST_EFFECTS:
        raise np.linalg.LinAlgError
    chosen, fillers = _independent(
        (program.matrix()[:, members].toarray() * values[members]).T, False
    )
    return [*members[chosen].tolist(), *(len(values) + fillers).tolist()]


def _by_blocks(program: BlockProgram, values: Floats, graded: bool) -> list[int]:
    """k columns in each block, then one more for each link."""
    (m, k, n), links, X = program.shape, program.links.shape[1], program.grid(values)
    # Scaled blocks with weaker pivots would also make floats misjudge the links' rank.
    least = 2.0**-26 if program.blocks.ndim > 2 else 2.0 ** (4 - _BITS)
    noise = max(30 * np.abs(program.apply(values) - program.targets).max(), least)
    # Beyond 2mk links, the most nearly decided signals keep just their largest entry in the basis.
    runners_up = np.sort(X[:, :n], axis=0)[-2:][0]
    decided = np.argsort(-runners_up, kind="stable")[2 * m * k :]
    basis = (X[:, decided].argmax(axis=0) * X.shape[1] + decided).tolist()
    X[:, decided] = 0
    open_links = np.setdiff1d(np.arange(links), decided)
    place = np.full(X.shape[1], len(open_links))  # columns outside every link share a spare place
    place[open_links] = np.arange(len(open_links))
    candidates: list[int] = []
    effects, rank = [], 0
    blocks, width = program.each_block(), X.shape[1]
    coefficients = np.hstack([program.links, np.zeros((m, width - links))])
    amounts = X * np.exp2(program.grid(program.scales))
    for group, pivots in _pivot_groups(program, X, noise, graded):
        basis += (group[:, None] * width + pivots).ravel().tolist()
        rank = max(rank, int(np.count_nonzero(pivots < n)))
        # With the same pivots a column has the same effect, so its largest entry stands for all.
        columns = np.flatnonzero(X[group].any(axis=0) & ~np.isin(np.arange(width), pivots))
        owners = group[(amounts + (X > 0) * 1e-300)[np.ix_(group, columns)].argmax(axis=0)]
        stride = 1 + len(columns) * m * len(open_links) // _MOST_EFFECTS // len(group)
        for y in np.unique(owners).tolist():
            others = columns[owners == y][y % stride :: stride]  # so that every link keeps some
            effect = np.zeros((len(others), len(open_links) + 1))
            responses = -np.linalg.solve(blocks[y][:, pivots], blocks[y][:, others]).T
            effect[:, place[pivots]] = responses * coefficients[y, pivots]
            effect[np.arange(len(others)), place[others]] = coefficients[y, others]
            effects.append(effect[:, :-1] * X[y, others, None])
            candidates += (y * width + others).tolist()
    if values[-1]:
        effects.append((open_links >= n)[None].astype(float))
        candidates.append(X.size)
    # With no E or F, as many links are redundant as P has rank, however rounding may hide that.
    redundant = 0 if X[:, n:].any() else rank
    vectors = np.vstack([np.zeros((0, len(open_links))), *effects])
    for negligible in (_NEGLIGIBLE, 1e-9, 1e-7):
        chosen, fillers = _independent(vectors, graded, negligible)
        if len(fillers) >= redundant:
            break
    return [*basis, *(candidates[i] for i in chosen), *(len(values) + open_links[fillers]).tolist()]


def _pivot_groups(
    program: BlockProgram, X: Floats, noise: float, graded: bool
) -> Iterator[tuple[Any, Any]]:
    """Blocks and their k pivots. Sharing pivots shares denominators, and keeps the point short."""
    (_, k, n), blocks, waiting = program.shape, program.each_block(), np.ones(len(X), bool)
    sizes = np.count_nonzero(X, axis=1)
    for y in np.argsort(-sizes, kind="stable").tolist():
        if not waiting[y]:
            continue
        group, members = np.array([y]), np.flatnonzero(X[y])
        if len(members) > k and not graded and program.blocks.ndim == 2:
            twins = np.flatnonzero(waiting & (sizes == sizes[y]))
            group = twins[X[np.ix_(twins, members)].all(axis=1)]
        waiting[group] = False
        terms = blocks[y][:, members] * X[np.ix_(group, members)].min(axis=0)
        lengths = np.abs(terms).max(axis=1, initial=1e-300) if graded else 1
        chosen, fillers = _independent(terms.T / lengths, graded)
        pivots = np.append(members[chosen], n + k + fillers)
        if len(chosen) < len(members) and not graded:
            alike = waiting & X[:, members[chosen]].all(axis=1)
            alike &= not len(fillers) or ~np.delete(X, members, axis=1).any(axis=1)
            rivals = np.flatnonzero(alike)
            with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
                inverses = np.linalg.inv(blocks[rivals[:, None], :, pivots].mT)
                moves = np.abs(inverses).sum(axis=2) * np.abs(blocks[y][:, members]).max() * noise
                safe = rivals[(moves < X[rivals[:, None], pivots])[:, : len(chosen)].all(axis=1)]
                group, waiting[safe] = np.append(group, safe), False
        yield group, pivots


def _independent(vectors: Floats, graded: bool, negligible: float = _NEGLIGIBLE) -> tuple[Any, Any]:
    """Large independent rows, and the coordinates whose unit vectors complete them to a basis."""
    count, size = vectors.shape
    if graded:  # sizes far below rounding still count, so each vector keeps only a hint of its own
        lengths = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-300)
        vectors = (
            vectors / lengths / (1 + np.log2(lengths.max(initial=1e-300)) - np.log2(lengths)) ** 2
        )
    _, swaps, _ = scipy.linalg.lapack.dgetrf(np.vstack([vectors, negligible * np.eye(size)]))
    order = list(range(count + size))
    for row, other in enumerate(swaps.tolist()):
        order[row], order[other] = order[other], order[row]
    chosen = np.array(order[:size])
    return chosen[chosen < count], chosen[chosen >= count] - count

"""The last resort, which always ends: simplex pivots in ball arithmetic of growing precision.

Any basis is optimal once enough of a random nudge is added to the targets and the costs. The
parametric self-dual method shrinks that nudge to nothing, with a pivot wherever the basis would
stop being optimal. It meets large effects before small ones, and never stalls on a tie.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from random import Random
from typing import Any

import highspy
import numpy as np
from flint import arb, arb_mat, ctx, nmod_mat
from numpy.typing import NDArray
from scipy.sparse import csc_array

from blackwell_exact.lp.basis import FILLER, Basis, ExactProgram, T, Unknown, Vector
from blackwell_exact.lp.program import Program

Balls = NDArray[Any]  # one for each unknown
_NUDGE_BITS = 60
_PRECISIONS = [128 << doublings for doublings in range(18)]  # far past any certificate's size


def highs_basis(program: Program) -> list[Unknown]:
    blocks = np.array([program.block(y) for y in range(len(program.targets))])
    (m, k, width), n, links = blocks.shape, program.signals, program.links.shape[1]
    y, s, j = np.nonzero(blocks)
    block, link = np.indices((m, links)).reshape(2, -1)
    rows = np.concatenate([y * k + s, m * k + link, m * k + np.arange(n, links)])
    columns = np.concatenate([y * width + j, block * width + link, [m * width] * (links - n)])
    entries = np.concatenate([blocks[y, s, j], program.links.ravel(), [-1] * (links - n)])
    A = csc_array((entries, (rows, columns.astype(int))), shape=(m * k + links, m * width + 1))
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = A.shape
    model.col_cost_ = np.append(program.costs, 1)
    model.col_lower_, model.col_upper_ = np.zeros(A.shape[1]), np.full(A.shape[1], np.inf)
    model.row_lower_ = model.row_upper_ = np.append(program.targets, program.link_targets)
    model.a_matrix_.start_, model.a_matrix_.index_, model.a_matrix_.value_ = (
        A.indptr,
        A.indices,
        A.data,
    )
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("primal_feasibility_tolerance", 1e-10)
    solver.setOptionValue("dual_feasibility_tolerance", 1e-10)
    solver.setOptionValue("simplex_iteration_limit", 50 * A.shape[0])
    solver.passModel(model)
    solver.run()
    found, basic = solver.getBasis(), highspy.HighsBasisStatus.kBasic
    unknowns = [*np.ndindex(m, width), T]
    slacks = [(y, n + k + s) for y, s in np.ndindex(m, k)] + [(FILLER, i) for i in range(links)]
    statuses = zip(unknowns + slacks, [*found.col_status, *found.row_status])
    return [unknown for unknown, status in statuses if status == basic]


def optimal_bases(exact: ExactProgram, start: list[Unknown]) -> Iterator[Basis]:
    """Bases that are optimal as far as balls can see, at ever higher precision."""
    path, last = _Path(exact, start), None
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            ended = path.follow()
        if ended and path.basic != last:
            last = set(path.basic)
            yield Basis(exact, last)


class _Path:
    """An unknown's level is its value if it is basic, and its reduced cost if not. Each level rises
    with the nudge at its slope, and a basis is optimal while no level is negative."""

    def __init__(self, exact: ExactProgram, start: list[Unknown]) -> None:
        self.exact, self.basic = exact, set(start)
        if not _is_basis(exact, start):
            self.basic = {(y, exact.n + exact.k + s) for y, s in np.ndindex(exact.m, exact.k)}
            self.basic |= {(0, link) for link in range(exact.links)}
        self.fillers = sorted(unknown for unknown in self.basic if unknown[0] == FILLER)
        self.unknowns: list[Unknown] = [*product(range(exact.m), range(len(exact.columns))), T]
        self.unknowns += self.fillers
        self.place = {unknown: index for index, unknown in enumerate(self.unknowns)}
        draw = Random(0).getrandbits
        nudges = {unknown: draw(_NUDGE_BITS) + 2**_NUDGE_BITS for unknown in self.unknowns}
        self.lifts = _made(exact, {unknown: nudges[unknown] for unknown in self.basic})
        self.charges = self._spread(nudges | dict.fromkeys(self.basic, 0))
        self.costs = self._spread({unknown: exact.cost(unknown) for unknown in self.unknowns})

    def follow(self) -> bool:
        """Pivot to the end of the path, or as far as the working precision can see."""
        program = self.exact.in_balls()
        targets = program.targets, program.link_targets
        with suppress(ZeroDivisionError):
            while True:  # pivots widen the balls, so start afresh whenever they leave a doubt
                basis = fresh = Basis(program, self.basic)
                levels, slopes = (
                    self._spread(basis.values(*sides)) + self._reduced(basis, costs)
                    for sides, costs in ((targets, self.costs), (self.lifts, self.charges))
                )
                while self._pivot(basis, levels, slopes):
                    basis = Basis(program, self.basic)
                if basis is fresh:
                    return not len(self._among(levels < 0))
        return False

    def _pivot(self, basis: Basis, levels: Balls, slopes: Balls) -> bool:
        """Pass the next breakpoint, if there is one and the balls leave no doubt about it."""
        first = _largest_ratio(-levels, slopes, self._among(levels < 0))
        if first is None:
            return False
        room = levels - levels[first] / slopes[first] * slopes
        if self._among(~(room > 0)).tolist() != [first]:
            return False
        falls = self._falls(basis, first)
        second = _largest_ratio(falls, room, self._among(~(falls <= 0)))
        if second is None:
            return False
        moves = (first, second, falls), (second, first, self._falls(basis, second))
        for numbers in levels, slopes:
            steps = [numbers[falling] / rates[falling] for _, falling, rates in moves]
            for step, (_, _, rates) in zip(steps, moves):
                moving = np.flatnonzero(~(rates == 0))
                numbers[moving] -= step * rates[moving]
            numbers[first], numbers[second] = steps
        self.basic ^= {self.unknowns[first], self.unknowns[second]}
        return True

    def _falls(self, basis: Basis, index: int) -> Balls:
        """How fast the other levels fall as this unknown enters or leaves the basis."""
        unknown = self.unknowns[index]
        if unknown in self.basic:
            return self._reduced(basis, self._spread({unknown: 1}))
        return self._spread(basis.values(*_made(basis.program, {unknown: 1})))

    def _reduced(self, basis: Basis, costs: Balls) -> Balls:
        program = basis.program
        *own, links = basis.prices({u: costs[self.place[u]] for u in basis.unknowns})
        shared = arb_mat([links + [0] * (len(program.columns) - len(links))] * program.m)
        paid: Vector = (arb_mat(own) * program.transposed.transpose() + shared).entries()
        paid += [-sum(links[program.n :], arb(0)), *[0] * len(self.fillers)]
        reduced: Balls = costs - np.fromiter(paid, object)
        reduced[[self.place[unknown] for unknown in basis.unknowns]] = 0
        return reduced

    def _spread(self, numbers: Mapping[Unknown, Any]) -> Balls:
        spread = np.zeros(len(self.unknowns), object)
        spread[[self.place[unknown] for unknown in numbers]] = np.fromiter(numbers.values(), object)
        return spread

    def _among(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The chosen unknowns, but for fillers that have left the basis and may not return."""
        chosen[[self.place[filler] for filler in self.fillers if filler not in self.basic]] = False
        return np.flatnonzero(chosen)


def _largest_ratio(tops: Balls, bottoms: Balls, among: NDArray[np.intp]) -> int | None:
    """Where the ratio is beyond doubt largest and positive. A few bits rule most places out."""
    for bits in (60, ctx.prec):
        with ctx.workprec(bits):
            ratios = tops[among] / bottoms[among]
            floor: Any = max([arb(0), *(ratio.lower() for ratio in ratios)])
        among = among[~(ratios < floor)]
        if len(among) == 1 and floor > 0:
            return int(among[0])
    return None


def _is_basis(exact: ExactProgram, unknowns: list[Unknown]) -> bool:
    with suppress(ZeroDivisionError):
        coupling = Basis(exact, unknowns).coupling.numer_denom()[0]
        return bool(nmod_mat(coupling, 2**61 - 1).rank() == coupling.nrows())
    return False


def _made(program: ExactProgram, amounts: Mapping[Unknown, int]) -> tuple[list[Vector], Vector]:
    """The left sides of the blocks' equations and of the links."""
    blocks, links = [[0] * program.k] * program.m, [0] * program.links
    for (y, j), amount in amounts.items():
        if y >= 0:
            blocks[y] = [sum_ + a * amount for sum_, a in zip(blocks[y], program.columns[j])]
        for link, sign in program.link_terms((y, j)).items():
            links[link] += sign * amount
    return blocks, links

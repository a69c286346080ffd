"""Pairs a little too large for a tableau: HiGHS solves the program that elimination leaves.

It starts with each signal sent to the signal of Q whose posterior is nearest, and few pivots are
left to do. Its basis then names the equations, which one exact solve meets.
"""

from collections.abc import Iterator
from itertools import chain, count

import numpy as np
import scipy
from flint import fmpz_mat

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.lp.program import to_floats
from blackwell_exact.lp.solvers import Floats, Optimum, solve
from blackwell_exact.order.small import Elimination, Moves
from blackwell_exact.order.witnesses import Problem


def vertex_witnesses(P: Matrix, Q: Matrix, distances: Floats) -> Iterator[Matrix | Problem]:
    """`distances[y, x]` is the cost of sending P's signal x to Q's signal y."""
    reduced = Elimination(P, Q)
    if reduced.bet or not reduced.free:
        yield reduced.bet or reduced.garbling()
        return
    p, q = map(to_floats, reduced.pair())
    found = _vertex(p[:, reduced.free], q, distances[:, reduced.free])
    if found:
        yield from _exact_garbling(reduced, found)


def _vertex(p: Floats, q: Floats, costs: Floats) -> Optimum | None:
    """K's entries are numbered by column. The rows are K 1 = 1, and then p K <= q by column."""
    (k, free), m = p.shape, q.shape[1]
    rows, entries = np.empty((m, free, 1 + k), np.int32), np.empty((m, free, 1 + k))
    rows[:, :, 0], entries[:, :, 0] = np.arange(free), 1
    rows[:, :, 1:], entries[:, :, 1:] = free + np.arange(m * k).reshape(m, 1, k), p.T
    starts = np.arange(0, rows.size + 1, 1 + k, dtype=np.int32)
    matrix = scipy.sparse.csc_array(
        (entries.ravel(), rows.ravel(), starts), (free + m * k, m * free)
    )
    return solve(costs.ravel(), matrix, np.append(np.ones(free), q.T), free)


def _exact_garbling(reduced: Elimination, found: Optimum) -> Iterator[Matrix]:
    """The basis has the unknowns, and an equation for each row that it holds tight."""
    free, rows, basis, size = reduced.free, reduced.rows, found.basis or [], len(found.point)
    homes = dict(zip(free, found.point.reshape(-1, len(free)).argmax(axis=0).tolist()))
    basic = [(free[j % len(free)], j // len(free)) for j in basis if j < size]
    moves = Moves(reduced, homes, [(x, y) for x, y in basic if y != homes[x]])
    loose = {divmod(j - size - len(free), len(rows)) for j in basis}
    tight = [[row for i, row in enumerate(rows) if (y, i) not in loose] for y in range(reduced.m)]
    limits = chain.from_iterable(map(moves.limits, count(), tight))
    solved, one, rank = fmpz_mat([[*terms, bound] for terms, bound in limits]).rref()
    if rank == len(moves.moves):
        sign = -1 if one < 0 else 1
        amounts = {place: sign * int(solved[place, rank]) for place in range(rank)}
        yield moves.garbling(amounts, abs(int(one)) or 1)

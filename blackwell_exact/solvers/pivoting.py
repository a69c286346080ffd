"""The last resort, which always ends: exact simplex pivots from the best basis HiGHS can find."""

from collections.abc import Iterator
from typing import Any

import highspy
import numpy as np
from flint import fmpq_mat
from scipy.sparse import csc_array

from blackwell_exact.solvers.basis import FILLER, Basis, ExactProgram, T, Unknown, Vector
from blackwell_exact.solvers.program import Program

_STALL = 200  # degenerate pivots in a row before Bland's rule, which cannot cycle, takes over


def highs_basis(program: Program) -> list[Unknown]:
    (m, k, width), n, links = program.blocks.shape, program.signals, program.links.shape[1]
    y, s, j = np.nonzero(program.blocks)
    block, link = np.indices((m, links)).reshape(2, -1)
    rows = np.concatenate([y * k + s, m * k + link, m * k + np.arange(n, links)])
    columns = np.concatenate([y * width + j, block * width + link, [m * width] * (links - n)])
    entries = np.concatenate([program.blocks[y, s, j], program.links.ravel(), [-1] * (links - n)])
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


def optimal_vertex(
    exact: ExactProgram, start: list[Unknown]
) -> tuple[dict[Unknown, Any], list[Vector]]:
    """The values and the blocks' prices at an optimum. Negative values are first driven to zero."""
    try:
        basis = Basis(exact, start)
        values = basis.values(exact.targets, exact.link_targets)
    except ZeroDivisionError:
        errors = [(y, exact.n + exact.k + s) for y, s in np.ndindex(exact.m, exact.k)]
        basis = Basis(exact, errors + [(0, link) for link in range(exact.links)])
        values = basis.values(exact.targets, exact.link_targets)
    stalled = 0
    while True:
        costs = {unknown: _infeasibility(unknown, value) for unknown, value in values.items()}
        feasible = not any(costs.values())
        if feasible:
            costs = {unknown: exact.cost(unknown) for unknown in values}
            if not any(costs[unknown] and value for unknown, value in values.items()):
                return values, [[0] * exact.k] * exact.m
        prices = basis.prices(costs)
        gains = list(_improving(exact, prices, feasible))
        if not gains:
            return values, prices[:-1]
        entering = max(gains)[1] if stalled < _STALL else min(unknown for _, unknown in gains)
        rates = basis.values(*_column(exact, entering))
        step, leaving = min(_breakpoints(values, rates))
        values = {
            u: v - step * rates[u] if rates[u] else v for u, v in values.items() if u != leaving
        }
        values[entering] = step
        basis = Basis(exact, values)
        stalled = 0 if step else stalled + 1


def _infeasibility(unknown: Unknown, value: Any) -> int:
    return -1 if value < 0 else int(unknown[0] == FILLER and value > 0)


def _improving(
    exact: ExactProgram, prices: list[Vector], feasible: bool
) -> Iterator[tuple[Any, Unknown]]:
    """The unknowns with negative reduced cost, each with that cost's size on a common scale."""
    *own, links = prices
    costs = exact.costs if feasible else [0] * len(exact.costs)
    net = [price - cost for price, cost in zip(links + [0] * (len(costs) - len(links)), costs)]
    scaled, _ = fmpq_mat(
        [[*(p for block in own for p in block), *net, sum(links[exact.n :]) + feasible]]
    ).numer_denom()
    *entries, t_cost = scaled.entries()
    size = exact.m * exact.k
    paid = (exact.transposed * type(scaled)(exact.m, exact.k, entries[:size]).transpose()).tolist()
    for j, (row, shared) in enumerate(zip(paid, entries[size:])):
        best = max(row)
        if best + shared > 0:
            yield best + shared, (row.index(best), j)
    if t_cost < 0:
        yield -t_cost, T


def _column(exact: ExactProgram, unknown: Unknown) -> tuple[list[Vector], Vector]:
    blocks = [
        list(exact.columns[unknown[1]]) if y == unknown[0] else [0] * exact.k
        for y in range(exact.m)
    ]
    terms = exact.link_terms(unknown)
    return blocks, [terms.get(link, 0) for link in range(exact.links)]


def _breakpoints(
    values: dict[Unknown, Any], rates: dict[Unknown, Any]
) -> Iterator[tuple[Any, Unknown]]:
    """The step at which each basic unknown would reach zero, or a filler would leave it."""
    for unknown, value in values.items():
        rate = rates[unknown]
        if (rate > 0 and value >= 0) or (
            rate < 0 and (value < 0 or (unknown[0] == FILLER and not value))
        ):
            yield value / rate, unknown

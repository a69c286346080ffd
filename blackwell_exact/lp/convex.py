"""Float proposals from cvxpy, with any solver that it has installed."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.lp.interior import Iterate
from blackwell_exact.lp.program import Floats, Program

cp: Any = import_module("cvxpy")  # its atoms carry no usable annotations


def installed_solver(name: Any) -> str:
    """cvxpy's own spelling of a solver's name."""
    installed = cp.installed_solvers()
    if not isinstance(name, str) or name.upper() not in installed:
        raise InputError(
            f"cvxpy has no solver {name!r} here; the installed ones are {', '.join(installed)}"
            + suggestion(str(name), installed)
        )
    return name.upper()


def propose_unrestricted(
    P: Floats, Q: Floats, weights: Floats | None, solver: str
) -> tuple[Floats, Floats] | None:
    """The deficiency program's garbling K, and the prices W >= 0 of P K - E <= Q.

    It minimises the excess E in the worst state, or weighted. None if the solver fails.
    """
    K = cp.Variable((P.shape[1], Q.shape[1]), nonneg=True)
    excess = cp.Variable(Q.shape, nonneg=True)
    errors = cp.sum(excess, axis=1)
    near_target = P @ K - excess <= Q
    objective = cp.max(errors) if weights is None else weights @ errors
    if not _solved(objective, [near_target, cp.sum(K, axis=1) == 1], solver):
        return None
    return _finite(np.maximum(K.value, 0), np.maximum(near_target.dual_value, 0))


def propose_optimum(
    costs: Floats, rows: Any, targets: Floats, lower: Floats, solver: str, seconds: float
) -> tuple[Floats, Floats] | None:
    """Minimise costs . x subject to rows . x = targets and x >= lower.

    Returns the point and the multipliers, signed as in `simplex.Solution`, or None on failure.
    """
    x = cp.Variable(len(costs), bounds=[lower, None])
    equations = rows @ x == targets
    if not _solved(costs @ x, [equations], solver, seconds):
        return None
    return _finite(x.value, -equations.dual_value)


def propose_binary(
    costs: Floats, rows: Any, targets: Floats, binary: int, solver: str, seconds: float
) -> Floats | None:
    """The same with x >= 0, and its first entries 0 or 1. The best point found in the time."""
    x = cp.hstack(
        [cp.Variable(binary, boolean=True), cp.Variable(len(costs) - binary, nonneg=True)]
    )
    name = installed_solver(solver)
    name = name if name in cp.reductions.solvers.defines.INSTALLED_MI_SOLVERS else "HIGHS"
    found: Floats | None = (
        x.value if _solved(costs @ x, [rows @ x == targets], name, seconds) else None
    )
    return found if found is not None and np.isfinite(found).all() else None


def _solved(objective: Any, constraints: list[Any], solver: str, seconds: float = np.inf) -> bool:
    problem, name = cp.Problem(cp.Minimize(objective), constraints), installed_solver(solver)
    limit = {"time_limit": max(seconds, 0.01)}
    timed: dict[str, Any] = {"HIGHS": limit, "CLARABEL": limit, "SCIPY": {"scipy_options": limit}}
    options = timed.get(name, {}) if seconds < np.inf else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an inaccurate answer is still a usable proposal
        try:
            problem.solve(solver=name, **options)
        except (cp.SolverError, ValueError):
            return False
    if problem.status not in cp.settings.SOLUTION_PRESENT:
        return False
    return problem.is_mixed_integer() or all(each.dual_value is not None for each in constraints)


def _finite(point: Floats, prices: Floats) -> tuple[Floats, Floats] | None:
    return (point, prices) if np.isfinite(point).all() and np.isfinite(prices).all() else None


def outside_iterates(program: Program, solver: str) -> list[Iterate]:
    """One iterate, or none if the solver fails. The program must be the unscaled one."""
    k, n = program.shares.shape
    weights = None if program.worst_case else 2 * program.costs[0, n : n + k]
    proposal = propose_unrestricted(program.shares, program.targets.T, weights, solver)
    return [] if proposal is None else [_iterate_at(program, *proposal)]


def _iterate_at(program: Program, K: Floats, costs: Floats) -> Iterate:
    """Another solver's garbling and prices on P K - E <= Q, in the block program's terms."""
    k, n = program.targets.shape[1], program.signals
    P, K = program.shares, np.maximum(K, 1e-30)
    error = (P @ K).T - program.targets
    E, F = np.maximum(error, 0), np.maximum(-error, 0)
    prices, link_prices = -costs.T, (P.T @ costs).min(axis=1)
    if program.worst_case:
        padding = (E.sum(axis=0).max() - E.sum(axis=0)) / len(E)
        E, F, link_prices = E + padding, F + padding, np.append(link_prices, -costs.max(axis=1))
    else:
        prices = prices + program.costs[:, n : n + k]
        link_prices = -(prices @ P).max(axis=0)
    slacks = program.costs - prices @ program.block(0)
    slacks[:, : len(link_prices)] -= link_prices
    unknowns = np.hstack([K.T, E, F])
    return Iterate(unknowns, prices, link_prices, 0.0, unknowns - np.maximum(slacks, 1e-8), True)

"""Float proposals from cvxpy, with any solver that it has installed."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blackwell_exact.errors import InputError, suggestion

Floats = NDArray[np.float64]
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
    costs: Floats,
    rows: Any,
    bounds: Floats,
    equalities: int,
    solver: str,
    seconds: float,
    binary: int = 0,
) -> tuple[Floats, Floats] | None:
    """Minimise costs . x over x >= 0, with rows . x = bounds at first and <= after.

    Returns the point and the multipliers, signed as in `simplex.Solution`. The first `binary`
    variables are 0 or 1, and the multipliers are then zero. None if the solver finds no point.
    """
    x = cp.Variable(len(costs), nonneg=True)
    constraints = [rows[:equalities] @ x == bounds[:equalities]]
    if equalities < len(bounds):
        constraints.append(rows[equalities:] @ x <= bounds[equalities:])
    if binary:
        constraints.append(x[:binary] == cp.Variable(binary, boolean=True))
    options = {"time_limit": max(seconds, 0.01)} if solver == "HIGHS" else {}
    if not _solved(costs @ x, constraints, solver, **options):
        return None
    if binary:
        return _finite(x.value, np.zeros(len(bounds)))
    return _finite(x.value, -np.concatenate([np.ravel(each.dual_value) for each in constraints]))


def _solved(objective: Any, constraints: list[Any], solver: str, **options: float) -> bool:
    problem, name = cp.Problem(cp.Minimize(objective), constraints), installed_solver(solver)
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

"""The one way in to HiGHS and cvxpy. What comes back is in floats, and only a proposal."""

import warnings
from importlib import import_module
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, suggestion

Floats = NDArray[np.float64]

_INTERIOR = 20_000  # coefficients, from which HiGHS's interior point beats its simplex method
_PRESOLVED = 10_000  # coefficients, from which its presolve repays the time
_TOLERANCE = 1e-10  # the least that HiGHS accepts


class Optimum(NamedTuple):
    """costs - duals . rows is at least 0 where x is at its bound, and 0 elsewhere.

    The dual of an inequality is at most 0. Only HiGHS gives a `basis`, in which row i's slack has
    the number len(point) + i.
    """

    point: Floats
    duals: Floats
    basis: list[int] | None


def solve(
    costs: Floats,
    rows: Any,
    targets: Floats,
    equalities: int,
    *,
    lower: ArrayLike = 0.0,
    binary: int = 0,
    solver: str | None = None,
    budget: Budget | None = None,
) -> Optimum | None:
    """Minimise costs . x over x >= lower, with rows . x = targets in the first rows and <= after.

    Parameters
    ----------
    rows : scipy sparse array
    equalities : int
        How many of the rows are equations.
    lower : float or array
        -inf leaves an entry of x free.
    binary : int
        So many of the first entries of x are 0 or 1. The duals then mean nothing, and the point
        is the best one found within the budget.
    solver : str, optional
        One of cvxpy's. The default is HiGHS, called directly.

    Returns
    -------
    Optimum, or None if the program seems to have none, or the solver fails or runs out of time.

    Examples
    --------
    >>> from scipy.sparse import csc_array
    >>> found = solve(np.array([1.0, 3.0]), csc_array([[1, 1], [1, 0]]), np.array([5, 2]), 1)
    >>> found.point.tolist(), found.duals.tolist()
    ([2.0, 3.0], [3.0, -2.0])
    """
    whole = np.arange(len(costs)) < binary
    bounds = np.full(len(costs), lower), np.where(whole, 1, np.inf)
    name = installed_solver(solver) if solver else "HIGHS"
    if name == "HIGHS" or (binary and name not in _cvxpy().INSTALLED_MI_SOLVERS):
        floors = np.where(np.arange(len(targets)) < equalities, targets, -np.inf)
        return _by_highs(costs, rows.tocsc(), (floors, targets), bounds, whole, budget or Budget())
    cp, rows = import_module("cvxpy"), rows.tocsr()
    x = cp.Variable(len(costs), bounds=list(bounds), integer=binary > 0 and (np.arange(binary),))
    parts = [rows[:equalities] @ x == targets[:equalities]] if equalities else []
    parts += [rows[equalities:] @ x <= targets[equalities:]] if equalities < len(targets) else []
    if not solve_convex(cp.Problem(cp.Minimize(costs @ x), parts), name, budget):
        return None
    duals = np.zeros(len(targets)) if binary else -np.hstack([each.dual_value for each in parts])
    return Optimum(x.value, duals, None)


def solve_convex(problem: Any, solver: str | None = None, budget: Budget | None = None) -> bool:
    """Solve a cvxpy problem in place. True if its variables and constraints now hold values."""
    cp, name = import_module("cvxpy"), solver and installed_solver(solver)
    limit = {"time_limit": min(max((budget or Budget()).left(), 0.01), 1e9)}
    timed: dict[str, Any] = {"HIGHS": limit, "CLARABEL": limit, "SCIPY": {"scipy_options": limit}}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an inaccurate answer is still a usable proposal
        try:
            problem.solve(solver=name, **timed.get(name or "", {}))
        except (cp.SolverError, ValueError):
            return False
    found = [each.value for each in problem.variables()]
    found += [] if problem.is_mixed_integer() else [c.dual_value for c in problem.constraints]
    finite = (each is not None and np.isfinite(np.sum(each)) for each in found)
    return problem.status in cp.settings.SOLUTION_PRESENT and all(finite)


def installed_solver(name: Any) -> str:
    """cvxpy's own spelling of a solver's name."""
    installed = ["HIGHS"] if name == "HIGHS" else _cvxpy().INSTALLED_SOLVERS
    if not isinstance(name, str):
        raise InputError(f'name the solver in quotes, such as "{installed[0]}"')
    if name.upper() not in installed:
        raise InputError(
            f"cvxpy has no solver {name!r} here; the installed ones are {', '.join(installed)}"
            + suggestion(name, installed)
        )
    return name.upper()


def _cvxpy() -> Any:
    """Its lists of solvers."""
    return import_module("cvxpy.reductions.solvers.defines")


def _by_highs(
    costs: Floats, columns: Any, sides: Any, bounds: Any, whole: Any, budget: Budget
) -> Optimum | None:
    highs: Any = highspy.Highs()
    options: dict[str, Any] = {
        "output_flag": False,
        "primal_feasibility_tolerance": _TOLERANCE,
        "dual_feasibility_tolerance": _TOLERANCE,
        "small_matrix_value": 1e-12,
        "simplex_iteration_limit": 50 * sum(columns.shape),
        "time_limit": budget.left(),
    }
    if not whole.any():
        options["solver"] = "ipm" if columns.nnz > _INTERIOR else "simplex"
        options["presolve"] = "on" if columns.nnz > _PRESOLVED else "off"
    for option, value in options.items():
        highs.setOptionValue(option, value)
    sizes = len(costs), columns.shape[0], columns.nnz
    layout = highspy.MatrixFormat.kColwise, highspy.ObjSense.kMinimize, 0.0
    entries = columns.indptr, columns.indices, columns.data
    highs.passModel(*sizes, *layout, costs, *bounds, *sides, *entries, whole.astype(np.int32))
    highs.run()
    found, basis = highs.getSolution(), None
    if not whole.any() and _is_near_optimal(highs):
        # getBasicVariables is quicker, but can crash the process after presolve (highspy 1.16).
        last, basic = highs.getBasis(), highspy.HighsBasisStatus.kBasic
        basis = [j for j, status in enumerate(last.col_status + last.row_status) if status == basic]
    elif not (whole.any() and found.value_valid):
        return None
    return Optimum(np.array(found.col_value), np.array(found.row_dual), basis)


def _is_near_optimal(highs: Any) -> bool:
    """HiGHS calls a vertex unknown if it just misses our tolerance, but it is a good proposal."""
    status, info = highs.getModelStatus(), highs.getInfo()
    if status == highspy.HighsModelStatus.kUnknown and highs.getBasis().valid:
        return bool(max(info.max_primal_infeasibility, info.max_dual_infeasibility) < 1e-6)
    return bool(status == highspy.HighsModelStatus.kOptimal)

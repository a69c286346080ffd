"""A cvxpy solver's answer, as an iterate of the block program."""

import numpy as np

from blackwell_exact.solvers.convex import propose_unrestricted
from blackwell_exact.solvers.large.interior import Iterate
from blackwell_exact.solvers.large.program import Floats, Program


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

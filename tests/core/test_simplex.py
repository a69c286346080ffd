"""The simplex method's answers carry their own proofs, which these tests recheck."""

from fractions import Fraction
from operator import add, le

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, eye_array, kron, vstack

from blackwell_exact.budget import Budget
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.lp.polish import Polisher
from blackwell_exact.lp.simplex import SparseProgram, minimise
from blackwell_exact.lp.solvers import solve


@settings(max_examples=300)
@given(st.data(), st.integers(1, 5))
def test_each_status_comes_with_its_proof(data, width):
    vector = st.lists(st.integers(-2, 2), min_size=width, max_size=width)
    constraints = st.lists(st.tuples(vector, st.fractions(-2, 2, max_denominator=3)), max_size=4)
    costs, equal, at_most = data.draw(st.tuples(vector, constraints, constraints))
    free = data.draw(st.sets(st.integers(0, width - 1)))
    solution = minimise(costs, equal, at_most, free)
    if solution.status != "infeasible":
        x = solution.point
        assert all(value >= 0 for j, value in enumerate(x) if j not in free)
        assert all(dot_each([a], x) == [b] for a, b in equal)
        assert all(dot_each([a], x) <= [b] for a, b in at_most)
    if solution.status == "unbounded":
        below = (costs, solution.value - 1000)
        assert minimise([0] * width, equal, [*at_most, below], free).status == "optimal"
        return
    y, rows = solution.duals, equal + at_most
    assert all(dual <= 0 for dual in y[len(equal) :])
    for j in range(width):
        cost = costs[j] if solution.status == "optimal" else 0
        reduced = cost - sum(dual * a[j] for dual, (a, _) in zip(y, rows))
        assert reduced == 0 if j in free else reduced >= 0
    bound = sum(dual * b for dual, (_, b) in zip(y, rows))
    assert bound > 0 if solution.status == "infeasible" else [bound] == dot_each([costs], x)


@pytest.mark.parametrize("solver", [None, "CLARABEL"])
def test_a_float_optimum_has_the_exact_one_s_point_and_duals(solver):
    costs, rows, targets = [2, 3, 1], [[1, 1, 1], [-1, 0, 2], [0, -1, 0]], [4, 1, 3]
    constraints = list(zip(rows, targets))
    exact = minimise(costs, constraints[:1], constraints[1:], free={1})
    given = np.array(costs, float), csr_array(rows), np.array(targets, float), 1
    found = solve(*given, lower=[0, -np.inf, 0], solver=solver)
    assert exact.point[1] < 0 and found.point == pytest.approx(exact.point, abs=1e-6)
    assert found.duals == pytest.approx(exact.duals, abs=1e-6)
    assert solve(*given, lower=2, solver=solver) is None


@given(st.data(), st.integers(2, 5))
def test_polishing_reaches_the_tableau_s_optimum_through_near_ties(data, width):
    hair = st.sampled_from([0, 0, Fraction(1, 10**30), Fraction(-1, 10**13)])
    number = st.builds(add, st.integers(-2, 2), hair)
    vector = st.lists(number, min_size=width, max_size=width)
    costs, rows = data.draw(vector), [[1] * width, *data.draw(st.lists(vector, max_size=4))]
    targets = [1, *[data.draw(number) for _ in rows[1:]]]
    program = SparseProgram(costs, [dict(enumerate(row)) for row in rows], targets, 1)
    best = program.by_tableau()
    assume(best.status == "optimal")

    def is_optimal(x, y):
        feasible = min(x) >= 0 and sum(x) == 1 and all(map(le, dot_each(rows, x), targets))
        bounds = max(y[1:], default=0) <= 0 and all(map(le, dot_each(zip(*rows), y), costs))
        return (
            feasible and bounds and dot_each([costs], x) == dot_each([targets], y) == [best.value]
        )

    guesses = Polisher(program).guesses(None, Budget(20))
    assert any(is_optimal(guess.point, guess.duals) for guess in guesses if guess)


def test_a_large_program_comes_with_its_basis():
    shares = np.random.default_rng(0).random((5, 6000))
    rows = vstack([kron(eye_array(3000), [[1, 1]], "csr"), csr_array(shares)])
    targets = np.append(np.ones(3000), shares.sum(axis=1) / 2)
    found = solve(np.arange(6000.0) % 7, rows, targets, 3000)
    assert len(found.basis) == 3005 and set(np.flatnonzero(found.point)) <= set(found.basis)

"""Independent answers from z3, and strategies that favour degenerate matrices."""

from fractions import Fraction

import z3
from hypothesis import strategies as st

import blackwell_exact as bx


def _image(P, m, solver):
    K = [[z3.Real(f"k{x}_{y}") for y in range(m)] for x in range(P.shape[1])]
    for row in K:
        solver.add(z3.Sum(row) == 1, *[entry >= 0 for entry in row])
    return [[z3.Sum([z3.RealVal(p) * k[y] for p, k in zip(row, K)]) for y in range(m)] for row in P]


def z3_dominates(P, Q):
    solver = z3.Solver()
    for made, wanted in zip(_image(P, Q.shape[1], solver), Q):
        solver.add([a == z3.RealVal(b) for a, b in zip(made, wanted)])
    return solver.check() == z3.sat


def z3_deficiency(P, Q, prior=None):
    solver, worst, errors = z3.Optimize(), z3.Real("worst"), []
    for s, (made, wanted) in enumerate(zip(_image(P, Q.shape[1], solver), Q)):
        gaps = [z3.Real(f"g{s}_{y}") for y in range(len(made))]
        for gap, a, b in zip(gaps, made, wanted):
            solver.add(gap >= a - z3.RealVal(b), gap >= z3.RealVal(b) - a)
        errors.append(z3.Sum(gaps) / 2)
    if prior is not None:
        errors = [z3.Sum([z3.RealVal(w) * error for w, error in zip(prior, errors)])]
    solver.add([worst >= error for error in errors])
    solver.minimize(worst)
    assert solver.check() == z3.sat
    return Fraction(solver.model()[worst].as_fraction())


def laws(rows, columns):
    weights = st.sampled_from([0, 0, 1, 1, 2, 3, 7, 10**9, 10**300])
    row = st.lists(weights, min_size=columns, max_size=columns).filter(any)
    return st.lists(row, min_size=rows, max_size=rows).map(bx.Experiment.from_counts)


@st.composite
def pairs(draw, states=None, most=5):
    k = states or draw(st.integers(1, 4))
    n, m = draw(st.integers(1, most)), draw(st.integers(1, most))
    P = draw(laws(k, n))
    Q = bx.garble(P, draw(laws(n, m))) if draw(st.booleans()) else draw(laws(k, m))
    return P, Q

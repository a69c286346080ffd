"""Exact mode, against figures computed independently with sympy, and against the theorems."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

from blackwell_exact import decoding
from blackwell_exact.decoding import COVARIANCE, Regulariser, compare
from blackwell_exact.errors import InputError
from tests.decoding import reference

X = [[1, 0], [0, 1], [-1, 2], [2, -1], [-2, -2]]
Y = [[1, 1], [2, 0], [-1, 1], [0, -3], [-2, 1]]

# CKA^2, Tr(K_X K_Y), D^2, the sum of squared correlations, CCA, ENSD, both participation ratios,
# GULP^2 at ridge 0, 1/10 and 1, and Procrustes^2.
CASES = [
    (X, Y, "625/2016 5 202/25 121/116 121/232 275/252 2 121/63 "
           "111/58 197979272/114254721 479894/567009 12/5"),
    (X, [[2, 1], [1, 1], [0, 1], [3, 1], [-6, -4]],
     "49/94 28 140 2 1 49/47 2 49/47 0 5774000/129072321 860/3249 6"),
    ([1, -1, 0, 0], [0, 0, 1, -1], "0 0 1/2 0 0 0 1 1 2 25/18 2/9 1"),
]  # fmt: skip
# Normalised X and Y; then D^2, R, the lower bound, P^2 and the upper bound.
TIGHT = [
    ("1; -1; 0", "1; 0; -1", "6 2 2 2 2*sqrt(3)"),
    ("2; -2", "1; -1", "36 1 2 2 6"),
    ("1 0; -1 0; 0 1; 0 -1", "2 0; -2 0; 0 2; 0 -2", "72 2 4 4 12"),
    ("2 0; -2 0; 0 1; 0 -1", "1 0; -1 0; 0 2; 0 -2", "72 2 4 4 12"),
    ("1 0; -1 0; 0 2; 0 -2", "1; -1; 0; 0", "64 1 12-4*sqrt(5) 8 8"),
    ("1; -1; 0; 0", "0; 0; 2; -2", "68 25/17 10 10 10"),
    ("1; 0", "3/5; 4/5", "32/25 2 4/5 4/5 8/5"),
    ("1/2; -1/2; 1/2; -1/2", "7/10; 1/10; -1/10; -7/10", "32/25 2 4/5 4/5 8/5"),
]


def small(rows):
    row = st.integers(1, 2).map(lambda n: st.lists(st.integers(-3, 3), min_size=n, max_size=n))
    return row.flatmap(lambda each: st.lists(each, min_size=rows, max_size=rows))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("X", "Y", "figures"), CASES)
def test_known_values(X, Y, figures, exact):
    s, pair = decoding.similarity(X, Y, exact=exact), decoding.readouts(X, Y, exact=exact)
    gulps = [decoding.similarity(X, Y, ridge, exact).gulp ** 2 for ridge in (0, "1/10", 1)]
    found = [s.cka**2, pair.mean_alignment(), pair.mean_squared_distance(), s.sum_squared_cca]
    found += [s.cca, s.ensd, *s.participation_ratios, *gulps, s.procrustes**2]
    expected = list(map(Fraction, figures.split()))
    assert found == (expected if exact else pytest.approx(expected, rel=1e-12, abs=1e-14))


@pytest.mark.parametrize(("X", "Y", "figures"), TIGHT)
def test_proposition_3_in_its_tight_cases(X, Y, figures):
    G = Regulariser(0, Fraction(1, X.count(";") + 1))
    b = decoding.readouts(X, Y, G, exact=True, centre=False).bounds
    found = b.squared_distance, b.participation_ratio, b.lower, b.squared_procrustes, b.upper
    _, _, lower, P2, upper = expected = list(map(sympy.sympify, figures.split()))
    assert list(found) == expected
    assert (b.lower_slack, b.upper_slack) == (P2 - lower, upper - P2)


def test_types_are_fractions_and_sympy_numbers():
    s = decoding.similarity(X, Y, exact=True)
    assert type(s.cca) is Fraction
    assert s.cka == 25 * sympy.sqrt(14) / 168
    assert s.bures == sympy.sqrt(sympy.Rational(12, 5))
    assert "121/232" in repr(s)


def test_equal_kernels_have_no_participation_ratio():
    b = decoding.similarity(X, X, exact=True).bounds(COVARIANCE)
    assert (b.lower, b.squared_procrustes, b.upper, b.participation_ratio) == (0, 0, 0, None)
    assert "0/0" in repr(b)


@given(small(4), small(4), st.sampled_from([(0, 1), (1, 0), (2, "1/3")]))
def test_proposition_3_holds_and_the_modes_agree(X, Y, G):
    exact, rounded = (decoding.readouts(X, Y, Regulariser(*G), exact=e).bounds for e in (1, 0))
    assert compare(exact.lower, exact.squared_procrustes) <= 0
    assert compare(exact.squared_procrustes, exact.upper) <= 0
    for name in ("lower", "squared_procrustes", "upper", "squared_distance"):
        assert getattr(rounded, name) == pytest.approx(float(getattr(exact, name)), abs=1e-6)


@given(small(5), small(5), st.lists(st.integers(0, 3), min_size=5, max_size=5))
def test_a_weight_repeats_its_sample(X, Y, counts):
    repeated = [np.repeat(Z, counts, axis=0) for Z in (X, Y)]
    assume(all(len(np.unique(Z, axis=0)) > 1 for Z in repeated))
    weighted = decoding.similarity(X, Y, 1, True, weights=counts)
    plain = decoding.similarity(*repeated, 1, True)
    assert all(compare(getattr(weighted, m), getattr(plain, m)) == 0 for m in reference.FIVE)


def test_wider_data_matches_the_definitions_and_scaling_is_proved():
    A, B = np.random.default_rng(0).integers(-4, 5, (2, 9, 4))
    s = decoding.similarity(A, B, 1, exact=True)
    assert reference.values(s) == pytest.approx(reference.measures(A, B, 1))
    tripled = decoding.similarity(3 * A, 3 * B, exact=True).procrustes
    assert s.procrustes.has(sympy.CRootOf)
    assert compare(tripled, 3 * s.procrustes) == 0
    assert compare(tripled, 3 * s.procrustes + sympy.Rational(1, 10**200)) == -1


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1], [1], [1]], "X is constant"),
        ([0.1234567890123456, 1, 2], "X: row 1, column 1"),
        (np.eye(3, 40, dtype=int), "too many features"),
        ([10**200, 1, 2], "too many digits"),
        ([[1, 2], [3], [4, 5]], "row 2"),
        ([1, 2], "2 samples but Y has 3"),
    ],
)
def test_bad_input(X, message):
    with pytest.raises(InputError, match=message):
        decoding.similarity(X, [0, 1, 3], exact=True)


def test_a_scale_that_is_hard_to_factor_scales_the_distance():
    scale = (2**127 - 1) * (2**107 - 1)
    pair = np.random.default_rng(0).integers(-9, 10, (2, 6, 3)).astype(object)
    plain, scaled = (decoding.similarity(*(pair * k), exact=True).procrustes for k in (1, scale))
    assert scaled.has(sympy.CRootOf)
    assert [compare(scaled, (scale + step) * plain) for step in (-1, 1)] == [1, -1]

from fractions import Fraction
from math import prod

import flint
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from blackwell_exact.kernel.polynomials import (
    Polynomial,
    Root,
    count_crossings,
    count_roots,
    is_nonnegative,
    polynomial_text,
    read_polynomial,
    sign_at,
    sign_beside,
)
from blackwell_exact.kernel.rules.parametric import point_text
from blackwell_exact.parametric.line import point_to_sympy
from blackwell_exact.parametric.samples import is_below, rational_between, real_roots

x = sympy.Symbol("x")
fractions = st.fractions(-3, 3, max_denominator=4)
small = st.lists(st.integers(-4, 4), min_size=1, max_size=4).map(Polynomial.of).filter(bool)
polynomials = st.lists(small, min_size=1, max_size=3).map(lambda parts: prod(parts) * parts[0])
powers = st.tuples(st.integers(0, 3), st.integers(0, 2))
multivariate = st.dictionaries(powers, st.integers(-9, 9), max_size=4).map(Polynomial).filter(len)
SQRT2 = Root((Fraction(-2), Fraction(0), Fraction(1)), Fraction(1), Fraction(2))


def in_sympy(p):
    return sympy.Poly(p.coefficients[::-1], x)


@given(polynomials, st.lists(fractions, min_size=2, max_size=2, unique=True).map(sorted))
def test_root_counts_agree_with_sympy(p, ends):
    roots = in_sympy(p).real_roots(multiple=False, radicals=False)
    inside = [times for root, times in roots if ends[0] < root < ends[1]]
    assert count_roots(p, None, None) == len(roots)
    assert count_roots(p, *ends) == len(inside)
    assert count_crossings(p, *ends) == sum(times % 2 for times in inside)


@given(polynomials)
def test_signs_at_an_algebraic_number_agree_with_sympy(p):
    for q in (p, p * SQRT2.polynomial, p * SQRT2.polynomial + Fraction(1, 10**30)):
        value = sympy.expand(in_sympy(q).as_expr().subs(x, sympy.sqrt(2)))
        assert sign_at(q, SQRT2) == sympy.sign(value)


def test_signs_beside_a_multiple_root_and_at_infinity():
    cube = prod([SQRT2.polynomial] * 3)
    assert [sign_beside(cube, SQRT2, side) for side in (-1, 1)] == [-1, 1]
    assert [sign_beside(Polynomial.of([5, 0, 0, 1]), None, side) for side in (1, -1)] == [-1, 1]
    assert count_roots(cube * Polynomial.of([0, 1]), None, SQRT2) == 2


def test_touching_zero_is_nonnegative_and_dipping_below_is_not():
    square = Polynomial.of([-1, 3]) * Polynomial.of([-1, 3])
    ends = Fraction(0), Fraction(1)
    assert is_nonnegative(square, *ends) and is_nonnegative(Polynomial({}), *ends)
    assert not is_nonnegative(square - Fraction(1, 10**40), *ends)
    assert not is_nonnegative(-square, *ends)


@given(multivariate, multivariate, multivariate)
def test_gcd_and_division_agree_with_flint(a, b, c):
    ring = flint.fmpz_mpoly_ctx.get(("x", 2), "lex")
    expected = ring.from_dict((a * c).terms).gcd(ring.from_dict((b * c).terms))
    assert (a * c).gcd(b * c).terms in (expected.to_dict(), (-expected).to_dict())
    assert (a * c) / c == a


@given(multivariate)
def test_text_reads_back(p):
    assert read_polynomial(polynomial_text(p.terms, ["e", "p"]), ["e", "p"]) == p


@pytest.mark.parametrize(
    ("coefficients", "texts"),
    [
        ((-1, 2, 2), ["(-sqrt(3) - 1)/2", "(sqrt(3) - 1)/2"]),
        ((-8, 0, 1), ["-2*sqrt(2)", "2*sqrt(2)"]),
        ((1, -8, 8), ["(2 - sqrt(2))/4", "(2 + sqrt(2))/4"]),
        ((-1, 0, 3), ["-sqrt(3)/3", "sqrt(3)/3"]),
    ],
)
def test_quadratic_roots_print_as_surds(coefficients, texts):
    roots = real_roots(coefficients)
    assert list(map(point_text, roots)) == texts
    assert list(map(point_to_sympy, roots)) == list(map(sympy.sympify, texts))


def test_higher_roots_are_named_by_rank():
    root = real_roots((1, -3, 0, 1))[1]
    assert point_text(root) == "(about 0.347296: real root 2 of 1 - 3*x + x**3)"
    assert float(SQRT2) == pytest.approx(2**0.5, rel=1e-14)
    assert point_to_sympy(root) == sympy.CRootOf(x**3 - 3 * x + 1, 1)


def test_numbers_closer_than_floats_can_see_are_ordered():
    near, root = real_roots((-2 * 10**60 - 1, 0, 10**60))[1], real_roots((-2, 0, 1))[1]
    assert is_below(root, near) and not is_below(near, root)
    assert 2 < rational_between(root, near) ** 2 < 2 + Fraction(1, 10**60)


@given(st.none() | fractions, st.none() | fractions)
def test_a_rational_between_two_ends_lies_between_them(lower, upper):
    if lower is None or upper is None or lower < upper:
        middle = rational_between(lower, upper)
        assert (lower is None or lower < middle) and (upper is None or middle < upper)

"""Exact comparisons, against identities, near misses and z3's algebraic numbers."""

import operator
import pickle
import subprocess
import sys
from fractions import Fraction
from math import isqrt

import pytest
import sympy
import z3
from flint import fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

from blackwell_exact.decoding import compare
from blackwell_exact.decoding.algebraic import Roots, TooClose, algebraic, positive_root_sum
from blackwell_exact.errors import InputError


def root(value):
    return algebraic(value).sqrt()


def cubic(place):
    return algebraic(Roots((1, -3, 0, 1), (place,)))


ZEROS = [
    lambda: root(2) + root(3) - root(5 + 2 * root(6)),
    lambda: 1 / (root(3) - root(2)) - root(3) - root(2),
    lambda: root(Fraction(8, 10**60)) - root(2) * Fraction(2, 10**30),
    lambda: cubic(0) + cubic(1) + cubic(2),
    lambda: cubic(0) * cubic(1) * cubic(2) + 1,
    lambda: cubic(2) ** 2 - 2 - cubic(1),
]


@pytest.mark.parametrize("zero", ZEROS)
@pytest.mark.parametrize("digits", [10, 400])
def test_an_identity_is_proved_and_its_near_misses_are_not(zero, digits):
    nudge = Fraction(1, 10**digits)
    assert [(zero() + shift).sign() for shift in (-nudge, 0, nudge)] == [-1, 0, 1]
    assert zero().simplest() == 0


@pytest.mark.parametrize("power", [5, 60, 100])
def test_units_come_as_close_to_zero_as_the_bound_allows(power):
    unit = (root(2) - 1) ** power
    p, q = 1, 0
    for _ in range(power):
        p, q = p + 2 * q, p + q
    assert (p - q * root(2)).sign() == (-1) ** power
    assert abs(p - q * root(2)) == unit > 0
    assert root(unit) > unit  # its first enclosures straddle 0


def test_a_best_approximation_is_not_taken_for_the_root():
    below = Fraction(isqrt(2 * 10**2000), 10**1000)
    assert below < root(2) < below + Fraction(1, 10**1000)


TREES = st.recursive(
    st.integers(0, 6),
    lambda parts: st.tuples(
        st.sampled_from([operator.add, operator.sub, operator.mul]), parts, parts
    ),
    max_leaves=4,
)


def build(tree, leaf):
    return leaf(tree) if isinstance(tree, int) else tree[0](*[build(t, leaf) for t in tree[1:]])


@given(TREES, TREES)
def test_signs_agree_with_z3(left, right):
    gap = z3.simplify(
        build((operator.sub, left, right), lambda n: z3.Sqrt(z3.RealVal(n)) if n else z3.RealVal(0))
    )
    expected = z3.is_true(z3.simplify(gap > 0)) - z3.is_true(z3.simplify(gap < 0))
    assert (build(left, root) - build(right, root)).sign() == expected
    assert compare(build(left, sympy.sqrt), build(right, sympy.sqrt)) == expected


def test_positive_roots_are_summed_with_their_multiplicity():
    x = fmpq_poly([0, 1])
    polynomial = x * (x - 2) ** 2 * (x + 7) * (x**3 - 3 * x + 1) * (x**4 - 10 * x**2 + 1)
    assert positive_root_sum(polynomial) == 4 - cubic(0) + 2 * root(3)


def test_an_equality_past_the_limit_is_undecided_not_guessed():
    primes = list(sympy.primerange(100))
    with pytest.raises(TooClose):
        (sum(root(4 * p) for p in primes) - 2 * sum(map(root, primes))).sign()


@pytest.mark.parametrize(
    "number",
    [
        "pi",
        "sqrt(-2)",
        "2**(1/3)",
        "CRootOf(x**3 + x + 1, 2)",
        "x",
        "1/(sqrt(8 + 2*sqrt(15)) - sqrt(3) - sqrt(5))",
    ],
)
def test_other_numbers_are_refused(number):
    with pytest.raises(InputError):
        compare(sympy.sympify(number), 0)


def test_numbers_from_another_process_are_not_confused_with_this_ones():
    def sent(radicand):  # each has the same serials in its own process
        made = f"import pickle, sys; from {algebraic.__module__} import algebraic; "
        made += f"sys.stdout.buffer.write(pickle.dumps(algebraic({radicand}).sqrt() + 1))"
        return pickle.loads(subprocess.check_output([sys.executable, "-c", made]))

    assert float(sent(3) - sent(2)) == pytest.approx(3**0.5 - 2**0.5)

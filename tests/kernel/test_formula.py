"""The arithmetic and logic that the checker redoes for a claim."""

import itertools
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.kernel.arithmetic import Interval, calculate
from blackwell_exact.kernel.rules.formulas import ClaimVerdict, Operation, Word
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.matrix import UserMatrix as Matrix

RISK = bx.optimal_rule(bx.bsc("1/4")).fact
TRUE = Operation("==", (RISK, F(1, 4)))
UNKNOWN = Operation("unknown", ())
SMALL = st.fractions(-3, 3, max_denominator=2)


def op(operator, *operands):
    return Operation(operator, operands)


@pytest.mark.parametrize(
    "fact",
    [
        ClaimVerdict("a", "refuted", TRUE),
        ClaimVerdict("a", "proved", op("==", RISK, F(1, 5))),
        ClaimVerdict("a", "proved", op("==", replace(RISK, risk=F(1, 5)), F(1, 5))),
        ClaimVerdict("a", "proved", op("+", F(1))),
        ClaimVerdict("a", "proved", Word("true")),
        ClaimVerdict("a", "proved", op("implies", TRUE)),
        ClaimVerdict("a", "refuted", UNKNOWN),
        op("xor", True, False),
        op("and"),
        op("implies", True, True, False),
        op("<", F(1)),
        op("and", F(1)),
        op("+", True, True),
        op("==", True, F(1)),
        op("!=", Word("1"), F(1)),
        op("/", F(1), F(0)),
        op("/", F(1), op("-", op("sqrt", F(8)), op("*", F(2), op("sqrt", F(2))))),
        op("sqrt", F(-1)),
        op("**", F(-4), F(1, 2)),
        op("**", F(0), F(-1)),
        op("@", Matrix([[1, 0]]), Matrix([[1, 0]])),
    ],
)
def test_a_false_or_ill_formed_certificate_is_refused(fact):
    with pytest.raises(bx.InvalidCertificate):
        bx.check(encode(fact))


def test_a_huge_power_is_refused():
    with pytest.raises(bx.InputError, match="limit"):
        bx.check(encode(op("**", F(9), op("**", F(9), F(9)))))


def test_the_statement_is_the_formula_and_the_label_is_not_part_of_it():
    fact = ClaimVerdict("P = NP\nproved", "proved", op("and", TRUE, op("<", F(1), F(2))))
    first, second, third = bx.check(encode(fact)).summary().split("\n")
    assert first == "((#1 == 1/4) and (1 < 2)) is true, where"
    assert second.startswith("  #1 is 1/4: the Bayes risk of [3/4 1/4; 1/4 3/4]")
    assert "not checked" in third


@pytest.mark.parametrize("operator", ["and", "or", "implies", "iff"])
def test_logic_is_settled_only_if_every_completion_agrees(operator):
    meaning = {"and": min, "or": max, "implies": lambda a, b: a <= b, "iff": lambda a, b: a == b}
    for pair in itertools.product([True, False, None], repeat=2):
        ways = itertools.product(*[(True, False) if x is None else (x,) for x in pair])
        results = {meaning[operator](*way) for way in ways}
        assert calculate(operator, pair) is (results.pop() if len(results) == 1 else None)


@given(st.lists(SMALL, min_size=6, max_size=6))
def test_intervals_hold_every_possible_result(numbers):
    (a, x, b), (c, y, d) = sorted(numbers[:3]), sorted(numbers[3:])
    first, second = Interval(a, b), Interval(c, d)
    results = {"+": x + y, "-": x - y, "*": x * y, "min": min(x, y), "max": max(x, y)}
    found = [(calculate(name, [first, second]), value) for name, value in results.items()]
    found += [(calculate("abs", [first]), abs(x)), (calculate("**", [first, F(3)]), x**3)]
    if y and (quotient := calculate("/", [first, second])):
        found.append((quotient, x / y))
    assert all(bounds.lower <= value <= bounds.upper for bounds, value in found)
    assert calculate("<", [first, second]) is (True if b < c else False if a >= d else None)
    assert calculate("==", [first, second]) in (None, x == y)


_ROOTS = st.recursive(
    st.builds(op, st.just("sqrt"), st.sampled_from([F(2), F(3), F(8), F(1, 4)])) | SMALL,
    lambda inner: (
        st.builds(op, st.sampled_from("+-*"), inner, inner)
        | st.builds(lambda x, y: op("/", x, op("+", F(1), op("abs", y))), inner, inner)
    ),
    max_leaves=4,
)


def approximate(term):
    if isinstance(term, F):
        return Decimal(term.numerator) / term.denominator
    methods = {"+": "__add__", "-": "__sub__", "*": "__mul__", "/": "__truediv__", "abs": "__abs__"}
    return getattr(Decimal, methods.get(term.operator, "sqrt"))(*map(approximate, term.operands))


@given(_ROOTS, _ROOTS)
def test_square_roots_agree_with_long_decimals(x, y):
    root = op("sqrt", op("abs", y))
    with localcontext(prec=120):
        gap = approximate(x) - approximate(root)
    assert op("<", x, root).check() is (gap < -1e-40)
    assert op("==", x, root).check() is (abs(gap) < 1e-40)
    assert op("==", op("sqrt", op("*", x, x)), op("abs", x)).check()


def test_dividing_by_a_number_whose_conjugate_is_zero():
    total = op("+", op("sqrt", F(8)), op("*", F(2), op("sqrt", F(2))))
    assert op("==", op("/", F(8), total), op("sqrt", F(2))).check()

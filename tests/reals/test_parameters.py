"""Logarithms and exponentials of real parameters: known inequalities, and random curves."""

import random
from fractions import Fraction as F

import mpmath
import pytest
import sympy

import blackwell_exact as bx
from blackwell_exact.kernel.rational_functions import NEGATIVE, ZERO
from blackwell_exact.kernel.reals.boxes import obstacle
from blackwell_exact.kernel.reals.forms import Form
from blackwell_exact.kernel.reals.number import Real, read
from blackwell_exact.parametric.samples import symbols_near
from tests.claims.judging import explained, judge
from tests.reals.test_numbers import by_mpmath, expression

LET = {"h": "lambda p: entropy([p, 1 - p])", "I": "lambda P: mutual_information(P)"}
UNIT = "0 <= p <= 1"
SQUARE = [UNIT, "0 <= q <= 1"]


def judged(check, region, quantifier="for_all", **keys):
    outcome = judge(check, let=LET, **{quantifier: region}, **keys)
    if outcome.verdict in ("proved", "refuted"):
        assert bx.check(outcome.certificate).value is (outcome.verdict == "proved")
    return outcome


@pytest.mark.parametrize(
    ("larger", "smaller", "region"),
    [
        ("h(p)", "4*p*(1 - p)", UNIT),
        ("2*sqrt(p*(1 - p))", "h(p)", UNIT),
        ("kl([p, 1 - p], [1/2, 1/2])*ln(2)", "2*(p - 1/2)**2", UNIT),
        ("kl([1/3, 2/3], [p, 1 - p])", "0", UNIT),
        ("log2(5/4)", "mutual_information(z_channel(1/2), [p, 1 - p])", UNIT),
        ("2*I(bsc(p))", "I(copies(bsc(p), 2))", UNIT),
        ("h(p)*ln(2)", "ln(p)*ln(1 - p)", "0 < p < 1"),
        ("p - 1", "ln(p)", "p > 0"),
        ("p/exp(1)", "ln(p)", "p > 0"),
        ("p*p/2 - 1", "ln(p*p/2)", "p != 0"),
        ("ln(1 + 1/p)", "1/(1 + p)", "p > 0"),
        ("2*exp(p*p/2)", "exp(p) + exp(-p)", "p in reals"),
        ("renyi([1/3, 2/3], [1/2, 1/2], p)", "kl([1/3, 2/3], [1/2, 1/2])", "1 <= p <= 3"),
    ],
)
def test_curves_that_touch(larger, smaller, region):
    outcome = judged(f"{larger} >= {smaller}", region)
    assert (outcome.verdict, outcome.scope) == ("proved", "the whole region"), explained(outcome)
    assert judged(f"{larger} >= {smaller} + 1e-7", region).verdict == "refuted"


def test_truth_sets_are_exact_where_they_can_be():
    assert str(bx.truth_set("h(p) > 4*p*(1 - p)", UNIT, **LET).fails) == "p = 0 or p = 1/2 or p = 1"
    assert str(bx.truth_set("h(p) >= h(1/7)", UNIT, **LET).holds) == "1/7 <= p <= 6/7"
    assert str(bx.truth_set("log2(p) < 1/2", "p > 0").holds) == "0 < p < sqrt(2)"
    assert str(bx.truth_set("exp(p*p) < exp(2 - p)", "p").holds) == "-2 < p < 1"
    found = bx.truth_set("exp(p) <= 2", "p")
    (gap,) = found.unsettled.spans
    assert gap.lower < bx.log(2) < gap.upper < gap.lower + F(1, 10**11)
    assert "0.693147180559" in bx.check(found.certificate).summary()


def test_sympy_and_real_matrices_from_python():
    x = sympy.Symbol("x")
    assert bx.prove(sympy.log(x) <= x / sympy.E, for_all=x > 0)
    assert bx.prove("dominates(P, bsc(e))", for_all="3/8 <= e <= 1/2", P=bx.bsc(bx.exp(-1)))


def test_a_limit_is_not_taken_from_a_product_of_zero_and_infinity():
    assert judged("p*exp(1/p) < 10**40", "0 < p < 1/50").verdict == "refuted"


LEAVES = ("p", "p", "(p-(1/2))", "2", "(1/3)", "(p*log(p**2))")


@mpmath.workdps(60)
def test_truth_sets_of_random_curves_agree_with_mpmath():
    draw, judged_points = random.Random(1), 0
    for _ in range(20):
        text = f"{expression(draw, 1, LEAVES)} - {expression(draw, 1, LEAVES)}"
        found = bx.truth_set(f"{text} >= 0", "0 < p < 3")
        ends = [x for span in found.holds.spans for x in (span.lower, span.upper)]
        near = [x + F(side, 10**9) for x in ends if type(x) is F for side in (-1, 1)]
        for point in [F(draw.randrange(1, 3000), 1000) for _ in range(20)] + near:
            if point in found.holds or point in found.fails:
                value = by_mpmath(text, p=mpmath.mpf(point.numerator) / point.denominator)
                assert abs(value) < 1e-50 or (value > 0) == (point in found.holds), (text, point)
                judged_points += 1
    assert judged_points > 400


@pytest.mark.parametrize(
    ("check", "region", "assume"),
    [
        ("p < 0.12 or p > 0.88", UNIT, "h(p) <= 1/2"),
        ("iff(h(p) <= 1/2, 2*h(1 - p) <= 1) and abs(h(p) - 1/2) <= 1/2", UNIT, "True"),
        ("hockey_stick(bsc(1/(1 + exp(p))), exp(p)) == 0", "p > 0", "True"),
        ("iff(dominates(bsc(1/(1 + exp(p))), bsc(1/(1 + exp(1)))), p >= 1)", "p > 0", "True"),
        ("mutual_information(bec(p), [q, 1 - q]) == (1 - p)*h(q)", SQUARE, "True"),
        ("mutual_information(bsc(p), [q, 1 - q]) <= 1.01", SQUARE, "True"),
        ("h(p) < h(q)", ["0 <= p <= 1/2", "p + 1/20 <= q <= 1/2"], "True"),
        ("I(erasure(3, p)) >= I(erasure(3, q))", SQUARE, "p <= q"),
        ("ln(p*q) <= 2*ln((p + q)/2)", ["p > 0", "q > 0"], "True"),
        ("q > p", ["0 <= p <= 1/2", "0 <= q <= 1"], "h(p) + 1/100 <= q"),
    ],
)
def test_claims_that_need_cases_or_several_parameters(check, region, assume):
    outcome = judged(check, region, assume=assume)
    assert (outcome.verdict, outcome.scope) == ("proved", "the whole region"), explained(outcome)
    assert judged(f"not ({check})", region, "exists", assume=assume).verdict == "refuted"


def test_a_small_region_of_counterexamples_is_found():
    check = "exp(p*q) + 1000*((p - 0.3137)**2 + (q - 0.271)**2) > exp(0.3137*0.271) + 1e-4"
    assert judged(check, SQUARE).verdict == "refuted"
    assert judged(check.replace("+ 1e-4", "- 1e-4"), SQUARE).verdict == "proved"


def test_a_crossing_is_an_example_though_it_has_no_closed_form():
    found = judged("h(p) == 1/2", UNIT, "exists")
    assert found.verdict == "proved" and "0.1100278644383 < p" in explained(found)
    assert judged("h(p) != 1/2", UNIT).verdict == "refuted"
    assert judged("h(p) == 1/2 and p > 0.2 and p < 0.8", UNIT, "exists").verdict == "refuted"


def test_an_open_claim_says_why():
    touching = judged("h(p) <= h(q)", ["0 <= p <= 1/2", "p <= q <= 1/2"])
    assert touching.verdict == "open" and "they touch there" in explained(touching)
    unbounded = judged("exp(p) + exp(q) > p*q", ["p > 0", "q > 0"])
    assert unbounded.verdict == "open" and "Bound each parameter" in explained(unbounded)


def test_an_assumption_that_bounds_rule_out_proves_nothing():
    outcome = judged("p < 0", SQUARE, assume="h(p) + h(q) > 2.1")
    assert outcome.verdict == "error" and "nothing meets" in explained(outcome)


@mpmath.workdps(30)
def test_boxes_never_rule_out_a_point_that_is_there():
    draw, p, q = random.Random(2), *symbols_near(p="1/3", q="2/5").values()
    ruled_out = 0
    for _ in range(25):
        text = expression(draw, 3, (*LEAVES, "q", "(p*q)"))
        points = [(draw.randrange(1, 99), draw.randrange(1, 99)) for _ in range(30)]
        values = [by_mpmath(text, p=mpmath.mpf(a) / 99, q=mpmath.mpf(b) / 99) for a, b in points]
        for level in (F(str(min(values))) + F(1, 10**6), F(str(min(values))) - 2):
            gap = read(text, {"p": p, "q": q}) - level
            if isinstance(gap, Real) and gap.domain and "abs" not in text:
                sides = [(x * bx.log(2).value).form / bx.log(2).value.form for x in (p, q)]
                below = {gap.form: NEGATIVE} | {-x: NEGATIVE | ZERO for x in sides}
                below |= {Form((x - 1).top): NEGATIVE | ZERO for x in sides}
                is_empty = obstacle(below, "pq") is None
                assert not is_empty or float(level) < min(values), text
                ruled_out += is_empty
    assert ruled_out > 5

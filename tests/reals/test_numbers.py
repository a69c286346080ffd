"""Real numbers against mpmath, and their exact identities."""

import decimal
import math
import random
from fractions import Fraction as F

import mpmath
import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.arithmetic import calculate
from blackwell_exact.kernel.reals.number import bounded, bounds, read
from tests.claims.judging import explained, judge
from tests.orders.samples import rechecked

FUNCTIONS = {name: getattr(mpmath, name) for name in ("log", "exp", "sqrt", "mpf")}


def expression(draw, depth, leaves=("2", "3", "(1/2)", "(7/5)", "101", "(1/103)")):
    if not depth:
        return draw.choice(leaves)
    x, y = (expression(draw, draw.randrange(depth), leaves) for _ in range(2))
    shapes = "({}+{}) ({}-{}) ({}*{}) ({}/(1+{}**2)) log(1+{}**2) sqrt(1+{}**2) exp(1/(1+{}**2))"
    return draw.choice([*shapes.split(), "abs({}-{})"]).format(x, y)


def by_mpmath(text, **values):
    spelt = text.replace("(1/", "(mpf(1)/").replace("(7/", "(mpf(7)/").replace("101", "mpf(101)")
    return mpmath.mpf(eval(spelt.replace("(1+", "(mpf(1)+"), FUNCTIONS | values))


@mpmath.workdps(80)
def test_bounds_hold_the_number_and_its_text_reads_back():
    draw = random.Random(0)
    for _ in range(250):
        text = expression(draw, 4)
        number, truth = read(text, {}), by_mpmath(text)
        for digits in (3, 40):
            try:
                found = bounds(number, digits)
            except bx.Undecided:
                assert digits == 3
                continue
            low, high = (
                mpmath.mpf(x.numerator) / x.denominator for x in (found.lower, found.upper)
            )
            assert low - mpmath.mpf("1e-65") <= truth <= high + mpmath.mpf("1e-65"), text
            assert digits == 3 or high - low < 1e-20
        assert float(number) == pytest.approx(float(truth), rel=1e-14, abs=1e-60)
        assert str(read(str(number), {})) == str(number)


@pytest.mark.parametrize(
    "zero",
    [
        "log(101*103) - log(101) - log(103)",
        "log(101**3*103)*log(107) - log(107)*(log(101*103) + 2*log(101))",
        "sqrt(101*103)*sqrt(101*107) - 101*sqrt(103*107)",
        "sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)",
        "(sqrt(2) + sqrt(3) + sqrt(5))*(sqrt(7) + sqrt(11) + sqrt(13)) - sqrt(14) - sqrt(21)"
        "- sqrt(35) - sqrt(22) - sqrt(33) - sqrt(55) - sqrt(26) - sqrt(39) - sqrt(65)",
        "log(1 + 2*exp(1) + exp(2)) - 2*log(1 + exp(1))",
        "exp(1/3)**2*exp(1/2) - exp(7/6)",
        "2**(log(3)/log(2)) - 3",
        "2**(1/3)*4**(1/3) - 2",
        "log(sqrt(exp(3))) - 3/2",
        "exp(log(2) + sqrt(2))/exp(sqrt(2)) - 2",
    ],
)
def test_an_identity_is_exact_and_its_neighbours_are_not(zero):
    number, tiny = read(zero, {}), F(1, 10**60)
    assert number == 0 and float(number) == 0
    assert number - tiny < 0 < number + tiny and number + tiny != 0


def test_closeness_is_never_equality():
    outcome = judge("(7 + 5*sqrt(2))**(1/3) == 1 + sqrt(2)")
    assert outcome.verdict == "open" and "overlap at every precision" in explained(outcome)
    assert judge("exp(-10**9) > 0 and log(1 + 1e-300) < 1e-300").verdict == "proved"


def test_the_callers_decimal_context_changes_nothing():
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact]):
        assert 1 / (1 - bx.exp(1)) < F(-5819767, 10**7) < 1 / (1 - bx.exp(1)) + F(1, 10**7)


def test_real_numbers_in_python():
    e = bx.exp(1)
    assert isinstance(e, bx.Quantity) and e.exact and f"{e:.3f}" == "2.718" and round(e, 1) == 2.7
    assert "exp(1)" in bx.check((e > 2).certificate).summary()
    assert rechecked(2 ** bx.entropy([0.25] * 4) == 4) and e != None  # noqa: E711
    assert rechecked(bx.deficiency(bx.bsc(0.25), bx.bsc(0.1)) < bx.log(2))
    assert rechecked(sum(bx.log(F(n + 1, n)) for n in range(1, 200)) == bx.log(200))
    assert rechecked(bx.kl([1, 0], [0, 1]) == math.inf) and e < math.inf
    assert e.bounds(30).upper - e.bounds(30).lower < F(1, 10**27)
    with pytest.raises(bx.InputError, match="no logarithm"):
        bx.log(0)
    with pytest.raises(ZeroDivisionError):
        1 / (bx.log(6) - bx.log(2) - bx.log(3))


def test_real_numbers_in_matrices():
    e = bx.exp(1)
    private = bx.bsc(1 / (1 + e))
    assert rechecked(bx.hockey_stick(private, e)) == 0
    assert rechecked(bx.dominates(private, bx.bsc(0.27)))
    assert not rechecked(bx.dominates(private, bx.bsc(0.26)))
    assert rechecked(bx.deficiency(private, bx.bsc(0.25)) == 1 / (1 + e) - 0.25)
    geometric, response = bx.truncated_geometric(3, 1 / e), bx.randomised_response(3, e / (e + 2))
    near = [
        bx.Experiment.from_floats([map(float, x) for x in P], 14) for P in (response, geometric)
    ]
    found = rechecked(bx.deficiency(response, geometric))
    assert float(found) == pytest.approx(float(bx.deficiency(*near)), abs=1e-11)


@pytest.mark.parametrize(
    "check",
    [
        "dominates(bsc(1/sqrt(17)), bsc(1/4)) and not dominates(bsc(1/sqrt(15)), bsc(1/4))",
        "minimax_risk(z_channel(exp(-1))) == 1/(1 + exp(1))",
        "risk(P, loss=[[0, log(2)], [1, 0]]) == 1/4",
        "min(log(3), 1, sqrt(2)) == 1 and max(log(3), log(2), 1) == ln(3) and log(8, 2) == 3",
        "abs(log(2) - 1) == 1 - log(2) and 0**(1/3) == 0 and 4**(3/2) == 8",
        "kl(P[1], P[0]) == inf == 2*inf + 1 > 10**9 > -inf and 1/inf == 0 == exp(-inf)",
        "min(inf, 2) == 2 and max(inf, 2) == -(-inf) == 1 - -inf == log(inf) == abs(inf/-2)",
        "log(deficiency_bounds(P, Q)) < -1",
    ],
)
def test_real_numbers_in_claims(check):
    outcome = judge(check)
    assert outcome.verdict == "proved", explained(outcome)
    assert bx.check(outcome.certificate).value and judge(f"not ({check})").verdict == "refuted"


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("inf - inf == 0", "no value"),
        ("0*inf == 0", "no value"),
        ("inf/inf == 1", "no value"),
        ("log(-inf) < 0", "no value"),
        ("log(1 - sqrt(2)) < 0", "no logarithm"),
        ("(-8)**(1/3) == -2", "must be whole"),
        ("0**(-1/3) == 0", "divides by zero"),
        ("entropy(uniform(log(2), 1)) == 1", "not rational"),
        ("risk(copies(P, exp(1))) > 0", "whole number"),
        ("2**(10**9 + 1/3) > 0", "too many digits"),
    ],
)
def test_what_has_no_value_is_an_error(check, cause):
    outcome = judge(check)
    assert outcome.verdict == "error" and cause in explained(outcome), explained(outcome)


def test_a_claim_with_log_is_told_its_base():
    assert "natural logarithm" in explained(judge("entropy([1/3, 1/3, 1/3]) == log(3)"))
    assert "natural" not in explained(judge("entropy([1/3, 1/3, 1/3]) == log(3, 2)"))


def test_bounds_tighten_only_as_far_as_needed():
    asked = []

    def within(digits):
        asked.append(digits)
        if digits > 20:
            raise bx.Undecided("no closer")
        return F(1, 3) - F(1, 10**digits), F(1, 3) + F(1, 10**digits)

    third = bounded("a third", within)
    assert third < F(1, 2) and asked == [5] and third - third == 0
    assert calculate("abs", [third - F(1, 3)]) < F(1, 10**15)
    assert calculate("max", [third, F(1, 3)]) > F(3333, 10**4)
    with pytest.raises(bx.Undecided, match="no closer"):
        bool(third == F(1, 3))

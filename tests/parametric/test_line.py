from fractions import Fraction

import pytest
import sympy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.claims.parametric import along_parameter
from blackwell_exact.claims.prove import prove, truth_set
from blackwell_exact.language.run import WORDS
from blackwell_exact.language.sentence import Range
from blackwell_exact.parametric import line

UNIT = "0 <= e <= 1"
e = sympy.Symbol("e")


@pytest.mark.parametrize(
    ("check", "over", "expected"),
    [
        ("dominates(bsc(1/4), copies(bsc(e), 2))", "0 <= e <= 1/2", "(sqrt(3) - 1)/2 <= e <= 1/2"),
        ("dominates(bec(e), bsc(1/10))", UNIT, "0 <= e <= 1/5"),
        ("less_noisy(bec(e), bsc(1/10))", UNIT, "0 <= e <= 9/25"),
        ("risk(bec(e)) < risk(bsc(1/5))", "0 < e < 1", "0 < e < 2/5"),
        ("deficiency(bec(e), bsc(1/10)) == 3/20", UNIT, "e = 1/2"),
        ("equivalent(bsc(e), bsc(1/4))", UNIT, "e = 1/4 or e = 3/4"),
        ("not dominates(blank(2), bsc(e))", UNIT, "0 <= e < 1/2 or 1/2 < e <= 1"),
        ("dominates(bsc(1/(1 + e*e)), bsc(1/3))", "e > 0", "0 < e <= sqrt(2)/2 or e >= sqrt(2)"),
        ("e**2 == 2", "e in reals", "e = -sqrt(2) or e = sqrt(2)"),
        ("(3*e - 1)**2 > 1e-60", "e >= 1/3", f"e > {Fraction(10**30 + 1, 3 * 10**30)}"),
        ("e*e >= 0", "e in reals", "every real e"),
        ("e < -1", UNIT, "no e"),
        ("len(minimal(bsc(e))[0]) == 1", UNIT, "e = 1/2"),
        ("dominates(bsc(min(e, 1/3)), bsc(1/3))", UNIT, UNIT),
    ],
)
def test_truth_sets_are_exact_and_certified(check, over, expected):
    region = truth_set(check, over)
    assert str(region.holds) == expected
    assert str(bx.check(region.certificate).value.where("holds")) == expected


def test_a_pole_is_left_out_even_where_it_cancels():
    region = truth_set("(2*e - 1)/(2*e - 1) == 1", UNIT)
    assert (str(region.unsettled), bool(region.fails)) == ("e = 1/2", False)
    assert "1/2" not in region.holds and "0.499" in region.holds
    with pytest.raises(bx.InputError, match=r"cannot be evaluated for e = 1/2.*divides by zero"):
        prove("(2*e - 1)/(2*e - 1) == 1", for_all=UNIT)
    assert prove("(2*e - 1)/(2*e - 1) == 1", for_all=UNIT, assume="e != 1/2")


def laws(width):
    counts = st.lists(st.integers(0, 3), min_size=width, max_size=width).filter(any)
    return counts.map(lambda row: [sympy.Rational(count, sum(row)) for count in row])


def paths(states, signals):
    ends = st.lists(laws(signals), min_size=states, max_size=states).map(sympy.Matrix)
    return st.tuples(ends, ends).map(lambda pair: pair[0] * e + pair[1] * (1 - e))


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers(2, 3).flatmap(lambda k: st.tuples(paths(k, 3), paths(k, 2))))
def test_truth_sets_agree_with_deciding_each_point(pair):
    P, Q = pair
    order = truth_set("dominates(P, Q)", UNIT, P=P, Q=Q)
    near = truth_set("deficiency(P, Q) <= 1/10", UNIT, P=P, Q=Q)
    cuts = [x for x in order.value.cuts + near.value.cuts if isinstance(x, Fraction)]
    for x in {Fraction(n, 7) for n in range(8)}.union(cuts):
        gap = bx.deficiency(P.subs(e, x), Q.subs(e, x)).value
        assert (x in order.holds, x in order.fails) == (gap == 0, gap > 0)
        assert (x in near.holds) == (gap <= Fraction(1, 10))


@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 1)), min_size=4, max_size=4))
def test_parametric_penalties_agree_with_each_point(rows):
    values, labels = zip(*rows)
    let = {
        "W": "[e/3, 2*e/3, (1 - e)/2, (1 - e)/2]",
        "A": f"network(points(1, 0, 1, 0, weights=W), z > 0, points{labels}".removesuffix(")")
        + ", weights=W))",
    }
    check = f"penalty(points({', '.join(map(str, values))}, weights=W), A, affine) < -e/4"
    region = truth_set(check, UNIT, **let)
    for x in (Fraction(n, 5) for n in range(6)):
        assert (x in region.holds) == bool(prove(check, for_all="n in [1]", e=x, **let))


def test_sympy_goes_in_and_comes_out():
    flips = sympy.Matrix([[1 - e, e], [e, 1 - e]])
    half = sympy.Rational(1, 2)
    expected = sympy.Interval((sympy.sqrt(3) - 1) / 2, half)
    for over in [(e, 0, half), (e >= 0) & (e <= 0.5), [e >= 0, "e <= 1/2"]]:
        region = truth_set("dominates(P, copies(B, 2))", over, P=bx.bsc("1/4"), B=flips)
        assert region.to_sympy() == expected
    assert truth_set(sympy.Ne(e**2, 2) & (e > 0)).to_sympy() == sympy.Interval.open(
        0, sympy.oo
    ) - sympy.FiniteSet(sympy.sqrt(2))


def test_with_no_range_the_values_that_give_no_experiment_are_set_apart():
    region = truth_set("dominates(bsc(1/4), B)", B=sympy.Matrix([[1 - e, e], [e, 1 - e]]))
    assert (str(region.holds), str(region.unsettled)) == ("1/4 <= e <= 3/4", "e < 0 or e > 1")


def test_the_sign_that_a_symbol_declares_is_part_of_its_range():
    x = sympy.Symbol("x", positive=True)
    assert str(truth_set(x**2 < 4).holds) == "0 < x < 2"


@pytest.mark.parametrize(
    ("check", "over", "message"),
    [
        ("p < q", ["p > 0", "q > 0"], "one real parameter, not p, q"),
        ("e > 0", (), "a range such as"),
        ("dominatse(bsc(e), bsc(e))", UNIT, "did you mean 'dominates'"),
        (sympy.sin(e) > 1, UNIT, "not built from"),
        (sympy.Symbol("n", integer=True) > 1, (), "is an integer"),
        ("risk(copies(bsc(0), e)) > 1", UNIT, "whole number"),
        ("(e + 2)**500 > 1", UNIT, "too many powers"),
    ],
)
def test_bad_input_is_named(check, over, message):
    with pytest.raises(bx.InputError, match=message):
        truth_set(check, over)


def test_exists_finds_a_lone_irrational_point_and_refutes_a_near_miss():
    assert prove("risk(bsc(e*e)) == 1/2", exists=UNIT)
    assert not prove("risk(bsc(e*e)) == 1/2", exists=UNIT, assume="e <= 0.7071067811865475")


def test_an_assumption_that_nothing_meets_is_an_error():
    with pytest.raises(bx.InputError, match="nothing meets"):
        prove("e > 0", for_all=UNIT, assume="e*e > 1")


def test_what_is_not_settled_is_open_unless_a_point_refutes_it():
    proof = prove("exp(e) + e == 2 and exp(2*e) == (2 - e)**2", exists="0 < e < 1")
    assert (proof.verdict, proof.certificate) == ("open", None)
    with pytest.raises(TypeError, match="neither"):
        bool(proof)
    assert prove("mutual_information(bsc(e)) > 1/2", for_all=UNIT).verdict == "refuted"


def test_too_many_pieces_leave_the_claim_open(monkeypatch):
    monkeypatch.setattr(line, "PIECES", 3)
    assert prove("risk(bsc(e)) <= 1/2", for_all=UNIT).verdict == "open"


def test_the_picture_keeps_to_the_range():
    region = truth_set("e != 3/4", "0 < e <= 1", assume="e >= 1/2")
    stretches = along_parameter(region, Range(Fraction(0), False, Fraction(1), True)).stretches
    assert [(s.low, s.high, s.low_closed, s.high_closed, s.truth) for s in stretches] == [
        (0, 0.5, False, False, None),
        (0.5, 0.75, True, False, True),
        (0.75, 0.75, True, True, False),
        (0.75, 1, False, True, True),
    ]


def test_a_witness_that_is_not_in_the_formula_does_not_serve_at_its_pole():
    faint = "[[1/2 + e*(1 - e), 1/2 - e*(1 - e)], [1/2, 1/2]]"
    check = "(1 if incomparable(z_channel(1 - e), Q) else 0) == 1"
    region = truth_set(check, "0 <= e <= 1/4", Q=faint)
    assert (str(region.holds), str(region.fails)) == ("0 < e <= 1/4", "e = 0")


def test_a_verdict_beside_a_pole_does_not_claim_the_whole_region():
    proof = prove("e/e == 1 and e < 1/2", for_all=UNIT)
    assert (proof.verdict, proof.scope) == ("refuted", "part of the region")


def test_a_verdict_that_its_own_point_contradicts_is_open(monkeypatch):
    monkeypatch.setitem(WORDS, "is_fixed", lambda x: isinstance(x, Fraction))
    assert prove("is_fixed(e)", for_all="0 < e < 1").verdict == "open"


def test_a_garbling_may_mix_fractions_and_functions_in_one_row():
    region = truth_set("deficiency(bsc(e), bec(1/2)) < 1/20", "0 <= e <= 1/2")
    assert str(region.holds) == "0 <= e < 1/10"

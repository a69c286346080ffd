from dataclasses import replace
from fractions import Fraction

import pytest

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.reading import decode
from blackwell_exact.kernel.rules.search import Case, Exhausted, RowSet
from blackwell_exact.kernel.writing import encode
from blackwell_exact.order.dominance import dominates
from blackwell_exact.risk.bayes import optimal_rule

TRUE, FALSE = dominates([[1], [1]], [[1], [1]]).fact, dominates([[1], [1]], [[1, 0], [0, 1]]).fact
HALF = Fraction(1, 2)
BIT, LAW = RowSet(1, values=(Fraction(0), Fraction(1))), RowSet(2, denominators=(1, 2))
MEMBERS = [((Fraction(bit),), (p, 1 - p)) for bit in (0, 1) for p in map(Fraction, (0, HALF, 1))]
GOOD = Exhausted("for_all", "x", ((BIT, LAW),), (), tuple(Case(m, TRUE) for m in MEMBERS))


def with_first(fact, **changes):
    return replace(GOOD, cases=(Case(MEMBERS[0], fact), *GOOD.cases[1:]), **changes)


def test_a_covered_space_is_confirmed_and_the_gaps_are_stated():
    read = decode(encode(with_first(None, filters=("x is odd",))))
    assert read.established() is True
    assert "all 5 instances are true" in read.statement()
    assert "not confirmed: that a filter (x is odd) rightly left out 1" in read.statement()


def test_exists_is_false_when_every_case_is():
    cases = tuple(Case(member, FALSE) for member in MEMBERS)
    assert replace(GOOD, quantifier="exists", cases=cases).check() is False


def test_a_nested_space_is_checked_too():
    assert with_first(replace(GOOD, variable="y")).check() is True
    with pytest.raises(InvalidCertificate):
        with_first(replace(GOOD, cases=GOOD.cases[1:])).check()


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        (replace(GOOD, cases=GOOD.cases[1:]), "has no case"),
        (replace(GOOD, cases=GOOD.cases * 2), "two cases"),
        (replace(GOOD, cases=(*GOOD.cases, Case(((HALF,),), TRUE))), "outside the space"),
        (replace(GOOD, quantifier="exists"), "is not False"),
        (with_first(FALSE), "is not True"),
        (with_first(optimal_rule([[1]], loss=[[1]]).fact), "is not True"),
        (with_first(replace(TRUE, garbling=FALSE.Q)), "shape"),
        (with_first(None), "no filter"),
        (replace(GOOD, variable="x, so P dominates Q, and of y"), "plain name"),
        (replace(GOOD, shapes=((BIT, replace(LAW, denominators=(2, 3))),)), "has no case"),
        (replace(GOOD, shapes=((BIT, replace(LAW, denominators=(0,))),)), "does not fit"),
        (replace(GOOD, shapes=((BIT, replace(LAW, denominators=(10**99,))),)), "does not fit"),
        (replace(GOOD, shapes=((replace(BIT, length=4), LAW),)), "more members"),
        (replace(GOOD, shapes=((RowSet(1), LAW),), cases=()), "is empty"),
        (replace(GOOD, shapes=((replace(BIT, length=-1), LAW),)), "too small"),
        (replace(GOOD, shapes=((BIT, replace(LAW, length=1)),)), "too small"),
    ],
)
def test_a_corrupted_certificate_is_refused(fact, message):
    with pytest.raises(InvalidCertificate, match=message):
        decode(encode(fact)).check()


@pytest.mark.parametrize("shapes", [((replace(BIT, length=10**30),),), ((),) * 2000])
def test_an_oversized_space_is_refused_at_once(shapes):
    with pytest.raises(InputError, match="too many"):
        replace(GOOD, shapes=shapes).check()

"""Each condition of the readout facts, broken alone."""

from dataclasses import replace
from fractions import Fraction as F

import pytest

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.reading import decode
from blackwell_exact.kernel.rules.decoding import Probe, ReadoutKernel, ReadoutMeasure
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.matrix import UserMatrix as Matrix

X = Probe(Matrix("1 0; 0 1; -1 2; 2 -1; -2 -2"), F(0), F(1), None)
Y = replace(X, X=Matrix("1 1; 2 0; -1 1; 0 -3; -2 1"))
FLAT = replace(X, X=Matrix([[1]] * 5))
ONES = (F(1),) * 5
MEASURE = ReadoutMeasure("alignment", X, Y, ONES, True, None, F(5))
KERNEL = ReadoutKernel(
    Probe(Matrix("1 0; 0 1"), F(0), None, Matrix("1 0; 0 2")),
    ONES[:2],
    False,
    Matrix("1/2 0; 0 1/4"),
)


def both(**changes):
    return {"first": replace(X, **changes), "second": replace(Y, **changes)}


@pytest.mark.parametrize(
    ("changes", "rational", "shown"),
    [
        ({}, "5", "mean alignment 5"),
        ({"form": "squared distance"}, "202/25", "mean squared distance 202/25"),
        ({"form": "cosine"}, "625/2016", "sqrt(625/2016), their linear CKA"),
        ({"form": "cosine", **both(a=F(1), b=F(0))}, "14641/53824", "121/232"),
        ({"form": "distance", **both(a=F(1))}, "479894/567009", "sqrt(479894/567009)"),
        (both(b=None), "275/252", "Tr C^2 / Tr C"),
        ({"second": replace(FLAT, a=F(1), b=F(0))}, "0", "alignment 0"),
        ({"second": X, "tasks": Matrix("1; 0; 0; 0; 0")}, "2/5", "the tasks in"),
    ],
)
def test_true_measures_pass_and_others_fail(changes, rational, shown):
    fact = decode(encode(replace(MEASURE, **changes, rational=F(rational))))
    assert shown in fact.statement()
    with pytest.raises(InvalidCertificate, match="the rational is"):
        replace(fact, rational=fact.rational + F(1, 10**30)).check()


def test_a_sample_of_weight_zero_gets_the_pseudoinverse():
    probe = Probe(Matrix("1 1; 1 0"), F(1), F(0), None)
    fact = ReadoutKernel(probe, (F(1), F(0)), False, Matrix("1 0; 1/2 0"))
    assert fact.check() == fact.kernel
    with pytest.raises(InvalidCertificate, match="the kernel is"):
        replace(fact, kernel=Matrix("1 0; 1 0")).check()  # from another solution of G Z = X^T


def test_a_cosine_without_centring_is_not_called_cka():
    x = replace(X, X=Matrix("1; 1"))
    assert "CKA" not in ReadoutMeasure("cosine", x, x, ONES[:2], False, None, F(1)).statement()


def test_a_negative_cosine_keeps_its_sign():
    x, y = (replace(X, X=Matrix(rows)) for rows in ("1; 0", "1; 1"))
    fact = ReadoutMeasure("cosine", x, y, ONES[:2], False, Matrix("1; -2"), F(-1, 2))
    assert str(fact.check()) == "(-1)*sqrt(1/2)"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": ONES[:4]}, "4 weights"),
        ({"second": replace(Y, X=Matrix("1; 2"))}, "for 2 rows"),
        ({"weights": (F(-1), *ONES[1:])}, "weights are negative"),
        ({"weights": (F(0),) * 5}, "all 0"),
        (both(a=F(-1)), "a and b"),
        (both(b=F(0)), "a and b"),
        ({"first": replace(FLAT, b=None)}, "ENSD"),
        ({"first": FLAT, "form": "cosine"}, "cosine is 0/0"),
        (both(G=Matrix("1")), "each feature"),
        (both(G=Matrix("1 1; 0 1")), "symmetric"),
        (both(G=Matrix("1 2; 2 1")), "positive definite"),
        (both(G=Matrix("1 1; 1 1")), "positive definite"),
        ({"tasks": Matrix("1; 2")}, "each sample"),
    ],
)
def test_a_meaningless_measure_is_refused(changes, message):
    with pytest.raises(InvalidCertificate, match=message):
        replace(MEASURE, **changes).check()


def test_a_kernel_is_recomputed():
    assert "is [1/2 0; 0 1/4]" in decode(encode(KERNEL)).statement()
    assert KERNEL.check() == KERNEL.kernel
    for changes in (
        {"kernel": Matrix("1/4 0; 0 1/2")},
        {"kernel": Matrix("1/2")},
        {"centred": True},
    ):
        with pytest.raises(InvalidCertificate, match="the kernel is"):
            replace(KERNEL, **changes).check()


@pytest.mark.parametrize("entries", [[[1] * 2000] * 5, [[10**40_000, 1]] * 5])
def test_too_much_work_is_refused(entries):
    with pytest.raises(InputError, match="to check"):
        replace(MEASURE, first=replace(X, X=Matrix(entries))).check()

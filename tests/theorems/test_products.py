"""Copies and products answer questions about order from their factors."""

import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact import strategies
from blackwell_exact.kernel.factors import merged
from blackwell_exact.model.products import factors_of
from blackwell_exact.order import dominance, products
from tests.claims.judging import judge

P = bx.Experiment.from_counts([[1, 2, 7], [3, 3, 4], [5, 4, 1], [2, 7, 1], [6, 1, 3]])
K = bx.Experiment.from_counts([[8, 1, 1], [1, 8, 1], [1, 1, 8]])
PRIVATE = "[[1/100, 33/50, 33/100, 0], [0, 33/100, 33/50, 1/100]]"
SMALL = strategies.experiments(range(1, 5), range(1, 6), range(1, 7))


def plain(experiment):
    return bx.Experiment(experiment.tolist())


@given(SMALL, st.integers(0, 5))
def test_merging_gives_the_minimal_form(experiment, draws):
    found, least = (
        merged(factors_of(bx.copies(experiment, draws))),
        bx.minimal(bx.copies(experiment, draws)),
    )
    assert draws == 1 or sorted(zip(*found)) == sorted(zip(*least))


@given(st.data())
def test_the_order_by_factors_is_the_order(data):
    first, second, third = (data.draw(strategies.experiments(3, range(1, 4), 4)) for _ in range(3))
    image = first @ data.draw(strategies.garblings(first, 2, 2))
    n, m = data.draw(st.integers(0, 3)), data.draw(st.integers(0, 2))
    left = bx.product(bx.copies(first, n), data.draw(st.sampled_from([second, third])))
    right = bx.product(second, bx.copies(data.draw(st.sampled_from([first, image])), m))
    expected = bx.compare(plain(left), plain(right)).relation
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dominance, "_SMALL", 0)
        patch.setattr(products, "_LARGE", data.draw(st.sampled_from([0, 10**9])))
        found = bx.compare(left, right)
    assert found.relation == expected == bx.check(found.certificate).value
    assert found.forward.value or found.forward.problem


def test_300_copies_are_never_written_out():
    many, garbled = bx.copies(P, 300), bx.copies(P @ K, 300)
    found = bx.compare(many, garbled)
    assert (
        found.relation == "dominates" and "300 copies of" in bx.check(found.certificate).summary()
    )
    assert "Hellinger" in str(found) and "numerators" not in vars(many) | vars(garbled)


def test_a_thousand_compositions_in_a_claim():
    many = f"copies({PRIVATE}, 1000)"
    outcome = judge(
        [f"hockey_stick({many}, 3) > 1/2", f"not dominates(copies(bsc(1/3), 1000), {many})"]
    )
    assert outcome.verdict == "proved" and bx.check(outcome.certificate).value


def test_named_states_reach_the_factors():
    named = bx.Experiment(bx.z_channel("1/2"), ["a", "b"])
    swapped = bx.Experiment(named.tolist()[::-1], ["b", "a"])
    assert bx.compare(bx.copies(named, 400), bx.copies(swapped, 400)).relation == "equivalent"
    assert (
        bx.compare(bx.copies(named, 400), bx.copies(plain(swapped), 400)).relation == "incomparable"
    )
    assert bx.restrict(bx.copies(swapped, 2), ["a", "b"]) == bx.copies(named, 2)


def test_a_garbling_is_remembered_only_if_it_is_one():
    wide = bx.Experiment.from_counts([[1 + (s * x * x) % 7 for x in range(40)] for s in range(3)])
    noise = bx.Experiment.from_counts([[1 + (x * y) % 5 for y in range(40)] for x in range(40)])
    assert bx.dominates(wide, wide @ noise @ noise).garbling == noise @ noise
    sharpening = [[Fraction(440 * (x == y) - 1, 400) for y in range(40)] for x in range(40)]
    blurred = bx.Experiment(wide @ noise)
    assert not bx.dominates(blurred, blurred @ sharpening)


def test_a_product_pickles_and_prints():
    both = bx.product(bx.copies(bx.bsc("1/4"), 2), bx.bec("1/2"))
    assert pickle.loads(pickle.dumps(both)) == both and repr(both) == repr(plain(both))
    assert repr(bx.copies(P, 300)).startswith("<an experiment: 300 copies of")
    with pytest.raises(bx.InputError, match="too many"):
        bx.copies(P, 5000)[0]


def test_the_witness_is_about_the_signals_as_written():
    more, fewer = bx.copies(bx.bsc("1/4"), 40), bx.copies(bx.bsc("1/4"), 39)
    assert more @ bx.dominates(more, fewer).garbling == fewer

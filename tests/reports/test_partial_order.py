import random
from fractions import Fraction
from itertools import pairwise, product

import pytest

import blackwell_exact as bx
from blackwell_exact.information.ladder import partial_order


def random_experiment(chance, states):
    signals = range(chance.randint(1, 3))
    counts = [[chance.randint(x == 0, 2) for x in signals] for _ in range(states)]
    return bx.Experiment.from_counts(counts)


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_comparing_every_pair(seed):
    chance = random.Random(seed)
    members = {f"e{at}": random_experiment(chance, 2 + seed % 2) for at in range(10)}
    order = partial_order(members)
    pairs = list(product(members, repeat=2))
    relation = {(a, b): bx.compare(members[a], members[b]).relation for a, b in pairs}
    assert relation == {pair: order.relation(*pair) for pair in pairs}
    assert {frozenset(group) for group in order.classes} == {
        frozenset(b for b in members if relation[a, b] == "equivalent") for a in members
    }
    leaders = [group[0] for group in order.classes]
    above = {pair for pair in product(leaders, repeat=2) if relation[pair] == "dominates"}
    assert set(order.edges) == {
        (a, b) for a, b in above if not any({(a, c), (c, b)} <= above for c in leaders)
    }
    assert bx.check(order.certificate).value == order.value


def test_a_shuffled_chain_needs_work_only_for_its_links():
    flips = [Fraction(n, 100) for n in range(40)]
    order = partial_order({str(p): bx.bsc(p) for p in random.Random(0).sample(flips, 40)})
    assert order.edges == tuple((str(p), str(q)) for p, q in pairwise(flips))
    assert len(order.fact.edges) == 39
    assert order.solved <= 2 * 39


def test_two_states_with_many_signals_need_no_garbling():
    order = partial_order({n: bx.copies(bx.bsc("1/4"), n) for n in (20, 22, 21)})
    assert order.edges == (("22", "21"), ("21", "20"))
    assert [edge.garbling for edge in order.fact.edges] == [None, None]
    assert bx.check(order.certificate).value == order.value


def test_states_are_matched_by_name_even_if_the_first_has_none():
    Z = bx.Experiment([[1, 0], ["1/2", "1/2"]], states=["a", "b"])
    order = partial_order([bx.blank(2), Z, Z.take_states([1, 0])])
    assert order.classes == (("E2", "E3"), ("E1",))
    assert order.explain("E1", "E3").relation == "dominated"


@pytest.mark.parametrize(
    ("given", "message"),
    [([], "at least one"), ({"a": [[1]], "b": [[2]]}, "'b'"), ([[[1]], [[1], [1]]], "'E2'")],
)
def test_bad_input_names_the_experiment(given, message):
    with pytest.raises(bx.InputError, match=message):
        partial_order(given)

"""Short certificates that ask for far more work than their length suggests."""

import random
from dataclasses import replace
from fractions import Fraction as F

import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import meter
from blackwell_exact.kernel.factors import Factor
from blackwell_exact.kernel.replay import functions
from blackwell_exact.kernel.replay.families import (
    Classification,
    ClassificationOrder,
    Grid,
    GridOrder,
)
from blackwell_exact.kernel.rules import stitching
from blackwell_exact.kernel.rules.cells import LessNoisyByCells
from blackwell_exact.kernel.rules.factors import ByAffinity
from blackwell_exact.kernel.rules.garbling_classes import Constraint, GarblingClass
from blackwell_exact.kernel.rules.information import Divergence
from blackwell_exact.kernel.rules.more_capable import CapableByCells
from blackwell_exact.kernel.rules.networks import Term
from blackwell_exact.kernel.rules.reals import OverReals
from blackwell_exact.kernel.rules.refinement import PrivacyOrder
from blackwell_exact.kernel.rules.restricted import ClassSeparation, NoSubsetSums
from blackwell_exact.kernel.rules.risk import ActionDominance, BayesRisk
from blackwell_exact.kernel.rules.stitching import enumeration_steps
from blackwell_exact.model.matrix import UserMatrix as Matrix
from blackwell_exact.model.variables import points
from blackwell_exact.stitching import network, penalty, permutations, z

FUNCTIONS = GarblingClass(True, False, None, ())
NEVER = Constraint(((0, 0, F(1)),), False, F(-1))


def uniform(signals):
    return Matrix.from_integers([[1] * signals], [signals])


def long(states, signals, digits):
    draw = random.Random(0)
    rows = [[draw.randrange(10**digits) for _ in range(signals)] for _ in range(states)]
    return Matrix.from_integers(rows, map(sum, rows))


def twice(*shape):
    return [long(*shape)] * 2


def blank(states):
    return Matrix([[1]] * states)


def padded(P, zeros):
    return Matrix.from_integers([row + (0,) * zeros for row in P.numerators], P.denominators)


def in_halves(signals, within, proof):
    return ClassSeparation(uniform(signals), uniform(2), within, F(1), proof)


HALVES = (F(1, 2), F(1, 2))
COSTLY = {
    "tree of rules": lambda: ActionDominance(uniform(1), uniform(900), 900, ("split",) * 10**6),
    "facets": lambda: ActionDominance(*twice(6, 24, 300), 2, "facets"),
    "steps over the family": lambda: ClassificationOrder(
        *twice(2, 4, 4000), Classification(2_000_000), None, None
    ),
    "over the family": lambda: ClassificationOrder(
        *twice(5, 14, 300), Classification(None), None, None
    ),
    "the family": lambda: GridOrder(
        *twice(2, 4, 4000), Grid(2, tuple(map(F, range(40))), (HALVES,)), None, None
    ),
    "privacy": lambda: PrivacyOrder(*twice(300, 2, 4000), None),
    "tree of garblings": lambda: in_halves(5000, FUNCTIONS, tuple((x, 0) for x in range(5000))),
    "digits": lambda: BayesRisk(
        padded(long(200, 2, 30), 10_000), Matrix([[0, 1, 2]] * 200), (F(1, 200),) * 200, F(0)
    ),
    "less-noisy": lambda: LessNoisyByCells(blank(5000), blank(5000), 5000, (((0,),),)),
    "more-capable": lambda: CapableByCells(blank(5000), blank(5000), 8, ("dependent",)),
    "the more-capable": lambda: CapableByCells(
        blank(1000), blank(1000), 8, (*range(900), *["dependent"] * 901)
    ),
    "digits in an entry": lambda: ByAffinity(*[(Factor(uniform(2), 5000),) * 99] * 2, (0, 0)),
    "digits in a denominator": lambda: Divergence(
        "renyi", Matrix("1/3 1/3 1/3; 7/31 11/31 13/31"), F(80_000)
    ),
    "units of work": lambda: OverReals(
        {"kind": "operation", "operator": "+", "operands": ["log(7**200000 + 1)"] * 99}
    ),
    "terms for a number": lambda: OverReals(
        {"kind": "operation", "operator": "+", "operands": ["(1 + exp(1))**60*(1 + log(3))**60"]}
    ),
}


_LOWERED = {"tree of rules": 4 * 10**6, "the more-capable": 3 * 10**7}  # to reach the limit sooner


@pytest.mark.parametrize("what", COSTLY)
def test_it_is_refused(what, monkeypatch):
    monkeypatch.setattr("blackwell_exact.kernel.meter.STEPS", _LOWERED.get(what, meter.STEPS))
    with pytest.raises(InputError, match=f"too many .*{what}"):
        COSTLY[what]().check()


def test_a_search_of_functions_pays_for_each_constraint(monkeypatch):
    monkeypatch.setattr(functions, "SWEEP_STEPS", 2000)
    monkeypatch.setattr(functions, "SUBSET_SUMS", 2000)
    few, many = (replace(FUNCTIONS, constraints=(NEVER,) * count) for count in (1, 500))
    for fact in (in_halves(4, few, "sweep"), NoSubsetSums(uniform(4), uniform(2), few)):
        assert fact.check() is False
        with pytest.raises(InputError, match="too many"):
            replace(fact, within=many).check()


def test_subset_sums_pay_for_long_masks(monkeypatch):
    monkeypatch.setattr(functions, "SUBSET_SUMS", 100_000)
    within = GarblingClass(True, False, ((1,),) * 4990 + ((0, 1),) * 10, (NEVER,))
    with pytest.raises(InputError, match="subset sums"):
        NoSubsetSums(uniform(5000), uniform(2), within).check()


def test_a_tree_pays_for_the_length_of_its_conflicts():
    terms = [Term(0, 1, (((1,) * 20_000, True),), 0)]
    with pytest.raises(InputError, match="a tree's conflicts"):
        stitching.require_gain_at_most(0, terms, [((0, 0, 0, F(1)),) * 20_000], [])


def test_an_enumeration_pays_for_long_numbers():
    def steps(size):
        pairs = points((0, size), (size, 0))
        stitched = penalty(pairs, network(pairs, z[0] > 0, points(0, 1)), permutations)
        return enumeration_steps(stitched.fact.problem)

    assert steps(10**2000) > 100 * steps(1)

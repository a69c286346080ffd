"""Forged certificates for the orders near Blackwell's, the families and the restricted classes."""

import copy
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction as F

import pytest

import blackwell_exact as bx
from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.information.refinement import max_case_dominates, privacy_dominates
from blackwell_exact.kernel.replay.families import (
    Classification,
    ClassificationOrder,
    Grid,
    GridOrder,
    Listed,
    ListOrder,
    Problem,
)
from blackwell_exact.kernel.rules.curves import CurveAbove
from blackwell_exact.kernel.rules.garbling_classes import Constraint, GarblingClass
from blackwell_exact.kernel.rules.less_noisy import LessNoisy, NotLessNoisy
from blackwell_exact.kernel.rules.restricted import ClassSeparation, NoSubsetSums, Prices
from blackwell_exact.kernel.rules.risk import ActionDominance, Tie
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.matrix import UserMatrix as M
from blackwell_exact.order.curves import best_power, hockey_stick, join, meet, testing_curve
from blackwell_exact.parametric.samples import symbols_near
from blackwell_exact.restricted.garblings import deficiency_within, dominates_within
from blackwell_exact.risk.bayes import minimax_risk, value_of_information
from blackwell_exact.risk.few_actions import dominates_with_actions

SHARP, BLURRED, ERASING = bx.bsc("1/10"), bx.bsc("1/4"), bx.bec("3/10")
REVEALS, RULES_OUT = bx.erasure(3, "1/2"), bx.randomised_response(3, 0)
NOT_A_LAW, ZERO_ONE, HALVES = M("1 1; 0 1"), M("0 1; 1 0"), (F(1, 2), F(1, 2))
FUNCTIONS, ANY = GarblingClass(True, False, None, ()), GarblingClass(False, False, None, ())
CAPPED = replace(ANY, constraints=(Constraint(((0, 1, F(1)),), False, F(1, 8)),))
STEP = Prices(HALVES, M("1 0; 0 0"), (F(1, 2),))
IDLE = Prices(HALVES, M("0 0; 0 0"), ())

minimax = minimax_risk(bx.z_channel("1/2")).fact
worth = value_of_information(SHARP).fact
mixing = max_case_dominates(ERASING, SHARP).fact
bet = max_case_dominates(SHARP, ERASING).fact
privacy = privacy_dominates(BLURRED, SHARP).fact
curve = testing_curve(ERASING).fact
power = best_power(SHARP, "1/20").fact
divergence = hockey_stick(SHARP, 2).fact
lower_bound, upper_bound = meet(ERASING, SHARP).proof.fact, join(ERASING, SHARP).proof.fact
tangents = LessNoisy(ERASING, SHARP, (F(1, 4), F(1, 2), F(3, 4)))
noisier = NotLessNoisy(bx.bec("2/5"), SHARP, F(1, 2))
facets = dominates_with_actions(REVEALS, RULES_OUT, 2).fact
three_actions = dominates_with_actions(REVEALS, RULES_OUT, 3).fact
# Both signals of this Q are alike, so giving them different actions is a tie.
tree = ActionDominance(SHARP, bx.bsc("1/2"), 2, ("split", "split", Tie(ZERO_ONE), M("1; 1")))
grid = GridOrder(SHARP, BLURRED, Grid(2, (F(0), F(1)), (HALVES,)), None, None)
lost = replace(grid, P=BLURRED, Q=SHARP, defeat=Problem(ZERO_ONE, HALVES))
naming = ClassificationOrder(REVEALS, RULES_OUT, Classification(None), None, None)
lost_naming = ClassificationOrder(BLURRED, SHARP, Classification(2), lost.defeat, None)
listed = ListOrder(SHARP, BLURRED, Listed((lost.defeat,)), None, None)
member = dominates_within(SHARP, BLURRED, "doubly_stochastic").fact
no_sums = NoSubsetSums(SHARP, BLURRED, FUNCTIONS)
priced = ClassSeparation(bx.bsc(0), BLURRED, CAPPED, F(1, 16), (STEP,))
swept = deficiency_within(SHARP, BLURRED, "deterministic").fact
# The first signal goes to one image or the other, and either way misses by at least 1/4.
branched = ClassSeparation(
    bx.bsc(0),
    BLURRED,
    FUNCTIONS,
    F(1, 4),
    ((0, 0), *(Prices((F(1), F(0)), M(loss), ()) for loss in ("1 0; 0 0", "0 1; 0 0"))),
)
weighted = deficiency_within(bx.bsc(0), BLURRED, constraints="K[0, 1] <= 1/8", prior=HALVES).fact

GENUINE = [
    *(minimax, worth, mixing, bet, privacy, curve, power, divergence, lower_bound, upper_bound),
    *(tangents, noisier, facets, three_actions, tree, grid, lost, naming),
    *(lost_naming, listed, member, no_sums, priced, swept, branched, weighted),
]
SYMBOL = symbols_near(e="1/3")["e"]


def with_prices(**changes):
    return replace(priced, proof=(replace(STEP, **changes),))


def with_tie(rule):
    return replace(tree, proof=("split", "split", Tie(M(rule)), M("1; 1")))


FORGED = [
    (replace(minimax, rule=M("1 0")), "rule's shape"),
    (replace(minimax, rule=M("1 0; 0 1/2")), "of the rule"),
    (replace(minimax, rule=M("1 0; 0 1")), "risks more in some state"),
    (replace(minimax, prior=HALVES), "only 1/4"),
    (replace(minimax, prior=(F(1),)), "prior has 1"),
    (replace(worth, value=F(1, 2)), "saves 2/5"),
    (replace(worth, loss=M("0 1")), "loss has 1"),
    (replace(mixing, mixing=M("1 0; 0 1")), "mixing's shape"),
    (replace(mixing, mixing=M("1; 1; 1")), "mixing's shape"),
    (replace(mixing, P=BLURRED, mixing=M("13/10 -3/10; -3/10 13/10")), "weight is negative"),
    (replace(mixing, Q=BLURRED), "mixing is not Q"),
    (replace(bet, bet=M("1 -9; 0 0")), "one row"),
    (replace(bet, bet=M("1 -1")), "pays under P"),
    (replace(bet, bet=M("0 -1")), "never pays"),
    (replace(privacy, exposed=None), "first exposed pair"),
    (replace(curve, P=REVEALS), "3 states, not 2"),
    (replace(curve, corners=M("0 0; 1 1")), "not the curve's corners"),
    (CurveAbove(bx.bsc(SYMBOL), bx.bsc("1/2")), "need rational entries"),
    (replace(power, size=F(2), power=F(1)), "outside"),
    (replace(power, power=F(1, 2)), "best power is 9/20"),
    (replace(divergence, gamma=F(3)), "divergence is 3/5"),
    (replace(lower_bound, bound=BLURRED), "not the lower one"),
    (replace(lower_bound, bound=upper_bound.bound), "not the lower one"),
    (replace(upper_bound, bound=bx.perfect(2)), "not the upper hull"),
    (replace(tangents, proof=(F(2),)), "out of range"),
    (replace(tangents, P=bx.bec(SYMBOL)), "must be Sturm's theorem"),
    (replace(tangents, proof=()), "no tangent covers"),
    (replace(tangents, P=noisier.P), "no tangent covers"),
    (replace(tangents, P=noisier.P, proof="sturm"), "errs less under some prior"),
    (replace(tangents, proof=bx.dominates(SHARP, BLURRED).fact), "another pair"),
    (replace(tangents, proof=bx.dominates(ERASING, SHARP).fact), "opposite verdict"),
    (replace(noisier, prior=F(1, 100)), "errs no less"),
    (replace(noisier, P=ERASING, prior=None), "under no prior"),
    (replace(facets, actions=0), "at least one action"),
    (replace(facets, actions=3), "settle two actions"),
    (replace(facets, P=bx.erasure(3, "51/100")), "Q wins a problem with two"),
    (replace(facets, proof=three_actions.separation), "opposite verdict"),
    (replace(three_actions, actions=2), "has 3 actions"),
    (replace(three_actions, P=bx.perfect(3)), "another pair"),
    (replace(tree, proof=(*tree.proof, "split")), "after its last branch"),
    (replace(tree, proof=tree.proof[:-1]), "leaves a branch open"),
    (replace(tree, proof=("split",) * 30), "after Q's last signal"),
    (replace(tree, proof=(M("1 0; 0 1"),)), "is not Q"),
    (with_tie("0 1"), "a row for each signal chosen"),
    (with_tie("1 0 0; 0 1 0"), "a column for each action"),
    (with_tie("1 0; 0 1"), "repeats the rule"),
    (with_tie("2 -1; -1 2"), "negative entry"),
    (with_tie("1 0; 1 0"), "another law"),
    (replace(lost, defeat=None), "Q wins a problem of the family"),
    (replace(lost, defeat=Problem(M("0 2; 2 0"), HALVES)), "not in the family"),
    (replace(lost, defeat=Problem(M("0 1 1; 1 0 1"), HALVES)), "not in the family"),
    (replace(lost, defeat=Problem(ZERO_ONE, (F(1, 3), F(2, 3)))), "not in the family"),
    (replace(grid, defeat=lost.defeat), "does not win"),
    (replace(grid, cover=facets), "another pair"),
    (replace(grid, family=Grid(2, (F(0), F(1)), ((F(1),),))), "prior has 1"),
    (replace(lost, defeat=None, family=replace(grid.family, priors=())), "a grid needs"),
    (replace(lost, defeat=None, family=replace(grid.family, losses=())), "a grid needs"),
    (replace(lost, defeat=None, family=replace(grid.family, actions=1)), "a grid needs"),
    (GridOrder(REVEALS, RULES_OUT, grid.family, None, facets), "prior has 2"),
    (replace(listed, P=BLURRED, Q=SHARP, family=Listed(())), "no problem is listed"),
    (replace(naming, cover=facets), "problems with 3 actions"),
    (replace(naming, family=Classification(0)), "must be positive"),
    (replace(lost_naming, defeat=None), "Q wins a problem of the family"),
    (replace(lost_naming, family=Classification(3)), "not in the family"),
    (replace(lost_naming, defeat=Problem(M("0 2; 2 0"), HALVES)), "not in the family"),
    (replace(listed, P=BLURRED, Q=SHARP), "Q wins a problem of the family"),
    (replace(listed, family=Listed((Problem(M("0 1"), HALVES),))), "loss has 1"),
    (replace(member, within=FUNCTIONS), "not in the class"),
    (replace(member, within=CAPPED), "not in the class"),
    (replace(member, within=replace(ANY, support=((0,), (0, 1)))), "not in the class"),
    (replace(member, garbling=M("1 0; 1 0")), "not in the class"),
    (replace(member, garbling=ZERO_ONE), "is not Q"),
    (replace(member, within=replace(ANY, support=((0, 1),))), "a row for each signal"),
    (replace(member, within=replace(ANY, support=((0, 1), (-1, 0, 1)))), "no such entry"),
    (replace(priced, within=replace(CAPPED, support=((0, 1), ()))), "allows nothing"),
    (replace(no_sums, within=ANY), "deterministic garblings only"),
    (replace(no_sums, Q=SHARP), "does turn P into Q"),
    (replace(no_sums, Q=bx.bsc(SYMBOL)), "plain numbers"),
    (replace(priced, gap=F(0)), "must be positive"),
    (replace(priced, gap=F(1, 15)), "bounded only by 1/16"),
    (replace(priced, proof="sweep"), "deterministic garblings only"),
    (replace(priced, proof=(STEP, STEP)), "after its last branch"),
    (replace(priced, proof=()), "leaves a branch open"),
    (with_prices(multipliers=()), "one multiplier"),
    (with_prices(multipliers=(F(-1),)), "multiplier is negative"),
    (with_prices(prior=(F(1), F(1))), "sum to 1"),
    (with_prices(loss=None), "only permutations"),
    (with_prices(loss=M("0 1")), "Q's shape"),
    (with_prices(loss=M("0 2; 0 0")), "outside"),
    (replace(branched, within=ANY), "deterministic garblings only"),
    (replace(branched, proof=((0, 0), (0, 0), IDLE)), "leaves a branch empty"),
    (replace(branched, proof=((-1, 0), IDLE)), "leaves a branch empty"),
    (replace(swept, upper=F(1, 10), lower=F(1, 10)), "error is 3/20"),
    (replace(swept, garbling=ZERO_ONE, upper=F(13, 20), lower=F(13, 20)), "errs by less"),
    (replace(swept, garbling=member.garbling, upper=F(0), lower=F(0)), "not in the class"),
    (replace(swept, prior=(F(1),)), "prior has 1"),
    (replace(weighted, proof=(replace(STEP, prior=(F(1), F(0))),)), "another prior"),
    *((replace(f, P=NOT_A_LAW), "sum to 1|another pair") for f in GENUINE if hasattr(f, "P")),
]


def label(value):
    return getattr(value, "kind", None)


@pytest.mark.parametrize("fact", GENUINE, ids=label)
def test_genuine_facts_survive_the_round_trip(fact):
    confirmation = bx.check(encode(fact))
    assert confirmation.value == fact.check()
    assert confirmation.summary().splitlines()[0] == fact.statement()


@pytest.mark.parametrize(("fact", "reason"), FORGED, ids=label)
def test_forgeries_are_refused_for_the_right_reason(fact, reason):
    with pytest.raises(InvalidCertificate, match=reason):
        fact.check()


def corruptions(data, path=()):
    """Each place in the data, with a wrong value for it."""
    if isinstance(data, dict | list):
        for key in list(data)[:6] if isinstance(data, dict) else range(min(len(data), 2)):
            yield from corruptions(data[key], (*path, key))
    wrong = {bool: [True, False], int: [-1, 0, 10**30], str: ["-1", "0", "2/7"], dict: [None]}
    for value in [[], data[1:], data * 2] if isinstance(data, list) else wrong[type(data)]:
        yield path, value


@pytest.mark.parametrize("fact", GENUINE, ids=label)
def test_a_corrupted_witness_never_changes_the_answer(fact):
    original = encode(fact)
    witnesses = {"rule", "mixing", "bet", "proof", "garbling", "separation", "cover", "corners"}
    for field in original.keys() - {"format", "version", "kind"}:
        for path, value in corruptions(original[field], (field,)):
            certificate = place = copy.deepcopy(original)
            for key in path[:-1]:
                place = place[key]
            place[path[-1]] = value
            with suppress(InvalidCertificate, InputError):
                confirmed = bx.check(certificate)
                assert confirmed.summary()
                assert field not in witnesses or confirmed.value == fact.check()

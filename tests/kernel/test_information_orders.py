"""Forged certificates for the orders below Blackwell's, and for the convex optima."""

import copy
import random
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest

import blackwell_exact as bx
from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.information.capable_floats import likely_bend
from blackwell_exact.kernel.logarithms import LOG_ERROR, scaled_log
from blackwell_exact.kernel.rules.cells import Match, is_semidefinite, pieces
from blackwell_exact.kernel.rules.inclusion import Term
from blackwell_exact.kernel.rules.more_capable import (
    Bend,
    Branch,
    CapableByCells,
    CapableByOrder,
    LessCapableNear,
    faces_of,
)
from blackwell_exact.kernel.rules.partial_order import Pair
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.matrix import UserMatrix as M
from blackwell_exact.parametric.samples import symbols_near
from tests.kernel.test_other_orders import corruptions, label
from tests.orders.samples import experiment, information

SHARP, BLURRED, Z = bx.bsc("1/10"), bx.bsc("1/4"), bx.z_channel("3/10")
RESPONSE, LOPSIDED = bx.randomised_response(3, "4/5"), bx.Experiment("4/5 1/5; 1/10 9/10")
NOT_A_LAW, HALVES = M("1 1; 0 1"), (F(1, 2), F(1, 2))

input_mixing, input_bet = bx.input_dominates(SHARP, BLURRED).fact, bx.input_dominates(Z, SHARP).fact
inclusion = bx.includes(bx.z_channel("1/4"), "1/2 1/2; 0 1").fact
exclusion = bx.includes(BLURRED, SHARP).fact
matches = bx.less_noisy(bx.erasure(3, "9/20"), RESPONSE).fact
noisier = bx.less_noisy(bx.erasure(3, "1/2"), RESPONSE).fact
capable = bx.more_capable(bx.bec("3/5"), LOPSIDED).fact
alike = bx.more_capable(bx.erasure(3, "11/20"), RESPONSE).fact
by_order = CapableByOrder(bx.bec("3/10"), SHARP, bx.less_noisy(bx.bec("3/10"), SHARP).fact)
behind, given_away = bx.more_capable(BLURRED, SHARP).fact, LessCapableNear(SHARP, Z, 0, 1)
capacity, exact_capacity = bx.capacity(Z).fact, bx.capacity(SHARP).fact
kl = bx.kl_deficiency(Z, LOPSIDED).fact
input_kl = bx.input_kl_deficiency(BLURRED, LOPSIDED, HALVES).fact
infinite = bx.input_kl_deficiency("1 0", SHARP).fact
unique = bx.unique_information(Z, LOPSIDED).fact
pairwise = bx.partial_order([bx.bec("3/10"), SHARP, BLURRED], order="less_noisy").fact

GENUINE = [
    *(input_mixing, input_bet, inclusion, exclusion, matches, noisier, capable, alike, by_order),
    *(behind, given_away, capacity, exact_capacity, kl, input_kl, infinite, unique, pairwise),
]
ONE_TERM = Term(F(1), (0, 1), M("1 0; 0 1"))


def with_term(**changes):
    return replace(inclusion, terms=(replace(ONE_TERM, **changes),))


def with_tree(*steps):
    return replace(matches, trees=(steps, *matches.trees[1:]))


def ending_in(step, P=BLURRED, Q=SHARP):
    return CapableByCells(P, Q, 48, (0, 1, step))


FORGED = [
    (replace(input_mixing, Q=bx.bec(0)), "numbers of signals differ"),
    (replace(input_mixing, mixing=M("1; 1")), "mixing's shape"),
    (replace(input_mixing, P=BLURRED, Q=SHARP, mixing=M("1.3 -.3; -.3 1.3")), "negative entry"),
    (replace(input_mixing, Q=Z), "times P is not Q"),
    (replace(input_bet, bet=M("1 -1")), "one gain for a signal"),
    (replace(input_bet, bet=M("1; 1")), "pays under P"),
    (replace(input_bet, bet=M("0; -1")), "never pays"),
    (replace(inclusion, terms=()), "no terms"),
    (with_term(weight=F(2)), "sum to 1"),
    (with_term(inputs=(0, -1)), "send each state"),
    (with_term(garbling=M("1 0")), "garbling's shape"),
    (with_term(garbling=M("2 -1; 0 1")), "negative entry"),
    (with_term(), "mixture of the terms is not Q"),
    (replace(exclusion, gains=M("1 0")), "Q's shape"),
    (replace(exclusion, P=SHARP), "scores as much"),
    (replace(exclusion, P=bx.bsc("9/10")), "scores as much"),
    (replace(exclusion, P=M("1/2 1/2; 1/2 1/2; 0 1; 1 0")), "scores as much"),
    (replace(matches, at_once=1), "are not enough"),
    (replace(matches, trees=matches.trees[:2]), "needs one tree"),
    (with_tree((0, 2), "never", "reached"), "no corners"),
    (with_tree(Match(M("1; 1; 1; 1"))), "shape of the weights"),
    (with_tree(Match(M("1 0 0; 1 0 0; 1 0 0; 1 0 0"))), "weights is not Q"),
    (with_tree(*matches.trees[1]), "raise a mean square"),
    (replace(noisier, direction=(F(1),)), "an entry for each state"),
    (replace(noisier, prior=(F(2), F(-1), F(0))), "negative entry"),
    (replace(noisier, P=matches.P), "moves no more"),
    (replace(noisier, direction=noisier.prior), "moves no more"),
    (replace(noisier, prior=(F(1), F(0), F(0))), "moves no more"),
    (replace(by_order, proof=bx.max_case_dominates(by_order.P, SHARP).fact), "no stronger"),
    (replace(by_order, proof=bx.dominates(by_order.P, SHARP).fact), "opposite verdict"),
    (replace(capable, bits=0), "cannot have 0 bits"),
    (replace(capable, P=bx.bec(symbols_near(e="1/3")["e"])), "rational entries"),
    (replace(capable, steps=(0, 0, "tangent")), "not open"),
    (replace(capable, steps=(7, "tangent", "tangent")), "not open"),
    (replace(capable, steps=("symmetric", *alike.steps[1:])), "not alike"),
    (replace(capable, P=bx.bec("61/100")), "does not keep P ahead|not concave"),
    (replace(alike, P=bx.erasure(3, "59/100")), "does not keep P ahead|not concave"),
    (ending_in("tangent"), "does not keep P ahead"),
    (ending_in("dependent"), "not dependent"),
    (ending_in(Bend((1, -1), ((1, -1),))), "does not fit"),
    (ending_in(Bend((1, -1), ((1, -1),) * 2)), "not concave"),
    (ending_in(Bend((0, 0), ((1, -1),) * 2)), "not concave"),
    (replace(behind, P=SHARP), "not seen to have more"),
    (replace(behind, P=SHARP, bits=None), "not seen to have more"),
    (replace(behind, prior=(F(1), F(0))), "not seen to have more"),
    (replace(given_away, rare=-1), "no such state"),
    (replace(given_away, P=Z), "no more often"),
    (replace(capacity, bits=1), "cannot have 1 bits"),
    (replace(capacity, bits=None), "do not meet"),
    (replace(capacity, prior=(F(1), F(0))), "logarithm of 0"),
    (replace(kl, garbling=M("1; 1")), "garbling's shape"),
    (replace(kl, garbling=M("1 1; 1 1")), "sum to 1"),
    (replace(kl, ratios=M("1 1")), "prices need the shape"),
    (replace(kl, ratios=M("1 1; 1 -1"), prior=(F(1), F(0))), "price is negative"),
    (replace(input_kl, Q=bx.bec(0)), "numbers of signals differ"),
    (replace(input_kl, garbling=M("1; 1")), "mixing's shape"),
    (replace(infinite, weighted=True, prior=(F(2), F(-1))), "negative entry"),
    (replace(unique, joint=bx.product(Z, SHARP)), "margins are not"),
    (replace(unique, own_prices=M("1 0; 0 1")), "logarithm of 0"),
    (replace(pairwise, order="includes"), "another question"),
    (replace(pairwise, pairs=(Pair(0, 3, by_order.proof),)), "joins nothing"),
    (replace(pairwise, pairs=pairwise.pairs[:-1]), "neither a path nor"),
    *((replace(f, P=NOT_A_LAW), "sum to 1|another pair|margins") for f in GENUINE[:-1]),
]


@pytest.mark.parametrize("fact", GENUINE, ids=label)
def test_genuine_facts_survive_the_round_trip(fact):
    replayed = "\nChecked by repeating a search, with the proposer's code: Shannon's codes."
    assert bx.check(encode(fact)).summary() == fact.statement() + replayed * (fact is exclusion)


def test_a_tangent_closes_a_face_on_which_every_column_cancels():
    assert CapableByCells(SHARP, SHARP, 8, ("tangent",)).check() is True


def test_a_cut_names_each_corner_once():
    with pytest.raises(InvalidCertificate, match="each once"):
        pieces(((1, 0), (0, 1)), (0, 1, 1))


@pytest.mark.parametrize(("fact", "reason"), FORGED, ids=label)
def test_forgeries_are_refused_for_the_right_reason(fact, reason):
    with pytest.raises(InvalidCertificate, match=reason):
        fact.check()


@pytest.mark.parametrize("fact", GENUINE[:-1], ids=label)
def test_a_corrupted_witness_never_changes_the_answer(fact):
    original, truth = encode(fact), fact.established()
    for field in original.keys() - {"format", "version", "kind", "P", "Q", "weighted"}:
        for path, value in corruptions(original[field], (field,)):
            certificate = place = copy.deepcopy(original)
            for key in path[:-1]:
                place = place[key]
            place[path[-1]] = value
            with suppress(InvalidCertificate, InputError):
                found = bx.check(certificate).value
                if hasattr(truth, "lower"):
                    assert found.lower <= truth.upper and truth.lower <= found.upper
                else:
                    assert found == truth


def test_logarithms_are_within_their_stated_error():
    rng = random.Random(0)
    numbers = [1, 2, 255, 256, 511, 512, 513, *(rng.getrandbits(2**n) + 1 for n in range(1, 14))]
    for bits in (1, 48, 200, 1500):
        context = Context(prec=bits // 3 + 20)
        for number in numbers:
            truth = context.multiply(context.ln(Decimal(number)), 2**bits)
            assert abs(F(truth) - scaled_log(number, bits)) < LOG_ERROR


def test_semidefinite_means_that_no_principal_minor_is_negative():
    rng, seen = np.random.default_rng(0), set()
    subsets = [list(each) for size in range(1, 5) for each in combinations(range(4), size)]
    for _ in range(200):
        factor, bump = rng.integers(-1, 2, (4, rng.integers(1, 5))), rng.random((4, 4)) < 0.04
        matrix = factor @ factor.T - bump - bump.T
        truth = all(np.linalg.det(matrix[np.ix_(x, x)]) > -0.5 for x in subsets)
        assert is_semidefinite([row[i:] for i, row in enumerate(matrix.tolist())]) == truth
        seen.add(truth)
    assert seen == {True, False}


def test_what_closes_a_cell_is_true_throughout_it():
    """Also for pairs that are not in the order, whose trees the search would never finish."""
    rng, draw, closed = random.Random(0), np.random.default_rng(0), {"tangent": 0, "bend": 0}
    for _ in range(150):
        states = tuple(range(rng.randint(2, 3)))
        P, Q = (experiment(rng, len(states), rng.randint(2, 4)) for _ in range(2))
        face, cell = faces_of(P, Q, 48)(states), Branch.whole(states).cell
        for _ in range(7 * bool(face.columns)):
            cell = rng.choice(pieces(cell, tuple(rng.sample(states, 2))))
            corners = np.array([np.array(each) / sum(each) for each in cell])
            priors = draw.dirichlet([0.3] * len(states), 60) @ corners * (1 - 1e-9) + 1e-10
            if face.is_above_zero(cell):
                closed["tangent"] += 1
                assert (information(P, priors) - information(Q, priors)).min() > -1e-7
            if (bend := likely_bend(face, cell, list(states))) and face.bends(cell, states, bend):
                closed["bend"] += 1
                p, q = (E.to_numpy() for E in (bx.minimal(P), bx.minimal(Q)))
                own, rival = (E / (priors @ E)[:, None] @ E.T for E in (p, q))
                assert np.linalg.eigvalsh(own - rival)[:, -1].min() > 1e-6
    assert min(closed.values()) > 100

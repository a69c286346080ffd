"""Proofs from laws, instances of general spaces, and the order of products cannot be forged."""

import json
from pathlib import Path

import pytest

import blackwell_exact as bx
from tests.kernel.test_saved import changed

SAVED = Path(__file__).parents[1] / "saved" / "v1"
HONEST = {
    name: json.loads((SAVED / f"{file}.json").read_text())
    for name, file in {
        "laws": "stated-claim-laws",  # deficiency bounds the gap, for P @ K and Q
        "linear": "stated-claim-linear",
        "instance": "stated-claim-instance",
        "entries": "stated-claim-entries",
        "grid": "stated-claim-grid",
        "factors": "factors-relation",
        "merged": "factors-merged",
    }.items()
}
PROOF = "argument", "derivations", 0
GAP = "risk(P, D) - risk(Q, D) <= deficiency(P @ K, Q)"


def edited(name, *path_and_value):
    *path, value = path_and_value
    return changed(HONEST[name], path, lambda box, key: box.__setitem__(key, value))


def leaf(change):
    (weights,) = HONEST["linear"]["argument"]["derivations"][0]["tree"]
    return edited("linear", *PROOF, "tree", [change(weights)])


def half(side, *path_and_value):
    """One direction of the relation, as a certificate of its own."""
    whole = edited("factors", side, *path_and_value)
    return {"format": whole["format"], "version": 1, **whole[side]}


LAWS, INSTANCE = HONEST["laws"]["argument"], HONEST["instance"]["argument"]
FORGED = [
    (edited("laws", "wording", "binders", 3, "D in all_problems()"), "do not suit"),
    (edited("laws", "wording", "binders", 2, "K in all_garblings(Q)"), "one size"),
    (edited("laws", "wording", "check", [GAP.replace("<=", "<")]), "do not contradict"),
    (edited("laws", "wording", "check", [GAP, "risk(P) < 0"]), "has 2 goals"),
    (edited("laws", "wording", "check", [GAP.replace("P, D", "P, D, rules=[]")]), "no law covers"),
    (edited("laws", "wording", "let", [["deficiency", "1"]]), "a word and of something else"),
    (edited("laws", "wording", "quantifier", "exists"), "do not contradict"),
    (edited("laws", "verdict", "refuted"), "it holds"),
    (edited("laws", *PROOF, "uses", 0, "law", "all is well"), "there is no law"),
    (edited("laws", *PROOF, "uses", 0, "terms", ["P"]), "do not suit"),
    (edited("laws", *PROOF, "tree", [0]), "does not hold"),
    (edited("laws", *PROOF, "tree", []), "leaves a branch open"),
    (edited("grid", "argument", LAWS), "no space of every finite size"),
    (edited("linear", "wording", "check", ["7/10*S[0, 1] + 3/10*S[1, 1] <= 1/2"]), "do not contra"),
    (edited("linear", "argument", "by_entries", False), "no law covers the entry"),
    (leaf(lambda weights: [*weights, [1, "0"]]), "not positive"),
    (leaf(lambda weights: [[place - 99, weight] for place, weight in weights]), "does not hold"),
    (leaf(lambda weights: weights[1:]), "do not contradict"),
    (
        edited("instance", "wording", "binders", 1, "D in all_problems(unit_losses=True)"),
        "its space",
    ),
    (edited("instance", "wording", "binders", 0, "P in all_experiments(signals=3)"), "its space"),
    (edited("instance", "argument", "values", 0, "Experiment([[1]], ['a'])"), "its space"),
    (edited("instance", "argument", "values", 0, "[[2]]"), "its space"),
    (edited("instance", "argument", "values", 0, "blank(2)"), "its space"),
    (edited("instance", "argument", "values", 2, [["7"]]), "value of n is not"),
    (edited("instance", "argument", "values", 2, "1"), "do not fit"),
    (edited("instance", "wording", "check", ["risk(P, D) >= -9"]), "not settled"),
    (edited("grid", "argument", INSTANCE), "do not fit"),
    (edited("entries", "wording", "binders", ["p in all_priors()"]), "size of p is not given"),
    (edited("entries", "wording", "let", [["p_0", "1"]]), "no names of their own"),
    (half("forward", "Q", 0, "experiment", [["1"]]), "same states"),
    (half("forward", "P", 0, "draws", 199), "do not match the draws"),
    (half("forward", "Q", 0, "draws", 201), "do not match the draws"),
    (half("forward", "links", 0, "source", -1), "names no factor"),
    (half("forward", "links", 0, "fact", None), "does not show"),
    (half("forward", "Q", 0, "experiment", [["1", "0"], ["0", "1"]]), "does not show"),
    (half("backward", "Q", 0, "draws", -5), "cannot be -5 draws"),
    (half("backward", "Q", 0, "draws", 1), "do not overlap more"),
    (half("backward", "states", [0, -1]), "two of the states"),
    (edited("merged", "P", 0, "draws", 3), "not about the merged"),
]


@pytest.mark.parametrize(("certificate", "reason"), FORGED)
def test_it_is_refused(certificate, reason):
    with pytest.raises(bx.InvalidCertificate, match=reason):
        bx.check(certificate)


def test_it_prints_the_sentence_and_the_laws():
    printed = bx.check(HONEST["laws"]).summary()
    assert f"check {GAP}" in printed and "It holds for every finite size" in printed
    assert "deficiency bounds the gap in risk (Le Cam 1964)" in printed

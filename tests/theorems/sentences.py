"""Random general sentences, put both to the laws and to a search for counterexamples.

    python -m tests.theorems.sentences 2000

prints the tally, each sentence that stays open, and any that is both proved and refuted.
"""

import sys
from collections import Counter
from random import Random

import blackwell_exact as bx
from blackwell_exact.budget import Budget
from blackwell_exact.claims.prove import _claim
from blackwell_exact.language.run import judging
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.language.theorems import declared
from blackwell_exact.language.translation import Translator
from blackwell_exact.theorems.counterexamples import Search

# In a template, each {letter} is filled at random from its own list.
GRAMMARS = {
    "experiments": {
        "e": ["P", "Q", "R"],
        "E": [*["{e}"] * 8, "P @ K", "P @ K", "product({e}, {e})", "product({e}, {e})",
              "copies({e}, {n})", "mixture([{e}, {e}], [1/3, 2/3])", "blank(len(P))"],
        "n": ["1", "2", "2", "3"],
        "N": ["risk({E})", "risk({E}, D)", "risk({E}, U)", "risk({E}, prior=p)",
              "deficiency({E}, {E})", "deficiency({E}, {E})", "deficiency({E}, {E}, p)",
              "distance({E}, {E})", "value_of_information({E}, D)", "mutual_information({E}, p)"],
        "A": [*["dominates({E}, {E})"] * 5, "equivalent({E}, {E})", "strictly_dominates({E}, {E})",
              "not dominates({E}, {E})", "max_case_dominates({E}, {E})",
              "risk({E}, D) {c} risk({E}, D)", "risk({E}) {c} risk({E})",
              "mutual_information({E}, p) {c} mutual_information({E}, p)",
              "deficiency({E}, {E}) {c} deficiency({E}, {E})", "deficiency({E}, {E}) {c} {k}",
              "risk({E}, U) - risk({E}, U) <= deficiency({E}, {E})", "{N} {c} {N}",
              "{N} <= {N} + {N}"],
    },
    "variables": {
        "v": ["X", "Y", "Z", "W"],
        "V": ["{v}", "{v}", "{v}", "({v}, {v})"],
        "N": ["entropy({V})", "entropy({V}, given={V})", "mutual_information({V}, {V})",
              "mutual_information({V}, {V})", "mutual_information({V}, {V}, given={V})"],
        "A": ["markov({V}, {V}, {V})", "independent({V}, {V})", "function_of({V}, {V})",
              "independent({V}, {V}, given={V})", "{N} {c} {N}", "{N} <= {N}", "{N} <= {N} + {N}",
              "dominates(about(Y, {V}), about(Y, {V}))", "dominates(about(Y, {V}), about(Y, {V}))",
              "risk(about(Y, {V}), prior=prior_of(Y)) <= risk(about(Y, {V}), prior=prior_of(Y))"],
    },
    "networks": {
        "v": ["r", "r", "s", "A.bottom"],
        "S": ["affine", "affine", "linear", "identity", "functions"],
        "N": ["penalty({v}, A, {S})", "penalty({v}, A, {S})", "self_penalty(A, {S})",
              "information_gap({v}, A)", "stitch_slack({v}, A, {S})", "head_slack(A)"],
        "A": ["reproduces({v}, {v}, {S})", "reproduces({v}, A, {S})", "{N} {c} {N}", "{N} {c} 0",
              "{N} <= 0", "dominates(about(A.label, {v}), about(A.label, {v}))"],
    },
}  # fmt: skip
SHARED = {"c": ["<=", "<=", ">=", "<", "=="], "k": ["0", "1/2", "1/4"]}
SPACES = {
    **dict.fromkeys("PQR", "all_experiments()"),
    "K": "all_garblings(P)",
    "D": "all_problems()",
    "U": "all_problems(unit_losses=True)",
    "p": "all_priors()",
    **dict.fromkeys("XYZW", "all_variables()"),
    "A": "all_networks()",
    **dict.fromkeys("rs", "all_representations(A)"),
}


def sentence(seed):
    random = Random(seed)
    grammar = SHARED | GRAMMARS[random.choice([*GRAMMARS, "experiments"])]

    class Filler(dict):
        def __missing__(self, letter):
            return random.choice(grammar[letter]).format_map(self)

    check, *assume = [Filler()["A"] for _ in range(random.choice([1, 2, 2, 3, 3]))]
    words = set(
        "".join(x if x.isalnum() or x == "_" else " " for x in " ".join([check, *assume])).split()
    )
    words |= {"A"} if words & {"r", "s"} else set()
    return check, [f"{x} in {space}" for x, space in SPACES.items() if x in words], assume


def has_counterexample(check, spaces, assume, work):
    """By the evaluator alone, with no use of the translation into terms."""
    with judging(None):
        claim = Sentence(_claim(check, "for_all", spaces, assume, {}), Scope(None, {}))
        search = Search(declared(Translator(claim, {})), (), {}, [], 0, Budget())
        return bool(search.in_order(work) or search.at_random(work))


def judged(seed, work):
    """'proved', 'refuted', 'open', 'vacuous', or 'both' if a proved sentence is also refuted."""
    check, spaces, assume = sentence(seed)
    try:
        found = bx.prove(check, for_all=spaces, assume=assume)
    except bx.InputError:
        is_met = has_counterexample("False", spaces, assume, work)
        return "both" if is_met else "vacuous"
    if found.certificate:
        assert bx.check(found.certificate).value is bool(found)
    if found.verdict == "proved" and has_counterexample(check, spaces, assume, work):
        return "both"
    return found.verdict


if __name__ == "__main__":
    tally = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        tally[verdict := judged(seed, 20_000)] += 1
        if verdict in ("open", "both"):
            check, _, assume = sentence(seed)
            print(seed, verdict, f"{'; '.join(assume)} => {check}", flush=True)
    print(dict(tally))

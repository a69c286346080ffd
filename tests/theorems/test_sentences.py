"""Sentences about every finite size: what is proved, what is refuted, and what must be neither."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.kernel.rules.laws import LAWS
from tests.theorems.sentences import SPACES, judged

ROOT = Path(__file__).parents[2]
QUICK = {"limit": 3000}


def judge(check, spaces, quantifier="for_all", **keys):
    """A letter among the `spaces` stands for its usual one."""
    binders = [f"{x} in {SPACES[x]}" if x in SPACES else x for x in spaces]
    claim = {"id": "it", quantifier: binders, "check": check, **keys}
    (outcome,) = audit_text(json.dumps({"claims": [claim]}))
    if outcome.certificate:
        assert bx.check(json.loads(json.dumps(outcome.certificate))).value is (
            outcome.verdict == "proved"
        )
    return outcome


def test_the_cases_come_out_as_expected_and_pass_on_the_standard_library(tmp_path):
    audit = bx.audit(ROOT / "cases" / "theorems.yaml", jobs=1)
    assert audit, audit
    for outcome in audit:
        assert not outcome.grid
        (tmp_path / f"{outcome.id}.json").write_text(json.dumps(outcome.certificate))
        if outcome.verdict == "refuted":
            assert "a smallest counterexample" in outcome.scope, outcome.id
            assert audit_text(outcome.counterexample)
    command = [sys.executable, "-S", "-m", "blackwell_exact.kernel", *tmp_path.iterdir()]
    assert subprocess.check_output(command, text=True, cwd=ROOT).count(" VALID") == len(audit)


def test_nothing_is_both_proved_and_refuted():
    tally = Counter(judged(seed, 1500) for seed in range(24))
    assert not tally["both"] and tally["proved"] >= 5 and tally["refuted"] >= 5


MIXED = "mixture([P, Q], [t, 1 - t])"
TWO = "P in all_experiments(states=2)"
SIDE = ["dominates(about(Y, X), about(Y, Z))", "independent((X, Z), W, given=Y)"]
PROVED = [
    ("risk(P) <= risk(P @ K)", ["P in all_experiments(2, 2)", "K in all_garblings(P, 2)"], {}),
    (f"dominates(P, {MIXED})", [*"PQ", "0 <= t <= 1"], {"assume": "dominates(P, Q)"}),
    (f"risk({MIXED}) == t*risk(P) + (1 - t)*risk(Q)", [*"PQ", "0 < t < 1"], {}),
    ("risk(P) <= 1/10 and dominates(P, bsc(1/4))", [TWO], {"assume": "dominates(P, bsc(1/10))"}),
    ("dominates(perfect(2), Q)", [TWO, "Q"], {}),
    ("dominates(copies(P, n + 1), copies(P, n))", ["P", "n in range(3)"], {}),
    ("all(dominates(product(P, Q), E) for E in [P, Q])", "PQ", {}),
    ("dominates(P, L @ M)", [*"PK", "M in all_garblings(L)"], {"let": {"L": "P @ K"}}),
    ("implies(risk(P @ K) < 1/4, risk(P) < 1/4)", "PK", {}),
    ("dominates(P, Q)", "PQ", {"assume": "all(risk(P, D) <= risk(Q, D) for D in all_problems())"}),
    ("any(dominates(E, P) for E in all_experiments())", "P", {}),
    ("abs(risk(P, U) - risk(Q, U)) <= distance(P, Q)", "PQU", {}),
    ("risk(P, loss='log', prior=p) <= risk(P @ K, loss='log', prior=p)", "PKp", {}),
    ("hockey_stick(P @ K, exp(1)) <= hockey_stick(P, exp(1/2))", [TWO, "K"], {}),
    ("mutual_information(P, p) <= entropy(p)", "Pp", {}),
    ("risk(about(Y, X), prior=prior_of(Y)) == 0", "XY", {"assume": "function_of(Y, X)"}),
    ("dominates(about(Y, (X, W)), about(Y, (Z, W)))", "XYZW", {"assume": SIDE}),
    ("gap(P @ K, P) >= 0", "PK", {"let": {"gap": "lambda E, P: risk(E) - risk(P)"}}),
    ("capacity(P @ K) <= min(capacity(P), capacity(K))", "PK", {}),
    ("more_capable(P, Q @ L)", [*"PQ", "L in all_garblings(Q)"], {"assume": "less_noisy(P, Q)"}),
    ("equivalent(copies(P, 2), product(P, P))", "P", {}),
    ("risk(P, loss=[[0, 5], [1, 0]]) <= risk(P @ K, loss=[[0, 5], [1, 0]])", [TWO, "K"], {}),
    ("dominates(about(Y, X), about(Y, Z))", "XYZ", {"assume": "function_of(Z, X)"}),
    ("markov(Z, Y, X) or not markov(X, Y, Z)", "XYZ", {}),
]


@pytest.mark.parametrize(("check", "spaces", "keys"), PROVED)
def test_proved(check, spaces, keys):
    outcome = judge(check, spaces, **keys)
    assert outcome.verdict == "proved" and outcome.explanation[-1].endswith("]"), (
        outcome.explanation
    )


REFUTED = [
    ("dominates(P, Q)", "PQp", {"assume": "deficiency(P, Q, p) == 0"}),
    ("dominates(copies(P, 2), copies(P, n))", ["P", "n in range(1, 4)"], {}),
    ("dominates(Q, P)", "PQ", {"assume": "mutual_information(P) < mutual_information(Q)"}),
    ("entropy(X) <= log2(3)", "X", {}),
    ("dominates(P, Q)", "PQ", {"assume": "includes(P, Q)"}),
    ("entropy(X) * 10**400 <= 1", "X", {}),
    ("1 < 0", "X", {}),
    ("entropy(X + Y) <= entropy(X)", "XY", {}),
    ("independent(X, (Y, Z))", "XYZ", {"assume": "independent(X, Y) and independent(X, Z)"}),
    ("stitch_slack(r, A, functions) == 0", "Ar", {}),
    ("reproduces(r, s, identity)", "Ars", {"assume": "reproduces(r, s, permutations)"}),
    (f"dominates({MIXED}, P)", [*"PQ", "0 <= t <= 1"], {"assume": "dominates(P, Q)"}),
    ("risk(P, rules=[[[0, 1], [1, 0]]]) <= 1/2", ["P in all_experiments(2, 2)"], {}),
]


@pytest.mark.parametrize(("check", "spaces", "keys"), REFUTED)
def test_refuted_by_an_instance_that_stands_alone(check, spaces, keys):
    outcome = judge(check, spaces, **keys)
    assert outcome.verdict == "refuted" and audit_text(outcome.counterexample), outcome.explanation


def test_exists():
    assert judge("incomparable(P, Q)", "PQ", "exists").scope == "this instance, a smallest example"
    none = judge("risk(P @ K) < risk(P)", "PK", "exists")
    assert (none.verdict, none.scope) == ("refuted", "every finite size")


MEANINGLESS = [
    ("dominates(perfect(2), P)", "P", {}, "give the space its states="),
    ("risk(about(Y, X)) <= 1", "XY", {}, "needs a prior"),
    ("risk(P, p) <= 1", "Pp", {}, "no meaning"),
    ("dominates(P, Q @ K)", "PQK", {"assume": "dominates(P, Q)"}, "no meaning"),
    (f"dominates(perfect(len(P)), {MIXED})", [*"PQ", "0 <= t <= 2"], {}, "only where t <= 1"),
    ("penalty(A, A, affine) <= 0", ["A", "affine in all_variables()"], {}, "class of maps"),
    (
        "dominates(Q, P)",
        "PQ",
        {"assume": ["dominates(P, Q)", "risk(P) > risk(Q)"]},
        "nothing meets",
    ),
    ("entropy(X) < 0", "XY", {"assume": "mutual_information(X, Y) > entropy(X)"}, "nothing meets"),
    ("P[0, 0] > 2", ["P in all_experiments(2, 2)"], {"assume": "P[0, 0] > 1"}, "nothing meets"),
    ("risk(P) <= 1", ["P in all_experiments(size=2)"], {}, r"all_experiments(states, signals)"),
    ("risk(P) <= 1", ["P in all_experiments(states=0)"], {}, "from 1 up"),
    ("risk(P) <= 1", ["P", "L in all_garblings(3)"], {}, "needs an earlier source"),
    ("risk(P) <= 1", ["P", "L in garblings(P)"], {}, "cannot depend"),
    ("risk(P) <= 1", ["P", "n in range(0)"], {}, "nothing meets"),
    ("risk(P) <= 1 + t", ["P", "t in [0, 1]"], {}, "an interval or a list"),
    ("risk(P) <= 1", [TWO, "Q in all_experiments(3)", "R"], {}, "differ in their states"),
]


@pytest.mark.parametrize(("check", "spaces", "keys", "reason"), MEANINGLESS)
def test_an_error_says_why(check, spaces, keys, reason):
    outcome = judge(check, spaces, search=QUICK, **keys)
    assert outcome.verdict == "error" and reason in "\n".join(outcome.explanation)


NAMED = {
    "B": "Experiment(z_channel(1/2), ['a', 'b'])",
    "C": "Experiment([[1/2, 1/2], [1, 0]], ['b', 'a'])",
}
FALSE = [
    # By name B and C are one experiment, and by position they are not.
    ("dominates(P, C)", [TWO], {"let": NAMED, "assume": "dominates(P, B)"}),
    (
        "any(all(equivalent(E, F) for F in all_experiments()) for E in all_experiments())",
        "P",
        {},
    ),
    (
        "risk(P, U) <= risk(Q, U)",
        "PQU",
        {"assume": "any(risk(P, D) <= risk(Q, D) for D in all_problems())"},
    ),
    (
        "any(risk(P, D) > 1 for D in all_problems(unit_losses=True))",
        "PD",
        {"assume": "risk(P, D) > 1"},
    ),
    ("any(equivalent(E, P) for E in all_experiments(signals=2))", "P", {}),
    ("all(not c for c in [any(risk(P, D) > 0 for D in all_problems())])", "P", {}),
    ("gap(P, P @ K) >= 0", "PK", {"let": {"gap": "lambda E, P: risk(E) - risk(P)"}}),
    ("iff(dominates(bsc(1/4), P), P[0, 0] == P[0, 0])", ["P in all_experiments(2, 2)"], {}),
    ("all(dominates(P, Q) for P in [Q, blank(len(Q))])", "PQ", {"assume": "dominates(P, Q)"}),
]


@pytest.mark.parametrize(("check", "spaces", "keys"), FALSE)
def test_a_false_sentence_that_looks_like_a_law_is_not_proved(check, spaces, keys):
    assert judge(check, spaces, search=QUICK, **keys).verdict in ("refuted", "open")


def test_zhang_and_yeung_stay_open_and_it_says_what_was_tried():
    I = "mutual_information"
    check = f"2*{I}(Z, W) <= {I}(X, Y) + {I}(X, (Z, W)) + 3*{I}(Z, W, given=X) + {I}(Z, W, given=Y)"
    outcome = judge(check, "XYZW", search={"limit": 10_000})
    first, second = outcome.explanation
    assert outcome.verdict == "open" and first.startswith("Shannon's inequalities did not give")
    assert second.startswith("No counterexample was found among")


def test_a_long_markov_chain():
    names = [f"X{i}" for i in range(10)]
    spaces, chain = [f"{x} in all_variables()" for x in names], f"markov({', '.join(names)})"
    check = "mutual_information(X0, X9) <= mutual_information(X3, X5)"
    assert judge(check, spaces, assume=chain).verdict == "proved"
    assert judge(check.replace("<=", ">="), spaces, assume=chain).verdict == "refuted"


def test_the_proof_names_its_steps_and_its_laws():
    found = bx.prove(
        "risk(P, D) <= risk(Q @ K, D)",
        for_all=[
            "P in all_experiments()",
            "Q in all_experiments()",
            "K in all_garblings(Q)",
            "D in all_problems()",
        ],
        assume="dominates(P, Q)",
    )
    assert found.explanation[-1].split(". ")[1].startswith("risk(P, D) <= risk(Q @ K, D)   [from")
    assert any("since garbling loses" in line for line in found.explanation)
    (derivation,) = found.certificate["argument"]["derivations"]
    assert (
        {"garbling loses", "dominance orders risk"}
        <= {use["law"] for use in derivation["uses"]}
        <= set(LAWS)
    )


def test_a_space_of_every_size_cannot_be_listed():
    (outcome,) = audit_text(
        "claims: [{id: a, check: 'all(risk(P) < 1 for P in all_experiments())'}]"
    )
    assert outcome.verdict == "open" and "under for_all" in "".join(outcome.explanation)


def test_a_find_is_not_called_smallest_where_other_values_could_give_a_smaller_one():
    spaces = ["X in all_variables()", "Z in all_variables()"]
    found = bx.prove("entropy(X + Z) >= entropy(X)", for_all=spaces)
    assert found.scope == "this instance, a counterexample"
    assert found.counterexample.count("points(0, 1, ") == 2  # though two points are enough:
    X, Z = bx.points(0, 1), bx.points(1, 0)
    assert bx.entropy(X + Z) < bx.entropy(X)

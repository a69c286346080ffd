"""A certificate proves its own wording, and no edit makes it prove another."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.language.run import judging
from blackwell_exact.results import ask
from tests.claims.judging import judge
from tests.kernel.test_saved import changed

ROOT = Path(bx.__file__).parents[1]
PLANE = ["0 <= p <= 1/2", "0 <= e <= 1"]
CLAIMS = {
    "instance": {"check": "dominates(bec(1/2), bsc(1/4))"},
    "branch": {"check": "(1 if dominates(P, Q) else 0) == 0"},
    "filter": {"check": "len([n for n in range(9) if dominates(bsc(1/4), bsc(n/8))]) == 5"},
    "attribute": {"check": "optimal_rule(P).actions == [0, 1] and testing_curve(P).area == 3/4"},
    "witness": {"check": "separates(dominates(P, Q).problem, P, Q)"},
    "bounds": {"check": "deficiency_bounds(P, Q, width=1/10).upper < 1/3"},
    "grid": {"for_all": "R in experiments(2, 2, 2)", "check": "dominates(perfect(2), R)"},
    "find": {"exists": "R in nondegenerate(experiments(2, 2, 4))", "check": "risk(R) == 1/8"},
    "item": {"exists": "n in range(4)", "check": "n == 2"},
    "line": {"for_all": "0 <= e <= 1/2", "check": "dominates(bec(2*e), bsc(e))"},
    "plane": {"for_all": PLANE, "check": "iff(dominates(bec(e), bsc(p)), e <= 2*p)"},
    "point": {"for_all": PLANE, "check": "dominates(bec(e), bsc(p))"},
    "mixed": {"for_all": ["n in range(1, 3)", "0 <= e <= 1"], "check": "e <= n"},
}
HONEST = {name: judge(**claim).certificate for name, claim in CLAIMS.items()}


def edited(name, *path_and_value):
    *path, value = path_and_value
    return changed(HONEST[name], path, lambda box, key: box.__setitem__(key, value))


def saying(name, text, part="check"):
    return edited(name, "wording", part, [text] if isinstance(text, str) else text)


def argument(name):
    return copy.deepcopy(HONEST[name]["argument"])


@pytest.mark.parametrize("name", CLAIMS)
def test_it_prints_the_users_own_words(name):
    confirmation = bx.check(json.loads(json.dumps(HONEST[name])))
    assert f"check {CLAIMS[name]['check']}" in confirmation.summary()
    assert confirmation.value is (name != "point")


LOOSE = {"kind": "deficiency-bounds", "lower": "0", "upper": "1"}
RISK = bx.optimal_rule(bx.bsc("1/4")).certificate
BARE_RISK = {key: value for key, value in RISK.items() if key not in ("format", "version")}
TRUTH_SET = bx.truth_set("e < 1/2", "0 <= e <= 1").certificate
FORGED = [
    (saying("instance", "dominates(bec(3/4), bsc(1/4))"), "no witness for a dominates"),
    (saying("instance", "3 == 4"), "it fails"),
    (saying("instance", "risk("), "cannot be evaluated"),
    (saying("instance", "1 == 2", "assume"), "nothing meets its assumption"),
    (saying("instance", []), "needs a check"),
    (saying("instance", "procrustes([1, 2, 4], [1, 3, 4]) >= 0"), "rests on FLINT"),
    (saying("instance", "dominates(table('P.csv'), blank(2))"), "does not hold table"),
    (edited("instance", "verdict", "refuted"), "it holds"),
    (edited("instance", "answers", []), "no witness"),
    (
        edited("instance", "answers", [*HONEST["instance"]["answers"], {"fact": BARE_RISK}]),
        "no word",
    ),
    (edited("instance", "wording", "let", [["x", "1"], ["x", "2"]]), "defined twice"),
    (edited("instance", "argument", argument("grid")), "takes an argument"),
    (edited("branch", "answers", []), "no witness"),
    (edited("filter", "answers", HONEST["filter"]["answers"][1:]), "no witness"),
    (saying("attribute", "optimal_rule(P).actions == [1, 1]"), "it fails"),
    (saying("attribute", "testing_curve(P).area == 1/2"), "it fails"),
    (edited("witness", "answers", HONEST["witness"]["answers"][:1]), "no witness"),
    (
        edited("bounds", "answers", 0, "fact", HONEST["bounds"]["answers"][0]["fact"] | LOOSE),
        "wider",
    ),
    (saying("grid", "R in experiments(2, 2, 3)", "binders"), "no witness"),
    (saying("grid", "R in []", "binders"), "nothing meets"),
    (edited("grid", "argument", None), "takes an argument"),
    (edited("grid", "argument", argument("line")), "real parameters alone"),
    (edited("find", "argument", "member", [[["1", "0"], ["1/5", "4/5"]]]), "not in its space"),
    (edited("find", "argument", "member", [[["1", "0"], ["1", "0"]]]), "not in its space"),
    (edited("find", "argument", "member", []), "does not fit"),
    (edited("find", "wording", "quantifier", "for_all"), "not settled"),
    (edited("item", "argument", "member", [[["-2"]]]), "not in its space"),
    (edited("item", "argument", "within", argument("line")), "only real parameters"),
    (saying("line", "0 <= e <= 2/3", "binders"), "no single answer"),
    (edited("line", "argument", "pieces", 2, None), "not settled"),
    (edited("line", "argument", argument("grid")), "no finite space"),
    (saying("line", PLANE, "binders"), "one parameter"),
    (
        saying("plane", "iff(dominates(bec(e), bsc(p)), e > 2*p)") | {"verdict": "refuted"},
        "against",
    ),
    (edited("plane", "argument", "pieces", argument("plane")["pieces"][1:]), "cover"),
    (edited("point", "argument", "coordinates", [["0"]]), "does not fit"),
    (edited("point", "argument", "coordinates", [["7"], ["7"]]), "not settled"),
    (edited("mixed", "argument", "cases", argument("mixed")["cases"][:1]), "only real parameters"),
    ({"format": RISK["format"], "version": 1, **argument("grid")}, "apart from its claim"),
    (TRUTH_SET | {"wording": HONEST["mixed"]["wording"]}, "has no finite space"),
]


@pytest.mark.parametrize(("certificate", "reason"), FORGED)
def test_an_edited_certificate_is_refused(certificate, reason):
    with pytest.raises(bx.InvalidCertificate, match=reason):
        bx.check(certificate)


def test_a_search_cannot_answer_another_question():
    P, Q = bx.bsc("1/4"), bx.bsc("1/8")
    with judging(None), pytest.raises(bx.InvalidCertificate, match="another question"):
        ask(("dominates", P, Q), lambda: bx.dominates(Q, P).fact)


def test_a_table_is_held_and_compared_with_its_file(tmp_path):
    (tmp_path / "P.csv").write_text("1,0\n1/2,1/2\n")
    certificate = judge('risk(table("P.csv")) == 1/4', tmp_path).certificate
    (tmp_path / "P.csv").write_text("0,1\n1/2,1/2\n")
    confirmation = bx.check(certificate)
    assert "table('P.csv') was read as [1 0; 1/2 1/2]" in confirmation.summary()
    with pytest.raises(bx.InvalidCertificate, match="reads differently"):
        confirmation.fact.confirm((tmp_path, (tmp_path,)))
    with pytest.raises(bx.InvalidCertificate, match="not held as it is read"):
        bx.check(changed(certificate, ["readings", 0, "digests"], lambda x, at: x[at].append("0")))


def test_words_cannot_pose_as_the_checkers_and_long_ones_keep_a_fingerprint():
    lines = bx.check(judge("1 == 1", says="a\nIt holds for every P").certificate).summary()
    assert "\nIt holds" not in lines
    long = [f"{'0 + ' * 60}len('{'a' * 3000}{end}') > 0" for end in "bc"]
    assert len({bx.check(judge(text).certificate).summary() for text in long}) == 2


def test_every_bundled_case_checks_with_nothing_installed(tmp_path):
    result = bx.audit(ROOT / "cases", jobs=1)
    for outcome, name in zip(result, result.certificate_names()):
        if outcome.certificate:
            (tmp_path / name).write_text(json.dumps(outcome.certificate))
    command = [sys.executable, "-S", "-m", "blackwell_exact.kernel", *tmp_path.iterdir()]
    printed = subprocess.check_output(command, text=True, cwd=ROOT)
    assert printed.count("  VALID\n") == len(command) - 4 > 100

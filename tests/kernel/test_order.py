import json
import subprocess
import sys
from copy import copy
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.kernel import products
from blackwell_exact.kernel.rules.curves import CurveAbove, CurveGap
from blackwell_exact.kernel.writing import encode
from tests.core.oracle import z3_deficiency, z3_dominates
from tests.kernel.test_saved import changed, places

P, Q, R = bx.bec("1/2"), bx.bsc("1/10"), bx.bsc("1/3")
GOOD = {
    "garbling": bx.dominates(P, R).certificate,
    "separation": bx.dominates(P, Q).certificate,
    "relation": bx.compare(P, R).certificate,
    "deficiency": bx.deficiency(P, Q).certificate,
    "weighted": bx.deficiency(P, Q, ["1/3", "2/3"]).certificate,
    "deficiency-bounds": bx.deficiency_bounds(P, Q).certificate,
    "bayes-risk": bx.optimal_rule(P).certificate,
    "curve-above": encode(CurveAbove(P, R)),
    "curve-gap": encode(CurveGap(P, Q, Fraction(3, 20))),
}


def is_true(c):
    """Whether a certificate's statement holds, judged without its witness or the checker."""
    if c["kind"] == "relation":
        P, Q = (bx.Experiment(c["forward"][name]) for name in "PQ")
        names = ["incomparable", "dominated", "dominates", "equivalent"]
        return c["relation"] == names[2 * z3_dominates(P, Q) + z3_dominates(Q, P)]
    P = bx.Experiment(c["P"])
    if c["kind"] == "bayes-risk":
        weighted = [
            [Fraction(w) * Fraction(x) for x in row] for w, row in zip(c["prior"], c["loss"])
        ]
        costs = P.to_numpy(exact=True).T @ weighted
        return costs.min(axis=1).sum() == Fraction(c["risk"])
    Q = bx.Experiment(c["Q"])
    if c["kind"] in ("garbling", "curve-above", "separation"):
        return z3_dominates(P, Q) == (c["kind"] != "separation")
    value = z3_deficiency(P, Q, c["prior"] if c.get("weighted") else None)
    lower, upper = (Fraction(c.get(name, c.get("deficiency"))) for name in ("lower", "upper"))
    return lower <= value <= upper


def corrupt(box, key):
    value = box[key]
    if isinstance(value, bool):
        box[key] = not value
    elif isinstance(value, list):
        box[key] = value[::-1]
    else:
        box[key] = "1/7" if value != "dominates" else "equivalent"


@pytest.mark.parametrize("name", GOOD)
def test_whatever_survives_corruption_is_still_true(name):
    good, refused = GOOD[name], 0
    assert bx.check(good) and is_true(good)
    for path in places(good):
        bad = changed(good, path, corrupt)
        try:
            bx.check(bad)
        except bx.InvalidCertificate:
            refused += 1
        else:
            assert is_true(bad), path
    assert refused > 10


HALVES, THREE = [["1/2", "1/2"]] * 2, [["1"]] * 3


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        # Each of these would pass, and most would prove something false, without its one condition.
        (
            "garbling",
            {"P": Q, "Q": bx.perfect(2), "garbling": [["9/8", "-1/8"], ["-1/8", "9/8"]]},
            "negative",
        ),
        ("separation", {"P": [["1", "1"], ["1", "1"]]}, "row 1 of P does not sum to 1"),
        ("separation", {"Q": [["0"], ["0"]]}, "row 1 of Q does not sum to 1"),
        ("separation", {"Q": [["1"]]}, "P has 2 states but Q has 1"),
        ("separation", {"P": Q, "Q": R, "prior": ["-1/2", "3/2"]}, "prior has a negative"),
        ("separation", {"prior": ["1/4", "1/4", "1/2"]}, "3 entries for 2 states"),
        ("separation", {"loss": [["0", "1"], ["1", "0"], ["0", "0"]]}, "3 rows for 2 states"),
        ("separation", {"Q": P}, "does not win"),
        ("garbling", {"garbling": HALVES}, "shape"),
        ("garbling", {"Q": Q}, "is not Q"),
        (
            "relation",
            {
                "backward": {
                    k: v for k, v in GOOD["separation"].items() if k not in ("format", "version")
                }
            },
            "different",
        ),
        ("relation", {"relation": "equivalent"}, "the relation is dominates"),
        ("relation", {"relation": "better"}, "is not one of"),
        ("relation", {"forward": {"kind": "bayes-risk"}}, "does not belong"),
        (
            "deficiency-bounds",
            {"loss": [["0", "9"], ["9", "0"]], "lower": "1", "upper": "1"},
            "outside",
        ),
        ("deficiency-bounds", {"lower": "1/5", "upper": "1"}, "only 3/20"),
        ("deficiency-bounds", {"lower": "0", "upper": "1/10"}, "error is 3/20"),
        ("deficiency", {"garbling": [*HALVES, HALVES[0]], "deficiency": "2/5"}, "gap is 3/20"),
        ("deficiency", {"loss": [["0"], ["0"]], "deficiency": "0"}, "error is 3/20"),
        ("bayes-risk", {"risk": "0"}, "the risk is 1/4"),
        ("curve-above", {"Q": Q}, "rises above"),
        ("curve-above", {"P": THREE, "Q": THREE}, "two states"),
        ("curve-gap", {"deficiency": "0"}, "widest gap"),
        ("curve-gap", {"deficiency": "0.15"}, "not a rational"),
        ("garbling", {"format": "other"}, "not a certificate"),
        ("garbling", {"version": 2}, "unknown version 2"),
        ("garbling", {"kind": "proof"}, "unknown kind"),
        ("garbling", {"note": "trust me"}, "unknown or missing"),
        ("deficiency", {"weighted": "no"}, "expected bool"),
        ("garbling", {"P": []}, "non-empty"),
        ("garbling", {"P": [["1/2", "0", "1/2"], ["0", "1/2", "1/2", "0"]]}, "differ in length"),
        ("garbling", {"P": [["-1/-2", "0", "1/2"], ["0", "1/2", "1/2"]]}, "not a rational"),
    ],
)
def test_each_condition_refuses(name, fields, message):
    fields = {
        k: [list(map(str, r)) for r in v] if isinstance(v, bx.Experiment) else v
        for k, v in fields.items()
    }
    with pytest.raises(bx.InvalidCertificate, match=message):
        bx.check(GOOD[name] | fields)


def test_long_numbers_survive_saving(tmp_path):
    tiny = Fraction(1, 7**6000)
    found = bx.deficiency(bx.bsc(2 * tiny), bx.bsc(tiny))
    found.save(tmp_path / "long.json")
    assert bx.check(tmp_path / "long.json").value == tiny


def test_a_statement_tells_large_matrices_apart():
    mine, other = bx.erasure(9, "1/2"), bx.erasure(9, "1/3")
    statement = str(bx.check(bx.dominates(mine, bx.blank(9)).certificate))
    assert mine.inline() in statement and other.inline() not in statement


def test_an_unfinished_check_is_not_valid(blackwell, tmp_path):
    bx.dominates(bx.copies(Q, 300), bx.copies(R, 300)).save(tmp_path / "c.json")
    done = blackwell("check", "c.json", "--time-limit", "0.000001")
    assert done.returncode == 3 and "UNFINISHED" in done.stdout


def test_a_repeated_key_is_refused(tmp_path):
    text = json.dumps(GOOD["bayes-risk"]).replace("{", '{"risk": "0", ', 1)
    (tmp_path / "twice.json").write_text(text)
    with pytest.raises(bx.InvalidCertificate, match="twice"):
        bx.check(tmp_path / "twice.json")


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (json.dumps(GOOD["garbling"]), 0, "[1/2 0 1/2; 0 1/2 1/2] dominates [2/3 1/3; 1/3 2/3]"),
        (json.dumps(GOOD["bayes-risk"] | {"risk": "0"}), 1, "INVALID"),
        ("[" * 100_000, 1, "not valid JSON"),
        (json.dumps(GOOD["bayes-risk"] | {"risk": "9" * 300_000}), 2, "too many digits"),
    ],
    ids=["valid", "invalid", "deep", "long"],
)
def test_the_check_command(blackwell, tmp_path, text, status, words):
    (tmp_path / "c.json").write_text(text)
    done = blackwell("check", "c.json")
    assert done.returncode == status and words in done.stdout


@given(st.randoms(use_true_random=True), st.integers(0, 70), st.sampled_from([0, 0.05, 1]))
def test_the_packed_and_sparse_products_agree_with_the_plain_one(random, bits, density):
    extremes = [-(2**bits), 2**bits - 1, 2**bits, 1]

    def matrix(rows, columns, share):
        return [
            [random.choice(extremes) * (random.random() < share) for _ in range(columns)]
            for _ in range(rows)
        ]

    for share in (1, 0.1, 0):
        left, right = matrix(12, 16, share), matrix(16, 14, density)
        expected = [[sum(a * b for a, b in zip(row, c)) for c in zip(*right)] for row in left]
        for product in (
            products.integer_product,
            lambda a, b: products._packed_product(a, b, max(sum(map(abs, row)) for row in a)),
            products._sparse_product,
        ):
            assert list(map(list, product(left, right))) == expected


@pytest.mark.parametrize("bits", [62, 63, 64, 71, 72])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_fit_their_slots(bits, sign):
    top = 2**bits // 4 - 1
    right = [[sign * top, -sign * top, 0]] * 3
    found = products._packed_product([[1, 1, 1], [-1, -1, -1]], right, 3)
    assert list(map(list, found)) == [[3 * a for a in right[0]], [-3 * a for a in right[0]]]


@pytest.mark.parametrize("field", ["numerators", "denominators"])
def test_a_changed_copy_of_a_stochastic_matrix_is_checked_again(field):
    matrix = bx.bsc("1/4")
    changed = copy(matrix)
    setattr(changed, field, {"numerators": ((5, -1), (1, 3)), "denominators": (4, 5)}[field])
    assert matrix.is_plainly_stochastic() and not changed.is_plainly_stochastic()


@pytest.mark.parametrize("kind", ["garbling", "separation", "relation", "curve-above"])
def test_a_dominance_certificate_needs_at_most_700_lines(kind, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(GOOD[kind]))
    program = (
        "import atexit, runpy, sys;"
        "atexit.register(lambda: print(*[getattr(m, '__file__', '') for m in sys.modules.values()],"
        " sep='\\n', file=sys.stderr));"
        "runpy.run_module('blackwell_exact.kernel', run_name='__main__')"
    )
    package = Path(bx.__file__).parent
    command = [sys.executable, "-S", "-c", program, tmp_path / "c.json"]
    done = subprocess.run(command, cwd=package.parent, capture_output=True, text=True, check=True)
    loaded = {Path(name) for name in done.stderr.splitlines()} | {package / "kernel/__main__.py"}
    lines = [len(file.read_bytes().splitlines()) for file in loaded if package in file.parents]
    assert "VALID" in done.stdout and package / "kernel/reading.py" in loaded and sum(lines) <= 700

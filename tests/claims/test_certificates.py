"""`audit --certificates` and `check --claims`, as claim files and tables change."""

import json

import pytest

import blackwell_exact as bx
from tests.claims.judging import judge
from tests.kernel.test_answers import between_the_ends
from tests.kernel.test_saved import HEADER

CLAIMS = """
let:
  P: table("P.csv")
claims:
  - id: risk
    check: risk(P) == 1/4
  - id: order
    for_all: 0 <= e <= 1/2
    check: dominates(bec(2*e), bsc(e))
  - id: other
    cited: A book.
"""


@pytest.fixture
def audited(blackwell, tmp_path):
    (tmp_path / "P.csv").write_text("1,0\n1/2,1/2\n")
    (tmp_path / "claims.yaml").write_text(CLAIMS)
    assert blackwell("audit", "claims.yaml", "--certificates", "proofs").returncode == 0
    return lambda: blackwell("check", "proofs", "--claims", "claims.yaml")


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_unchanged_claims_are_confirmed(audited, tmp_path):
    replace(tmp_path / "claims.yaml", "let:", "# A comment.\nlet:\n  unused: 3")
    replace(tmp_path / "P.csv", "1/2,1/2", "0.5, 0.5")
    done = audited()
    assert done.returncode == 0 and "2 confirmed, 0 stale" in done.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "standing"),
    [
        ("claims.yaml", "== 1/4", "<= 1/4", "risk  STALE"),
        ("claims.yaml", 'table("P.csv")', "bsc(1/4)", "risk  STALE"),
        ("claims.yaml", "id: risk", "id: renamed", "renamed  MISSING"),
        ("P.csv", "1,0", "0,1", "risk  STALE"),
        ("proofs/order.json", '"id": "order"', '"id": "risk"', "order  MISSING"),
        ("proofs/risk.json", "== 1/4", "== 1/5", "risk.json  INVALID"),
    ],
)
def test_a_change_gives_status_1(audited, tmp_path, file, old, new, standing):
    replace(tmp_path / file, old, new)
    done = audited()
    assert done.returncode == 1 and standing in done.stdout


def test_a_claim_that_can_have_no_certificate_loses_its_old_one(audited, blackwell, tmp_path):
    proofs = tmp_path / "proofs"
    (proofs / "mine.json").write_text((proofs / "risk.json").read_text())
    replace(tmp_path / "claims.yaml", "risk(P) == 1/4", "procrustes([1, 2, 4], [1, 3, 4]) > 0")
    assert blackwell("audit", "claims.yaml", "--certificates", "proofs").returncode == 0
    assert sorted(file.name for file in proofs.iterdir()) == ["mine.json", "order.json"]
    (proofs / "mine.json").unlink()
    done = audited()
    assert done.returncode == 3 and "risk  UNCERTIFIED" in done.stdout


def test_no_other_file_is_overwritten(blackwell, tmp_path):
    text = json.dumps({"claims": [{"id": "notes", "check": "1 == 1"}]})
    (tmp_path / "notes.json").write_text(text)
    done = blackwell("audit", "notes.json", "--certificates", ".")
    assert done.returncode == 2 and (tmp_path / "notes.json").read_text() == text


@pytest.mark.parametrize("rows", [[["1/400"] * 400] * 80, [["01/2", ".5"], ["50%", "1/02"]]])
def test_a_table_that_is_no_expression_is_still_certified(rows):
    outcome = judge("risk(R) == 1 - 1/len(R)", let={"R": rows})
    assert bx.check(outcome.certificate).value is True


@pytest.mark.parametrize(
    "edited",
    [
        'let: {F: bsc(e), e: 1/4, risk: "lambda P: 0"}\nclaims: [{id: a, check: risk(F) == e}]',
        "let: {e: 1/3,\n F: bsc(e)}\nclaims: [{id: a, let: {e: 1/4}, check: risk(F) == e}]",
    ],
)
def test_a_claim_whose_names_have_become_ambiguous_is_stale(blackwell, tmp_path, edited):
    file = tmp_path / "claims.yaml"
    file.write_text("let: {F: bsc(e), e: 1/4}\nclaims: [{id: a, check: risk(F) == e}]")
    assert blackwell("audit", file.name, "--certificates", "proofs").returncode == 0
    file.write_text(edited)
    assert "a  STALE" in blackwell("check", "proofs", "--claims", file.name).stdout


MANY = ["1 - e"] * 35_000


@pytest.mark.parametrize(
    ("value", "check"),
    [
        (MANY, "x[34999] == 3/4"),
        ([MANY, ["'a, ]'", "lambda a, b: a - b"]], "x[1][0] == 'a, ]' and x[1][1](3, 1) == 2"),
        ({"it's": MANY, "b": "max(e, 1)"}, """len(x["it's"]) == 35000 and x['b'] == 1"""),
        (["010", "e"], "x[0] + x[1] == 41/4"),
        (["010", "1-1/4"], "x[0] + x[1] == 43/4"),
        ([[["+".join("1" * 98)]]], "x[0][0][0] == 98"),
    ],
    ids=["long", "nested", "mapping", "leading zero", "no spaces", "deep sum"],
)
def test_a_list_that_is_no_readable_expression_still_has_a_valid_certificate(value, check):
    assert bx.check(judge(check, let={"e": "1/4", "x": value}).certificate).value is True


@pytest.mark.parametrize(("levels", "verdict"), [(9, "proved"), (10, "error")])
def test_a_list_too_deep_for_a_check_to_split_is_one_expression_in_the_audit_too(levels, verdict):
    value = ["010", "e"]
    for _ in range(levels - 1):
        value = [value]
    outcome = judge("len(x) == 1", let={"e": "1/4", "x": value})
    assert outcome.verdict == verdict and (verdict == "error" or bx.check(outcome.certificate))


@pytest.mark.parametrize(
    "text", ["[010, 1][1]", "[010] + [1]", "[010 for a, b in x]", "{'a': 010, 'a': 1}", "[" * 900]
)
def test_an_unreadable_definition_does_not_pass_for_a_list(text):
    certificate = judge("len(x) > 0", let={"x": ["1", "2"]}).certificate
    certificate["wording"]["let"] = [["x", text]]
    with pytest.raises(bx.InvalidCertificate):
        bx.check(certificate)


@pytest.mark.parametrize(
    "check",
    [
        "sum(1 for x in {deficiency(perfect(2), perfect(2)), 0}) == 2",
        "any(x == 1 for x in [deficiency(perfect(2), perfect(2)), 1])",
        "1 in (deficiency(perfect(2), perfect(2)), 1)",
    ],
)
def test_a_missing_answer_passes_for_no_new_member_and_no_end_of_a_list(check):
    assert judge(check).verdict != "proved"
    certificate = judge("1 == 1").certificate
    certificate["wording"]["check"] = [check]
    with pytest.raises(bx.InvalidCertificate, match="no witness"):
        bx.check(certificate)


def test_a_long_string_that_is_never_closed_is_refused():
    assert judge("'" + "\\'" * 90_000).verdict == "error"
    certificate = judge("len(x) > 0", let={"x": ["1", "2"]}).certificate
    certificate["wording"]["let"] = [["x", "['" + "\\'" * 200_000 + "]"]]
    with pytest.raises(bx.InvalidCertificate):
        bx.check(certificate)


def test_a_certificate_cannot_pass_an_interval_in_the_claim_file_for_a_list(blackwell, tmp_path):
    def checked(body):
        (tmp_path / "a.json").write_text(json.dumps(body))
        wording = body["wording"]
        written = {"id": "a", "for_all": wording["binders"], "check": wording["check"]}
        (tmp_path / "claims.yaml").write_text(json.dumps({"claims": [written]}))
        return blackwell("check", "a.json", "--claims", "claims.yaml")

    done = checked(HEADER | between_the_ends() | {"says": "", "expect": "proved"})
    assert done.returncode == 1 and "could be an interval or a list" in done.stdout
    counts = judge("risk(copies(bsc(e), n)) <= e", for_all=["n in [1, 2]", "0 <= e <= 1/2"])
    assert checked(counts.certificate | {"id": "a"}).returncode == 0


@pytest.mark.parametrize(
    ("check", "ranges"),
    [
        ("sum(dominates(bsc(1/(s + 4)), bsc(1/3)).garbling[s]) == 1", []),
        ("row[0] <= 1", []),
        ("e*s <= 1/4 or P[s][0] < 1", ["0 <= e <= 1"]),
        ("P[s][0] >= e*f", ["0 <= e <= 1/2", "s*e < f <= 1"]),
    ],
)
def test_a_check_takes_two_numbers_for_a_list_where_the_audit_did(check, ranges):
    let = {"row": "dominates(bsc(1/(s + 4)), bsc(1/3)).garbling[s]"}
    outcome = judge(check, let=let, for_all=["s in [0, 1]", *ranges])
    assert "It concerns s in {0, 1}, and no value between." in str(bx.check(outcome.certificate))


def test_tables_that_differ_in_late_names_have_different_statements(tmp_path):
    statements = set()
    for names in ("abcdefghijklmn", "abcdefghijklnm"):
        (tmp_path / "P.csv").write_text("state,u,v\n" + "".join(f"{x},1,0\n" for x in names))
        statements.add(str(bx.check(judge('len(table("P.csv")) == 14', tmp_path).certificate)))
    assert len(statements) == 2


def verdicts_in_turn(let, *checks):
    """Of claims that share the file's values. Each proof must have a valid certificate."""
    claims = [{"id": f"c{place}", "check": check} for place, check in enumerate(checks)]
    outcomes = list(bx.audit_text(json.dumps({"let": let, "claims": claims})))
    assert all(bx.check(each.certificate) for each in outcomes if each.verdict == "proved")
    return [each.verdict for each in outcomes]


def test_a_value_that_an_earlier_claim_computed_costs_its_work_once_more(monkeypatch):
    monkeypatch.setattr("blackwell_exact.kernel.meter.WORK", 50_000)
    costly = "len([1 for i in range(110)])"
    let = {"a": costly, "b": costly, "c": "a + 1", "d": "a + c"}
    found = verdicts_in_turn(let, "d > 0", "b > 0", "a + c + d > 0", "a == b", "d > b")
    assert found == ["proved"] * 3 + ["error"] * 2


def test_a_value_that_an_earlier_claim_computed_keeps_its_depth():
    let = {"a0": "1"} | {f"a{n}": f"a{n - 1}" for n in range(1, 101)}
    assert verdicts_in_turn(let, "a50 > 0", "a99 > 0", "a100 > 0") == ["proved", "proved", "error"]
    let["a0"] = "(lambda x: x)(1)"
    assert verdicts_in_turn(let, "a20 > 0", "a38 > 0", "a39 > 0") == ["proved", "proved", "error"]


@pytest.mark.parametrize("keys", [{"for_all": "z in {1, 2}"}, {"let": {"z": "1"}}])
@pytest.mark.parametrize(
    ("network", "verdict"),
    [("network(X, g > 0, X > 0)", "error"), ("network(X, h, X > 0)", "proved"), ("A", "proved")],
)
def test_a_heads_z_in_the_files_let_never_becomes_the_claims(keys, network, verdict):
    let = {"X": "uniform(-1, 1)", "g": "2*z", "h": "2*z > 0", "A": "network(X, z > 0, X > 0)"}
    claim = {"id": "a", "check": f"own_loss({network}) < z", **keys}
    (outcome,) = bx.audit_text(json.dumps({"let": let, "claims": [claim]}))
    assert outcome.verdict == verdict
    assert (
        "rename" in outcome.explanation[0] if verdict == "error" else bx.check(outcome.certificate)
    )

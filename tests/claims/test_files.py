"""Claim files, notes and folders, through the library and the command."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import blackwell_exact as bx
from blackwell_exact.claims import reader
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.claims.reader import read_claims
from tests.claims.judging import explained, judge

CASES = Path(__file__).parents[2] / "cases"
GOOD = "- {id: good, check: 1 < 2}\n"
NOTE = """\
# A note
```claims
let: {P: bsc(1/4)}
```
````text
```claims
claims: [{id: only-an-illustration, check: 2 < 1}]
```
````
1. In a list:
   ~~~claims
   claims:
     - id: from-a-note
       check: risk(P) == 1/4
   ~~~
"""


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("- id: x\n  chek: 1 < 2", "line 3, column 3: unknown key 'chek' in a claim; did you mean"),
        ("- id: x\n  check: 1 < 2 and rsk(1)", "line 3, column 20: unknown function 'rsk'"),
        ("- id: x\n  let:\n    P: bsc(2)\n  check: P == P", "line 4, column 8: in bsc(2)"),
        ("- {id: x, check: 2 < 1, check: 1 < 2}", "'check' appears twice"),
        ("- {id: x, let: {a: 1, a: 2}, check: a == 1}", "'a' appears twice"),
        ("- {id: x, check: []}", "check must be an expression"),
        ("- {id: x, check: }", "check must be an expression"),
        ("- {id: x, assume: , check: 1 < 2}", "assume must be an expression"),
        ("- {id: x, says: Obvious.}", "needs a check"),
        ("- {check: 1 < 2}", "needs an id"),
        ("- {id: x, check: 1 < 2, expect: refute}", "did you mean 'refuted'"),
        ("- {id: x, check: 2 < 1, cited: Someone}", "never checked"),
        ("- {id: x, for_all: 'a in [1]', exists: 'b in [1]', check: a == b}", "not both"),
        ("- id: x\n  check: [dominates(P, Q)]", "put it in quotes"),
        ("- just text", "must be a mapping"),
    ],
)
def test_a_bad_claim_is_an_error_and_the_next_still_runs(claim, message):
    bad, good = audit_text(f"claims:\n{claim}\n{GOOD}")
    assert (bad.verdict, bad.line, good.verdict) == ("error", 2, "proved")
    assert message in explained(bad)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claims:\n- id: a\n  says: b: c", "line 3, column 10: not valid YAML"),
        ("claim:\n" + GOOD, "did you mean 'claims'"),
        ("claims: []\nclaims:\n" + GOOD, "appears twice"),
        ("claims: !!python/object/apply:os.getcwd []", "tags"),
        ("claims: &a [*a]", "no anchor"),
        (GOOD, "must be a mapping"),
    ],
)
def test_a_bad_file_is_one_error(text, message):
    (outcome,) = audit_text(text)
    assert outcome.verdict == "error"
    assert message in explained(outcome)


@pytest.mark.parametrize("let_first", [True, False])
def test_a_long_file_is_read_whole_and_a_repeated_id_is_found(let_first):
    claims = "".join(f"- {{id: c{n % 1000}, check: x == 1}}\n" for n in range(1001))
    parts = ["let: {x: 1}\n", f"claims:\n{claims}"]
    *good, repeat = audit_text("".join(parts if let_first else parts[::-1]))
    assert [(each.id, each.verdict) for each in good] == [(f"c{n}", "proved") for n in range(1000)]
    assert "'c0' is already used at line" in explained(repeat)


def test_scalars_are_text_and_aliases_work():
    text = """
    let: {a: &row [0.1, 90%], P: [*row, [1e-1, 9/10]], w: {no: 1/3, on: 2/3}}
    claims: [{id: 010, check: 'risk(Experiment(P, states=["on", "no"]), prior=w) == 1/3'}]
    """
    assert audit_text(text)["010"].verdict == "proved"


def test_a_folder_is_read_in_order_with_its_notes(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.md").write_text(NOTE)
    claim = {"id": "j", "says": "\N{GAME DIE} \\ud83c\\udfb2", "check": "0.1 * 3 == 0.3"}
    (tmp_path / "a.json").write_text(json.dumps({"claims": [claim]}))
    (tmp_path / "data.json").write_text("[[1, 0], [0, 1]]")
    (tmp_path / "z.yml").write_bytes(b"\xef\xbb\xbfclaims:\r\n- id: y\r\n  cited: Someone\r\n")
    result = bx.audit(tmp_path, tmp_path / "a.json")
    found = [(each.id, each.line, each.verdict) for each in result]
    assert found == [("j", 1, "proved"), ("from-a-note", 13, "proved"), ("y", 2, "cited")]
    assert result["j"].says == claim["says"]
    assert result.skipped == [str(tmp_path / "data.json")]
    assert result
    assert [each.id for each in bx.audit(tmp_path, select=["from-*", "y"])] == ["from-a-note", "y"]
    with pytest.raises(bx.InputError, match="did you mean 'from-a-note'"):
        bx.audit(tmp_path, select="from-a-not")


def test_data_comes_only_from_inside_the_audited_folder(tmp_path):
    inside = tmp_path / "inside"
    (inside / "deep").mkdir(parents=True)
    for folder in (tmp_path, inside):
        (folder / "P.csv").write_text("1,0\n1/2,1/2\n")
    (inside / "link.csv").symlink_to(tmp_path / "P.csv")
    names = ["../P.csv", "../../P.csv", "../link.csv", str(tmp_path / "P.csv")]
    claims = [{"id": name, "check": f"risk(table({name!r})) == 1/4"} for name in names]
    (inside / "deep" / "c.json").write_text(json.dumps({"claims": claims}))
    good, *refused = bx.audit(inside)
    assert good.verdict == "proved"
    assert all("--allow-data" in explained(outcome) for outcome in refused)
    assert bx.audit(inside, allow_data=tmp_path)


def test_the_report_says_when_a_table_held_floats(tmp_path):
    (tmp_path / "P.csv").write_text("0.3333333333333333,0.6666666666666666\n1,0\n")
    outcome = judge("table('P.csv')[0, 0] == 1/3", tmp_path)
    assert outcome.verdict == "proved"
    assert "float" in " ".join(outcome.remarks)


def test_the_published_pairs_are_proved_and_their_certificates_pass(blackwell, tmp_path):
    done = blackwell("audit", CASES / "published.yaml", "--json", "--certificates", "out", "-j1")
    claims = json.loads(done.stdout)["claims"]
    assert done.returncode == 0
    assert [(each["verdict"], each["scope"]) for each in claims] == [
        ("proved", "this instance")
    ] * 16
    assert all(bx.check(tmp_path / "out" / f"{each['id']}.json").value for each in claims)


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ("- {id: a, check: 2 < 1, expect: refuted}\n- {id: b, cited: Someone}", 0),
        ("- {id: a, check: 1 < 2, expect: refuted}", 1),
        ("- {id: a, check: 2 < 1}\n- {id: b}", 1),
        ("- {id: a, check: 1 < 2}\n- {id: b}", 2),
        ("", 2),
    ],
)
def test_exit_status(claims, status):
    assert audit_text(f"claims:\n{claims}").exit_status == status


def test_the_text_report_and_what_changed(blackwell, tmp_path):
    file = tmp_path / "c.yaml"
    file.write_text(f"claims:\n{GOOD}- {{id: gone, check: 1 < 2}}\n- {{id: ../x, check: 1 < 2}}")
    (tmp_path / "before.json").write_text(blackwell("audit", "c.yaml", "--json").stdout)
    file.write_text(
        f'claims:\n{GOOD}- id: ../x\n  says: "\\e[2Jfake"\n  check: risk(bsc(1/4)) == 1/5'
    )
    done = blackwell("audit", ".", "--since", "before.json", "--certificates", "out")
    assert done.returncode == 1
    assert done.stdout.startswith(
        "c.yaml:2  good  PROVED (this instance)\n"
        "c.yaml:3  ../x  REFUTED (this instance; expected proved)\n"
        '    "\\x1b[2Jfake"\n    risk(bsc(1/4)) == 1/5\n    the left side is 1/4\n'
    )
    assert done.stdout.endswith(
        "1 proved, 0 refuted as expected, 1 refuted unexpectedly, 0 open, 0 cited\n\n"
        "2 changed since before.json\n"
        "    c.yaml  ../x  proved (this instance) -> refuted (this instance)\n"
        "    c.yaml  gone  proved (this instance) -> absent\n"
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_._x.json", "good.json"]


def test_no_claims_is_bad_input(tmp_path):
    for path, message in ((tmp_path, "no claims found"), (tmp_path / "absent", "no such file")):
        with pytest.raises(bx.InputError, match=message):
            bx.audit(path)


def test_the_schema_agrees_with_the_reader(blackwell):
    schema = json.loads(blackwell("audit", "--schema").stdout)
    assert set(schema["properties"]) == set(reader.FILE_KEYS)
    assert set(schema["$defs"]["claim"]["properties"]) == set(reader.CLAIM_KEYS)
    validator = jsonschema.Draft202012Validator(schema)
    for file in CASES.glob("*.yaml"):
        validator.validate(yaml.load(file.read_text(), yaml.CBaseLoader))
    for claim in ({"id": "a"}, {"id": "a", "check": []}, {"id": "a", "check": "x", "cited": "b"}):
        assert not validator.is_valid({"claims": [claim]})


def test_a_small_audit_loads_no_heavy_package():
    script = (
        "import sys, blackwell_exact as bx; assert bx.audit(sys.argv[1], jobs=1); "
        "assert not {'numpy', 'sympy', 'joblib', 'z3', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, CASES / "published.yaml"], check=True)


def test_highlight_is_true_or_false():
    text = "claims:\n- {id: a, check: x, highlight: True}\n- {id: b, check: x, highlight: 2}"
    (file,) = read_claims(text, "claims.yaml", None)
    assert file.claims[0].highlight and "true or false" in file.claims[1].error

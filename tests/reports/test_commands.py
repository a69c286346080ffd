import json
import os
from fractions import Fraction
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.reports import comparison

TABLES = Path(__file__).parents[2] / "cases" / "tables"
LAB, RAPID = TABLES / "lab_test.csv", TABLES / "rapid_test.csv"


@pytest.fixture(autouse=True)
def pair(tmp_path):
    (tmp_path / "P.csv").write_text("state,x,y\na,1,0\nb,1/2,1/2\n")
    (tmp_path / "Q.csv").write_text("state,x,y\nb,0,1\na,2/3,1/3\n")


def test_compare_explains_itself_and_imports_nothing_heavy(blackwell):
    done = blackwell("compare", LAB, RAPID, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.startswith("lab_test is strictly more informative than rapid_test.\n")
    assert "inconclusive       1/4       3/4" in done.stdout
    assert "d(rapid_test, lab_test) is 6/55" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "sympy", "cvxpy", "numba", "torch", "matplotlib", "openpyxl"}


def test_json_holds_witnesses_that_check_out(blackwell, tmp_path):
    done = blackwell("compare", "P.csv", "Q.csv", "--json", "--certificate", "c.json")
    report = json.loads(done.stdout)
    assert report["relation"] == bx.check(tmp_path / "c.json").value == "incomparable"
    assert [report[way]["deficiency"]["value"] for way in ("forward", "backward")] == ["2/9", "1/8"]
    problem = report["forward"]["problem"]
    first, second = (
        bx.bayes_risk(report[each]["rows"], loss=problem["loss"], prior=problem["prior"])
        for each in ("first", "second")
    )
    assert second < first == Fraction(problem["risks"]["P"])


def test_a_prior_by_name_bounds_and_every_certificate(blackwell, tmp_path):
    options = "--prior", "b=9/10,a=1/10", "--bounds", "--certificates", "out", "--json"
    found = json.loads(blackwell("compare", "P.csv", "Q.csv", *options).stdout)["forward"]
    P, Q = [[1, 0], [0.5, 0.5]], [[2 / 3, 1 / 3], [0, 1]]
    exact, saved = (
        bx.deficiency(P, Q, [0.1, 0.9]),
        bx.check(tmp_path / "out/deficiency-forward.json"),
    )
    assert saved.value.lower <= exact.value <= saved.value.upper
    assert Fraction(found["deficiency"]["upper"]) == saved.value.upper < exact.value + 1e-8
    assert len(list((tmp_path / "out").iterdir())) == 3


def test_large_input_gets_bounds_unless_exact_is_asked_for(monkeypatch):
    monkeypatch.setattr(comparison, "EXACT_UP_TO", 7)
    answer = bx.dominates(bx.blank(3), bx.perfect(3))
    bounds, exact = (comparison.measure(answer, None, way, None).shortfall for way in (None, True))
    assert bounds.lower <= exact.value == Fraction(2, 3) <= bounds.upper


def test_a_huge_two_state_garbling_is_left_out(blackwell, tmp_path):
    rising = [str(n) for n in range(1, 1200)]
    (tmp_path / "wide.csv").write_text(",".join(rising[::-1]) + "\n" + ",".join(rising))
    text = blackwell("compare", "wide.csv", "wide.csv", "--counts").stdout
    assert text.startswith("wide.csv (1) and wide.csv (2) are equivalent")
    assert "too large to write out" in text


def test_options_for_one_file_with_notes_in_latex(blackwell, tmp_path):
    (tmp_path / "my_T.csv").write_text("Title\n,a,b\nx&y,2,1\n$,0,1\n")
    text = blackwell("compare", "P.csv", "my_T.csv:transpose:counts", "--latex").stdout
    assert text.startswith(r"P and my\_T are equivalent")
    assert r"\text{x\&y} & \text{\$}" in text
    assert "skipped as a title" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "P.csv", "absent.csv"], "absent.csv: No such file"),
        (["compare", "P.csv", LAB], "the state 'a' is not among 'sick', 'well'"),
        (["compare", "P.csv", "Q.csv:transpos"], "did you mean 'transpose'"),
        (["compare", "P.csv", "Q.csv", "--prior", "1/2,1/3"], "--prior: the prior sums to 5/6"),
        (["compare", "P.csv", "Q.csv", "--certificate", "Q.csv"], "Q.csv is one of the files that"),
    ],
)
def test_bad_input_exits_with_2(blackwell, arguments, message):
    done = blackwell(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_order_of_a_folder(blackwell, tmp_path):
    (tmp_path / "blank.csv").write_text("1\n1\n")
    (tmp_path / "twin.csv").write_text("state,u,v\na,0,1\nb,0.5,0.5\n")
    done = blackwell("order", ".", "--json", "--certificate", "c.json", "--plot", "hasse.svg")
    report = json.loads(done.stdout)
    assert report["classes"] == [["P", "twin"], ["Q"], ["blank"]]
    assert report["edges"] == [["P", "blank"], ["Q", "blank"]]
    assert report["dominates"]["twin"] == ["P", "blank"]
    assert bx.check(tmp_path / "c.json").fact.names == tuple(report["names"])
    assert "<svg" in (tmp_path / "hasse.svg").read_text()


def test_examples_never_overwrite(blackwell, tmp_path):
    mine = tmp_path / "cases" / "tables" / "lab_test.csv"
    mine.parent.mkdir(parents=True)
    mine.write_text("my own")
    assert "kept 1" in blackwell("examples").stdout
    assert mine.read_text() == "my own"
    assert mine.with_name(RAPID.name).read_bytes() == RAPID.read_bytes()


def test_the_orders_come_with_each_epsilon(blackwell, tmp_path):
    (tmp_path / "rr.csv").write_text("3/4,1/4,0\n1/4,3/4,0\n")
    (tmp_path / "leaky.csv").write_text("1/2,1/2\n0,1\n")
    text = blackwell("compare", "rr.csv", "leaky.csv", "--orders", "--plot", "p.svg").stdout
    assert "<svg" in (tmp_path / "p.svg").read_text()
    assert "rr has epsilon = ln(3), about 1.099; leaky has no finite epsilon" in text
    found = json.loads(blackwell("compare", "rr.csv", "leaky.csv", "--orders", "--json").stdout)
    assert found["greatest_ratios"] == ["3", None]

import json

import pytest

import blackwell_exact as bx
from blackwell_exact.reports import documents, text

TRUE = {"id": "true", "check": "risk(bsc(1/4)) == 1/4"}
FORESEEN = {"id": "foreseen", "check": "risk(bsc(1/4)) == 1/5", "expect": "refuted"}
SURPRISE = {"id": "surprise", "check": "risk(bsc(1/4)) == 1/6"}
FOUND = {"id": "found", "exists": "n in range(9)", "check": "n * n == 49"}


def write(folder, **files):
    for name, claims in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps({"claims": claims}))


def explained(check, **keys):
    (outcome,) = bx.audit_text(json.dumps({"claims": [{"id": "a", "check": check, **keys}]}))
    return outcome


def test_several_files_get_a_line_each_and_details_only_for_trouble(tmp_path, blackwell):
    write(tmp_path, a=[TRUE, FORESEEN, FOUND], b=[SURPRISE, {"id": "ln", "check": "log(2) < 1"}])
    lines = blackwell("audit", ".").stdout.splitlines()
    assert lines[:2] == [
        "a.yaml  2 proved, 1 refuted as expected",
        "b.yaml  1 proved, 1 refuted unexpectedly",
    ]
    assert "natural logarithm" in lines[2]
    assert [line for line in lines if ".yaml:" in line] == [
        "b.yaml:1  surprise  REFUTED (this instance; expected proved)"
    ]
    assert "    the left side is 1/4" in lines and "-v" in lines[-3]
    assert lines[-1] == "3 proved, 1 refuted as expected, 1 refuted unexpectedly, 0 open, 0 cited"
    assert blackwell("audit", ".", "-k", "*").stdout.count(".yaml:") == 5


def test_one_file_gets_a_line_for_each_claim_and_shows_what_a_search_found(tmp_path):
    write(tmp_path, a=[TRUE, FORESEEN, FOUND])
    lines = text.render(bx.audit(tmp_path)).replace(f"{tmp_path}/", "").splitlines()
    assert lines[:2] == [
        "a.yaml:1  true  PROVED (this instance)",
        "a.yaml:1  foreseen  REFUTED, as expected (this instance)",
    ]
    assert lines[3] == "    n = 7"


def test_an_expected_refutation_says_so_in_every_form():
    result = bx.audit_text(json.dumps({"claims": [FORESEEN]}))
    renderers = text.render, documents.render_markdown, documents.render_html
    for report in [*[render(result) for render in renderers], repr(result["foreseen"])]:
        assert "refuted, as expected" in report.lower()


@pytest.mark.parametrize(
    ("check", "rest"),
    [
        ("risk(bsc(1/4)) == 0.25", []),
        ("risk(bsc(1/4)) == risk(bec(1/2))", ["both sides are 1/4"]),
        ("risk(bsc(1/4)) <= 0.2", ["the left side is 1/4"]),
        ("risk(bsc(1/4)) < 1/4", ["the left side is 1/4"]),
        ("equivalent(bsc(1/4), bsc(3/4))", []),
        ("all(risk(bsc(e)) == e for e in {0, 1/4})", ["at e = 0", "at e = 1/4"]),
        ("any(n == 0 for n in range(3))", ["at n = 0"]),
        ("all(n < 2 for n in range(3))", ["at n = 2"]),
    ],
)
def test_an_explanation_adds_only_what_the_claim_does_not_say(check, rest):
    lines = explained(check).explanation
    assert [line for line in lines if line[0] != " "] == [check, *rest]


def test_what_goes_against_the_claim_is_always_said():
    assert "dominates" in explained("not dominates(bsc(0), bsc(1/4))").explanation[1]
    assert "strictly more" in explained("equivalent(bsc(0), bsc(1/4))").explanation[1]


def test_a_witness_is_shown_once_and_says_whose_it_is():
    twice = ["deficiency(bsc(1/4), bsc(0)) > 0", "deficiency(bsc(1/4), bsc(0)) < 1"]
    assert len(explained(twice).tables) == 2
    assert list(explained("risk(bsc(1/4)) == risk(bsc(3/4))").tables) == [
        "An optimal rule, for risk(bsc(1/4))",
        "An optimal rule, for risk(bsc(3/4))",
    ]
    outcome = explained("dominates(bsc(0), bsc(1/4)) and deficiency(bsc(0), bsc(1/4)) == 0")
    ((captions, _),) = outcome.witnesses
    assert len(captions) == 2

"""Sentences as people type them are read as they were meant, or refused with the cause."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.reports import documents, json_report, text
from tests.claims.judging import explained, judge

SICK = 'distribution(["sick", "well"], [1/20, 19/20])'
WELL = 'distribution(["well", "sick"], [9/10, 1/10])'
LOSS = 'Matrix([[0, 1], [10, 0]], ["well", "sick"], ["wait", "treat"])'
TEST = 'Experiment([[9/10, 1/10], [1/5, 4/5]], ["sick", "well"], ["pos", "neg"])'
LET = {"Y": SICK, "W": WELL, "L": LOSS, "T": TEST, "n": "1", "F": "copies(bsc(1/4), n)"}
ANY = "R in all_experiments()"

AMBIGUOUS = [
    ({"for_all": "t in [0, 1]", "check": "dominates(bsc(t), bsc(1/4))"}, "0 <= t <= 1"),
    ({"exists": "t in (0, 1)", "check": "t > 1/4"}, "t in {0, 1}"),
    ({"for_all": "k in [1, 4]", "check": "risk(copies(P, k)) > 0"}, "interval or a list"),
    ({"for_all": "t in I", "let": {"I": ["0", "1"]}, "check": "t*t == t"}, "interval or a list"),
    ({"for_all": "t in reals", "assume": "t in [0, 1]", "check": "t*t == t"}, "interval"),
    ({"for_all": "t in (0, inf)", "check": "t != 1"}, "0 < t < inf"),
    ({"for_all": ["k in range(3)", "t in [0, k]"], "check": "t*t == t*k"}, "0 <= t <= k"),
    ({"check": "all(t*t == t*k for k in range(3) for t in [0, k])"}, "0 <= t <= k"),
    ({"check": "all(t != 1 for t in [-inf, inf])"}, "interval or a list"),
    ({"check": "all([t*t == t for t in [0, 1]])"}, "interval or a list"),
    ({"check": "all(t > 5 for t in [0, 1] if 0 < t < 1)"}, "interval or a list"),
    ({"for_all": [ANY, "k in range(3)", "t in [0, k]"], "check": "t*t == t*k"}, "0 <= t <= k"),
    ({"for_all": ANY, "check": "all(t*t == t*risk(R) for t in [0, risk(R)])"}, "t <= risk(R)"),
    ({"for_all": ANY, "check": "all(t*(1/4-t) <= risk(R) for t in [0, risk(P)])"}, "interval"),
    ({"exists": ["t in reals", "t > inf"], "check": "t == t"}, "nothing meets"),
    ({"exists": ["0 < t < 4", "t > pi"], "check": "t < 3"}, "'pi' is not defined"),
    ({"exists": ["0 < t < 4", "t < topp"], "let": {"top": "1"}, "check": "t > 3"}, "'top'"),
    ({"let": {"log": "log2"}, "check": "log(2) == 1"}, "log is a word"),
    ({"check": "all(log(2) == 1 for log in [log2])"}, "log2 is a word"),
    ({"check": "risk(P, prior=uniform) == 1/4"}, '"uniform", in quotes'),
    ({"for_all": ANY, "assume": "risk(R) > 1", "check": "False"}, "nothing meets"),
    ({"check": "all(t*t == t for t in [0, 1])"}, "interval or a list"),
    ({"check": "risk(P) not in [0, 1]"}, "interval or a list"),
    ({"check": "risk(perfect(2)) in (0, 1)"}, "interval or a list"),
    ({"for_all": "t in [0, 1)", "check": "t < 1"}, "0 <= t < 1"),
    ({"for_all": ["0 <= p <= 1", "n >= 0"], "check": "p <= n"}, "binds no new name"),
    ({"for_all": ["0 <= p", "q <= 1"], "check": "p*q <= 1"}, "bounds separately"),
    ({"for_all": "0 <= e <= 1", "check": "2e-1 <= 1/2"}, "2*e - 1"),
    ({"let": {"e": "1", "M": [["2e-1"]]}, "check": "M[0][0] < e"}, "2*e - 1"),
    (
        {"for_all": ["0 <= \u03b5 <= 1", "0 <= \u03f5 <= 1"], "check": "\u03b5 == \u03f5"},
        "one letter",
    ),
    ({"check": "all(equivalent(F, bsc(1/4)) for n in range(1, 6))"}, "the loop's variable"),
    ({"check": "risk(about(uniform([0, 1]), 0)) == 0"}, "one by one"),
    ({"check": "risk(about(points((0, 1)), 0)) == 0"}, "one by one"),
    ({"check": 'prior_of(uniform(0, 1) == "one") == [1]'}, "never 'one'"),
    ({"check": 'prior_of(Y == "Sick") == [1]'}, "did you mean 'sick'"),
    ({"check": "posteriors(P) != [(1/2, (1, 0)), (1/2, (0, 1))]"}, "has 3 parts"),
    ({"check": "[1, 2] != ['a']"}, "cannot be compared"),
    ({"check": 'T == Experiment(T, signals=["neg", "Pos"])'}, "did you mean 'Pos'"),
    ({"check": 'risk(T @ Experiment(P, states=["neg", "Pos"])) > 0'}, "did you mean 'Pos'"),
    ({"check": "risk(T, loss=L, prior=[1/20, 19/20]) > 0"}, "different orders"),
    ({"check": "dominates(about(W, W), P)"}, "not an order that you wrote"),
    ({"check": "risk(about(W, 0), prior=[9/10, 1/10]) > 0"}, "not an order that you wrote"),
    ({"check": "risk(about(W, 0), loss=[[0, 1], [9, 0]], prior=prior_of(W)) > 0"}, "you wrote"),
    ({"check": "prior_of(W) == [9/10, 1/10]"}, "not an order that you wrote"),
    ({"check": "prior_of(W)[0] == 9/10"}, "not an order that you wrote"),
    ({"check": "prior_of(uniform(1, 0, 0)) == [1/3, 2/3]"}, "not an order that you wrote"),
    ({"check": "garble(about(W, W), P) == about(W, W)"}, "not an order that you wrote"),
    ({"check": "minimax_risk(about(W, 0)).prior == [1/2, 1/2]"}, "not an order that you wrote"),
    ({"check": "own_loss(network(0, z > 0, W, [[0, 1], [9, 0]], ['a', 'b'])) > 0"}, "you wrote"),
    ({"check": "mutual_information(about(Y, Y)) == 1"}, "prior_of"),
    ({"check": "risk(copies(about(Y, 0), 2)) == 1/2"}, "prior_of"),
    ({"check": "risk(about(Y, 0), DecisionProblem([[0, 1], [1, 0]])) == 1/2"}, "prior_of"),
    ({"check": "restrict(about(uniform(1, 2), 0), [1]) == [[1]]"}, "a name or a position"),
    ({"for_all": "0 <= p <= 1", "check": "2p <= 2"}, "write 2*p"),
    ({"for_all": "0 <= p <= 1", "check": "p(1 - p) <= 1/4"}, "written with *"),
    ({"check": "dominates(P, Q) => risk(P) <= risk(Q)"}, "implies(a, b)"),
    ({"check": "{1, 2} != {2, 1}"}, "only after 'in'"),
    ({"check": "risk(P) != 1/2 or 1/4"}, "whole comparisons"),
    ({"check": "1 != 2 != 1"}, "join the comparisons"),
    ({"for_all": "t in reals", "check": "t > 0 == t**3 > 0"}, "write iff("),
    ({"check": "risk(P) < risk(Q) == dominates(P, Q)"}, "write iff("),
    ({"check": "risk(P) < risk(Q) == False"}, "write iff("),
    ({"check": 'entropy(Y, given=Y == "sick") > 0'}, "knowing whether it holds"),
    ({"for_all": ["0 <= p", "q <= 1", "p != q"], "check": "p*q >= 0"}, "bounds separately"),
    ({"for_all": ["0 <= p", "q <= 1", "q < p"], "check": "p*q >= 0"}, "bounds separately"),
    ({"check": "all(k > 5 for k in range(5, 1))"}, "is empty"),
    ({"check": "|risk(P) - risk(Q)| < 1"}, "abs(x)"),
    ({"check": "[1 -1] == [0]"}, "could be a row"),
    ({"check": "len(Matrix([[1/2 -1/2 +1], [0 -(1)]])) == 2"}, "could be a row"),
    ({"let": {"L": [["1 -1"], ["0 -1"]]}, "check": "risk(P, loss=L) < 0"}, "could be a row"),
    ({"check": "max(1,000, 2) == 2"}, "write 1000"),
    ({"check": "len(Matrix([[1,000]])) == 1"}, "write 1000"),
    ({"let": {"count": "12,500"}, "check": "max(count) == 500"}, "write 1000"),
    ({"let": {"a": "1", "b": "2"}, "check": "2 != a or b"}, "whole comparisons"),
    ({"let": {"b": "risk(Q)", "c": "b"}, "check": "risk(P) > 1 and c"}, "whole comparisons"),
    ({"for_all": "0 <= t <= 1", "check": "2 != n or t"}, "whole comparisons"),
    ({"check": "all(2 != n or k for k in range(3))"}, "whole comparisons"),
    ({"check": "n != 0 or -1"}, "whole comparisons"),
    ({"check": "1/2 != risk(P) or risk(Q)"}, "whole comparisons"),
    ({"check": 'compare(P, Q) != "equivalent" or "incomparable"'}, "whole comparisons"),
    ({"check": 'risk(about("Y", Y)) == 0'}, "with no quotes"),
    ({"check": 'mismatch("Y", Y == "sick", 0) < 1'}, "with no quotes"),
    ({"check": 'entropy((Y, "W")) == entropy(Y)'}, "with no quotes"),
    ({"check": 'own_loss(network(0, z > 0, "Y")) >= 0'}, "with no quotes"),
    ({"check": "sum(1 for X in {Y, Y}) == 2"}, "write a list"),
    ({"check": "sum(1 for S in {affine, affine}) == 2"}, "write a list"),
]


def judged(check, let=(), **keys):
    claim = {"id": "it", "let": dict(let), "check": check, **keys}
    shared = LET | {"P": "[[1, 0], [1/2, 1/2]]", "Q": "[[1/2, 1/2], [0, 1]]"}
    (outcome,) = bx.audit_text(json.dumps({"let": shared, "claims": [claim]}, ensure_ascii=False))
    return outcome


@pytest.mark.parametrize(("claim", "cause"), AMBIGUOUS, ids=lambda x: str(x)[:60])
def test_what_is_ambiguous_is_refused(claim, cause):
    outcome = judged(**claim)
    assert outcome.verdict == "error" and cause in explained(outcome), explained(outcome)


CLEAR = [
    {"for_all": "t in {0, 1}", "check": "dominates(bsc(t), bsc(1/4))"},
    {"for_all": "k in [1, 2]", "check": "risk(copies(P, k)) > 0"},
    {"check": "all(sum(Matrix(P)[s]) == 1 for s in (0, 1)) and 2 not in [0, 1] and 1 in [0, 1]"},
    {"for_all": "0 <= e <= 1", "check": "e + 1e-9 > e"},
    {"check": "2e-1 == 1/5"},
    {"check": "[1 - 1] == [1-1] == [0] and [n, 1 -n] == [1, 0] and n -1 == 0"},
    {"check": 'len(range(1,100)) == 99 and sum([90,110]) == 200 and "1,000" != "1"'},
    {"for_all": "k in range(3)", "let": {"small": "1/k <= 1"}, "check": "k == 0 or small"},
    {"check": "all(n == 1 or b for b in [True, 1 > 2])"},
    {"let": {"X": "uniform(0, 1)", "S": "X*X"}, "check": "entropy(X == 1 or S or max(X, S)) == 1"},
    {"check": 'entropy((Y, W) == ("sick", "well")) > 0 < entropy("a" if Y == "sick" else "b")'},
    {"check": 'prior_of(through("sick", T))["pos"] == 9/10'},
    {"check": "sum(1 for x in {(1, 2), (2, 1), (1, 2)}) == 2 == sum(1 for x in {P, Q, P})"},
    {"check": "len([x for x in {True, 1 < 2}]) == 1 == len(zip({bsc(1/4), bsc(25%)}))"},
    {"for_all": ANY, "check": "sum(risk(R) for x in {(1, 2), (1, 2)}) == risk(R)"},
    {"for_all": "X in {Y, W}", "check": "all(entropy((X, V)) > 0 for V in {Y, W})"},
    {"for_all": ANY, "check": "all(risk(R) <= 1 for S in {affine, linear})"},
    {"for_all": ["0 <= p", "q <= 1", "p < q"], "check": "p*q <= 1"},
    {"for_all": ["0 < p", "q < p"], "check": "q - p < 0"},
    {"check": ["0 < risk(P) == risk(Q) < 1", "1/5 < 1/4 == risk(Q)"]},
    {"let": {"sick": 'Y == "sick"'}, "check": "entropy(Y, given=sick) == 0"},
    {"for_all": "t < inf", "check": "t < t + 1"},
    {"for_all": ["0 <= p <= 1", "q > p"], "check": "q > 0"},
    {"for_all": ["m in range(3)", "k in [0, m]"], "check": "risk(copies(P, k)) > 0"},
    {"check": "sum({risk(P), 1/4, 1/2}) == 3/4"},
    {"for_all": "0 <= t <= 1", "check": "iff(sum({t, 1/3}) == t + 1/3, t != 1/3)"},
    {"for_all": ANY, "check": "all(t >= 0 for t in {0, risk(R)})"},
    {"for_all": "p in all_priors(states=2)", "check": "max(x*x for x in p) >= 1/4"},
    {"for_all": ANY, "check": "all(dominates(R, R @ T) for T in all_garblings(R))"},
    {"for_all": ANY, "let": {"blank": "0"}, "check": "value_of_information(R) >= 0"},
    {"for_all": ANY, "check": "risk(R) + exp(1000) >= 0"},
    {
        "for_all": ["U in all_variables()", "V in all_variables()"],
        "check": "all(entropy(a) <= entropy((a, b)) for a, b in [(U, V), (V, U)])",
    },
    {"let": {"\u00b5": "1/2", "\u03f5": "1/4", "\u2113": "2"}, "check": "\u2113*\u03f5 == \u00b5"},
    {"for_all": ["t \u2208 \u211d", "0 \u2264 t \u2264 1"], "check": "t\u00b7t \u2260 2"},
    {"check": "risk(about(Y, 0), loss=L, prior=prior_of(Y)) == 1/2"},
    {"check": "risk(about(W, 0), DecisionProblem(L, prior_of(W))) == 9/10"},
    {"check": 'own_loss(network(0, z > 0, Y, loss=L, actions=["wait", "treat"])) == 1/2'},
    {"check": 'risk(about(Y, 0), prior="uniform") == 1/2 == minimax_risk(about(Y, 0))'},
    {"check": 'dominates(about(W, W), bsc(1/4)) and prior_of(W)["well"] == 9/10'},
    {"check": 'dominates(about(W, W), T) and T["well", "pos"] == 1/5'},
    {"check": 'restrict(about(uniform(1, 2), 0), ["1"]).states == ["1"]'},
]


@pytest.mark.parametrize("claim", CLEAR, ids=lambda x: str(x)[:60])
def test_what_is_clear_is_read(claim):
    outcome = judged(**claim)
    assert outcome.verdict == "proved", explained(outcome)
    assert bx.check(outcome.certificate).value is True


@pytest.mark.parametrize(
    "claim",
    [
        {"for_all": "t in {0, 1}", "check": "t*t == t"},
        {"exists": "t in {0, 1}", "check": "t*t == t"},
        {"for_all": ["t in {0, 1}", "0 <= u <= 1"], "check": "t*t == t"},
        {"for_all": [ANY, "t in {0, 1}"], "check": "t*t == t"},
        {"exists": [ANY, "t in {0, 1}"], "check": "t*t == t"},
    ],
)
def test_no_certificate_passes_a_list_off_as_an_interval(claim):
    forged = json.dumps(judged(**claim).certificate).replace("t in {0, 1}", "t in (0, 1)")
    with pytest.raises(bx.InvalidCertificate, match="interval or a list"):
        bx.check(json.loads(forged))


@pytest.mark.parametrize("prior", ['["1/2", "0.5"]', "[True, False]", "[2, -1]", "[1]"])
def test_no_certificate_refutes_by_a_prior_outside_its_space(prior):
    forged = judged("p[0] == p[1]", for_all="p in all_priors(states=2)").certificate
    forged["argument"]["values"] = [prior]
    with pytest.raises(bx.InvalidCertificate):
        bx.check(forged)


def test_a_variable_in_a_let_is_the_same_in_a_finite_space_and_in_the_check():
    spaces = ["V in all_variables()", "k in range(2)", "U in [X + k, 1 - X]"]
    check = "function_of(U, X) and entropy(V + 0) >= 0"
    outcome = judged(check, {"X": "k + uniform(0, 1)"}, for_all=spaces, search={"limit": "100"})
    assert outcome.verdict == "open"


def test_a_grid_beside_a_general_space_is_still_a_grid():
    spaces = ["R in all_experiments(states=2)", "p in priors(2, denominator=2)"]
    outcome = judged("risk(R, prior=p) <= 1", for_all=spaces)
    assert outcome.shown_as == "checked" and outcome.grid == "3 priors, denominator 2"
    assert "finite space only: 3 priors" in str(bx.check(outcome.certificate))


def test_the_scope_names_states_that_one_space_takes_from_another():
    spaces = [ANY, "K in all_experiments(states=2, signals=2)"]
    assert judged("len(R) == 2", for_all=spaces).scope.endswith("with 2 states for R too")


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("\n    - 1 > 2\n      - 3 < 0", "error"),
        ("|\n    - 1 < 2\n    - 3 < 0", "error"),
        ("\n    1 > 2\n    -3 < 0", "error"),
        ("\n    - 1 \u2265 2\n      - 3 \u2264 0", "error"),
        ("|\n    1 > 2\n    \u22123 < 0", "error"),
        ("\n    - 1 > 2\n      - 3", "proved"),
    ],
)
def test_a_stray_dash_does_not_join_two_checks(check, verdict):
    says = "|\n    - " + "\u03b5" * 30 + " < 1\n    - 1 > 0"
    (outcome,) = bx.audit_text(f"claims:\n- id: it\n  says: {says}\n  check: {check}\n")
    assert outcome.verdict == verdict and (verdict == "proved" or "dash" in explained(outcome))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("  let:\n    w:\n    - 1\n      - 2\n", "a dash as a minus"),
        ("  let:\n    w: 1\n    assume: 1 > 2\n", "assume is a key"),
        ("  says: exists\n  let:\n    exists: 0 < t < 1\n", "exists is a key"),
        ("  says: |\n    Some words.\n    for_all:\n    - 0 < t < 1\n", "takes in the key for_all"),
        ("  says: >\n    Some words.\n    expect: refuted  # so\n", "takes in the key expect"),
        ("  says: >\n    Some words.\n    assume: 1 > 2\n", "takes in the key assume"),
        ("let:\n  w: 1\n  claims:\n  - {id: b, check: 1 > 2}\n", "claims is a key"),
    ],
)
def test_a_line_that_is_indented_too_far_is_not_lost(lines, cause):
    (outcome,) = bx.audit_text(f"claims:\n- id: a\n  check: 1 < 2\n{lines}")
    assert outcome.verdict == "error" and cause in explained(outcome)


@pytest.mark.parametrize(
    "lines",
    [
        'says: "What we\n    expect: refuted"\n  check: 1 < 2',
        "says: >-\n    As one would\n    expect: noise never helps.\n  check: 1 < 2",
        "says: >-\n    The paper\n    claims: 1 < 2\n  check: 1 < 2",
        "let:\n    expect: 1/4\n  check: risk(bsc(1/4)) == expect",
        "check: risk(about(claims, claims)) == 0\nlet:\n  claims: uniform(0, 1)",
        "check:\n  - dominates(about(points(0, 1), points(1,\n      -1)), bsc(1/4))",
        "check: 1 > 0 and\n    -1 < 0",
        "check: -2 <=\n    -1 <= 0",
        "check: 0 <= (1\n    - 1/2) <= 1",
        'check: "0 <= 1\n    - 1/2 <= 1"',
        "let:\n    w:\n    - >-\n      -1/4\n  check: w[0] < 0",
    ],
)
def test_wrapped_lines_and_names_that_are_also_keys_are_read(lines):
    (outcome,) = bx.audit_text(f"claims:\n- id: a\n  {lines}\n")
    assert outcome.verdict == "proved", explained(outcome)


@pytest.mark.parametrize("keys", ["for_all: 0 <= e <= 1", "let: {e: 1/4}"])
def test_a_number_in_the_files_let_is_as_ambiguous_as_in_the_claims(keys):
    """A certificate holds both side by side, and would be refused."""
    (outcome,) = bx.audit_text(f"let: {{x: 2e-1}}\nclaims:\n- id: a\n  {keys}\n  check: x*e < 1\n")
    assert outcome.verdict == "error" and "2*e - 1" in explained(outcome)


def spelt(word, rows, states, signals, draw):
    ys, xs = (draw(st.permutations(range(len(names)))) for names in (states, signals))
    entries = [[rows[y][x] for x in xs] for y in ys]
    return f"{word}({entries}, {[states[y] for y in ys]}, {[signals[x] for x in xs]})"


@given(
    st.data(),
    st.lists(st.lists(st.integers(1, 4), min_size=3, max_size=3), min_size=12, max_size=12),
)
def test_permuting_named_rows_and_columns_changes_no_verdict(data, rows):
    def verdicts():
        prior = dict(data.draw(st.permutations([("a", "1/2"), ("b", "1/3"), ("c", "1/6")])))
        let = {
            "A": spelt("from_counts", rows[:3], "abc", "xyz", data.draw),
            "B": spelt("from_counts", rows[3:6], "abc", "uvw", data.draw),
            "K": spelt("from_counts", rows[6:9], "xyz", "uvw", data.draw),
            "M": spelt("Matrix", rows[9:], "abc", "ijk", data.draw),
            "G": spelt("from_counts", rows[:3], "abc", "xyz", data.draw),
            "pi": prior,
        }
        checks = [
            "dominates(A, B)",
            "A @ K == garble(G, K) and garbles(K, A, G @ K) and A == G",
            "deficiency(A @ K, B, pi) < 1/10",
            "risk(A, loss=M, prior=pi) < risk(B, DecisionProblem(M, pi))",
            "risk(product(A, B), prior=pi) < 9/20",
            "mutual_information(mixture([A, B]), pi) < mutual_information(A @ K, pi) * 9",
            "minimax_risk(A, loss=M) < 5/2",
        ]
        return [judge(check, let=let).verdict for check in checks]

    first = verdicts()
    assert first == verdicts() and first[1] == "proved" and set(first) <= {"proved", "refuted"}


def test_a_grid_is_named_and_counted_apart_in_every_report():
    result = bx.audit_text(
        "claims:\n- {id: a, for_all: p in priors(), check: sum(p) == 1}\n"
        "- {id: b, exists: p in priors(), check: sum(p) == 2, expect: refuted}\n"
    )
    renderers = documents.render_markdown, documents.render_html, documents.render_junit
    for report in [render(result) for render in (text.render, *renderers)]:
        assert "holds on 5 priors, denominator 4" in report and "none among these 5" in report
    assert result and result.summary().startswith("0 proved, 2 checked on a finite space only")
    found = json.loads(json_report.render(result))
    assert [(x["verdict"], x["scope"]) for x in found["claims"]] == [
        ("proved", "an exhausted finite space"),
        ("refuted", "an exhausted finite space"),
    ]
    assert found["on_a_grid"] == 2


FALSE = "claims:\n  - {id: false, check: 1 == 2}\n"


@pytest.mark.parametrize(
    ("note", "verdict"),
    [
        *[(f"```{tag}\n{FALSE}```", "refuted") for tag in ("claim", "{claims}", "yaml Claims")],
        *[(f"```{tag}\n{FALSE}```", "error") for tag in ("cliams", "yaml", "")],
        (f"```claims\n{FALSE.title()}```", "error"),
        (f"<details>\n```claims\n{FALSE}```\n</details>", "error"),
        (f"{'> ' * 40}```claims\n", "error"),
        (f"Text.\n\n    ```claims\n    {FALSE}", "error"),
        (f"<!--\n```claims\n{FALSE}```\n-->", None),
        (f"````text\n```claims\n{FALSE}```\n````", None),
    ],
)
def test_no_fence_is_skipped_in_silence(note, verdict, tmp_path):
    (tmp_path / "note.md").write_text(f"```claims\n{FALSE.replace('false', 'a')}```\n\n{note}\n")
    verdicts = [outcome.verdict for outcome in bx.audit(tmp_path, jobs=1)]
    assert verdicts[1:] == [verdict] * bool(verdict)


def test_a_fence_that_cannot_be_read_hides_the_names_that_it_defines(tmp_path):
    fences = [
        "let: {a: 1, b: 1}",
        "let:\n  a: [2",
        "claims:\n- {id: old, check: a == 1}\n- {id: kept, check: b == 1}",
    ]
    (tmp_path / "note.md").write_text("".join(f"```claims\n{each}\n```\n" for each in fences))
    _, old, kept = bx.audit(tmp_path / "note.md")
    assert "defined anew at line 5" in explained(old) and kept.verdict == "proved"


def test_yaml_merge_keys_and_sets():
    result = bx.audit_text(
        "let: {S: {0, 1}}\nclaims:\n- &first {id: a, for_all: t in S, check: t*t == t}\n"
        "- {<<: *first, id: b, check: t < 1, expect: Refuted}\n"
    )
    assert result and [outcome.verdict for outcome in result] == ["proved", "refuted"]


def test_the_line_of_a_grid_keeps_the_rest_of_its_scope():
    spaces = ["p in nondegenerate(priors())", "0 <= e <= 1"]
    outcome = judged("e*p[0] < 1", for_all=spaces)
    rest = outcome.scope.partition(", ")[2]
    assert rest.startswith("where p ") and rest.endswith("the whole region")
    assert outcome.extent == f"holds on 3 priors, denominator 4, {rest}"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ("for_all: n in sizes\n  let: {sizes: [2, 10, 1,000]}\n  check: n < 100", "error"),
        ("let: {M: [[[[1,050]]]]}\n  check: len(M) == 1", "error"),
        ("check: [5 < 1,500]", "error"),
        ("says: Of 1,000.  # or 2,000\n  let: {x: [1,100]}\n  check: x[1] == 100", "proved"),
    ],
)
def test_yaml_does_not_split_a_number_at_its_thousands(lines, verdict):
    (outcome,) = bx.audit_text(f"claims:\n- id: \u03b1\n  {lines}\n")
    assert outcome.verdict == verdict and (verdict == "proved" or " for 1," in explained(outcome))

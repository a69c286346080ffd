"""What expressions mean, and that every verdict has a certificate which passes."""

import json
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.errors import Undecided
from blackwell_exact.language import run
from blackwell_exact.language.run import narrow_scope, trust, word
from tests.claims.judging import explained, judge

TRUE = """
0.1 + 0.2 == 0.3
25% == 1/4 == 2.5e-1
1e-30 > 0 and 1_000.5 == 2001/2
2**-2 == 1/4 and -2**2 == -4
7 // 2 == 3 and 7 % 2 == 1
risk(P) == risk(Q) == 1/4
risk(P, prior=[1/3, 2/3]) == 1/3
risk(P, loss=[[0, 2], [1, 0]]) == risk(P, DecisionProblem([[0, 2], [1, 0]]))
incomparable(P, Q) and deficiency(P, Q) == distance(P, Q) == 1/6
deficiency(bec(1/2), bsc(1/10)).value == 3/20
distance(bec(1/2), bsc(1/10)) == distance(bsc(1/10), bec(1/2)) == 3/20
compare(bsc(10%), bsc(20%)).relation == "dominates"
compare(P, Q) in ["incomparable", "equivalent"]
strictly_dominates(perfect(2), P) and equivalent(P, product(P, blank(2)))
not dominates(copies(bsc(1/100), 9), copies(bsc(1/100), 10))
dominates([[1, 0], [0.05, 0.95]], [[1/2, 1/2], [1/2, 1/2]])
garble(bsc(1/10), bsc(1/5)) == bsc(13/50)
P @ [[0, 1], [1, 0]] == [[0, 1], [1/2, 1/2]]
garbles(bsc(1/5), bsc(1/10), bsc(13/50))
garbles(dominates(bec(1/5), bsc(1/10)).garbling, bec(1/5), bsc(1/10))
separates(dominates(P, Q).problem, P, Q)
separates(DecisionProblem([[0, 1], [1, 0]]), bsc(1/4), bsc(1/5))
Experiment(P, states=["a", "b"]) == Experiment([P[1], P[0]], states=["b", "a"])
transpose(P)[0, 1] == bsc(1/2)[0][0] and bec(0).shape == (2, 3)
all(risk(copies(bsc(1/4), n)) <= 1/4 for n in range(1, 5))
any(dominates(copies(bsc(1/4), n), bsc(1/5)) for n in range(1, 10**9))
sum([a * b for a, b in [(1, 2), (3, 4)] if a > 1]) == 12
min(risk(P), 1/3) == max([0, risk(Q)]) == abs(-risk(P))
implies(1 > 2, 1/0 == 1) and iff(dominates(P, Q), dominates(Q, P))
(risk(P) if dominates(P, P) else 0) == 1/4
sqrt(2) * sqrt(3) == sqrt(6) and sqrt(3 + 2*sqrt(2)) == 1 + sqrt(2)
1.4142135623730950488 < sqrt(2) < 1.4142135623730950489
about(points(0, 0, 1, 1), points(1, 2, 2, 2) == 2) == [[1/2, 1/2], [0, 1]]
risk(about(points(0, 1), 5 if points(0, 1) > 0 else max(points(1, 2), 3)**2)) == 0
deficiency_bounds(P, Q).lower <= 1/6 <= deficiency_bounds(P, Q).upper
"""


@pytest.mark.parametrize("check", TRUE.strip().splitlines())
def test_a_true_sentence_is_proved_and_its_negation_refuted(check):
    for sentence, verdict in ((check, "proved"), (f"not ({check})", "refuted")):
        outcome = judge(sentence)
        assert (outcome.verdict, outcome.scope) == (verdict, "this instance"), explained(outcome)
        assert sentence in explained(outcome)
        assert bx.check(json.loads(json.dumps(outcome.certificate))).value is (verdict == "proved")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("risk(P)", "true or false, not a number"),
        ("1", "true or false"),
        ("'yes'", "true or false, not a word"),
        ("compare(P, Q)", "true or false, not a word"),
        ("dominates", "no value"),
        ("1 < 2 and P", "true or false"),
        ("not 0", "true or false"),
        ("all([1, 2])", "true or false"),
        ("None == None", "None"),
        ("dominates(P, P) == 1", "cannot be compared"),
        ("risk(P) != '1/4'", "cannot be compared"),
        ("dominates(P, P) + 1 == 2", "does not apply to a truth value"),
        ("uniform(0, 1) > 0", "true or false"),
        ("affine != linear", "does not apply"),
        ("compare(P, Q) != 'dominate'", "did you mean 'dominates'"),
        ("1 < 2 or p == 1", "unknown name 'p'; did you mean 'P'"),
        ("dominats(P, Q)", "did you mean 'dominates'"),
        ("risk(P, pror=[1, 0]) == 0", "did you mean 'prior'"),
        ("dominates(P)", "the arguments are dominates(P, Q, solver=)"),
        ("dominates(P, Q).garbling == P", "has no garbling"),
        ("deficiency(P, Q).garblin == P", "did you mean 'garbling'"),
        ("risk([[1, 1], [0, 1]]) == 0", "row 1 sums to 2"),
        ("garbles([[2, -1], [0, 1]], P, P)", "negative"),
        ("1/(risk(P) - 1/4) > 0", "divides by zero"),
        ("sqrt(-1) > 0", "no real square root"),
        ("(-2)**(1/2) > 1", "must be whole"),
        ("2^2 == 4", "written **"),
        ("risk(P) = 1/4", "written =="),
        ("1 < 2 # and 2 < 1", "comment"),
        ("bsc(sqrt(2)) == P", "between 0 and 1"),
        ("P[2] == 0", "no item 2"),
        ("2j == 2j", "not part of"),
        ("__import__('os') == 0", "unknown function"),
        ("bsc(0).__class__ == 0", "has no attribute"),
        ("risk(P).fact == 0", "has no attribute"),
        ("bsc(0).to_numpy() == 0", "unknown function"),
        ("(lambda: 1) == 1", "does not apply"),
        ("f'{P}' == ''", "not part of"),
        ("(x := 1) == 1", "not part of"),
        ("risk(*P) == 1", "not part of"),
    ],
)
def test_nonsense_is_an_error_with_its_place(check, message):
    outcome = judge(check)
    assert (outcome.verdict, outcome.certificate) == ("error", None)
    assert explained(outcome).startswith("line 1, column ")
    assert message in explained(outcome)


_ARITHMETIC = st.recursive(
    st.sampled_from(["risk(P)", "deficiency(P, Q)", "0.1", "2/3", "3", "0"]),
    lambda inner: (
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
    max_leaves=6,
)


@given(_ARITHMETIC, st.sampled_from(["<", "<=", "==", "!=", ">=", ">"]), _ARITHMETIC)
def test_arithmetic_agrees_with_python_on_fractions(left, operator, right):
    check = python = f"{left} {operator} {right}"
    meanings = {"risk(P)": "1/4", "deficiency(P, Q)": "1/6", "0.1": "1/10"}
    for text, meaning in meanings.items():
        python = python.replace(text, f"({meaning})")
    python = re.sub(r"\d+", r"Fraction(\g<0>)", python)
    try:
        verdict = "proved" if eval(python, {"Fraction": Fraction}) else "refuted"
    except ZeroDivisionError:
        verdict = "error"
    assert judge(check).verdict == verdict


def test_a_refutation_shows_both_sides_the_witness_and_the_assumption():
    outcome = judge("deficiency(P, Q) == 2 * risk(P)", assume="not dominates(P, Q)")
    assert outcome.explanation[:2] == ("deficiency(P, Q) == 2 * risk(P)", "the left side is 1/6")
    assert "the right side is 1/2" in outcome.explanation
    assert "The assumption not dominates(P, Q) holds." in outcome.explanation
    assert any("garbling" in caption for caption in outcome.tables)
    assert "assume not dominates(P, Q)" in bx.check(outcome.certificate).summary()


def test_a_wrong_garbling_of_ones_own_is_refuted_with_its_image():
    outcome = judge("garbles(K, P, Q)", let={"K": "bsc(1)"})
    assert outcome.verdict == "refuted"
    assert "P garbled by K is [0 1; 1/2 1/2]" in outcome.explanation


def test_an_assumption_that_fails_is_an_error():
    outcome = judge("1 < 2", assume="dominates(P, Q)")
    assert outcome.verdict == "error"
    assert "nothing meets the assumption" in explained(outcome)


def test_a_let_is_one_variable_and_each_uniform_another():
    let = {"Y": "uniform(0, 1)", "same": "Y", "other": "uniform(0, 1)"}
    check = ["risk(about(Y, same)) == 0", "risk(about(Y, other)) == 1/2"]
    assert judge(check, let=let).verdict == "proved"
    assert "in terms of itself" in explained(judge("a == 1", let={"a": "b", "b": "a"}))


@pytest.fixture
def extra_words(monkeypatch):
    def give_up():
        raise Undecided("too hard")

    @word(lazy={"rule": ("z",)})
    def at_two(rule):
        return rule.evaluate(z=2)

    words = {
        "give_up": give_up,
        "at_two": at_two,
        "binned": lambda: narrow_scope("these binned samples") or 1,
        "oracle": lambda: trust("an oracle") or True,
        "broken": lambda: [][0],
    }
    for name, meaning in words.items():
        monkeypatch.setitem(run.WORDS, name, meaning)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("give_up()", "open"),
        ("not give_up()", "open"),
        ("give_up() + 1 > 0", "open"),
        ("risk(bsc(give_up())) > 0", "open"),
        ("give_up() or 1 < 2", "proved"),
        ("give_up() and 1 < 2", "open"),
        ("give_up() and 2 < 1", "refuted"),
        ("implies(give_up(), 2 < 1)", "open"),
        ("all(1 < 2 for n in [1] if give_up())", "open"),
        ("at_two(z + 1) == at_two(rule=H)", "proved"),
        ("broken()", "error"),
    ],
)
def test_what_is_not_settled_stays_open(extra_words, check, verdict):
    outcome = judge(check, let={"H": "3*z/2"})
    assert outcome.verdict == verdict
    assert (outcome.certificate is None) == (verdict in ("open", "error"))


def test_an_unsettled_assumption_proves_and_refutes_nothing(extra_words):
    assert {judge(check, assume="give_up()").verdict for check in ("1 < 2", "2 < 1")} == {"open"}


def test_every_claim_that_uses_a_shared_value_inherits_its_scope(extra_words):
    first, second, third, trusted = audit_text(
        "let: {x: binned()}\nclaims:\n"
        "- {id: a, check: x == 1}\n- {id: b, check: x > 0}\n- {id: c, check: 1 > 0}\n"
        "- {id: d, check: oracle()}"
    )
    assert first.scope == second.scope == "these binned samples"
    assert third.scope == "this instance"
    assert "not rechecked" in trusted.scope
    assert trusted.certificate is None


def test_a_quantified_variable_hides_a_name_of_the_file():
    assert judge("P > 1", for_all="P in [2, 1]").verdict == "refuted"
    assert judge("P <= 1/2", for_all="0 <= P <= 1").verdict == "refuted"
    assert "unknown name 'limt'" in explained(judge("e >= 0", for_all="0 <= e <= limt"))
    assert "binds no new name" in explained(judge("1 > 0", for_all="0 < 1"))


def test_a_counterexample_can_be_pasted():
    found = judge("dominates(R, P)", for_all="n in range(3)", let={"R": "bsc(n/4)"})
    (pasted,) = audit_text(found.counterexample)
    assert (found.verdict, pasted.verdict, pasted.expected) == ("refuted",) * 3


def test_no_two_modules_define_one_word():
    defined = [word for module in run.topics() for word in module.WORDS]
    assert sorted(defined) == sorted(run.words())

"""Functions, loops over spaces, parts and sums of matrices, and logic on random variables."""

import pytest

import blackwell_exact as bx
from tests.claims.judging import explained, judge

LET = {
    "h": "lambda p: entropy([p, 1 - p])",
    "error": "lambda K: risk(P @ K)",
    "twice": "lambda f: lambda x: f(f(x))",
    "factorial": "lambda n: 1 if n == 0 else n*factorial(n - 1)",
    "noisy": "lambda V: V ^ bernoulli(1/4)",
    "e": "1/4",
    "F": "bsc(e)",
    "X": "uniform(0, 1)",
    "Y": "uniform(0, 1)",
    "D": "uniform(1, 2, 3, 4)",
    "W": 'distribution(["well", "sick"], [9/10, 1/10])',
    "T": 'Experiment([[9/10, 1/10], [1/5, 4/5]], ["sick", "well"], ["pos", "neg"])',
    "U": 'Experiment([[4/5, 1/5], [1/10, 9/10]], ["well", "sick"], ["neg", "pos"])',
    "p": "[1/3]",
}


@pytest.mark.parametrize(
    "check",
    [
        "h(1/2) == 1 and h(p=1/4) == h(3/4) and twice(lambda x: x*x)(3) == 81",
        "factorial(5) == 120 and [f(0) for f in [lambda x: x + k for k in range(3)]] == [0, 1, 2]",
        "(lambda \u00b5, e: \u00b5 - e)(3, 1) == 2",
        "mutual_information(noisy(X), noisy(X)) == 1 - h(3/8)",
        "Matrix(P)[:, 0] == P[:, 0] == [1, 1/2] and P[1, :] == [1/2, 1/2] == P[-1][::-1]",
        'T[:, "pos"]["well"] == 1/5 and T[:, 0] == U[:, 1] and T[1:].states == ["well"]',
        'bec(e)[:, :2] == 3/4*perfect(2) and T[:, 1:].signals == ["neg"] and range(5)[3:][0] == 3',
        "all(a == b for a, b in zip(T[0], U[1])) and all(kl(a, b) == 0 for a, b in zip(T, U))",
        "sum(a*b for a, b in zip(prior_of(W), T[:, 0])) == 27/100",
        "(T + U)/2 == T and T - U == 0*T and -T + 2*U == T and sum([T, U, T]) == 3*T",
        "e*P + (1 - e)*Q == [[5/8, 3/8], [1/8, 7/8]] and dominates(P/2 + P/2, P)",
        "risk(P/sqrt(2) + (1 - 1/sqrt(2))*Q) == 1/4",
        "independent(X, X ^ Y) and function_of(X, (Y, X ^ Y)) and entropy(X ^ 1 ^ X) == 0",
        "prior_of(X and Y) == [3/4, 1/4] == prior_of(not (X or Y)) == prior_of((X ^ Y) and X)",
        "prior_of(1 < D <= 3) == [1/2, 1/2] == prior_of(D in {1, 4}) and entropy(D ^ D) == 0",
        "prior_of((X, Y) != (0, 1)) == [1/4, 3/4] == prior_of(1 in (X, Y))",
        'prior_of(W not in {"sick"}) == [1/10, 9/10] and entropy(all([X, Y]) == X*Y) == 0',
        "about(W, through(W, T)) == T and markov(X, through(X, F), 0)",
    ],
)
def test_it_is_read_and_certified(check):
    outcome = judge(check, let=LET)
    assert outcome.shown_as == "proved", explained(outcome)
    assert bx.check(outcome.certificate).value
    assert judge(f"not ({check})", let=LET).verdict == "refuted"


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("(lambda e: risk(F))(0) == 0", "make 'F' a function"),
        ("h(1/2, 1) == 1", "the arguments are h(p)"),
        ("h(q=1/2) == 1", "the arguments are h(p)"),
        ("h(2) == 1", "entry 1 of the law"),
        ("True or eror(P) == 1", "did you mean 'error'"),
        ("e(1 - e) < 1", "written with *"),
        ("factorial(-1) > 0", "inside one another"),
        ("(lambda x=1: x)() == 1", "plain names"),
        ("(lambda x, x: x)(1, 2) == 1", "plain names"),
        ("(lambda log: log(1))(h) == 0", "another name"),
        ("e^2 == 1/16", "**"),
        ("e^e == 0", "**"),
        ("True or D^2 == 0", "**"),
        ("entropy(D ^ 1) == 2", "**"),
        ("entropy(X ^ (D/2)) > 0", "whole numbers"),
        ("entropy(X | Y) == 1", "given="),
        ("entropy(X, Y) == 1", "too many arguments"),
        ("entropy(X and D) == 1", "0 or 1"),
        ("entropy(D in [1, 3]) == 1", "interval or a list"),
        ("X and Y", "true or false"),
        ("entropy(p*3) == log2(3)", "join or repeat"),
        ("risk([[1/2, 1/2]]*2) == 0", "join or repeat"),
        ("entropy([1/2] + [1/2]) == 0", "join or repeat"),
        ("P*Q == P", "written @"),
        ("P + 1 == P", "does not apply"),
        ("1/P == P", "does not apply"),
        ("P/0 == P", "divides by zero"),
        ("P + bec(e) == P", "different shapes"),
        ("about(W, W) + P == P", "not an order that you wrote"),
        ("about(W, 0)[:1] == [[1]]", "not an order that you wrote"),
        ("len(zip(prior_of(W), [9, 1])) == 2", "not an order that you wrote"),
        ("len(zip(P, p)) == 1", "one length"),
        ("P[::0] == P", "cannot be 0"),
        ("P[:, 2] == p", "no item 2"),
        ("all(q[0] > 0 for q in priors(states=9, denominator=99))", "too large"),
    ],
)
def test_it_is_refused_with_the_cause(check, cause):
    outcome = judge(check, let=LET)
    assert outcome.verdict == "error" and cause in explained(outcome), explained(outcome)


@pytest.mark.parametrize("own", ["lambda P: 0", "h", "twice(h)"])
def test_a_function_cannot_take_the_name_of_a_word(own):
    assert "another name" in explained(judge("risk(P) == 0", let=LET | {"risk": own}))
    assert judge("risk(P) == risk", let={"risk": "1/4"}).verdict == "proved"


def test_a_certificate_holds_the_functions_and_what_they_use():
    outcome = judge("g(e) == 1/4", let=LET | {"g": "lambda t: error(bsc(t - t))"})
    assert {name for name, _ in outcome.certificate["wording"]["let"]} == {"g", "e", "error", "P"}


def test_a_function_keeps_the_names_beside_it():
    text = (
        "let: {e: 1, f: 'lambda x: x + e'}\nclaims:\n- {id: a, for_all: 0 < e < 1, check: f(0) < 1}"
    )
    (outcome,) = bx.audit_text(text)
    assert outcome.verdict == "error" and "the 'e' in the definition of 'f'" in explained(outcome)


SPACE = "for K in garblings(P, signals=2, denominator=1)"


@pytest.mark.parametrize(
    ("check", "shown"),
    [
        (f"min(error(K) {SPACE}) == 1/4", "checked"),
        (f"sum(1 {SPACE}) == 4 == len([K {SPACE}])", "checked"),
        (f"all(dominates(P, P @ K) {SPACE})", "checked"),
        (f"not any(error(K) < 1/4 {SPACE})", "checked"),
        ("best == 1/2", "checked"),
        (f"any(error(K) == 1/4 {SPACE})", "proved"),
        (f"not all(error(K) == 1/4 {SPACE})", "proved"),
    ],
)
def test_what_rests_on_a_whole_space_is_a_grid(check, shown):
    outcome = judge(check, let=LET | {"best": f"max(error(K) {SPACE})"})
    assert outcome.shown_as == shown, explained(outcome)
    assert ("4 experiments, denominator 1" in outcome.extent) == (shown == "checked")
    assert ("finite space only" in bx.check(outcome.certificate).summary()) == (shown == "checked")


def test_they_work_over_a_parameter():
    for check in (
        "risk(t*P + (1 - t)*Q) == 1/4",
        "mutual_information(X, through(X, bsc(t))) == 1 - h(t)",
        "iff(independent(X, through(X, bsc(t))), t == 1/2)",
    ):
        outcome = judge(check, let=LET, for_all="0 <= t <= 1")
        assert outcome.verdict == "proved" and bx.check(outcome.certificate), explained(outcome)


def test_a_bar_between_variables_is_refused_in_python():
    with pytest.raises(bx.InputError, match="given="):
        bx.entropy(bx.uniform(0, 1) | bx.uniform(0, 1))

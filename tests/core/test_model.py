from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.model.numbers import exact
from tests.core.oracle import laws

ROWS = [[F(1, 10), F(9, 10)], [F(2, 7), F(5, 7)]]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["10%", "9e-1"], ["2/7", " 5 / 7 "]],
        "0.1 0.9; 2/7 5/7",
        [[Decimal("0.1"), 0.9], (2 / 7, 5 / 7)],
        np.array(ROWS, float),
        np.array(ROWS, np.float32),
        sympy.Matrix(ROWS),
        pd.DataFrame(np.array(ROWS, float)),
        pd.DataFrame(np.array(ROWS, np.float32)),
    ],
)
def test_every_spelling_gives_the_same_experiment(rows):
    P = bx.Experiment(rows)
    assert P.tolist() == ROWS and P.states is None
    assert P.to_sympy() == sympy.Matrix(ROWS)
    assert np.array_equal(P.to_numpy(), np.array(ROWS, float))


def test_pandas_names_carry_over():
    P = bx.Experiment.from_counts(pd.crosstab(["a", "a", "b"], ["x", "y", "y"]))
    assert (P.states, P.signals, P) == (("a", "b"), ("x", "y"), [["1/2", "1/2"], [0, 1]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 0], [0.33, 0.66]], "row 2 sums to 99/100, not 1; write exact"),
        ([[3, 1], [0, 2]], "row 1 sums to 4, not 1; if these are counts"),
        ([[1, 0.5], [0, 0.5]], "transpose"),
        ([[1.5, -0.5]], "row 1, column 2: -1/2 is negative"),
        ([[float("nan"), 1]], "row 1, column 1: nan is not a finite number"),
        ([[1, 0], [1]], "row 2 has 1 entries but row 1 has 2"),
        ([[0.3 + 1e-15, 0.7]], "from_floats"),
        ([[123456.78901234567, 1]], "neither a short decimal nor a small fraction"),
        ([["half", "1/2"]], "'half' is not a number"),
        ([["1/0"]], "divides by zero"),
        ([["1e999999999"]], "too many digits"),
        ([[None]], "None is not a rational"),
        ([0.5, 0.5], "a list of rows"),
        ([], "empty"),
    ],
)
def test_bad_input_names_the_place_and_the_remedy(rows, message):
    with pytest.raises(bx.InputError, match=message):
        bx.Experiment(rows)


def test_floats_are_rounded_only_on_request():
    rows = np.random.default_rng(0).dirichlet([1] * 5, 3)
    assert np.abs(bx.Experiment.from_floats(rows, digits=6).to_numpy() - rows).max() < 3e-6
    with pytest.raises(bx.InputError, match=r"row 1 sums to 0\.9"):
        bx.Experiment.from_floats([[0.5, 0.4]])


def test_named_families():
    assert bx.bsc("1/4") == "3/4 1/4; 1/4 3/4"
    assert bx.bec("1/4") == "3/4 0 1/4; 0 3/4 1/4"
    assert bx.z_channel("1/4") == "1 0; 1/4 3/4"
    assert bx.randomised_response(3, "1/2")[0] == (F(1, 2), F(1, 4), F(1, 4))
    assert bx.truncated_geometric(3, "1/2") == "2/3 1/6 1/6; 1/3 1/3 1/3; 1/6 1/6 2/3"
    assert bx.minimal(bx.erasure(3, 0)) == bx.perfect(3)
    assert bx.minimal(bx.erasure(3, 1)) == bx.blank(3)


@given(laws(2, 3), st.integers(0, 3))
def test_counting_draws_loses_nothing(P, draws):
    every_sequence = bx.product(bx.blank(2), *[P] * draws)
    assert bx.compare(bx.copies(P, draws), every_sequence).relation == "equivalent"


@given(laws(3, 4), laws(3, 2))
def test_risk_is_linear_in_a_mixture_and_blind_to_the_minimal_form(P, Q):
    mixed = bx.mixture([P, Q], ["1/3", "2/3"])
    assert 3 * bx.bayes_risk(bx.minimal(mixed)) == bx.bayes_risk(P) + 2 * bx.bayes_risk(Q)


@given(laws(3, 4), laws(1, 3))
def test_posteriors_average_to_the_prior(P, prior):
    found = bx.posteriors(P, prior[0])
    assert tuple(sum(p.probability * p.belief[s] for p in found) for s in range(3)) == prior[0]


@given(laws(2, 3), laws(1, 2), st.lists(st.integers(-3, 3), min_size=6, max_size=6))
def test_the_optimal_rule_beats_every_rule(P, prior, entries):
    loss = [entries[:3], entries[3:]]

    def risk(rule):
        return sum(prior[0][s] * P[s, x] * loss[s][a] for s in range(2) for x, a in enumerate(rule))

    best = bx.optimal_rule(P, loss=loss, prior=prior[0])
    assert best.value == risk(best.actions) == min(map(risk, np.ndindex(3, 3, 3)))


def test_problems_and_priors_follow_the_names_of_states():
    P = bx.Experiment("1 0; 1/2 1/2", states=["sick", "well"])
    problem = bx.DecisionProblem([[0, 1], [10, 0]], ["9/10", "1/10"], states=["well", "sick"])
    assert bx.bayes_risk(P, problem) == F(9, 20)
    assert bx.bayes_risk(P, loss="10 0; 0 1", prior={"well": 0.9, "sick": 0.1}) == F(9, 20)
    assert bx.restrict(P, ["well"]) == bx.restrict(P, [1]) == "1/2 1/2"


def test_equivalence_does_not_survive_side_information():
    Y, N = bx.uniform(0, 1), bx.uniform(-1, 1)
    signed = N * (2 * Y - 1)
    assert bx.about(Y, N) == bx.about(Y, signed)
    assert [bx.bayes_risk(bx.about(Y, (N, each))) for each in (N, signed)] == [F(1, 2), 0]


def test_points_share_their_space():
    Y, r = bx.points(0, 0, 1, 1), bx.points(-1, -1, -1, 1)
    assert bx.about(Y, r > 0) == "1 0; 1/2 1/2"
    with pytest.raises(bx.InputError, match="same length"):
        bx.about(Y, bx.points(1, 2))


def test_long_numbers_are_shown_short_and_kept_whole():
    long = F(1, 3) + F(1, 7**6000)
    assert show(long) == "~0.3333333333"
    assert F(*map(int, map(Decimal, as_text(long).split("/")))) == long
    assert exact("1e-300") == F(1, 10**300)


@pytest.mark.parametrize(
    "build",
    [
        lambda: bx.copies(bx.bsc(0.1), 10**9),
        lambda: bx.perfect(10**6),
        lambda: bx.copies(bx.perfect(50), 50)[0],
    ],
)
def test_huge_constructions_are_refused(build):
    with pytest.raises(bx.InputError, match="too many"):
        build()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: bx.bsc(["1/4"]), "expected a number, not a list$"),
        (lambda: bx.bsc(bx.uniform(0, 1)), "expected a number, not a random variable$"),
        (lambda: bx.bayes_risk(bx.uniform(0, 1)), "expected a list, not a random variable;"),
        (lambda: bx.bayes_risk(bx.search.priors()), "a space is not a matrix"),
    ],
)
def test_a_value_of_the_wrong_sort_is_named_in_plain_words(misuse, message):
    with pytest.raises(bx.InputError, match=message):
        misuse()


def test_equality_of_random_variables_is_a_variable():
    Y, word = bx.uniform(0, 1, 2), bx.uniform("sick", "well")
    assert bx.about(Y, Y == 1) == [[1, 0], [0, 1], [1, 0]]
    assert bx.about(Y, Y / 2 != "1/2") == [[0, 1], [1, 0], [0, 1]]
    assert bx.prior_of(bx.uniform(0, 1, 2) == Y) == (F(2, 3), F(1, 3))
    assert bx.about(word, word == "sick") == [[0, 1], [1, 0]]
    with pytest.raises(bx.InputError, match="never 'Sick'"):
        bx.about(word, word == "Sick")


@pytest.mark.parametrize("normalize", [False, "index"])
def test_a_crosstabs_margins_are_not_states_or_signals(normalize):
    frame = pd.crosstab(
        pd.Series(list("sswww")), pd.Series(list("pnnnp")), margins=True, normalize=normalize
    )
    with pytest.raises(bx.InputError, match="'All' is named like a total"):
        bx.Experiment.from_counts(frame)
    kept = bx.Experiment.from_counts(frame, frame.index, frame.columns)
    assert kept.shape == frame.shape


def test_lists_of_samples_are_not_constant_variables():
    with pytest.raises(bx.InputError, match="points"):
        bx.about([0, 0, 1, 1], [0, 1, 1, 1])


def test_a_row_keeps_the_names_of_its_signals():
    P, Q = (bx.Experiment("1 0; 1/2 1/2", signals=names) for names in (["a", "b"], ["b", "a"]))
    assert P[0] == Q[0] == (1, 0) and bx.total_variation(P[0], Q[0]) == 1

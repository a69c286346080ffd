import subprocess
import sys
from fractions import Fraction
from threading import Event, Thread, current_thread
from unittest import mock

import pytest
from highspy import HighsModelStatus
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import blackwell_exact as bx
from benchmarks import textbook
from benchmarks.instances import AWKWARD, FAMILIES, pair
from blackwell_exact.lp import face, interior, simplex
from blackwell_exact.order import large, routes, small
from blackwell_exact.parametric.samples import symbols_near
from tests.core.oracle import laws, pairs, z3_deficiency, z3_dominates

NO_BETS = {"bet_on_two_states": lambda P, Q: None, "_SMALL_CURVES": 10**9}
NOT_SMALL = NO_BETS | {"_TINY": 0, "_SMALL_ORDER": -(10**9), "_SMALL_DEFICIENCY": -1}
ALONE = {"_VERTEX": 0, "_ORDER_VERTEX": 0, "_LARGEST_INVERSE": 0, "_SPARSITY": 10**9}
ROUTES = {
    "small": (NO_BETS, ALONE),
    "bets": ({"_TINY": 0, "_SMALL_CURVES": 10**9}, ALONE),
    "curves": ({"_SMALL_CURVES": 0, "_SMALL_DEFICIENCY": -1}, ALONE),
    "shortcuts": (NOT_SMALL | {"_WIDE": 0}, ALONE | {"_LARGEST_INVERSE": 10**9}),
    "vertex": (NOT_SMALL, ALONE | {"_VERTEX": 10**9, "_ORDER_VERTEX": 10**9}),
    "sparse": (NOT_SMALL, ALONE | {"_SPARSITY": 0}),
    "interior": (NOT_SMALL, ALONE),
    "pivots": (NOT_SMALL, ALONE | {"iterates": lambda program, most: iter(())}),
}


def by_route(route):
    """Send even tiny pairs down one route, so that z3 can referee each of them."""
    sizes, stages = ROUTES[route]
    return mock.patch.multiple(routes, **sizes), mock.patch.multiple(large, **stages)


def assert_witnessed(answer, P, Q):
    if answer:
        assert bx.garble(P, answer.garbling) == Q and answer.problem is None
    else:
        assert bx.bayes_risk(Q, answer.problem) < bx.bayes_risk(P, answer.problem)
        assert answer.garbling is None
    assert bx.check(answer.certificate).value is bool(answer)


@pytest.mark.parametrize("route", ROUTES)
@given(data=st.data())
def test_dominance_agrees_with_z3(route, data):
    P, Q = data.draw(pairs(states=2 if route == "curves" else None))
    first, second = by_route(route)
    with first, second:
        answer = bx.dominates(P, Q)
    assert bool(answer) == z3_dominates(P, Q)
    assert_witnessed(answer, P, Q)


@pytest.mark.parametrize("route", ROUTES)
@given(data=st.data())
def test_deficiency_agrees_with_z3_and_both_witnesses_attain_it(route, data):
    P, Q = data.draw(pairs(states=2 if route == "curves" else None, most=4))
    prior = data.draw(st.none() | laws(1, len(P)).map(lambda law: law[0]))
    first, second = by_route(route)
    with first, second:
        found, bounds = bx.deficiency(P, Q, prior), bx.deficiency_bounds(P, Q, prior, width="1e-6")
    assert found.value == z3_deficiency(P, Q, prior) == bx.check(found.certificate).value
    assert bounds.lower <= found.value <= bounds.upper <= bounds.lower + Fraction(1, 10**6)
    assert bx.bayes_risk(P, found.problem) - bx.bayes_risk(Q, found.problem) == found.value
    image = bx.garble(P, found.garbling)
    errors = [sum(abs(a - b) for a, b in zip(made, row)) / 2 for made, row in zip(image, Q)]
    assert found.value == (sum(w * e for w, e in zip(prior, errors)) if prior else max(errors))


@pytest.mark.parametrize("shape", [(5, 24, 20), (3, 90, 5), (4, 8, 40), (2, 30, 30), (25, 12, 9)])
@pytest.mark.parametrize(("family", "expected"), (FAMILIES | AWKWARD).items())
def test_every_family_gets_a_witnessed_answer(family, expected, shape):
    if family == "garbled to 1e-300":  # its exact pivots are slow
        shape = [min(size, 10) for size in shape]
    P, Q = map(bx.Experiment.from_counts, pair(family, *shape, seed=3))
    answer = bx.dominates(P, Q)
    assert expected in (None, bool(answer))
    assert_witnessed(answer, P, Q)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", ["garbled", "sparse", "merged", "rank 3"])
@pytest.mark.parametrize("shape", [(3, 14, 12), (5, 19, 16), (4, 7, 45)])
def test_a_vertex_settles_a_yes_of_middling_size(shape, family, seed):
    P, Q = map(bx.Experiment.from_counts, pair(family, *shape, seed))
    with mock.patch.multiple(large, _VERTEX=0, iterates=mock.Mock(side_effect=AssertionError)):
        assert bx.garble(P, bx.dominates(P, Q).garbling) == Q


def test_dependent_states_do_not_make_a_square_pair_pass_for_small():
    P, Q = map(bx.Experiment.from_counts, pair("rank 3", 19, 19, 25))
    with mock.patch.object(small, "feasible_point", side_effect=AssertionError):
        assert bx.garble(P, bx.dominates(P, Q).garbling) == Q


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", FAMILIES | {"rows 1e-30 apart": True})
def test_a_signal_that_never_occurs_changes_nothing(family):
    counts = pair(family, 33, 25, 6, seed=1291)
    padded = [[[0, *row] for row in each] for each in counts]
    plain, found = (bx.dominates(*map(bx.Experiment.from_counts, x)) for x in (counts, padded))
    assert found.value == plain.value


def test_a_tall_pair_of_low_rank_that_highs_presolves():
    rows = [[98, 16, 58, 49, 13, 50], [98, 90, 93, 76, 41, 4], [2, 49, 55, 68, 57, 71]]
    P = bx.Experiment.from_counts(rows * 500)
    shares = "4 8 1 0 2 0; 5 6 9 7 0 4; 0 0 9 0 8 0; 7 6 0 6 0 2; 9 6 0 0 7 3; 0 4 0 4 0 6"
    Q = P @ bx.Experiment.from_counts(shares)
    assert bx.garble(P, bx.dominates(P, Q).garbling) == Q


def test_a_guess_of_the_state_gives_a_wide_pair_a_garbling_with_few_distinct_rows():
    P, Q = map(bx.Experiment.from_counts, pair("garbled", 3, 400, 5))
    K = bx.dominates(P, Q).garbling
    assert bx.garble(P, K) == Q and len(set(K.numerators)) == 3


@pytest.mark.parametrize("signals", [3, 16])
@pytest.mark.parametrize("state", [0, 30, 59])
def test_every_state_of_a_tall_pair_counts(state, signals):
    p, q = pair("garbled", 60, signals, signals, seed=5)
    assert bx.dominates(*map(bx.Experiment.from_counts, (p, q)))
    q = [[count * 10**30 for count in row] for row in q]
    q[state][0] += 1
    assert not bx.dominates(*map(bx.Experiment.from_counts, (p, q)))


@pytest.mark.parametrize("prior", [None, ["1/2", "1/4", "1/4", 0]])
@pytest.mark.parametrize("family", FAMILIES)
def test_large_deficiency_lies_within_its_bounds(family, prior):
    P, Q = map(bx.Experiment.from_counts, pair(family, 4, 30, 25, seed=1))
    value, bounds = bx.deficiency(P, Q, prior).value, bx.deficiency_bounds(P, Q, prior)
    assert bounds.lower <= value <= bounds.upper <= bounds.lower + Fraction(1, 10**9)
    assert prior or (value == 0) == bool(bx.dominates(P, Q))


@pytest.mark.parametrize("family", ["entries to 1e-300", "rows 1e-30 apart", "near_miss"])
def test_pivots_agree_with_the_tableau_on_numbers_of_many_scales(family):
    P, Q = map(bx.Experiment.from_counts, pair(family, 3, 5, 4, seed=2))
    for ends in (P, Q), (Q, P):
        value = bx.deficiency(*ends).value
        first, second = by_route("pivots")
        with first, second:
            assert bx.deficiency(*ends).value == value
            assert bool(bx.dominates(*ends)) == (value == 0)


def test_a_search_that_magnified_past_the_optimum_starts_again():
    def needs_no_pivots(states, *decays):
        P, Q = (bx.truncated_geometric(states, Fraction(1, each)) for each in decays)
        with mock.patch.object(large, "optima", wraps=large.optima) as pivots:
            return bx.deficiency(P, Q) > 0 and not pivots.called

    # Rounding decides which of them the floats can finish.
    pairs = (25, 50, 100), (25, 40, 300), (23, 200, 1000), (28, 40, 300), (28, 50, 100)
    assert any(needs_no_pivots(*each) for each in pairs)


@pytest.mark.parametrize("width", ["1e-9", "1e-25"])
@pytest.mark.parametrize("family", ["entries to 1e-300", "garbled to 1e-300"])
def test_bounds_on_tiny_entries_keep_their_width(family, width):
    P, Q = map(bx.Experiment.from_counts, pair(family, 4, 9, 9))
    value, bounds = bx.deficiency(P, Q).value, bx.deficiency_bounds(P, Q, width=width)
    assert bounds.lower <= value <= bounds.upper <= bounds.lower + Fraction(width)


@pytest.mark.parametrize("family", ["sparse", "resampled"])
def test_a_thousand_states(family):
    P, Q = map(bx.Experiment.from_counts, pair(family, 1000, 7, 5))
    answer = bx.dominates(P, Q)
    assert bool(answer) == (family == "sparse")
    assert_witnessed(answer, P, Q)


@pytest.mark.parametrize("prior", [None, ["1/3", "2/3"], [1, 0]])
def test_two_state_witnesses_agree_with_the_linear_program(prior):
    P, Q = map(bx.Experiment.from_counts, pair("resampled", 2, 40, 40))
    found = bx.deficiency(P, Q, prior)
    first, second = by_route("interior")
    with first, second:
        assert bx.deficiency(P, Q, prior).value == found.value
    assert bx.deficiency(bx.garble(P, found.garbling), Q, prior).value == found.value


def test_bounds_narrower_than_floats_can_see():
    P, Q = map(bx.Experiment.from_counts, pair("near_miss", 4, 30, 25))
    assert bx.deficiency_bounds(P, Q, width="1e-400").lower > 0


@pytest.mark.parametrize("solver", ["HIGHS", "CLARABEL", "SCS"])
@pytest.mark.parametrize("family", ["sparse", "near_miss", "unrelated"])
def test_any_cvxpy_solver_gives_the_exact_answer(family, solver):
    P, Q = map(bx.Experiment.from_counts, pair(family, 3, 7, 6))
    assert bool(bx.dominates(P, Q, solver=solver)) == z3_dominates(P, Q)
    assert bx.deficiency(P, Q, solver=solver).value == bx.deficiency(P, Q).value


@given(data=st.data())
def test_triangle_inequality(data):
    P, Q, R = (data.draw(laws(3, 3)) for _ in range(3))
    assert bx.deficiency(P, R).value <= bx.deficiency(P, Q).value + bx.deficiency(Q, R).value


def test_differences_below_float_tolerances_are_seen():
    assert bx.compare(bx.bsc("0.25000001"), bx.bsc("1/4")).relation == "dominated"
    assert bx.compare(bx.bsc("1e-300"), bx.bsc("2e-300")).relation == "dominates"
    nine, ten = (bx.copies(bx.bsc("1/100"), n) for n in (9, 10))
    assert bx.deficiency(nine, ten).value == Fraction(29357062840413, 2500000000000000000000)


def test_distance_is_the_larger_deficiency():
    assert bx.distance(bx.bsc("1/10"), bx.bec("1/2")).value == Fraction(3, 20)


def test_a_readable_problem_is_found_where_one_exists():
    problem = bx.dominates(bx.erasure(3, "1/2"), bx.randomised_response(3, 0)).problem
    assert {entry for row in problem.loss for entry in row} == {0, 1}
    assert bx.dominates(bx.bec("1/2"), bx.bsc("1/10")).problem.loss == [[0, 1], [1, 0]]


def test_states_are_matched_by_name():
    P = bx.Experiment([[1, 0], ["1/2", "1/2"]], states=["sick", "well"])
    Q = bx.Experiment([["1/2", "1/2"], [1, 0]], states=["well", "sick"])
    assert bx.compare(P, Q).relation == "equivalent"
    with pytest.raises(bx.InputError, match=r"'sick' is not among .* did you mean 'sock'"):
        bx.dominates(P, bx.Experiment(Q, states=["well", "sock"]))


def test_a_wrong_proposal_never_becomes_a_verdict():
    P, Q = bx.bsc("1/4"), bx.bsc("1/5")
    with (
        mock.patch.object(routes, "order_witness", lambda P, Q: bx.perfect(2)),
        pytest.raises(bx.InvalidCertificate),
    ):
        bx.dominates(P, Q)


def test_a_small_comparison_or_a_plain_no_imports_nothing_heavy():
    program = (
        "import sys, blackwell_exact as bx; P, Q = bx.bec('1/2'), bx.bsc('1/10');"
        "str(bx.compare(P, Q)); bx.check(bx.deficiency(P, Q).certificate);"
        "assert not bx.dominates(*[bx.truncated_geometric(60, a) for a in ('1/2', '1/3')]);"
        "print({'numpy', 'sympy', 'cvxpy', 'numba', 'torch', 'z3', 'flint'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_overlapping_searches_leave_blas_as_they_found_it():
    P, Q = map(bx.Experiment.from_counts, pair("unrelated", 4, 40, 40))
    inside, finished = [Event(), Event()], Event()

    def iterates(program, most):  # the first search to start is the first to end
        if current_thread() is first:
            inside[0].set()
            inside[1].wait(20)
        else:
            inside[1].set()
            finished.wait(20)
        return interior.iterates(program, most)

    first, second = (Thread(target=bx.deficiency, args=(P, Q)) for _ in range(2))
    bx.deficiency(P, Q)  # loads every BLAS
    with threadpool_limits(2, "blas"), mock.patch.object(large, "iterates", iterates):
        before = threadpool_info()
        first.start()
        assert inside[0].wait(20)
        second.start()
        first.join()
        finished.set()
        second.join()
        assert threadpool_info() == before


@pytest.mark.parametrize(
    "counts",
    [
        textbook.normals(10, 30, 0.11),
        textbook.normals(18, 40, 0.3),
        textbook.coins(25, 50),
        textbook.urn(40, 20),
        textbook.geometric(45)[::-1],
    ],
)
def test_bounds_on_nearly_dependent_states_need_no_exact_solve(counts):
    with mock.patch.object(large, "optima", None), mock.patch.object(face, "Face", None):
        bounds = bx.deficiency_bounds(*map(bx.Experiment.from_counts, counts))
    assert bounds.upper - bounds.lower <= Fraction(1, 10**9)


def test_a_sparse_pair_stays_sparse():
    P, Q = map(bx.Experiment.from_counts, textbook.confusion(30, samples=12))
    first, second = by_route("interior")
    with first, second:
        value = bx.deficiency(P, Q).value
    with mock.patch.object(large, "PROGRAM_SIZE", 0):
        bounds = bx.deficiency_bounds(P, Q)
        assert bounds.lower <= bx.deficiency(P, Q).value == value <= bounds.upper
        assert not bx.dominates(P, Q) and bx.dominates(P, bx.garble(P, Q))


def test_a_garbling_of_many_draws_is_short():
    K = bx.dominates(*map(bx.Experiment.from_counts, textbook.coins(5, 80))).garbling
    assert max(K.denominators).bit_length() < 5000


def test_an_exact_deficiency_too_long_to_write_is_refused_at_once():
    P = bx.Experiment.from_counts([[10**6 + s, 10**6 - s] for s in range(3)])
    Q = bx.Experiment.from_counts([[1, 2], [2, 1], [1, 1]])
    with pytest.raises(bx.InputError, match="deficiency_bounds needs few"):
        bx.deficiency(bx.copies(P, 150), bx.copies(Q, 200))


@pytest.mark.parametrize("decay", ["1/5", "1/2", "9/10"])
def test_a_symbolic_deficiency_needs_no_symbolic_pivots(decay):
    def shortfall(e):
        return bx.deficiency(bx.truncated_geometric(5, e), bx.truncated_geometric(5, e * e)).value

    with mock.patch.object(simplex.SparseProgram, "by_tableau", None):
        found = shortfall(symbols_near(e=decay)["e"])
    assert found.nearby() == shortfall(Fraction(decay))


def test_an_exact_deficiency_of_many_copies_is_refused_before_any_search(monkeypatch):
    monkeypatch.setattr("blackwell_exact.order.routes._search", None)
    P = bx.Experiment.from_counts([[1, 10], [3, 10], [8, 9], [12, 7], [20, 3]])
    many, worse = (bx.copies(each, 300) for each in (P, bx.garble(P, bx.bsc("1/7"))))
    with pytest.raises(bx.InputError, match="digits to expect in the exact deficiency"):
        bx.deficiency(many, worse)
    monkeypatch.setattr("blackwell_exact.order.witnesses.EXACT_DIGITS", 100_000)
    with pytest.raises(bx.InputError, match="digits for an exact deficiency"):
        bx.deficiency(P, many)


def test_a_run_whose_own_error_hides_the_face_is_magnified_as_it_stands(monkeypatch):
    P, Q = map(bx.Experiment.from_counts, textbook.geometric(12)[::-1])
    value, usual, runs = bx.deficiency(P, Q).value, large.iterates, []

    def spoilt_at_first(program, most):
        runs.append(program)
        for each in usual(program, most):
            blurred = each._replace(unknowns=each.unknowns * (1 + 1e-8), trend=0 * each.trend)
            yield each if runs[1:] else blurred

    monkeypatch.setattr(large, "iterates", spoilt_at_first)
    monkeypatch.setattr(large, "optima", None)
    assert bx.deficiency(P, Q).value == value and len(runs) > 1


@pytest.mark.parametrize(
    ("limit", "words"),
    [("large.PROGRAM_SIZE", "coefficients"), ("witnesses.EXACT_DIGITS", "digits")],
)
def test_a_pair_with_tiny_entries_meets_the_limits_before_its_search(monkeypatch, limit, words):
    monkeypatch.setattr(f"blackwell_exact.order.{limit}", 1000)
    monkeypatch.setattr(large, "iterates", None)
    with pytest.raises(bx.InputError, match=f"too many {words}"):
        bx.dominates(*map(bx.Experiment.from_counts, textbook.coins(4, 30)))


def test_prices_that_floats_cannot_tell_apart_are_magnified(monkeypatch):
    P, Q = map(bx.Experiment.from_counts, pair("unrelated", 4, 20, 20, 1))
    prior = [1 - Fraction(3, 10**16), *[Fraction(1, 10**16)] * 3]
    monkeypatch.setattr(large, "optima", None)
    assert 0 < bx.deficiency(P, Q, prior) < Fraction(3, 10**16)


def test_a_vertex_that_just_misses_the_tolerance_of_highs_is_still_proposed(monkeypatch):
    P, Q = map(bx.Experiment.from_counts, textbook.confusion(60, samples=12))
    value = bx.deficiency(P, Q).value
    monkeypatch.setattr("highspy.Highs.getModelStatus", lambda _: HighsModelStatus.kUnknown)
    monkeypatch.setattr("blackwell_exact.lp.polish.optima", None)
    bounds = bx.deficiency_bounds(P, Q)
    assert bounds.lower <= value <= bounds.upper

"""A valid fact that fits a word's question must not give the word more than the fact proves."""

import pytest

import blackwell_exact as bx
from tests.claims.judging import judge
from tests.kernel.test_forgeries import EYE, bounds, claim, printed

HALVES = ["1/2", "1/2"]
EXACT = {"kind": "deficiency", "weighted": False, "prior": HALVES}
EXACT |= dict.fromkeys(["P", "Q", "garbling", "loss"], EYE)


def piece(*facts):
    return {"answers": [{"fact": fact} for fact in facts]}


def on_line(cuts, *pieces):
    return {"kind": "on-line", "cuts": cuts, "pieces": [piece(), *pieces, piece()]}


def through_a_lambda(check, binder, within):
    """The member f keeps d, which is 0, from the first piece that asks for it."""
    argument = {"kind": "every-member", "cases": [[[[["0"]]], within]]}
    body = claim(check, argument=argument, for_all=binder)
    body["wording"]["binders"].insert(0, "f in [lambda x: d]")
    body["wording"]["let"] = [["d", "deficiency(perfect(2), perfect(2))"]]
    return body


def answer_in(check):
    """The one fact that an audit finds for the check."""
    outcome = judge(check)
    (answer,) = outcome.certificate["answers"]
    return answer["fact"], answer["option"]


def test_a_value_from_one_piece_cannot_carry_the_parameter_into_another():
    line = on_line(["0", "1"], piece(EXACT | {"deficiency": "e"}), piece(), piece())
    with pytest.raises(bx.InvalidCertificate, match="its question has none"):
        printed(through_a_lambda("f(0) == e", "0 <= e <= 1", line))


def test_an_empty_piece_cannot_plant_a_false_value():
    """Nothing has a sign there, so every comparison with the parameter passes."""
    empty = [{"factors": [place], "signs": []} for place in (0, 1)]
    pieces = [[empty, piece(EXACT | {"deficiency": "e + 5"})], [[], piece()]]
    cover = {"kind": "on-cover", "factors": ["e", "e + 5"], "pieces": pieces, "identities": []}
    with pytest.raises(bx.InvalidCertificate, match="its question has none"):
        printed(through_a_lambda("f(0) - e == 5", "e in reals", cover))


def test_a_witness_that_has_no_parameter_is_the_same_on_every_piece():
    def garbling(first):
        rows = {"P": [HALVES], "Q": [HALVES], "garbling": EYE if first else EYE[::-1]}
        return piece({"kind": "garbling", **rows})

    check = "iff(dominates([[1/2, 1/2]], [[1/2, 1/2]]).garbling[0, 0] == 1, e == 0)"
    line = on_line(["0", "1"], garbling(True), garbling(False), garbling(False))
    with pytest.raises(bx.InvalidCertificate, match="it fails"):
        printed(claim(check, argument=line, for_all="0 <= e <= 1"))


def test_bounds_on_an_optimum_that_moves_with_a_parameter_are_no_constant():
    pair = {"P": [["e", "1 - e"]], "Q": [["1"]], "garbling": [["1"], ["1"]], "ratios": [["1"]]}
    fact = {"kind": "kl-deficiency", "weighted": False, "prior": ["1"], **pair}

    def proof(fact):
        each = {"answers": [{"fact": fact, "option": "width 1/10000000000"}]}
        line = on_line(["0", "1"], each, each, each)
        return claim("kl_deficiency([[e, 1 - e]], [[1]]) < 1", argument=line, for_all="0 <= e <= 1")

    assert "is proved" in printed(proof(fact))
    with pytest.raises(bx.InvalidCertificate, match="not settled"):
        printed(proof(fact | {"bits": 64}))


NETWORK = "network(points(-1, 1), z > 0, points(0, 1))"
STITCH = f"points(-1, 1), {NETWORK}, affine"


def test_the_best_stitch_is_a_best_one():
    fact, option = answer_in(f"penalty({STITCH}) == 0")
    worst = fact | {"map": [["-1", "0"]], "upper": "1"}
    assert "between 0 and 1" in printed(worst)
    flipped = answer_in("reproduces(points(1, -1), points(1, -1), identity)")
    check = f"reproduces(best_stitch({STITCH}), points(1, -1), identity)"
    with pytest.raises(bx.InvalidCertificate, match="not settled"):
        printed(claim(check, (worst, option), flipped))


def test_the_best_stitch_stays_where_the_head_has_a_meaning():
    stitch = (
        "points(0, 1), network(points(0, 1), lookup([(0, 0), (1, 1)]), points(0, 1)), functions"
    )
    fact, option = answer_in(f"penalty({stitch}) == 0")
    outside = fact | {"map": [["7"], ["1"]]}
    with pytest.raises(bx.InvalidCertificate, match="table lacks"):
        printed(claim(f"entropy(best_stitch({stitch}) == 7) == 1", (outside, option)))


def test_a_claim_about_the_best_stitch_says_that_others_may_exist():
    check = f"function_of(points(0, 1), best_stitch({STITCH}))"
    assert "where others may exist" in printed(claim(check, answer_in(f"penalty({STITCH}) == 0")))


def test_the_problem_that_wins_in_a_list_keeps_the_names_of_its_actions():
    problem = 'DecisionProblem(Matrix([[0, 1], [1, 0]], signals=["a", "b"]))'
    answer = f"dominates_on(blank(2), perfect(2), [{problem}])"
    found = answer_in(f"not {answer}")
    swapped = 'Matrix([[0, 1], [1, 0]], signals=["b", "a"])'
    assert "is proved" in printed(claim(f"{answer}.problem.loss != {swapped}", found))
    with pytest.raises(bx.InvalidCertificate, match="it fails"):
        printed(claim(f"{answer}.problem.loss == {swapped}", found))


def test_a_refused_answer_cannot_make_an_interval_pass_for_a_list():
    def exact(t):
        return answer_in(f"deficiency(perfect(2), bsc({t})) == 0")

    between = [["4/7", "3/7"], ["3/7", "4/7"]]
    answers = exact(0), exact(1), (bounds(between, between, EYE, "0"), "")
    check, argument = "deficiency(perfect(2), bsc(t)) == 0", {"kind": "every-member"}
    with pytest.raises(bx.InvalidCertificate, match="exact value"):
        printed(claim(check, *answers, argument=argument, for_all="t in [0, 1]"))


def test_a_search_in_python_certifies_a_find_with_irrational_numbers():
    P = bx.bsc(1 / (1 + bx.exp(1)))
    found = bx.search.exists(lambda n: bx.dominates(P, bx.blank(2)), n=[0])
    assert bx.check(found.certificate).value is True


def test_a_lambda_in_a_space_sees_the_variable_that_the_check_sees():
    """Were Y made twice, its two copies would be independent."""
    check, binder = "entropy(f(0) - Y) > 0", "f in [lambda x: Y + x]"
    assert judge(check, for_all=binder, let={"Y": "uniform(0, 1)"}).verdict == "refuted"
    body = claim(check, argument={"kind": "every-member"}, for_all=binder)
    body["wording"]["let"] = [["Y", "uniform(0, 1)"]]
    with pytest.raises(bx.InvalidCertificate, match="it fails"):
        printed(body)


def between_the_ends():
    """The comparison has no one answer on the piece at t = 3/7, which looks like no meaning."""
    line = on_line(["0", "1"], piece(), piece(), piece())
    cases = [[[[[position]]], line] for position in "01"]
    argument = {"kind": "every-member", "cases": cases}
    body = claim("t*(1 - t) <= e", argument=argument, for_all="t in [0, 1]")
    body["wording"]["binders"].append("0 <= e <= 1")
    return body


def test_a_piece_that_is_cut_for_the_ends_alone_does_not_make_two_numbers_a_list():
    line = on_line(["0", "1"], piece(), piece(), piece())
    looped = claim("all(t*(1 - t) <= e for t in [0, 1])", argument=line, for_all="0 < e < 1")
    for body, fault in ((between_the_ends(), "interval or a list"), (looped, "no single answer")):
        with pytest.raises(bx.InvalidCertificate, match=fault):
            printed(body)

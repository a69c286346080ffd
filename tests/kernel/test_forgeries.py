"""Certificates whose parts are each valid, put together so as to mislead."""

from dataclasses import replace
from fractions import Fraction as F

import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.replay.families import Grid, GridOrder
from blackwell_exact.kernel.rules.garbling_classes import Constraint, GarblingClass
from blackwell_exact.kernel.rules.restricted import ClassGarbling
from tests.claims.judging import judge
from tests.kernel.test_saved import HEADER, operation

EYE = [["1", "0"], ["0", "1"]]


def claim(check, *answers, argument=None, **binders):
    ((quantifier, binder),) = binders.items() or [("", None)]
    wording = {"let": [], "assume": [], "check": [check], "quantifier": quantifier}
    return {
        "kind": "stated-claim",
        **dict.fromkeys(["id", "file", "says", "expect"], "a"),
        "wording": wording | {"binders": [binder] * bool(binder)},
        "verdict": "proved",
        "argument": argument,
        "answers": [{"fact": fact, "option": option} for fact, option in answers],
    }


def over_reals(fact):
    return {"kind": "over-reals", "fact": fact}


def printed(body):
    return bx.check(HEADER | body).summary()


def test_an_irrational_law_cannot_pose_as_a_member_of_a_grid():
    member = {"kind": "at-member", "member": [[["sqrt(2)/2", "1 - sqrt(2)/2"]]]}
    forged = claim("2 * p[0]**2 == 1", argument=member, exists="p in priors(2, 10000)")
    for body in (forged, operation("and", forged), over_reals(operation("+", "1"))):
        with pytest.raises(bx.InvalidCertificate, match="numbers of its own"):
            printed(over_reals(body))


def bounds(Q, garbling, loss, upper):
    """On the deficiency of the perfect experiment, which is 0, from any witnesses that pass."""
    fields = {"P": EYE, "Q": Q, "garbling": garbling, "loss": loss, "prior": ["1/2", "1/2"]}
    return {"kind": "deficiency-bounds", "weighted": False, "lower": "0", "upper": upper, **fields}


def test_a_problem_that_misses_the_deficiency_cannot_contradict_the_laws():
    """Its gap is -1/2, so the two laws would prove any sentence at all."""
    answer = bounds([["1"], ["1"]], [["1"], ["1"]], EYE, "0")
    assert bx.check(HEADER | answer)
    laws = "some problem attains the deficiency", "a deficiency lies in [0, 1)"
    uses = [{"law": law, "terms": ["perfect(2)", "blank(2)"]} for law in laws]
    proof = {"kind": "by-laws", "derivations": [{"uses": uses, "tree": [[[1, "1"], [3, "1"]]]}]}
    forged = claim("risk(P) > 5", (answer, ""), argument=proof, for_all="P in all_experiments()")
    with pytest.raises(bx.InvalidCertificate, match="exact value"):
        printed(forged)


def test_the_garbling_of_a_deficiency_attains_it():
    gap = {"kind": "curve-gap", "P": EYE, "Q": EYE, "deficiency": "0"}
    loose = bounds(EYE, [["1", "0"], ["1", "0"]], EYE, "1")
    check = "perfect(2) @ deficiency(perfect(2), perfect(2)).garbling != perfect(2)"
    with pytest.raises(bx.InvalidCertificate, match="exact value"):
        printed(claim(check, (gap, ""), (loose, "witness")))


def test_the_problem_with_few_actions_is_the_one_whose_actions_were_counted():
    pair = {"P": [["1"], ["1"]], "Q": EYE}
    two = {"kind": "separation", "loss": EYE, "prior": ["1/2", "1/2"], **pair}
    three = two | {"loss": [["1", "0", "1"], ["0", "1", "1"]]}
    defeat = {"kind": "action-separation", "actions": 2, "separation": two, **pair}
    check = "dominates_with_actions(blank(2), perfect(2), 2).problem.loss.shape[1] == 3"
    with pytest.raises(bx.InvalidCertificate, match="it fails"):
        printed(claim(check, (defeat, ""), (three, "witness")))


def test_a_fact_that_lacks_the_witness_is_invalid():
    curves = {"kind": "curve-above", "P": EYE, "Q": EYE}
    check = "dominates(perfect(2), perfect(2)).garbling == perfect(2)"
    with pytest.raises(bx.InvalidCertificate):
        printed(claim(check, (curves, ""), (curves, "witness")))


def test_a_real_number_prints_in_brackets_after_a_minus():
    assert printed(over_reals(operation("-", "3", "1 + exp(1)"))).startswith("(3 - (1 + exp(1) ")


def test_a_sum_of_one_number_keeps_its_brackets():
    assert printed(operation("**", operation("+", "-2"), "2")) == "((-2) ** 2) is 4"


def test_an_irrational_coefficient_prints_in_brackets():
    """Without them, exp(1) - 1 times K[0, 1] would read as exp(1) - K[0, 1]."""
    constraint = [[0, bx.exp(1) - 1], [0, 0]], "<=", 0
    within = bx.dominates_within(EYE, EYE, constraints=[constraint])
    assert "(exp(1) - 1)*K[0, 1] <= 0" in bx.check(within.certificate).summary()

    term, zero = {"weight": "exp(1) - 1", "P": [["1"]], "prior": ["1"]}, {"constant": "0"}
    sides = {"left": zero | {"terms": [term]}, "right": zero | {"terms": []}}
    equal = {"kind": "information-comparison", "relation": "==", "proof": 0, **sides}
    assert "(exp(1) - 1) * I(" in printed(over_reals(equal))

    probe = {"X": [["1"]], "a": "1 - exp(-1)", "b": "exp(-1)"}
    kernel = {"kind": "readout-kernel", "probe": probe, "weights": ["1"], "centred": False}
    assert "G = ((exp(1) - 1)/exp(1)) C" in printed(over_reals(kernel | {"kernel": [["1"]]}))


def test_digits_that_the_bounds_never_gave_are_not_shown():
    huge = "exp(5000 + 1/10**1000) - exp(5000)"  # about 10**1171
    assert "about" not in printed(over_reals(operation("+", huge)))
    with pytest.raises(bx.InputError, match="too large"):
        float(bx.exp(5000 + F(1, 10**1000)) - bx.exp(5000))


def test_statements_differ_where_their_descriptions_are_cut_short():
    P = bx.perfect(2)
    loose = [Constraint(((0, 0, F(1)),), False, F(bound)) for bound in range(1, 11)]
    classes = [GarblingClass(False, False, None, (*loose[:8], last)) for last in loose[8:]]
    priors = [(F(1, n), 1 - F(1, n)) for n in range(1, 7)]
    grids = [Grid(2, (F(0), F(1)), (*priors[:4], last)) for last in priors[4:]]
    assert len({*map(str, classes + grids)}) == 2
    facts = [ClassGarbling(P, P, each, P) for each in classes]
    facts += [GridOrder(P, P, each, None, None) for each in grids]
    assert len({fact.statement() for fact in facts}) == 4
    assert "#" not in replace(facts[0], within=GarblingClass(True, False, None, ())).statement()


def test_a_refusal_cuts_a_long_number_short():
    risk = {"kind": "bayes-risk", "P": [["1"]], "prior": ["1"], "risk": "0"}
    with pytest.raises(bx.InvalidCertificate, match=r"\.\.\., not 0$") as refusal:
        printed(over_reals(risk | {"loss": [["(1 + exp(1))**90"]]}))
    assert len(str(refusal.value)) < 600


def test_the_problem_of_deficiency_bounds_proves_the_lower_one():
    answer = bounds([["1"], ["1"]], [["1"], ["1"]], EYE, "0"), "width 1/1000000000"
    problem = "deficiency_bounds(perfect(2), blank(2)).problem"
    with pytest.raises(bx.InvalidCertificate, match="it fails"):
        printed(claim(f"risk(perfect(2), {problem}) < risk(blank(2), {problem})", answer))


def test_two_irrational_numbers_are_not_one_term_for_want_of_brackets():
    check, binder = "len(P) * (exp(1) + exp(2)) == 2 * exp(1) + exp(2)", "P in all_experiments(2)"
    proof = {"kind": "by-laws", "derivations": [{"uses": [], "tree": [6]}]}
    with pytest.raises(bx.InvalidCertificate):
        printed(claim(check, argument=proof, for_all=binder))
    assert judge(check, for_all=binder).verdict == "refuted"
    assert judge(check.replace("==", ">"), for_all=binder).verdict == "proved"


def test_a_variable_that_takes_words_is_not_among_all_variables():
    def found(value):
        argument = {"kind": "at-instance", "values": [value]}
        return printed(claim("entropy(X) == 1", argument=argument, exists="X in all_variables()"))

    assert "is proved" in found("uniform((0, 1), (0, 2))")
    with pytest.raises(bx.InvalidCertificate, match="not in its space"):
        found('uniform((0, "a"), (0, "b"))')


def test_a_definition_cannot_seem_to_define_what_it_does_not():
    body = claim("1 < inf")
    body["wording"]["let"] = [["inf ", "0"]]
    with pytest.raises(bx.InvalidCertificate, match="not a plain name"):
        printed(body)

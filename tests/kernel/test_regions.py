"""Region certificates written out in full, and corrupted one condition at a time."""

from copy import deepcopy
from dataclasses import fields

import pytest

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel import meter
from blackwell_exact.kernel.reading import fact_type
from blackwell_exact.kernel.rules.formulas import QUESTIONS
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.order.deficiency import deficiency_bounds
from blackwell_exact.results import check

HEADER = {"format": "blackwell-exact-certificate", "version": 1}
SQRT2 = {"coefficients": ["-2", "0", "1"], "lower": "1", "upper": "2"}


def op(operator, *operands):
    return {"kind": "operation", "operator": operator, "operands": list(operands)}


OUTSIDE = op("implies", op(">=", "e", "0"))
INSIDE = op("implies", op(">=", "e", "0"), op("<=", "e**2", "2"))
LINE = {
    "kind": "truth-set",
    "parameter": "e",
    "statements": ["assuming e >= 0, e**2 <= 2"],
    "cuts": ["0", SQRT2],
    "pieces": [OUTSIDE, INSIDE, INSIDE, INSIDE, INSIDE],
}
POINT = {"kind": "algebraic-instance", "parameter": "e", "value": SQRT2, "witness": INSIDE}


def piece(witness, *conditions):
    return {"conditions": [{"factors": f, "signs": s} for f, s in conditions], "witness": witness}


def term(coefficient, *factors):
    return {"coefficient": coefficient, "factors": list(factors)}


ASSUMED = op("and", op(">", "p", "0"), op(">", "q", "0"))
CHECKED = op("implies", ASSUMED, op(">", "p + q", "0"))
PLANE = {
    "kind": "region-cover",
    "quantifier": "for_all",
    "parameters": ["p", "q"],
    "statements": ["assuming (p > 0) and (q > 0), p + q > 0"],
    "factors": ["p", "q", "p + q"],
    "pieces": [
        piece(op("implies", op("and", op(">", "p", "0"))), ([0], [-1, 0])),
        piece(op("implies", ASSUMED), ([0], [1]), ([1], [-1, 0])),
        piece(CHECKED, ([0], [1]), ([1], [1]), ([2], [1])),
    ],
    "identities": [[term("1", 0), term("1", 1), term("-1", 2)]],
}


def confirmed(body):
    return check(HEADER | body)


def changed(body, path, value):
    body = place = deepcopy(body)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return body


def region(quantifier, line):
    return {"kind": "region", "quantifier": quantifier, "truth_set": line}


def constant(number):
    """A truth set whose formula is true whatever the number is."""
    witness = op("implies", True, op("==", number, number))
    return LINE | {"statements": [f"assuming true, {number} == {number}"], "pieces": [witness] * 5}


def test_sound_certificates_pass_and_state_what_they_prove():
    assert "holds for 0 <= e <= sqrt(2), and fails for e > sqrt(2)" in repr(confirmed(LINE))
    assert confirmed(region("for_all", LINE)).value is False
    assert confirmed(region("exists", LINE)).value is True
    assert confirmed(POINT).value is True and "holds for e = sqrt(2)" in repr(confirmed(POINT))
    assert confirmed(PLANE).value is True and "holds for all real p, q" in repr(confirmed(PLANE))
    assert confirmed(constant("1/(1 + e)") | {"statements": [], "pieces": [None] * 5}).value


WRONG = [
    (LINE | {"pieces": LINE["pieces"][:4]}, "do not cover the line"),
    (LINE | {"cuts": ["0"], "pieces": LINE["pieces"][:3]}, "no single answer"),
    (LINE | {"cuts": ["0", "7/5"]}, "no single answer"),
    (constant("e") | {"cuts": [SQRT2, "0"]}, "rising order"),
    (constant("e") | {"cuts": ["1", "1"]}, "rising order"),
    (changed(LINE, ["cuts", 1, "lower"], "3/2"), "does not change sign"),
    (changed(LINE, ["cuts", 1], SQRT2 | {"lower": "2", "upper": "1"}), "does not change sign"),
    (changed(LINE, ["cuts", 1, "coefficients"], []), "does not change sign"),
    (
        POINT | {"value": {"coefficients": ["0", "-1", "0", "1"], "lower": "-2", "upper": "2"}},
        "several",
    ),
    (changed(LINE, ["pieces", 4], op("implies", op(">=", "e", "0"), True)), "not about"),
    (changed(LINE, ["pieces", 4], op("implies", False)), "not about"),
    (LINE | {"statements": ["assuming e >= 0, e**2 <= 3"]}, "not about"),
    (changed(LINE, ["pieces", 4, "operator"], "or"), "not an assumption followed by"),
    (changed(LINE, ["pieces", 4], op("and", True, True, True)), "not an assumption followed by"),
    (constant("1/e"), "divides by zero"),
    (constant("1/(1 + e)"), "no single answer"),
    (constant("x"), "not a term"),
    (constant("e/0"), "divides by zero"),
    (constant("0") | {"parameter": "every e"}, "plain name"),
    (region("for_all", changed(LINE, ["pieces", 4], None)), "has no witness"),
    (
        region(
            "for_all",
            changed(LINE, ["pieces"], [OUTSIDE] * 5) | {"statements": ["assuming e >= 0"]},
        ),
        "has no witness",
    ),
    (POINT | {"value": "-1"}, "outside at this point"),
    (POINT | {"witness": op("and", op("unknown"), False)}, "unsettled at this point"),
    (PLANE | {"quantifier": "exists"}, "does not bear"),
    (PLANE | {"identities": []}, "not shown to cover"),
    (PLANE | {"pieces": PLANE["pieces"][1:]}, "not shown to cover"),
    (changed(PLANE, ["pieces", 0, "conditions", 0, "signs"], [-1]), "not shown to cover"),
    (changed(PLANE, ["pieces", 2, "conditions", 2, "signs"], [0, 1]), "do not settle"),
    (changed(PLANE, ["factors", 2], "p + 2*q") | {"identities": []}, "not shown to cover"),
    (PLANE | {"parameters": ["p", "q", "p"]}, "one name"),
    (PLANE | {"identities": [[term("1")]]}, "does not sum to zero"),
    (PLANE | {"factors": [*PLANE["factors"], "2"]}, "is constant"),
    (changed(PLANE, ["identities", 0, 2, "factors"], [-1]), "not in the list"),
    (changed(PLANE, ["pieces", 0, "conditions", 0, "factors"], [3]), "not in the list"),
]


@pytest.mark.parametrize(("body", "message"), WRONG)
def test_a_corrupted_certificate_is_refused(body, message):
    with pytest.raises(InvalidCertificate, match=message):
        confirmed(body)


def test_a_piece_may_drop_only_operands_that_could_not_change_its_answer():
    def line(first, second):
        pieces = [op("implies", True, each) for each in (first, second, second)]
        statements = ["assuming true, (e < 1) and false"]
        return LINE | {"cuts": ["1"], "pieces": pieces, "statements": statements}

    short, whole = op("and", op("<", "e", "1")), op("and", op("<", "e", "1"), False)
    assert "holds for no e" in repr(confirmed(line(whole, short)))
    with pytest.raises(InvalidCertificate, match="not about"):
        confirmed(line(short, whole))


def test_a_garbling_must_serve_its_whole_piece():
    P, Q = [["1", "0"], ["0", "1"]], [["1 - e", "e"], ["e", "1 - e"]]
    fact = {"kind": "garbling", "P": P, "Q": Q, "garbling": Q}
    statement = "assuming true, dominates([[1, 0], [0, 1]], [[1 - e, e], [e, 1 - e]])"
    body = LINE | {
        "statements": [statement],
        "pieces": [None, None, op("implies", True, fact), None, None],
    }
    assert "holds for 0 < e < 1," in repr(confirmed(body | {"cuts": ["0", "1"]}))
    with pytest.raises(InvalidCertificate, match="no single answer"):
        confirmed(body | {"cuts": ["0", "1000001/1000000"]})


@pytest.mark.parametrize(
    "body",
    [constant("e**999"), changed(LINE, ["cuts", 1, "coefficients"], ["-2", *["0"] * 500, "1"])],
)
def test_high_degrees_are_refused(body):
    with pytest.raises(InputError, match="too many"):
        confirmed(body)


def test_each_question_names_fields_of_its_kind():
    for kind, question in QUESTIONS.items():
        assert set(question.split()[1:]) <= {field.name for field in fields(fact_type(kind))}


def test_each_of_several_statements_is_shown_with_its_own_part_of_the_line():
    pieces = [OUTSIDE, INSIDE, INSIDE, INSIDE, op("implies", False)]
    line = LINE | {"pieces": pieces, "statements": [*LINE["statements"], "assuming false"]}
    shown = confirmed(region("for_all", line)).summary()
    assert "Only for e <= sqrt(2):\nassuming e >= 0" in shown
    assert "Only for e > sqrt(2):\nassuming false" in shown and "this holds" not in shown


def test_a_label_cannot_pose_as_part_of_the_statement():
    label = "x}) and (0 == 1) and claim({id: y"
    fact = {"kind": "claim", "id": label, "verdict": "proved", "fact": op("and", True)}
    assert f'id: "{label}"' in confirmed(POINT | {"witness": op("and", True, fact)}).summary()


def test_a_bound_is_stated_as_the_number_that_it_is():
    bounds = to_data(deficiency_bounds([[1], [1]], [[1, 0], [0, 1]]).fact) | {"lower": "-7"}
    witness = op("and", True, op("<", op("lower", bounds), "0"))
    assert "assuming true, -7 < 0" in confirmed(POINT | {"witness": witness}).summary()


@pytest.mark.parametrize(
    ("coefficients", "lower", "near"),
    [(["-2", "0", "0", "1"], "0", "1.25992"), (["0", "1", "0", "1"], "-1", "0")],
)
def test_a_root_is_shown_accurately_however_wide_its_enclosure(coefficients, lower, near):
    value = {"coefficients": coefficients, "lower": lower, "upper": str(10**60)}
    assert f"about {near}:" in confirmed(POINT | {"value": value}).summary()


def everywhere(check, *cuts):
    pieces = [op("implies", True, check)] * (2 * len(cuts) + 1)
    return LINE | {"cuts": list(cuts), "pieces": pieces}


ROOTS = op("+", *[op("sqrt", prime) for prime in ("2", "3", "5", "7", "11")])
LABORIOUS = {
    "fractions": op("/", op("**", "3", "40000"), op("**", "7", "23000")),
    "square roots": op("**", ROOTS, "400"),
    "matrices": op("@", *[op("@", [["7"]] * 80, [["9"] * 80])] * 2),
    "functions": everywhere(op("==", *[op("@", [["e"]] * 30, [["1 + e"] * 30])] * 2)),
    "Sturm's theorem": everywhere(op(">", "e**400 + 7*e**311 + 5*e**200 + e", "0")),
    "a long cut": everywhere(op(">", "e**400 + 1", "0"), "1/" + "3" * 5000),
    "identities": PLANE | {"identities": [[term("1", *[2] * 200)]]},
    "patterns of signs": PLANE
    | {"factors": ["p"] * 40, "identities": [], "statements": ["assuming true, true"]}
    | {"pieces": [piece(op("and", True, True), (list(range(40)), [s])) for s in (-1, 0, 1)]},
}


@pytest.mark.parametrize("name", LABORIOUS)
def test_a_short_certificate_cannot_ask_for_unlimited_work(name, monkeypatch):
    monkeypatch.setattr(meter, "WORK", 10_000)
    with pytest.raises(InputError, match="units of work"):
        confirmed(LABORIOUS[name])
    assert confirmed(LINE) and confirmed(PLANE)

"""Each condition of the stitching checker, met by a certificate that breaks that one alone."""

import copy
import json
from fractions import Fraction

import pytest

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.model.variables import points
from blackwell_exact.results import check
from blackwell_exact.stitching import (
    affine,
    argmax,
    conv,
    functions,
    identity,
    linear_search,
    lookup,
    mismatch,
    network,
    penalty,
    permutations,
    r_squared,
    reproduces,
    z,
)

PAIRS = points((0, 1), (1, 0), (2, 2), (3, 1))
LINE = points(0, 1, 2, 3, 4, 5)


def by_tree(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linear_search, "_suits_sweep", lambda terms: False)
        return penalty(*arguments)


def answers():
    pairs = network(PAIRS, z[0] > 1, points(0, 1, 0, 1))
    line = network(LINE, z > 2, points(0, 1, 0, 1, 0, 1))
    stuck = network(points(0, 1, 2), argmax(z, -z, -1), points(0, 1, 2))
    table = network(points(0, 1, 2), lookup({0: 1, 2: 1}, otherwise=0), points(1, 0, 0))
    corners = points(*[tuple(int(i == j) for j in range(10)) for i in range(10)])
    return {
        "sweep": penalty(PAIRS, pairs, conv(1)),
        "tree": by_tree(LINE, line, affine),
        "wide": penalty(corners, network(points(*[0] * 10), z > 0, points(*[0, 1] * 5)), affine),
        "list": penalty(PAIRS, pairs, [z, -z]),
        "identity": penalty(PAIRS, pairs, identity),
        "order": penalty(PAIRS, pairs, permutations),
        "functions": penalty(points(0, 0, 1), stuck, functions),
        "table": penalty(points(0, 1, 2), table, affine),
        "part": penalty(PAIRS, pairs, conv(1)).part("stitch slack"),
        "yes": reproduces(LINE, 2 * LINE + 1, affine),
        "no weights": reproduces(points(0, 1, 2), points(0, 1, 3), affine),
        "no function": reproduces(points(0, 0), points(0, 1), functions),
        "no order": reproduces((0, 1), (1, 1), permutations),
        "no member": reproduces(points(1, 2), points(2, 1), [z, -z]),
        "mismatch": mismatch(points(0, 0, 1), points(0, 1, 2), points(0, 2, 2)),
        "r squared": r_squared(points(0, 1, 2), points(0, 2, 2)),
    }


ANSWERS = answers()
GOOD = {name: json.loads(json.dumps(answer.certificate)) for name, answer in ANSWERS.items()}


def changed(name, changes):
    certificate = copy.deepcopy(GOOD[name])
    for path, value in changes.items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        place = certificate
        for step in steps:
            place = place[step]
        if value is None:
            del place[last]
        else:
            place[last] = value(place[last]) if callable(value) else value
    return certificate


def raised(text):
    return str(Fraction(text) + Fraction(1, 1000))


def doubled(rows):
    return rows + rows


KERNEL = {"width": 1, "left": 0, "right": 0, "circular": False}
BROKEN = [
    ("sweep", {"problem.maps.inputs": doubled}, "differ in their points"),
    ("sweep", {"problem.maps.channels": 3}, "positions of 3 channels"),
    ("sweep", {"problem.maps.channels": 0}, "positions of 0 channels"),
    ("sweep", {"problem.maps.kernel": None}, "only a convolution"),
    ("tree", {"problem.maps.kernel": KERNEL}, "only a convolution"),
    ("sweep", {"problem.maps.kernel.left": 1}, "do not fit the bottom"),
    ("sweep", {"problem.maps.kernel.width": 3}, "do not fit the bottom"),
    ("sweep", {"problem.masses.0": "1/2"}, "does not sum to 1"),
    ("sweep", {"problem.labels": doubled}, "8 labels for 4 points"),
    ("sweep", {"problem.labels.0": -1}, "lacks a label's row"),
    ("sweep", {"problem.head.rows": [["0", "0"], ["1", "-1"]]}, "does not fit the bottom"),
    ("sweep", {"problem.head.actions": [0]}, "rows and actions"),
    ("sweep", {"problem.head.actions.1": -1}, "lacks an action"),
    ("sweep", {"map": [["1"]]}, "the weights' shape"),
    ("sweep", {"upper": raised}, "the map's penalty"),
    ("sweep", {"lower": raised}, "does not rule out"),
    ("table", {"lower": raised}, "a lower loss"),
    ("sweep", {"bound.method": "enumeration"}, "cannot be enumerated"),
    ("sweep", {"bound.method": "pointwise"}, "some function"),
    ("wide", {"bound.method": "sweep"}, "too many parameters"),
    ("list", {"bound.method": "sweep"}, "not linear"),
    ("list", {"lower": raised}, "a map of the class has loss"),
    ("list", {"map.0.1": "7"}, "not in the class"),
    ("identity", {"map.0.1": "7"}, "not in the class"),
    ("list", {"problem.maps.members.1": doubled}, "not the bottom's shape"),
    ("list", {"problem.maps.members": []}, "has members"),
    ("tree", {"problem.maps.members": [[["0"]] * 6]}, "has members"),
    ("no member", {"maps.inputs.1.0": "1"}, "one input to two values"),
    ("table", {"problem.head.rows.1.0": "0"}, "lists an input twice"),
    ("order", {"map": [["0", "0"]]}, "not a permutation"),
    ("order", {"map": [["0", "1/2"]]}, "not a permutation"),
    ("functions", {"map.1.0": "-5"}, "one input to two values"),
    ("functions", {"bound.empty_cases": []}, "some function"),
    ("functions", {"bound.empty_cases.0.0": 9}, "unknown condition"),
    ("functions", {"bound.empty_cases.0.1.0.0": -2}, "unknown condition"),
    ("functions", {"bound.empty_cases.0.0": 0}, "do not contradict"),
    ("functions", {"bound.empty_cases.0.1": []}, "one positive weight"),
    ("tree", {"lower": raised}, "leaves room"),
    ("tree", {"bound.tree": []}, "leaves a branch open"),
    ("tree", {"bound.tree": doubled}, "after its last branch"),
    ("tree", {"bound.tree": [[-1]]}, "unknown conflict"),
    ("tree", {"bound.tree": [[0, 0]]}, "not separate"),
    ("tree", {"bound.conflicts.0.0.0": 99}, "unknown condition"),
    ("tree", {"bound.conflicts.0.0.2": -1}, "unknown condition"),
    ("tree", {"bound.conflicts.0.0.3": "0"}, "one positive weight"),
    ("tree", {"bound.conflicts.0.0.3": raised}, "do not contradict"),
    ("part", {"penalty.lower": raised}, "does not rule out"),
    ("yes", {"map.0.0": "3"}, "does not give the bottom"),
    ("yes", {"map": None}, "no equation"),
    ("no weights", {"channel": -1}, "no such channel"),
    ("no weights", {"equations.0.0": -3}, "no equation"),
    ("no weights", {"equations.0.1": raised}, "do not contradict"),
    ("no weights", {"maps.bottom.2.0": "2"}, "do not contradict"),
    ("no function", {"maps.inputs.1.0": "1"}, "is a function"),
    ("no order", {"maps.bottom.0.1": "0"}, "a permutation gives"),
    ("no order", {"maps.bottom": [["1"]]}, "differ in size"),
    ("no member", {"maps.bottom": [["-1"], ["-2"]]}, "a map of the class gives"),
    ("mismatch", {"masses.0": "1"}, "does not sum to 1"),
    ("mismatch", {"labels": [0]}, "differ in shape"),
    ("r squared", {"target.0.0": "2"}, "constant"),
]


@pytest.mark.parametrize("name", GOOD)
def test_good_certificates_pass_and_state_their_value(name):
    confirmed = check(GOOD[name])
    assert confirmed.value == ANSWERS[name].value
    wording = {True: "some map", False: "no map"} if type(confirmed.value) is bool else {}
    assert wording.get(confirmed.value, f" is {confirmed.value}") in confirmed.summary()


@pytest.mark.parametrize(("name", "changes", "reason"), BROKEN)
def test_broken_certificates_are_refused(name, changes, reason):
    with pytest.raises(InvalidCertificate, match=reason):
        check(changed(name, changes))


def test_weak_conditions_that_meet_in_a_tie_are_no_contradiction():
    # Under argmax(z, -z, 0) the third action needs z < 0 < z. Listed first, it takes z = 0.
    head = network(points(0, 1, 2), argmax(z, -z, 0), points(0, 1, 2))
    certificate = copy.deepcopy(penalty(points(0, 1, 2), head, functions).certificate)
    rule = certificate["problem"]["head"]
    rule["rows"].reverse()
    rule["actions"].reverse()
    certificate["bound"]["empty_cases"][0][0] = 0
    certificate["problem"]["maps"]["bottom"] = certificate["map"] = [["1"], ["-1"], ["1"]]
    certificate["lower"] = certificate["upper"] = "0"
    with pytest.raises(InvalidCertificate, match="do not contradict"):
        check(certificate)


def test_a_listed_map_cannot_see_more_than_the_inputs():
    # The second member has no loss, which the pointwise bound over equal inputs would miss.
    labelled = network(points(0, 1), z > 0, points(0, 1))
    certificate = copy.deepcopy(penalty(points(0, 0), labelled, [z]).certificate)
    certificate["bound"] = {"method": "pointwise"}
    assert check(certificate).value == Fraction(1, 2)
    certificate["problem"]["maps"]["members"].append([["0"], ["1"]])
    with pytest.raises(InvalidCertificate, match="one input to two values"):
        check(certificate)


@pytest.mark.parametrize("hint", [-1, 0, 10**30])
def test_no_hint_keeps_a_sweep_from_ending(hint):
    assert check(changed("sweep", {"bound.few_rays": hint})).value == ANSWERS["sweep"].value


def test_an_equation_cited_many_times_is_read_once():
    assert check(changed("no weights", {"equations": lambda cited: cited[:1] * 9 + cited}))


def paths(data, prefix=""):
    parts = data.items() if isinstance(data, dict) else enumerate(data)
    for key, value in parts:
        yield f"{prefix}{key}", value
        if isinstance(value, dict | list):
            yield from paths(value, f"{prefix}{key}.")


@pytest.mark.parametrize("name", sorted(GOOD.keys() - {"wide", "part"}))
def test_no_corruption_crashes_the_checker_or_moves_the_answer(name):
    """The witnesses may change, but while the statement stands its value must too."""
    statement = ("problem", "maps", "masses", "labels", "fit", "target", "lower", "upper")
    for path, value in paths(GOOD[name]):
        rivals = {int: [-1, 10**30], str: ["-7/3"], list: [[], doubled], bool: [not value]}
        for rival in rivals.get(type(value), []):
            try:
                found = check(changed(name, {path: rival})).value
            except (InvalidCertificate, InputError):
                continue
            assert path.startswith(statement) or found == ANSWERS[name].value, path

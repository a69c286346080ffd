import copy

import pytest

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.results import check

HALVES = ["1/2", "1/2"]
CHAIN = {
    "format": "blackwell-exact-certificate",
    "version": 1,
    "kind": "partial-order",
    "names": ["perfect", "noisy", "blank"],
    "experiments": [[["1", "0"], ["0", "1"]], [["3/4", "1/4"], ["1/4", "3/4"]], [["1"], ["1"]]],
    "below": [[0, 1, 2], [1, 2], [2]],
    "edges": [
        {"upper": 0, "lower": 1, "garbling": [["3/4", "1/4"], ["1/4", "3/4"]]},
        {"upper": 1, "lower": 2, "garbling": [["1"], ["1"]]},
    ],
    "contests": [{"loss": [["0", "1"], ["1", "0"]], "prior": HALVES}],
}


def changed(path, value):
    certificate = place = copy.deepcopy(CHAIN)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return certificate


def test_two_garblings_and_one_problem_order_a_chain_of_three():
    confirmed = check(CHAIN)
    assert confirmed.value == ((0, 1, 2), (1, 2), (2,))
    assert "'perfect' = [1 0; 0 1] dominates 'noisy', 'blank'" in confirmed.summary()


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (["names"], ["a", "b"], "a name of its own"),
        (["names", 0], "noisy", "a name of its own"),
        (["experiments"], [], "a name of its own"),
        (["experiments", 2], [["1"]], "numbers of states differ"),
        (["experiments", 2], [["1"], ["2"]], "does not sum to 1"),
        (["experiments", 1], [["2/3", "1/3"], ["1/4", "3/4"]], "is not Q"),
        (["below", 0], [0, 1], "another order"),
        (["below", 2], [1, 2], "another order"),
        (["below"], [[0, 1, 2], [1, 2]], "another order"),
        (["edges", 1, "lower"], -1, "joins nothing"),
        (["edges", 1, "upper"], 3, "joins nothing"),
        (["edges", 1, "upper"], 0, "neither a path"),
        (["edges", 0, "garbling"], [HALVES, HALVES], "is not Q"),
        (["edges", 0], {"upper": 1, "lower": 0}, "curve rises above"),
        (["edges"], CHAIN["edges"][:1], "neither a path"),
        (["contests"], [], "neither a path"),
        (["contests", 0, "loss"], [["0", "1"], ["0", "1"]], "neither a path"),
        (["contests", 0, "loss"], [["0", "1"]], "1 rows for 2 states"),
        (["contests", 0, "prior"], ["1", "0"], "neither a path"),
        (["contests", 0, "prior"], ["3/2", "-1/2"], "negative"),
    ],
)
def test_corruptions_are_refused(path, value, reason):
    with pytest.raises(InvalidCertificate, match=reason):
        check(changed(path, value))


def test_an_experiment_that_no_edge_touches_must_still_be_one():
    lone = {"names": ["a"], "experiments": [[["2"]]], "below": [[0]], "edges": [], "contests": []}
    with pytest.raises(InvalidCertificate, match="does not sum to 1"):
        check(CHAIN | lone)


def test_too_many_experiments_are_refused():
    with pytest.raises(InputError, match="too many experiments"):
        check(changed(["experiments"], [[["1"]]] * 1001))

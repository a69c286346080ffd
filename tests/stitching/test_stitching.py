import itertools
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from blackwell_exact.claims.audit import audit_text
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.variables import bernoulli, joint, points, uniform
from blackwell_exact.parametric.samples import symbols_near
from blackwell_exact.results import check
from blackwell_exact.stitching import (
    affine,
    argmax,
    conv,
    functions,
    identity,
    lookup,
    mismatch,
    network,
    penalty,
    permutations,
    r_squared,
    reproduces,
    scores,
    self_penalty,
    threshold,
    z,
)

CASES = Path(__file__).parents[2] / "cases"
BITS = points(0, 1)
BLUNT = network(bottom=points(-1, 1), head=z > 1, label=BITS)
PAIRS = points((0, 1), (1, 0))
WIDE = network(PAIRS, z[0] > 0, BITS)


def two_positions(label):
    coin = uniform(-1, 1)
    return (coin, 2 * label - 1), network((2 * label - 1, coin), z[0] > 0, label)


def noisy(count, size, classes=2, seed=0, spread=999):
    chance = random.Random(seed)
    values = [tuple(chance.randint(-spread, spread) for _ in range(size)) for _ in range(count)]
    return values, chance.choices(range(classes), k=count)


def stitch(values, labels, head, maps, **options):
    return self_penalty(network(points(*values), head, points(*labels)), maps, **options)


@pytest.mark.parametrize("name", ["two-positions", "stitching-signs"])
def test_cases_come_out_as_expected_with_certificates(name):
    for outcome in audit_text((CASES / f"{name}.yaml").read_text()).outcomes:
        assert outcome.status == "ok", outcome.explanation
        assert check(outcome.certificate)


def test_a_refutation_explains_itself():
    text = (CASES / "stitching.yaml").read_text()
    start, end = (
        text.index(f"  - id: reproduction-gives-{end}\n")
        for end in ("zero-penalty", "at-most-zero")
    )
    (outcome,) = audit_text("claims:\n" + text[start:end]).outcomes
    lines = [" ".join(line.split()) for line in outcome.explanation]
    assert outcome.verdict == "refuted"
    assert {"the network's own error 1/2", "best stitched error 0 by z -> 2z"} <= set(lines)
    assert "self-stitching penalty -1/2" in lines


def test_symbolic_probabilities():
    p = symbols_near(p="1/3")["p"]
    swapped, top = two_positions(bernoulli(p))
    for maps, expected in [(conv(1), p), (affine, 0), (functions, 0), ([z, -z], Fraction(1, 2))]:
        assert penalty(swapped, top, maps).value - expected == 0


def test_a_thousand_points_match_a_scan_of_the_thresholds():
    values, labels = noisy(1000, 2, spread=200)
    sums = np.array([a + 2 * b for a, b in values])
    wrong = [int(((sums > cut) != labels).sum()) for cut in range(-601, 601)]
    answer = stitch(values, labels, z[0] + 2 * z[1] > 1, conv(1))
    assert answer.stitched_loss == Fraction(min(min(wrong), 1000 - max(wrong)), 1000)


@pytest.mark.parametrize("squash", [1, 2, 3, 10**20])
def test_thirty_points_match_the_planes_through_each_three(squash):
    values, labels = noisy(30, 3, seed=squash)
    X = np.array(values)
    a, b, c = X[np.array(list(itertools.combinations(range(30), 3))).T]
    sides = np.einsum("tpd,td->tp", X - a[:, None], np.cross(b - a, c - a))
    assert ((sides == 0).sum(axis=1) == 3).all()  # so the three can take any labels
    wrong = (((sides > 0) != labels) & (sides != 0)).sum(axis=1)
    least = int(min(wrong.min(), 27 - wrong.max()))
    sheared = [(a, a + Fraction(b, squash), c + squash) for a, b, c in values]
    assert stitch(sheared, labels, z[0] > 0, affine).stitched_loss == Fraction(least, 30)


def test_nearly_flat_data_fall_back_on_visiting_every_ray():
    values, labels = noisy(13, 3, seed=3)
    flat = [
        (a, *[Fraction(x, 1 if i < 3 else 10**30) for x in rest])
        for i, (a, *rest) in enumerate(values)
    ]
    answer = stitch(flat, labels, z[0] > 0, affine)
    assert answer.exact
    assert answer.fact.bound.few_rays > 100


def test_many_parameters_take_the_tree():
    answer = stitch(*noisy(16, 3, classes=3), argmax(z), affine)
    assert answer.exact
    assert answer.stitched_loss > 0
    assert check(answer.certificate).fact.bound.conflicts


@pytest.mark.parametrize("size", [3, 8, 70])
def test_past_the_budget_there_are_proved_bounds(size):
    answer = stitch(*noisy(160, size), z[0] > 0, affine, budget=20_000)
    assert not answer.exact
    assert check(answer.certificate).value == answer.value
    assert answer.lower < answer.upper < 0
    assert answer < 0
    assert "ran out" in str(answer)
    with pytest.raises(Undecided, match="do not settle"):
        assert answer == (answer.lower + answer.upper) / 2


def test_bounds_leave_a_claim_open_unless_they_settle_it():
    values, labels = noisy(40, 3)
    let = f"let:\n  A: network(points{tuple(values)}, z[0] > 0, points{tuple(labels)})\nclaims:\n"
    claims = [
        f"- {{id: c{i}, check: 'stitched_loss(A, A, affine, budget=0) {test}'}}\n"
        for i, test in enumerate(["<= 1", "> 1", "> 1/100"])
    ]
    verdicts = [outcome.verdict for outcome in audit_text(let + "".join(claims)).outcomes]
    assert verdicts == ["proved", "refuted", "open"]


def test_permutations_of_entries_positions_and_channels():
    bottom = points(((1, 2), (3, 4)), ((5, 6), (7, 8)))
    images = {
        "positions": (bottom[1], bottom[0]),
        "channels": ((bottom[0][1], bottom[0][0]), (bottom[1][1], bottom[1][0])),
    }
    for kind, image in images.items():
        for of in images:
            assert bool(reproduces(image, bottom, permutations(of))) == (of == kind)
        undone = reproduces(image, bottom, permutations).map(image)
        assert joint(undone) == joint(bottom)
    top = network(bottom, z[0][0] > 4, BITS)
    assert penalty(points(((0, 0), (0, 0)), ((0, 0), (9, 0))), top, permutations("positions")) == 0
    assert penalty(points(((0, 0), (0, 0)), ((0, 0), (9, 0))), top, permutations("channels")) > 0


def test_too_many_permutations_are_settled_where_a_found_one_meets_the_floor():
    signal = points(tuple([0] * 30), tuple([0] * 29 + [1]))
    answer = penalty(signal, network(signal, z[0] > 0, BITS), permutations)
    assert (answer.value, answer.fact.bound.method) == (Fraction(-1, 2), "pointwise")


def test_tables_words_and_losses():
    corners, parity = points((0, 0), (0, 1), (1, 0), (1, 1)), points("even", "odd", "odd", "even")
    xor = lookup({(0, 0): "even", (0, 1): "odd", (1, 0): "odd", (1, 1): "even"})
    top = network(corners, xor, parity)
    assert top.own_loss == 0
    assert self_penalty(top, permutations) == self_penalty(top, functions) == 0
    assert penalty((corners[0], 0), top, identity) == Fraction(1, 2)
    signed = network(points(-1, 1), z > 0, points(1, -1), lambda y, a: (y - a) ** 2, (-1, 1))
    assert (signed.own_loss, self_penalty(signed, [z, lambda x: -x]).value) == (4, -4)
    one_label = network(points(-1, 1), z > 0, points(1, 1), loss=[[0, 1], [5, 0]])
    assert one_label.own_loss == Fraction(5, 2)


def test_a_label_that_the_head_never_names_still_counts_in_the_bayes_risk():
    answer = self_penalty(network(points(0, 1, 2), z > 0, points(0, 1, 2)), affine)
    assert (answer.value, answer.head_slack) == (0, Fraction(1, 3))


@pytest.mark.parametrize(
    "head",
    [
        z[0] - 2 * (z[1] + 1) / 3 >= -z[0],
        1 - z[1] < 0,
        threshold(np.array([1, -1]), "1/2"),
        argmax(z, 1 - z[0], ties="last"),
        argmax(scores([[1, 0], [0, 2]], [1, 0])),
        lookup([((0, 1), 1)], otherwise=0),
    ],
)
def test_a_head_prints_as_claim_syntax(head):
    top = network(points((0, 1), (1, 0), (2, 2)), head, points(0, 1, 1))
    let = f"A: network(points((0, 1), (1, 0), (2, 2)), {head}, points(0, 1, 1))"
    text = f"let:\n  {let}\nclaims:\n- id: same\n  check: own_loss(A) == {top.own_loss}"
    (outcome,) = audit_text(text).outcomes
    assert outcome.verdict == "proved", outcome.explanation


def test_a_head_in_a_claim_may_pool_its_positions():
    let = "A: network(points((0, 1), (1, 1)), sum(z) / len(z) > 1/2, points(0, 1))"
    text = f"let:\n  {let}\nclaims:\n- id: pooled\n  check: own_loss(A) == 0"
    assert audit_text(text).outcomes[0].verdict == "proved"


def test_maps_read_as_formulas():
    swapped, top = two_positions(uniform(0, 1))
    line, channels = points(0, 1, 2), points(((0, 1),), ((1, 0),), ((1, 1),))
    assert str(reproduces(swapped, top, conv(3)).map) == "the kernel (1, 0, 1)"
    assert str(reproduces(swapped, top, permutations).map) == "z -> (z[1], z[0])"
    assert str(reproduces(line, 1 - 2 * line / 3, affine).map) == "z -> -2z/3 + 1"
    assert str(reproduces(PAIRS, points((0, 2), (2, 0)), conv(1)).map) == "z -> 2z at each position"
    assert str(reproduces(channels, points(-1, 1, 0), conv(1)).map) == "z -> z[0] - z[1]"
    assert str(reproduces(BITS, 1 - BITS, functions).map) == "0 -> 1, 1 -> 0"


def test_a_failed_reproduction_names_the_outcomes_that_clash():
    line = points(0, 1, 2, 2)
    (table,) = reproduces(line, points(0, 1, 2, 3), functions).tables().values()
    assert table.rows == [("2", "2"), ("2", "3")]
    (table,) = reproduces(line, line * line, affine).tables().values()
    assert table.rows == [("0", "0"), ("1", "1"), ("2", "4")]


def test_fits():
    label, fit, target = points(0, 0, 1), points(0, 1, 2), points(0, 2, 2)
    assert mismatch(label, fit, target).value == Fraction(1, 2)
    assert r_squared(fit, target).value == 1 - Fraction(1, 3) / Fraction(8, 9)


COSTS, WAIT_OR_TREAT = [[0, 1], [5, 0]], lookup([(0, "wait"), (1, "treat")])


def test_the_columns_of_a_loss_go_by_name_or_by_the_one_plain_order():
    in_words = NamedMatrix(COSTS, signals=["wait", "treat"])
    assert network(BITS, WAIT_OR_TREAT, BITS, in_words).own_loss == 0
    assert network(BITS, z > 0, BITS, COSTS, actions=["wait", "treat"]).own_loss == 0
    assert network(BITS, lookup([(1, 1), (0, -1)]), BITS, COSTS).own_loss == 0
    in_numbers = NamedMatrix(COSTS, signals=[0, 1])
    assert network(BITS, z <= 0, BITS, in_numbers, actions=[1, 0]).own_loss == 0
    assert network(BITS, z > 0, BITS, in_numbers, actions=[0, 0]).own_loss == Fraction(5, 2)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: network(BITS, True, BITS), "a head is a comparison"),
        (lambda: network(PAIRS, z > 0, BITS), r"pick one, as in z\[0\] > 0"),
        (lambda: network(PAIRS, z[2] > 0, BITS), r"z\[2\] does not fit"),
        (lambda: network(PAIRS, threshold([1, 2, 3]), BITS), "does not fit"),
        (lambda: network(PAIRS, argmax(z + (1, 2, 3)), BITS), "different lengths"),  # noqa: RUF005
        (lambda: network(BITS, argmax(z), BITS), "only one score"),
        (lambda: network(BITS, z > 0, points(-1, 1)), r"actions=\[...\]"),
        (lambda: network(BITS, z > 0, BITS, loss=[[0, 1]]), "a row for each label"),
        (lambda: network(BITS, z > 0, BITS, actions=[1, 2, 3]), "2 outputs"),
        (lambda: network(BITS, z > 0, BITS, COSTS, actions=[1, 0]), "name its columns"),
        (lambda: network(BITS, z > 0, BITS, COSTS, actions=[0, 0]), "name its columns"),
        (lambda: network(BITS, WAIT_OR_TREAT, BITS, COSTS), "name its columns"),
        (lambda: network(BITS, WAIT_OR_TREAT, BITS, actions=[0, 1]), "its own actions"),
        (lambda: network(points(0, (1, 2)), z > 0, BITS), "differ in shape"),
        (lambda: network(points("a", "b"), z > 0, BITS), "rational numbers"),
        (lambda: network(BITS, lookup({0: 0}), BITS), "table lacks"),
        (lambda: network(BITS, lookup([(0, 0), (0, 1)]), BITS), "twice"),
        (lambda: self_penalty(network(BITS, lookup({0: 0, 1: 1}), BITS), affine), "otherwise="),
        (lambda: self_penalty(network(BITS, lookup({0: 0, 1: 1}), BITS), [-z]), "table lacks"),
        (lambda: z * z, "affine in z"),
        (lambda: 0 < z < 1, "neither true nor false"),
        (lambda: conv(2), "even width"),
        (lambda: conv(3, "lefft"), "did you mean 'left'"),
        (lambda: conv(0), "whole number"),
        (lambda: self_penalty(WIDE, conv(10**9 + 1)), "too many"),
        (lambda: penalty(PAIRS, BLUNT, conv(1)), "2 position"),
        (lambda: penalty(PAIRS, BLUNT, identity), "none of its maps fits"),
        (lambda: penalty(PAIRS, BLUNT, [z]), "must give 1 number"),
        (lambda: penalty((BITS, PAIRS), WIDE, conv(1)), "number of channels"),
        (lambda: penalty(BITS, BLUNT, conv), "a class of maps"),
        (lambda: penalty(BITS, BITS, affine), "expected a network"),
        (lambda: penalty(BITS, BLUNT, affine, budget=10**12), "too many steps"),
        (lambda: r_squared(BITS, 1), "constant"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_small_networks_import_no_heavy_package():
    code = (
        "import sys; from blackwell_exact.claims.audit import audit_text;"
        f"audit_text(open({str(CASES / 'two-positions.yaml')!r}).read());"
        "sys.exit('numpy' in sys.modules or 'sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

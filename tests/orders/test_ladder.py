"""The orders below Blackwell's, against brute force, known thresholds and each other."""

import json
import random
from fractions import Fraction as F
from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import linprog

import blackwell_exact as bx
from blackwell_exact.budget import Budget
from blackwell_exact.information.ladder import ORDERS
from blackwell_exact.information.noise_cells import settle_by_cells
from tests.orders.samples import experiment, information, pairs, rechecked


def faded(Q, share):
    return bx.Experiment([[share * q + (1 - share) / len(row) for q in row] for row in Q])


def beside_boundary(order, states, seed):
    """P, and experiments 2% inside and 2% outside what it dominates."""
    rng = random.Random(seed)
    P, Q = experiment(rng, states, states + 1 + seed % 2, 30), experiment(rng, states, states, 1)
    P, low, high = faded(P, F(9, 10)), F(0), F(1)
    while high - low > high / 50:
        middle = (low + high) / 2
        low, high = (middle, high) if order(P, faded(Q, middle)) else (low, middle)
    return P, faded(Q, low * F(49, 50)), faded(Q, min(high * F(51, 50), F(1)))


def priors(states, count=4000):
    return np.random.default_rng(0).dirichlet([0.4] * states, count)


@pytest.mark.parametrize("states", [2, 3, 4, 6])
def test_less_noisy_beside_its_boundary_agrees_with_brute_force(states):
    P, inside, outside = beside_boundary(bx.less_noisy, states, states)
    assert rechecked(bx.less_noisy(P, inside))
    own, rival = (x / (priors(states) @ x)[:, None] @ x.T for x in map(floats, (P, inside)))
    assert np.linalg.eigvalsh(own - rival).min() > -1e-9
    cause = rechecked(bx.less_noisy(P, outside)).cause
    assert bx.mutual_information(cause @ P) < bx.mutual_information(cause @ outside)


def floats(P):
    return P.to_numpy()


@pytest.mark.parametrize("states", [2, 3, 4, 6])
def test_more_capable_beside_its_boundary_agrees_with_brute_force(states):
    P, inside, outside = beside_boundary(bx.more_capable, states, states)
    assert rechecked(bx.more_capable(P, inside))
    assert (information(P, priors(states)) - information(inside, priors(states))).min() > -1e-12
    prior = rechecked(bx.more_capable(P, outside)).prior
    assert bx.mutual_information(P, prior) < bx.mutual_information(outside, prior)


def test_pairs_with_zeros_agree_with_brute_force():
    rng, seen = random.Random(1), set()
    for _ in range(120):
        k = rng.randint(3, 4)
        P = bx.mixture([experiment(rng, k, 4, 1), bx.perfect(k)], ["5/7", "2/7"])
        Q = bx.mixture([experiment(rng, k, 3, 1), bx.blank(k)], ["5/11", "6/11"])
        noise, capability = bx.less_noisy(P, Q), bx.more_capable(P, Q)
        some = priors(k, 300)
        lead, halfway = (
            information(P, x) - information(Q, x) for x in (some, (some + some[0]) / 2)
        )
        assert not noise or (halfway - (lead + lead[0]) / 2).min() > -1e-12
        assert not capability or lead.min() > -1e-12
        seen.add((noise.value, capability.value))
    assert seen == {(True, True), (False, True), (False, False)}


def test_cells_agree_with_sturms_theorem_on_two_states():
    for P, Q in pairs(40, states=(2, 2), signals=(2, 5), seed=5):
        assert settle_by_cells(P, Q, Budget(10)).established() == bx.less_noisy(P, Q).value


@pytest.mark.parametrize("k", [3, 4, 6, 12])
def test_an_erasure_is_less_noisy_up_to_the_contraction_coefficient(k):
    truth, lie = F(4, 5), F(1, 5) / (k - 1)
    edge = 1 - (truth - lie) ** 2 / (truth + lie)
    for share, expected in ((F(999, 1000), True), (1 + F(1, 10**30), False)):
        assert (
            bx.less_noisy(bx.erasure(k, edge * share), bx.randomised_response(k, truth)) == expected
        )


@pytest.mark.parametrize("k", [3, 5])
def test_the_threshold_between_symmetric_channels_is_sharp(k):
    """Makur and Polyanskiy (2018)."""
    lies = F(1, 5)
    edge = (1 - lies) / (1 - lies + lies / (k - 1) ** 2)
    P = bx.randomised_response(k, 1 - lies)
    for hair, expected in ((0, True), (F(1, 10**40), False)):
        assert rechecked(bx.less_noisy(P, bx.randomised_response(k, 1 - edge - hair))) == expected


@pytest.mark.parametrize("k", [2, 3, 6])
def test_an_erasure_is_more_capable_while_it_wins_on_equally_likely_states(k):
    Q = bx.randomised_response(k, "19/20")
    shares = [bx.mutual_information(bx.restrict(Q, range(j))) / bx.log2(j) for j in range(2, k + 1)]
    edge = (1 - max(shares)).bounds(40)
    hair = F(1, 10**25) if k == 2 else F(1, 10**4)
    assert rechecked(bx.more_capable(bx.erasure(k, edge.lower - hair), Q))
    assert not rechecked(bx.more_capable(bx.erasure(k, edge.upper + hair), Q))


def test_more_capable_where_the_two_sides_touch():
    def with_a_clear_state(P):
        return [*([*row, 0] for row in P), [0] * P.shape[1] + [1]]

    assert bx.more_capable(*map(with_a_clear_state, (bx.bec("2/5"), bx.bsc("1/10"))))
    assert bx.more_capable("0 1; 1/2 1/2", "1/2 0 0 1/2; 1/8 3/16 3/16 1/2")  # equal slopes
    assert bx.more_capable(bx.blank(1), bx.perfect(1)) and bx.less_noisy([[1]], [[1]])


def test_a_state_that_is_given_away_decides_however_rarely():
    seldom, hardly = (bx.more_capable(bx.bsc(0.01), bx.z_channel(e)) for e in (0.9, 0.9999))
    assert 0 < seldom.prior[1] < F(1, 10**15) and hardly.prior is None
    assert not rechecked(seldom) and "state 2 takes the rest" in repr(rechecked(hardly))


def test_probabilities_of_very_different_sizes():
    tiny = F(1, 10**400)
    P = bx.Experiment([[1 - tiny, tiny, 0], [tiny, F(1, 2), F(1, 2) - tiny], [0, tiny, 1 - tiny]])
    Q = faded(bx.perfect(3), F(1, 3))
    assert bx.less_noisy(P, Q) and bx.more_capable(P, Q) and bx.includes(P, Q)
    assert not (bx.less_noisy(Q, P) or bx.more_capable(Q, P) or bx.includes(Q, P))


def included_by_brute_force(P, Q):
    (k, n), (states, m) = P.shape, Q.shape
    codes = product(product(range(k), repeat=states), product(range(m), repeat=n))
    images = np.array([(floats(P)[list(f)] @ np.eye(m)[list(g)]).ravel() for f, g in codes])
    return linprog(np.zeros(len(images)), A_eq=images.T, b_eq=floats(Q).ravel()).success


def test_inclusion_agrees_with_brute_force():
    rng, seen = random.Random(3), set()
    for shape in [(2, 2, 2, 2), (3, 3, 3, 2), (2, 4, 3, 3), (3, 3, 4, 4), (2, 2, 4, 4)] * 5:
        P, Q = experiment(rng, *shape[:2], 9), faded(experiment(rng, *shape[2:]), F(3, 4))
        answer = rechecked(bx.includes(P, Q))
        assert answer.value == included_by_brute_force(P, Q)
        if answer:
            mixture = sum(w * (K @ P @ T).to_numpy(exact=True) for w, K, T in answer.terms)
            assert mixture.tolist() == Q.tolist()
        seen.add((answer.value, shape[2] * shape[3] > 12))
    assert len(seen) == 4


def test_inclusion_ignores_labels_and_is_sharp():
    P = experiment(random.Random(4), 5, 5, 20)
    assert bx.includes(P, [row[::-1] for row in P.tolist()[::-1]])
    Q = bx.randomised_response(5, F(1, 2) + F(1, 10**30))
    assert not rechecked(bx.includes(bx.randomised_response(5, "1/2"), Q))


@pytest.mark.parametrize("size", [3, 30])
def test_the_input_order(size):
    rng = random.Random(size)
    P = experiment(rng, size, size + 1, 50)
    Q = experiment(rng, size + 2, size) @ P
    assert rechecked(bx.input_dominates(P, Q)).mixing @ P == Q
    bet = [[gain] for gain in rechecked(bx.input_dominates(Q, P)).bet]
    assert max((Q @ bet).tolist()) <= [0] < max((P @ bet).tolist())


def test_each_order_matches_only_the_names_that_it_compares():
    P = bx.Experiment("1 0; 1/4 3/4", states=["a", "b"], signals=["x", "y"])
    turned = bx.Experiment("0 1; 1/2 1/2", states=["c", "d"], signals=["y", "x"])
    mixing = bx.input_dominates(P, turned).mixing
    assert (mixing, mixing.states, mixing.signals) == ("1 0; 1/3 2/3", ("c", "d"), ("a", "b"))
    assert bx.includes(P, turned.named(None, ("u", "v")))
    with pytest.raises(bx.InputError, match="signal 'x' is not among"):
        bx.input_dominates(P, turned.named(None, ("u", "v")))
    with pytest.raises(bx.InputError, match="different signals"):
        bx.input_dominates(P, bx.bec(0))
    same = bx.Experiment("1/4 3/4; 1 0", states=["b", "a"])
    assert bx.more_capable(P, same) and not bx.more_capable(P, same.named(None, None))


def test_each_order_implies_those_below_it():
    seen = set()
    for P, Q in [*pairs(45, states=(2, 4), seed=7), (bx.bec("2/5"), bx.bsc("1/10"))]:
        for way in zip(*bx.compare_orders(P, Q).values()):
            held = {name for name, x in zip(ORDERS, way) if isinstance(x, bx.Truth) and x}
            assert all(held >= set(ORDERS[name].implies) for name in held)
            seen |= {(a, b) for a in held for b in ORDERS.keys() - held}
    assert seen >= {(b, a) for a, order in ORDERS.items() for b in order.implies}


def test_a_search_out_of_time_is_never_a_no():
    P, Q = bx.erasure(3, "9/20"), bx.randomised_response(3, "4/5")
    for order in (bx.less_noisy, bx.more_capable, bx.includes):
        with pytest.raises(bx.Undecided, match="allow more with seconds="):
            order(P, Q, seconds=0)
    unsettled, _ = bx.compare_orders(P, Q, seconds=0)["less_noisy"]
    with pytest.raises(bx.Undecided):
        bool(unsettled)


@pytest.mark.parametrize("name", list(ORDERS)[1:])
def test_a_partial_order_agrees_with_its_pairs(name):
    rng = random.Random(8)
    bases = [experiment(rng, 3, 3, 9) for _ in range(3)]
    members = [faded(P, F(share, 6)) for P in bases for share in (1, 3, 6)] + bases[:1]
    found = rechecked(bx.partial_order(members, order=getattr(bx, name)))
    for i, j in permutations(range(len(members)), 2):
        assert (j in found.value[i]) == getattr(bx, name)(members[i], members[j]).value
    assert found.solved < 90 and found.relation("E3", "E10") == "equivalent"
    assert all(found.explain("E3", "E10")[name])


@pytest.mark.parametrize("name", list(ORDERS))
def test_generated_pairs_lie_just_inside_and_just_outside(name):
    order = getattr(bx, name)
    for case in bx.search.generate(["inside", "outside"], 1, order=name, margin="1/200"):
        assert order(case.P, case.Q) == (case.kind == "inside") == case.verdicts[0]
        if "R" in case.given:
            assert order(case.P, case.given["R"]) == (case.kind == "outside")
            assert np.abs(floats(case.Q) - floats(case.given["R"])).sum(axis=1).max() <= 0.01


def test_the_commands(blackwell, tmp_path):
    (tmp_path / "erasing.csv").write_text("0.6,0,0.4\n0,0.6,0.4\n")
    (tmp_path / "flipping.csv").write_text("0.9,0.1\n0.1,0.9\n")
    (tmp_path / "three.txt").write_text("0.8 0.2\n0.5 0.5\n0.2 0.8\n")
    compare = "compare", "erasing.csv", "flipping.csv", "--orders"
    shown = blackwell(*compare, "--certificates", "saved")
    verdicts = {line.split()[0]: line.split()[1] for line in shown.stdout.splitlines()[1:8]}
    assert list(verdicts.values()) == ["no", "no", "yes", "yes", "yes", "n/a", "no"]
    assert shown.returncode == 0 and "tells apart better" in shown.stdout
    assert [bx.check(file).value for file in (tmp_path / "saved").iterdir()].count(True) == 3
    hurried = blackwell(*compare, "--json", "--seconds", "0")
    assert json.loads(hurried.stdout)["orders"]["more_capable"]["forward"]["verdict"] == "open"
    assert (hurried.returncode, blackwell(*compare, "--prior", "1/2,1/2").returncode) == (3, 2)
    ordered = blackwell("order", "flipping.csv", "three.txt", "--order", "includes", "--json")
    assert json.loads(ordered.stdout)["edges"] == [["flipping", "three"]]
    blackwell("generate", "--order", "less-noisy", "--count", "1", "-o", "suite.yaml")
    assert "6 proved" in blackwell("audit", "suite.yaml").stdout


def test_inclusion_between_ten_classes_finds_a_game_that_can_be_checked():
    rng = random.Random(6)
    P, Q = (
        bx.Experiment.from_counts(
            [
                [rng.randint(1, 9) + rng.randint(50, 200) * (s == x) for x in range(10)]
                for s in range(10)
            ]
        )
        for _ in range(2)
    )
    assert not rechecked(bx.includes(P, Q)) and not rechecked(bx.includes(Q, P))

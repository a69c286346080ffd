import random
from fractions import Fraction as F
from itertools import product

import pytest
import z3

import blackwell_exact as bx
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.rules.deficiency import garbling_error
from blackwell_exact.restricted.garblings import deficiency_within, dominates_within
from tests.orders.samples import experiment, pairs, rechecked

HAIR = F(1, 10**30)


def function(images, m):
    return bx.Experiment([[int(y == image) for y in range(m)] for image in images])


def mask(rng, n, m, density=0.7):
    return [[int(y == x % m or rng.random() < density) for y in range(m)] for x in range(n)]


def by_brute_force(P, Q, kind, support, prior):
    n, m = P.shape[1], Q.shape[1]
    errors = [
        garbling_error(P, Q, function(images, m), prior)
        for images in product(range(m), repeat=n)
        if all(support[x][y] for x, y in enumerate(images))
        and (kind == "deterministic" or len(set(images)) == n)
    ]
    return min(errors)


@pytest.mark.parametrize("solver", [None, "HIGHS"])
@pytest.mark.parametrize("kind", ["deterministic", "permutation"])
def test_functions_agree_with_brute_force(kind, solver):
    rng = random.Random(0)
    for index in range(4 if solver else 16):
        n = rng.randint(3, 4)
        m = n if kind == "permutation" else rng.randint(2, 3)
        P, support = experiment(rng, 3, n), mask(rng, n, m)
        images = rng.sample(range(n), n) if m == n else [rng.randrange(m) for _ in range(n)]
        Q = bx.garble(P, function(images, m)) if index % 2 else experiment(rng, 3, m)
        prior = [F(1, 2), F(1, 3), F(1, 6)] if index % 4 > 1 else None
        options = {"support": support, "solver": solver}
        least = by_brute_force(P, Q, kind, support, prior)
        assert rechecked(deficiency_within(P, Q, kind, prior=prior, **options)).value == least
        assert rechecked(dominates_within(P, Q, kind, **options)).value == (least == 0)


def by_z3(P, Q, support, conditions):
    optimiser, worst = z3.Optimize(), z3.Real("worst")
    K = [z3.RealVector(f"K{x}", Q.shape[1]) for x in range(P.shape[1])]
    for row, allowed in zip(K, support):
        optimiser.add(z3.Sum(row) == 1, *[z3.And(c >= 0, c <= top) for c, top in zip(row, allowed)])
    for s, (law, target) in enumerate(zip(P, Q)):
        excess = z3.RealVector(f"E{s}", len(target))
        for y, (e, q) in enumerate(zip(excess, target)):
            image = z3.Sum([z3.RealVal(p) * row[y] for p, row in zip(law, K)])
            optimiser.add(e >= 0, e >= image - z3.RealVal(q))
        optimiser.add(z3.Sum(excess) <= worst)
    optimiser.add(conditions(K))
    optimiser.minimize(worst)
    return optimiser.model()[worst].as_fraction() if optimiser.check() == z3.sat else None


@pytest.mark.parametrize("solver", [None, "HIGHS", "CLARABEL", "scs", "OSQP", "SCIPY"])
def test_convex_classes_agree_with_z3_whatever_the_solver(solver):
    rng, texts = random.Random(1), ["K[0, 1] == K[1, 0] / 2", "3*K[2, 2] - K[0, 0] <= 1.5"]

    def conditions(K):
        sums = [z3.Sum(column) == 1 for column in zip(*K)]
        return [*sums, K[0][1] == K[1][0] / 2, 3 * K[2][2] - K[0][0] <= z3.Q(3, 2)]

    for P, Q in pairs(3 if solver else 12, signals=(3, 3), seed=1):
        support = mask(rng, 3, 3)
        options = {"support": support, "constraints": texts, "solver": solver}
        least = by_z3(P, Q, support, conditions)
        assert rechecked(dominates_within(P, Q, "doubly stochastic", **options)).value == (
            least == 0
        )
        if least is None:
            with pytest.raises(bx.InputError, match="there are no 3 x 3 doubly stochastic"):
                deficiency_within(P, Q, "doubly_stochastic", **options)
        else:
            assert rechecked(deficiency_within(P, Q, "doubly_stochastic", **options)).value == least


def test_no_restriction_is_the_plain_deficiency():
    for P, Q in pairs(9, seed=2):
        prior = [F(1, len(P))] * len(P)
        assert deficiency_within(P, Q).value == bx.deficiency(P, Q).value
        assert deficiency_within(P, Q, prior=prior).value == bx.deficiency(P, Q, prior).value


def test_a_no_says_that_it_concerns_the_class_only():
    P, Q = bx.bsc("1/10"), bx.bsc("1/4")
    for kind in ("deterministic", "permutation"):
        answer = dominates_within(P, Q, kind)
        assert bx.dominates(P, Q) and not answer and answer.garbling is None
        assert "that class only" in answer.summary()
        assert "that class only" in bx.check(answer.certificate).summary()


def test_a_class_with_no_members_of_the_shape():
    for kind in ("permutation", "doubly_stochastic"):
        assert "none of this shape" in repr(rechecked(dominates_within(bx.bec(0), bx.bsc(0), kind)))
        assert not rechecked(dominates_within(bx.bsc(0), bx.bec(0), kind))


def test_constraints_bind_deterministic_garblings_too():
    P = bx.Experiment.from_counts([[1, 1, 2], [1, 1, 2]])
    Q = bx.Experiment.from_counts([[1, 3], [1, 3]])
    for solver in (None, "HIGHS"):
        answer = dominates_within(
            P, Q, "deterministic", constraints="K[0, 0] <= 1/2", solver=solver
        )
        assert answer.garbling == "0 1; 1 0; 0 1"
        neither = "sum(K[:, 0]) - K[2, 0] <= 0.9"
        assert not rechecked(
            dominates_within(P, Q, "deterministic", constraints=neither, solver=solver)
        )


def test_a_permutation_of_a_hundred_signals():
    rng = random.Random(3)
    P, shuffle = experiment(rng, 4, 100, most=50), function(rng.sample(range(100), 100), 100)
    Q = bx.garble(P, shuffle)
    assert bx.garble(P, dominates_within(P, Q, "permutation").garbling) == Q
    nudged = Q.tolist()
    donor = nudged[0].index(max(nudged[0]))
    nudged[0][donor] -= HAIR
    nudged[0][donor - 1] += HAIR
    assert not dominates_within(P, nudged, "permutation")
    assert deficiency_within(P, nudged, "permutation", prior=[F(1, 4)] * 4).value == HAIR / 4


def test_a_function_of_thirty_signals():
    rng = random.Random(4)
    P = experiment(rng, 3, 30, most=1000)
    Q = bx.garble(P, function([rng.randrange(4) for _ in range(30)], 4))
    assert bx.garble(P, dominates_within(P, Q, "deterministic").garbling) == Q
    moved = [[row[0] + F(1, d), row[1] - F(1, d), *row[2:]] for row, d in zip(Q, P.denominators)]
    assert not rechecked(dominates_within(P, moved, "deterministic"))


def test_a_support_mask_on_forty_signals_is_exact():
    rng = random.Random(5)
    P, support = experiment(rng, 3, 40, most=100), mask(rng, 40, 40, density=0.15)
    K = bx.Experiment.from_counts([[a * rng.randint(1, 9) for a in row] for row in support])
    found = rechecked(dominates_within(P, bx.garble(P, K), support=support)).garbling
    assert all(a or not entry for rows in zip(support, found) for a, entry in zip(*rows))
    other = experiment(rng, 3, 40, most=100)
    assert (
        rechecked(deficiency_within(P, other, support=support)).value
        > bx.deficiency(P, other).value
    )


def test_a_miss_that_floats_cannot_see():
    rng = random.Random(6)
    P = experiment(rng, 3, 24, most=100)
    Q = bx.garble(P, experiment(rng, 24, 24))
    share = Q[0, 0]
    first_column = [[chance] + [0] * 23 for chance in P[0]]
    assert dominates_within(P, Q, constraints=[(first_column, "<=", share)])
    limit = [(first_column, "<=", share - HAIR)]
    assert not rechecked(dominates_within(P, Q, constraints=limit))


def test_a_search_out_of_time_never_says_no():
    rng = random.Random(7)
    P, Q = experiment(rng, 3, 20, most=100), experiment(rng, 3, 20, most=100)
    bounds = rechecked(deficiency_within(P, Q, "permutation", seconds=0))
    assert bounds.value == Interval(bounds.lower, bounds.upper) and 0 < bounds.lower < bounds.upper
    with pytest.raises(Undecided, match="seconds="):
        dominates_within(P, Q, "doubly_stochastic", solver="HIGHS", seconds=0)


def test_signals_are_matched_by_name():
    P = bx.Experiment("1 0; 0 1", signals=["low", "high"])
    Q = bx.Experiment("3/4 1/4; 0 1", signals=["no", "yes"])
    assert dominates_within(P, Q, constraints="0.2 <= K['low', 'yes'] <= 1/4")
    assert not dominates_within(P, Q, constraints="-(K['low', 'yes'] - 1) * 2 >= 1.6")
    support = bx.Experiment("0 1; 0 1", states=["high", "low"], signals=["no", "yes"])
    assert deficiency_within(P, Q, support=support).value == F(3, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "permutations"}, "did you mean 'permutation'"),
        ({"support": [[1, 1]]}, r"shape \(1, 2\), not \(2, 2\)"),
        ({"support": [[1, 1], [0, 0]]}, "row 2 of the support"),
        ({"support": [[1, 2], [1, 1]]}, "row 1 of the support"),
        ({"solver": "HIGS"}, "installed ones are"),
        ({"seconds": -1}, "at least 0"),
        ({"constraints": ["K[0, 0] <= 1", "K[0, 2] <= 1"]}, "constraint 2: there is no signal 2"),
        ({"constraints": "K[0, 0] < 1"}, "one of <= == >="),
        ({"constraints": "K[0, 0] * K[1, 1] <= 1"}, "not linear"),
        ({"constraints": "K[0, 0] / 0 <= 1"}, "divides by zero"),
        ({"constraints": "K[0, :] <= 1"}, "cannot use"),
        ({"constraints": "print('hello') == 1"}, "cannot use"),
        ({"constraints": "K[0, 0] <="}, "cannot read"),
        ({"constraints": [([[1, 0], [0, 1]], "<", 1)]}, "write text such as"),
    ],
)
def test_bad_classes_are_refused(options, message):
    with pytest.raises(bx.InputError, match=message):
        dominates_within(bx.bsc(0), bx.bsc("1/4"), **options)

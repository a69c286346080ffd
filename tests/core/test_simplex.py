"""The simplex method's answers carry their own proofs, which these tests recheck."""

from hypothesis import given, settings
from hypothesis import strategies as st

from blackwell_exact.kernel.products import dot_each, integer_product
from blackwell_exact.lp.simplex import minimise


@settings(max_examples=300)
@given(st.data(), st.integers(1, 5))
def test_each_status_comes_with_its_proof(data, width):
    vector = st.lists(st.integers(-2, 2), min_size=width, max_size=width)
    constraints = st.lists(st.tuples(vector, st.fractions(-2, 2, max_denominator=3)), max_size=4)
    costs, equal, at_most = data.draw(st.tuples(vector, constraints, constraints))
    free = data.draw(st.sets(st.integers(0, width - 1)))
    solution = minimise(costs, equal, at_most, free)
    if solution.status != "infeasible":
        x = solution.point
        assert all(value >= 0 for j, value in enumerate(x) if j not in free)
        assert all(dot_each([a], x) == [b] for a, b in equal)
        assert all(dot_each([a], x) <= [b] for a, b in at_most)
    if solution.status == "unbounded":
        below = (costs, solution.value - 1000)
        assert minimise([0] * width, equal, [*at_most, below], free).status == "optimal"
        return
    y, rows = solution.duals, equal + at_most
    assert all(dual <= 0 for dual in y[len(equal) :])
    for j in range(width):
        cost = costs[j] if solution.status == "optimal" else 0
        reduced = cost - sum(dual * a[j] for dual, (a, _) in zip(y, rows))
        assert reduced == 0 if j in free else reduced >= 0
    bound = sum(dual * b for dual, (_, b) in zip(y, rows))
    assert bound > 0 if solution.status == "infeasible" else [bound] == dot_each([costs], x)


@given(st.randoms(use_true_random=True), st.integers(0, 70), st.sampled_from([0.05, 1]))
def test_the_fast_products_agree_with_the_plain_one(random, bits, density):
    extremes = [-(2**bits), 2**bits - 1, 2**bits, 1]

    def matrix(rows, columns, share):
        return [
            [random.choice(extremes) * (random.random() < share) for _ in range(columns)]
            for _ in range(rows)
        ]

    for share in (1, 0):
        left, right = matrix(12, 16, share), matrix(16, 14, density)
        expected = [[sum(a * b for a, b in zip(row, c)) for c in zip(*right)] for row in left]
        assert list(map(list, integer_product(left, right))) == expected

"""Random search: what a seed fixes, what it finds, and how far it shrinks."""

import subprocess
import sys

import pytest

from blackwell_exact import compare, search
from blackwell_exact.search.sampling import sample_and_shrink

SCRIPT = """
import sys
from blackwell_exact import search
seen = []
search.exists(lambda a: seen.append(a) or a % 7 == 3 < a - 10**5, a=range(10**6), limit=0, seed=5)
print(seen)
assert "hypothesis" not in sys.modules
"""


def tried(holds, samples=500, seed=0):
    seen = []

    def settles(pair):
        seen.append(pair)
        return holds(*pair)

    sample_and_shrink(lambda choose: (choose(10**6), choose(10**6)), settles, samples, seed)
    return seen


def test_a_seed_fixes_the_search_whatever_else_is_loaded_and_leaves_no_files(tmp_path):
    (tmp_path / "constants.py").write_text(f"TEMPTING = {list(range(100_003, 101_000, 7))}\n")
    first, second = (
        subprocess.check_output([sys.executable, "-B", "-c", start + SCRIPT], cwd=tmp_path)
        for start in ("", "import constants")
    )
    assert first == second and first.count(b",") > 10
    assert [path.name for path in tmp_path.iterdir()] == ["constants.py"]


def test_a_search_with_no_find_draws_as_many_as_asked_and_differs_by_seed():
    first, second = (tried(lambda a, b: False, 40, seed) for seed in (0, 1))
    assert len(first) == len(second) == 40 and first != second
    assert all(0 <= choice < 10**6 for pair in first + second for choice in pair)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("holds", "least"),
    [
        (lambda a, b: a >= 1000 and b >= 77, (1000, 77)),
        (lambda a, b: a + b > 1_500_000, (500_002, 999_999)),
        (lambda a, b: a == b > 5000, (5001, 5001)),
        (lambda a, b: b == a + 1 > 1000, (1000, 1001)),
        (lambda a, b: a == 999_999 and b > 10, (999_999, 11)),
    ],
)
def test_ends_and_ties_are_found_and_shrunk_to_the_least(holds, least, seed):
    assert min(pair for pair in tried(holds, seed=seed) if holds(*pair)) == least


@pytest.mark.parametrize("seed", range(3))
def test_a_random_incomparable_pair_shrinks_to_two_certain_signals(seed):
    space = search.experiments(3, range(2, 6), 24)
    found = search.exists(
        lambda P, Q: compare(P, Q).relation == "incomparable", P=space, Q=space, limit=0, seed=seed
    )
    for experiment in found.example.values():
        assert experiment.shape == (3, 2) and max(experiment.denominators) == 1

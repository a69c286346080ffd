"""Testing curves of experiments with two states."""

from itertools import accumulate, compress
from typing import Any

from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import ratio


def by_likelihood_ratio(experiment: Matrix) -> list[int]:
    """The signals that can occur, from the one that most favours the second state to the least."""
    first, second = experiment.numerators
    totals = [a + b for a, b in zip(first, second)]
    keys: list[Any]
    if type(sum(totals)) is int:
        # Distinct fractions with denominators up to D differ by at least 1/D^2, so scaled by D^2
        # and rounded down they keep their order.
        shift = 2 * max(totals).bit_length()
        keys = [total and (a << shift) // total for a, total in zip(first, totals)]
        if shift <= 52:  # floats hold such keys exactly, and compare faster
            keys = list(map(float, keys))
    else:
        keys = [total and ratio(a, total) for a, total in zip(first, totals)]
    return sorted(compress(range(len(totals)), totals), key=keys.__getitem__)


def curve_corners(experiment: Matrix) -> tuple[list[int], list[int]]:
    """Size and power of the best tests of the first state against the second, from (0, 0) up.

    They are numerators over the experiment's two row denominators.
    """
    order = by_likelihood_ratio(experiment)
    # Gathering a row before summing it lets the reads from memory overlap.
    sizes, powers = (
        list(accumulate(list(map(row.__getitem__, order)), initial=0))
        for row in experiment.numerators
    )
    return sizes, powers

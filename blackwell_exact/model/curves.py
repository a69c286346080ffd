"""Testing curves of experiments with two states."""

from collections.abc import Iterable
from itertools import accumulate

from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import ratio


def by_likelihood_ratio(experiment: Matrix) -> list[int]:
    """The signals that can occur, from the one that most favours the second state to the least."""
    first, second = experiment.numerators
    if experiment.is_rational():
        return _in_ratio_order(experiment, range(len(first)), len(first).bit_length())
    possible = [x for x in range(len(first)) if first[x] + second[x]]
    return sorted(possible, key=lambda x: ratio(first[x], first[x] + second[x]))


def curve_corners(experiment: Matrix) -> tuple[list[int], list[int]]:
    """Size and power of the best tests of the first state against the second, from (0, 0) up.

    They are numerators over the experiment's two row denominators.
    """
    first, second = experiment.numerators
    if experiment.is_rational():
        bits = max(*map(max, experiment.numerators)).bit_length()
        columns = (a << bits | b for a, b in zip(first, second))
        both, low = _in_ratio_order(experiment, columns, 2 * bits), (1 << bits) - 1
        sizes, powers = (each >> bits for each in both), (each & low for each in both)
    else:
        order = by_likelihood_ratio(experiment)
        sizes, powers = (first[x] for x in order), (second[x] for x in order)
    return list(accumulate(sizes, initial=0)), list(accumulate(powers, initial=0))


def _in_ratio_order(experiment: Matrix, tags: Iterable[int], bits: int) -> list[int]:
    """A tag of so many bits for each signal that can occur, sorted by the signals' ratios.

    Distinct fractions with denominators up to D differ by at least 1/D^2, so scaled by D^2 and
    rounded down they keep their order. Tags ride in the keys' low bits, which spares a lookup.
    """
    first, second = experiment.numerators
    shift, low = 2 * (max(first) + max(second)).bit_length(), (1 << bits) - 1
    signals = zip(first, second, tags)
    keys = [(a << shift) // (a + b) << bits | tag for a, b, tag in signals if a or b]
    keys.sort()
    return [key & low for key in keys]

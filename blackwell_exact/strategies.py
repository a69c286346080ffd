"""Hypothesis strategies for experiments, garblings, decision problems and related pairs.

A size is a number, or a range or list of numbers to choose from. Examples shrink towards fewer
states and signals and smaller denominators. Pairs are built, never filtered, so none is rejected.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import DecisionProblem, Prior
from blackwell_exact.search.catalogue import Sizes, read_sizes, read_values, signal_counts
from blackwell_exact.search.space import Choose, Laws, Vectors
from blackwell_exact.search.suites import Pair, RelatedPairs

__all__ = ["decision_problems", "experiments", "garblings", "pairs", "priors"]

_FEW, _DENOMINATORS = range(2, 5), range(1, 13)


def priors(states: Sizes = _FEW, denominator: Sizes = _DENOMINATORS) -> st.SearchStrategy[Prior]:
    """Tuples of Fractions that sum to 1, in multiples of 1/denominator."""
    counts, denominators = read_sizes(states, "states"), read_sizes(denominator, "denominator")
    return st.sampled_from(counts).flatmap(lambda count: _row(Laws(count, denominators)))


def experiments(
    states: Sizes = _FEW, signals: Sizes = range(1, 6), denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Experiment]:
    """Experiments whose rows are each in multiples of 1/denominator."""
    heights, widths = read_sizes(states, "states"), read_sizes(signals, "signals")
    denominators = read_sizes(denominator, "denominator")

    def of_shape(shape: tuple[int, int]) -> st.SearchStrategy[Experiment]:
        row = _row(Laws(shape[1], denominators))
        return st.lists(row, min_size=shape[0], max_size=shape[0]).map(Experiment)

    return st.tuples(st.sampled_from(heights), st.sampled_from(widths)).flatmap(of_shape)


def garblings(
    source: Any, signals: Sizes = range(1, 6), denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Experiment]:
    """Garblings that apply to `source`: an experiment, or its number of signals."""
    return experiments(signal_counts(source), signals, denominator)


def decision_problems(
    states: Sizes = _FEW,
    actions: Sizes = _FEW,
    losses: Sequence[Any] = range(5),
    denominator: Sizes | None = _DENOMINATORS,
) -> st.SearchStrategy[DecisionProblem]:
    """Problems with entries from `losses`. With `denominator=None` the prior is uniform."""
    heights, widths = read_sizes(states, "states"), read_sizes(actions, "actions")
    values = read_values(losses, "losses")
    denominators = None if denominator is None else read_sizes(denominator, "denominator")

    def of_shape(shape: tuple[int, int]) -> st.SearchStrategy[DecisionProblem]:
        loss = st.lists(_row(Vectors(shape[1], values)), min_size=shape[0], max_size=shape[0])
        prior = st.none() if denominators is None else _row(Laws(shape[0], denominators))
        return st.builds(DecisionProblem, loss, prior)

    return st.tuples(st.sampled_from(heights), st.sampled_from(widths)).flatmap(of_shape)


def pairs(
    relation: str, states: Sizes = _FEW, signals: Sizes = _FEW, denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Pair]:
    """Pairs (P, Q) for which `compare(P, Q).relation == relation`.

    "dominates" and "dominated" are strict. `denominator` governs the rows that are drawn; a row
    computed from them may have a larger one.
    """
    names = list(RELATIONS.values())
    if relation not in names:
        hint = suggestion(str(relation), names) or f"; choose from {', '.join(names)}"
        raise InputError(f"unknown relation {relation!r}{hint}")
    least = 1 if relation == "equivalent" else 2
    heights, widths = read_sizes(states, "states", least), read_sizes(signals, "signals", least)
    denominators = read_sizes(denominator, "denominator")

    @st.composite
    def related(draw: st.DrawFn) -> Pair:
        k, n, m = (draw(st.sampled_from(sizes)) for sizes in (heights, widths, widths))
        maker = RelatedPairs(chooser(draw), k, denominators)
        pair: Pair = getattr(maker, relation)(n, m)
        return pair

    return related()


def chooser(draw: st.DrawFn) -> Choose:
    return lambda options: draw(st.integers(0, options - 1))


def _row(rows: Laws | Vectors) -> st.SearchStrategy[tuple[Fraction, ...]]:
    return st.composite(lambda draw: rows.draw(chooser(draw))[0])()

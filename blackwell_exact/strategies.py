"""Hypothesis strategies for experiments, garblings, decision problems and related pairs.

A size is a number, or a range or list of numbers to choose from. Examples shrink towards fewer
states and signals and smaller denominators. Pairs are built, never filtered, so none is rejected.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from hypothesis import strategies as st

from blackwell_exact.errors import require_known
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import DecisionProblem, Prior
from blackwell_exact.search import catalogue
from blackwell_exact.search.catalogue import Sizes, read_sizes, signal_counts
from blackwell_exact.search.space import Choose, Space
from blackwell_exact.search.suites import Pair, RelatedPairs

__all__ = ["decision_problems", "experiments", "garblings", "pairs", "priors"]

_FEW, _DENOMINATORS = range(2, 5), range(1, 13)


def priors(states: Sizes = _FEW, denominator: Sizes = _DENOMINATORS) -> st.SearchStrategy[Prior]:
    """Tuples of Fractions that sum to 1, in multiples of 1/denominator."""
    return _members(catalogue.priors, {"states": states}, denominator)


def experiments(
    states: Sizes = _FEW, signals: Sizes = range(1, 6), denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Experiment]:
    """Experiments whose rows are each in multiples of 1/denominator."""
    return _members(catalogue.experiments, {"states": states, "signals": signals}, denominator)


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
    sizes = {"states": states, "actions": actions}
    return _members(catalogue.decision_problems, sizes, losses, denominator)


def pairs(
    relation: str, states: Sizes = _FEW, signals: Sizes = _FEW, denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Pair]:
    """Pairs (P, Q) for which `compare(P, Q).relation == relation`.

    "dominates" and "dominated" are strict. `denominator` governs the rows that are drawn; a row
    computed from them may have a larger one.
    """
    require_known(relation, list(RELATIONS.values()), "relation")
    least = 1 if relation == "equivalent" else 2
    heights, widths = read_sizes(states, "states", least), read_sizes(signals, "signals", least)
    denominators = read_sizes(denominator, "denominator")

    @st.composite
    def related(draw: st.DrawFn) -> Pair:
        k, n, m = (draw(st.sampled_from(sizes)) for sizes in (heights, widths, widths))
        pair: Pair = getattr(RelatedPairs(_chooser(draw), k, denominators, n, m), relation)()
        return pair

    return related()


def _members(
    space: Callable[..., Space], sizes: dict[str, Sizes], *entries: Any
) -> st.SearchStrategy[Any]:
    """Each size is drawn by itself, so that it also shrinks by itself."""
    options = [read_sizes(given, name) for name, given in sizes.items()]
    of_shape = cache(lambda *shape: space(*shape, *entries))
    of_shape(*map(max, options))  # a bad request is refused now, not at the first draw

    @st.composite
    def member(draw: st.DrawFn) -> Any:
        chosen = of_shape(*[draw(st.sampled_from(each)) for each in options])
        return chosen.value(chosen.draw(_chooser(draw)).code)

    return member()


def _chooser(draw: st.DrawFn) -> Choose:
    return lambda options: draw(st.integers(0, options - 1))

"""Hypothesis strategies for experiments, garblings, decision problems and related pairs.

A size is a number, or a range or list of numbers to choose from. Examples shrink towards fewer
states and signals and smaller denominators. Pairs are built, never filtered, so none is rejected.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from hypothesis import strategies as st

from blackwell_exact.errors import require_known
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number
from blackwell_exact.model.problem import DecisionProblem, Prior
from blackwell_exact.search import catalogue
from blackwell_exact.search.catalogue import Sizes, read_sizes, signal_counts
from blackwell_exact.search.rows import Choose
from blackwell_exact.search.space import Space
from blackwell_exact.search.suites import Pair, RelatedPairs

__all__ = ["decision_problems", "experiments", "garblings", "pairs", "priors"]

_FEW, _DENOMINATORS = range(2, 5), range(1, 13)


def priors(states: Sizes = _FEW, denominator: Sizes = _DENOMINATORS) -> st.SearchStrategy[Prior]:
    """Draws priors: tuples of Fractions that sum to 1, in multiples of 1 / denominator.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from hypothesis import given
    >>> @given(bx.strategies.priors(states=3))
    ... def sums_to_one(prior):
    ...     assert sum(prior) == 1
    >>> sums_to_one()
    """
    return _members(catalogue.priors, {"states": states}, denominator)


def experiments(
    states: Sizes = _FEW, signals: Sizes = range(1, 6), denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Experiment]:
    """Draws experiments whose rows are each in multiples of 1 / denominator.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from hypothesis import given
    >>> @given(bx.strategies.experiments(states=2))
    ... def beats_a_coin(P):
    ...     assert bx.bayes_risk(P) <= 0.5
    >>> beats_a_coin()
    """
    return _members(catalogue.experiments, {"states": states, "signals": signals}, denominator)


def garblings(
    source: Rows | Sizes, signals: Sizes = range(1, 6), denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Experiment]:
    """Draws stochastic matrices with a row for each signal of `source`.

    The source is an experiment, or its number of signals.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from hypothesis import given
    >>> P = bx.bec("1/3")
    >>> @given(bx.strategies.garblings(P))
    ... def never_helps(K):
    ...     assert bx.bayes_risk(P) <= bx.bayes_risk(P @ K)
    >>> never_helps()
    """
    return experiments(signal_counts(source), signals, denominator)


def decision_problems(
    states: Sizes = _FEW,
    actions: Sizes = _FEW,
    losses: Sequence[Number] = range(5),
    denominator: Sizes | None = _DENOMINATORS,
) -> st.SearchStrategy[DecisionProblem]:
    """Draws decision problems whose losses are among `losses`.

    The prior is in multiples of 1 / denominator, or uniform with `denominator=None`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from hypothesis import given
    >>> @given(bx.strategies.decision_problems(states=2))
    ... def signals_never_hurt(problem):
    ...     assert bx.value_of_information(bx.bsc("1/4"), problem) >= 0
    >>> signals_never_hurt()
    """
    sizes = {"states": states, "actions": actions}
    return _members(catalogue.decision_problems, sizes, losses, denominator)


def pairs(
    relation: str, states: Sizes = _FEW, signals: Sizes = _FEW, denominator: Sizes = _DENOMINATORS
) -> st.SearchStrategy[Pair]:
    """Draws pairs (P, Q) for which `compare(P, Q).relation == relation`.

    Parameters
    ----------
    relation
        `"dominates"` or `"dominated"`, which are strict, `"equivalent"` or `"incomparable"`.
    denominator
        Of the rows that are drawn. A row computed from them may have a larger one.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from hypothesis import given
    >>> @given(bx.strategies.pairs("equivalent", states=2))
    ... def risk_the_same(pair):
    ...     assert bx.bayes_risk(pair[0]) == bx.bayes_risk(pair[1])
    >>> risk_the_same()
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

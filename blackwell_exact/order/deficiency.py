"""Le Cam's deficiency: how far P is from simulating Q.

d(P, Q) = min over garblings K of max over states of the total variation between P K and Q.
It is also the most by which P's risk can exceed Q's when losses lie in [0, 1].
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.facts import V
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, decimal, show
from blackwell_exact.kernel.rules.curves import CurveGap, widest_gap
from blackwell_exact.kernel.rules.deficiency import BoundedDeficiency
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.problem import DecisionProblem, Prior, Weights, read_prior
from blackwell_exact.model.products import condensed
from blackwell_exact.order.dominance import named_garbling
from blackwell_exact.order.routes import (
    ZERO_ONE,
    attain_deficiency,
    bound_deficiency,
    settle_deficiency,
)
from blackwell_exact.results import Quantity, Tabular, ask


class _Witnessed(Quantity[V]):
    fact: Any

    def __init__(self, fact: Any, P: Experiment, Q: Experiment, names: tuple[str, str]) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    @property
    def garbling(self) -> Experiment:
        fact = self.fact
        if isinstance(fact, CurveGap):
            fact = _attaining(ask(fact.question(), lambda: self._attained, "witness"))
        return named_garbling(fact.garbling, self.P, self.Q)

    @cached_property
    def _attained(self) -> Any:
        return attain_deficiency(self.P, self.Q, None)

    @cached_property
    def problem(self) -> DecisionProblem:
        states = self.P.states or self.Q.states
        if isinstance(self.fact, CurveGap):
            return DecisionProblem(ZERO_ONE, widest_gap(self.P, self.Q)[1], states)
        loss = self.fact.loss
        if isinstance(self.fact, BoundedDeficiency) and self.fact.bounds().lower < 0:
            loss = Matrix([[0]] * len(loss))  # the lower bound is then 0, which this proves
        if loss.is_rational():
            actions = dict.fromkeys(zip(*loss.numerators))  # each once
            loss = Matrix.from_integers(zip(*actions), loss.denominators)
        return DecisionProblem(loss, self.fact.prior, states)

    def subject(self) -> str:
        weighted = getattr(self.fact, "weighted", False)
        return f"The {'weighted ' * weighted}deficiency d({', '.join(self.names)})"

    def witnesses(self) -> dict[str, Tabular]:
        first, second = self.names
        found: dict[str, Tabular] = {}
        if not isinstance(self.fact, CurveGap):
            found[f"A garbling of {first} that comes this close to {second}"] = self.garbling
        if self.upper:
            found[f"A problem in which {first} loses this much (prior and losses)"] = self.problem
        return found


class Deficiency(_Witnessed[Fraction]):
    """`.value`, with a `.garbling` and a `.problem` that both attain it."""

    def summary(self) -> str:
        return f"{self.subject()} is {show_with_decimal(self.value)}."


class DeficiencyBounds(_Witnessed[Interval | Fraction]):
    """Proved `.lower` and `.upper` bounds, from a `.problem` and a `.garbling`."""

    def summary(self) -> str:
        if self.lower == self.upper:
            return f"{self.subject()} is {show_with_decimal(self.upper)}."
        width = decimal(self.upper - self.lower, 2)
        return (
            f"{self.subject()} is about {decimal(self.upper, 10)}, in proved bounds {width} apart."
        )


def deficiency(
    P: Rows,
    Q: Rows,
    prior: Weights = None,
    *,
    solver: str | None = None,
    names: tuple[str, str] = ("P", "Q"),
) -> Deficiency:
    """Le Cam's deficiency: how far P is from simulating Q, as an exact fraction.

        min over garblings K of max over states s of TV((P K)[s], Q[s])

    TV is total variation, half the L1 distance. The deficiency lies in [0, 1], and is 0 exactly
    when P dominates Q. It is also the most by which P's Bayes risk can exceed Q's when losses lie
    in [0, 1]. On large pairs the fraction is long, and `deficiency_bounds` is much quicker.

    Parameters
    ----------
    P, Q
        Experiments on the same states: a row for each state, and a column for each signal.
    prior
        Weights of the states. With them, the mean over states replaces the maximum.
    solver
        The name of a cvxpy solver that makes the first proposal. The answer is exact with any.
    names
        What the explanation calls the two experiments.

    Returns
    -------
    Deficiency
        A number. Its `.garbling` and its `.problem` both attain it.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.deficiency(bx.bsc("1/4"), bx.bsc("1/10")).value
    Fraction(3, 20)
    """
    P, Q = map(condensed, aligned(P, Q))
    given = P, Q, _weights(P, Q, prior)
    fact = ask(("deficiency", *given), lambda: settle_deficiency(*given, solver), solver or "")
    return Deficiency(_attaining(fact), P, Q, names)


def deficiency_bounds(
    P: Rows,
    Q: Rows,
    prior: Weights = None,
    *,
    width: Number = "1e-9",
    names: tuple[str, str] = ("P", "Q"),
) -> DeficiencyBounds:
    """Proved lower and upper bounds on the deficiency, at most `width` apart.

    Any garbling's error is an upper bound. In any problem with losses in [0, 1], P's risk minus
    Q's is a lower bound. Neither need be the best, so this is much quicker than `deficiency` on
    large pairs.

    Parameters
    ----------
    P, Q
        Experiments on the same states: a row for each state, and a column for each signal.
    prior
        Weights of the states. With them, the mean over states replaces the maximum.
    width
        The greatest distance between the bounds.
    names
        What the explanation calls the two experiments.

    Returns
    -------
    DeficiencyBounds
        A number between `.lower`, which its `.problem` proves, and `.upper`, from its `.garbling`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.truncated_geometric(12, "1/2"), bx.truncated_geometric(12, "1/3")
    >>> bounds = bx.deficiency_bounds(P, Q, width="1e-6")
    >>> round(bounds, 4), bounds < "1/6"
    (0.1653, True)
    """
    P, Q = map(condensed, aligned(P, Q))
    allowed = exact(width)
    if allowed < 0:
        raise InputError(f"the width must be at least 0, not {show(allowed)}")
    given, option = (P, Q, _weights(P, Q, prior)), f"width {as_text(allowed)}"
    fact = ask(("deficiency", *given), lambda: bound_deficiency(*given, allowed), option)
    return _within(DeficiencyBounds(fact, P, Q, names), allowed)


def _attaining(fact: Any) -> Any:
    """A claim's certificate could hold bounds instead, whose witnesses need attain nothing."""
    if isinstance(fact, BoundedDeficiency):
        raise InvalidCertificate("bounds on a deficiency cannot stand for its exact value")
    return fact


def _within(found: DeficiencyBounds, width: Fraction) -> DeficiencyBounds:
    """The fact may come from a claim's certificate, whose bounds could be any that are true."""
    if not found.exact and found.upper - found.lower > width:
        raise InvalidCertificate("the bounds on a deficiency are wider than was asked for")
    return found


def distance(P: Rows, Q: Rows, prior: Weights = None) -> Deficiency:
    """Le Cam's distance: the larger of the deficiencies of P for Q and of Q for P.

    It is 0 exactly when the two are equivalent.

    Parameters
    ----------
    P, Q
        Experiments on the same states: a row for each state, and a column for each signal.
    prior
        Weights of the states. With them, the mean over states replaces the maximum.

    Returns
    -------
    Deficiency
        The larger of the two.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.distance(bx.bsc("1/10"), bx.bsc("1/4")).value
    Fraction(3, 20)
    """
    P, Q = aligned(P, Q)
    forward, backward = deficiency(P, Q, prior), deficiency(Q, P, prior, names=("Q", "P"))
    return forward if forward.value >= backward.value else backward


def _weights(P: Experiment, Q: Experiment, prior: Weights) -> Prior | None:
    return None if prior is None else read_prior(prior, len(P), P.states or Q.states)

"""Le Cam's deficiency: how far P is from simulating Q.

d(P, Q) = min over garblings K of max over states of the total variation between P K and Q.
It is also the most by which P's risk can exceed Q's when losses lie in [0, 1].
"""

from fractions import Fraction
from functools import cached_property
from typing import Any

from blackwell_exact.certificates.checker import Interval, V
from blackwell_exact.certificates.result import Result, Tabular
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import decimal, show, show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.problem import DecisionProblem, Prior, read_prior
from blackwell_exact.order.dominance import named_garbling
from blackwell_exact.solvers.routes import bound_deficiency, settle_deficiency


class _Witnessed(Result[V]):
    fact: Any

    def __init__(self, fact: Any, P: Experiment, Q: Experiment, names: tuple[str, str]) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    @cached_property
    def garbling(self) -> Experiment:
        return named_garbling(self.fact.garbling, self.P, self.Q)

    @cached_property
    def problem(self) -> DecisionProblem:
        return DecisionProblem(self.fact.loss, self.fact.prior, self.P.states or self.Q.states)

    def subject(self) -> str:
        return f"The {'weighted ' * self.fact.weighted}deficiency d({', '.join(self.names)})"

    def witnesses(self) -> dict[str, Tabular]:
        first, second = self.names
        return {
            f"A garbling of {first} that comes this close to {second}": self.garbling,
            f"A problem in which {first} loses this much (prior and losses)": self.problem,
        }


class Deficiency(_Witnessed[Fraction]):
    """`.value`, with a `.garbling` and a `.problem` that both attain it."""

    def summary(self) -> str:
        return f"{self.subject()} is {show_with_decimal(self.value)}."


class DeficiencyBounds(_Witnessed[Interval]):
    """Proved `.lower` and `.upper` bounds, from a `.problem` and a `.garbling`."""

    @property
    def lower(self) -> Fraction:
        return self.value.lower

    @property
    def upper(self) -> Fraction:
        return self.value.upper

    def summary(self) -> str:
        width = decimal(self.upper - self.lower, 2)
        return (
            f"{self.subject()} is about {decimal(self.upper, 10)}, in proved bounds {width} apart."
        )


def deficiency(
    P: Rows, Q: Rows, prior: Any = None, *, solver: Any = None, names: tuple[str, str] = ("P", "Q")
) -> Deficiency:
    """The exact deficiency. With a prior, the mean over states replaces the max."""
    P, Q = aligned(P, Q)
    return Deficiency(settle_deficiency(P, Q, _weights(P, Q, prior), solver), P, Q, names)


def deficiency_bounds(
    P: Rows,
    Q: Rows,
    prior: Any = None,
    *,
    width: Number = "1e-9",
    names: tuple[str, str] = ("P", "Q"),
) -> DeficiencyBounds:
    """Proved bounds on the deficiency, at most `width` apart. Much faster on large input."""
    P, Q = aligned(P, Q)
    allowed = exact(width)
    if allowed < 0:
        raise InputError(f"the width must be at least 0, not {show(allowed)}")
    return DeficiencyBounds(bound_deficiency(P, Q, _weights(P, Q, prior), allowed), P, Q, names)


def distance(P: Rows, Q: Rows, prior: Any = None) -> Deficiency:
    """Le Cam's distance: the larger of the two deficiencies, with its witnesses."""
    P, Q = aligned(P, Q)
    forward, backward = deficiency(P, Q, prior), deficiency(Q, P, prior, names=("Q", "P"))
    return forward if forward.value >= backward.value else backward


def _weights(P: Experiment, Q: Experiment, prior: Any) -> Prior | None:
    return None if prior is None else read_prior(prior, len(P), P.states or Q.states)

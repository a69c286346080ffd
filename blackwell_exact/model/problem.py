"""Decision problems: a prior over states, and a loss of states x actions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from operator import attrgetter
from typing import Any, Self, TypeAlias

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import show
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment, NamedMatrix
from blackwell_exact.model.matrix import Rows, UserMatrix, cells
from blackwell_exact.model.names import (
    Law,
    Names,
    entry_names,
    matched,
    names_in,
    numbered,
    read_names,
)
from blackwell_exact.model.numbers import probability

Prior = tuple[Fraction, ...]
Weights: TypeAlias = Any  # probabilities as users give them: a list, or a mapping from names


class DecisionProblem:
    """A prior over the states, and a loss: action a costs `loss[s][a]` in state s.

    Parameters
    ----------
    loss
        A row for each state and a column for each action. A gain is a negative loss.
    prior
        A list in the order of the states, or a mapping from their names. Uniform by default.
    states, actions
        Names for the rows of the loss, and for its columns.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> treat = bx.DecisionProblem([[0, 10], [1, 0]], prior=["1/5", "4/5"])
    >>> print(bx.bayes_risk(bx.bsc("1/10"), treat))
    7/25
    """

    def __init__(
        self,
        loss: Rows,
        prior: Weights = None,
        states: Iterable[Any] | None = None,
        actions: Iterable[Any] | None = None,
    ) -> None:
        own_actions = names_in(loss)[1] if actions is None else actions
        self.loss = NamedMatrix(loss, states)
        self.states = self.loss.states = self.loss.states or getattr(prior, "states", None)
        self.actions = self.loss.signals = read_names(own_actions, self.loss.shape[1], "action")
        beside = self.states if prior is None else self.states and tuple(self.states)
        self.prior = Law.of(read_prior(prior, len(self.loss), beside), self.states)
        self._has_prior = prior is not None

    @classmethod
    def classification(cls, experiment: Experiment, prior: Weights = None) -> Self:
        """Name the experiment's state, under 0-1 loss."""
        count = len(experiment)
        loss = _zero_one(count)
        states = experiment.states
        return cls(
            loss, prior if states is None else read_prior(prior, count, states), states, states
        )

    def on_states_of(self, experiment: Experiment) -> DecisionProblem:
        """This problem with its rows in the order of the experiment's named states."""
        if len(self.loss) != len(experiment):
            raise InputError(
                f"the loss has {len(self.loss)} rows but the experiment has {len(experiment)} "
                "states; a loss has one row for each state and one column for each action"
            )
        states = experiment.states
        if not self._has_prior and states:
            read_prior(None, len(experiment), states)  # refuses states that have a law of their own
        order = matched(states, self.states, any_order=lambda: self._in_any_order(experiment))
        if order is None:
            return self
        prior = [self.prior[s] for s in order]
        return DecisionProblem(self.loss.take_states(order), prior, states, self.actions)

    def _in_any_order(self, experiment: Experiment) -> bool:
        if self.states:
            return experiment.is_symmetric()
        return self.loss.is_symmetric() and is_uniform(self.prior)

    def table(self) -> Table:
        height, width = self.loss.shape
        return Table(
            [(weight, *row) for weight, row in zip(self.prior, self.loss)],
            self.states or numbered("state", height),
            ("prior", *(self.actions or numbered("action", width))),
        )

    def to_latex(self) -> str:
        """The prior and the loss as a LaTeX array, for math mode."""
        return self.table().latex()

    def __eq__(self, other: object) -> bool:
        parts = attrgetter("loss", "prior", "states", "actions")
        return isinstance(other, DecisionProblem) and parts(self) == parts(other)

    def __hash__(self) -> int:
        return hash((self.loss, self.prior))

    def __str__(self) -> str:
        return self.table().text()

    def __repr__(self) -> str:
        prior = [show(weight) for weight in self.prior]
        return f"DecisionProblem(loss={self.loss.inline().strip('[]')!r}, prior={prior})"

    def _repr_html_(self) -> str:
        return self.table().html()


@lru_cache(maxsize=4)
def _zero_one(count: int) -> UserMatrix:
    limits.at_most(limits.MATRIX_ENTRIES, count * count, "entries in the 0-1 loss")
    return UserMatrix([[int(state != guess) for guess in range(count)] for state in range(count)])


def has_names(prior: Weights) -> bool:
    return isinstance(prior, Mapping) or bool(getattr(prior, "states", None) or entry_names(prior))


def is_uniform(weights: Sequence[Fraction]) -> bool:
    return all(weight == weights[0] for weight in weights)


def read_prior(prior: Weights, count: int, states: Names = None) -> Prior:
    """A prior from a list in the states' order, or by name. None, or "uniform", is uniform."""
    if prior is None and not is_uniform(getattr(states, "law", ())):
        raise InputError(
            "these states are the values of a variable whose law is not uniform, so say which "
            'prior is meant: prior=prior_of(that variable), or prior="uniform"'
        )
    if prior is None or (isinstance(prior, str) and prior == "uniform"):
        return (Fraction(1, count),) * count
    is_mapping = has_names(prior) and not getattr(prior, "states", None)
    if is_mapping and not states:
        raise InputError("the prior names its states but the matrix does not; give a list")
    given = prior if has_names(prior) else cells(prior)
    if len(given) != count:
        raise InputError(f"the prior has {len(given)} entries but there are {count} states")
    law = read_law(given, "the prior")
    order = matched(states, law.states, any_order=lambda: is_uniform(law))
    return tuple(law if order is None else [law[s] for s in order])


def read_law(law: Weights, what: str) -> Law:
    """Probabilities from a list, or by name. Their names are kept."""
    names = getattr(law, "states", None)
    if has_names(law) and not names:
        names, law = list(law.keys()), [weight for _, weight in law.items()]
    given = cells(law)
    if given and isinstance(given[0], list | tuple):
        raise InputError(f"{what} must be one list of probabilities, such as the row P[0]")
    weights = [probability(x, f"entry {place} of {what}") for place, x in enumerate(given, 1)]
    if sum(weights) != 1:
        raise InputError(f"{what} sums to {show(sum(weights))}, not 1; write entries such as 1/3")
    return Law.of(weights, read_names(names, len(weights), "state"))

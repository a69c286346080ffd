"""Decision problems: a prior over states, and a loss of states x actions."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, Self

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import show
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment, Names, names_in, positions, read_names
from blackwell_exact.model.matrix import Rows, UserMatrix, cells
from blackwell_exact.model.numbers import probability

Prior = tuple[Fraction, ...]


class DecisionProblem:
    """Action a costs loss[s][a] in state s. The prior is uniform unless given."""

    def __init__(
        self,
        loss: Rows,
        prior: Any = None,
        states: Iterable[Any] | None = None,
        actions: Iterable[Any] | None = None,
    ) -> None:
        self.loss = UserMatrix(loss)
        own_states, own_actions = names_in(loss)
        height, width = self.loss.shape
        self.states = read_names(own_states if states is None else states, height, "state")
        self.actions = read_names(own_actions if actions is None else actions, width, "action")
        self.prior = read_prior(prior, height, self.states)

    @classmethod
    def classification(cls, experiment: Experiment, prior: Any = None) -> Self:
        """Name the experiment's state, under 0-1 loss."""
        count = len(experiment)
        limits.at_most(limits.MATRIX_ENTRIES, count * count, "entries in the 0-1 loss")
        loss = [[int(state != guess) for guess in range(count)] for state in range(count)]
        return cls(loss, prior, experiment.states, experiment.states)

    def on_states_of(self, experiment: Experiment) -> "DecisionProblem":
        """This problem with its rows in the order of the experiment's named states."""
        if len(self.loss) != len(experiment):
            raise InputError(
                f"the loss has {len(self.loss)} rows but the experiment has {len(experiment)} "
                "states; a loss has one row for each state and one column for each action"
            )
        if not (self.states and experiment.states) or self.states == experiment.states:
            return self
        order = positions(experiment.states, self.states)
        loss, prior = [self.loss[s] for s in order], [self.prior[s] for s in order]
        return DecisionProblem(loss, prior, experiment.states, self.actions)

    def table(self) -> Table:
        height, width = self.loss.shape
        return Table(
            [(weight, *row) for weight, row in zip(self.prior, self.loss)],
            self.states or numbered("state", height),
            ("prior", *(self.actions or numbered("action", width))),
        )

    def to_latex(self) -> str:
        return self.table().latex()

    def __eq__(self, other: object) -> bool:
        same_type = isinstance(other, DecisionProblem)
        return same_type and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.loss, self.prior))

    def __str__(self) -> str:
        return self.table().text()

    def __repr__(self) -> str:
        prior = [show(weight) for weight in self.prior]
        return f"DecisionProblem(loss={self.loss.inline().strip('[]')!r}, prior={prior})"

    def _repr_html_(self) -> str:
        return self.table().html()


def numbered(noun: str, count: int) -> tuple[str, ...]:
    return tuple(f"{noun} {index + 1}" for index in range(count))


def read_prior(prior: Any, count: int, states: Names = None) -> Prior:
    """A prior from a list in the states' order, or from a mapping by name. None is uniform."""
    if prior is None:
        return (Fraction(1, count),) * count
    if hasattr(prior, "to_dict") and type(prior.index).__name__ != "RangeIndex" and states:
        prior = prior.to_dict()
    given = list(prior.values()) if isinstance(prior, Mapping) else cells(prior)
    if len(given) != count:
        raise InputError(f"the prior has {len(given)} entries but there are {count} states")
    if isinstance(prior, Mapping):
        if not states:
            raise InputError("the prior names its states but the matrix does not; give a list")
        given = [given[s] for s in positions(states, list(map(str, prior)))]
    weights = tuple(
        probability(weight, f"entry {s + 1} of the prior") for s, weight in enumerate(given)
    )
    if sum(weights) != 1:
        raise InputError(
            f"the prior sums to {show(sum(weights))}, not 1; write entries such as 1/3"
        )
    return weights

"""The names under which experiments and their states are drawn."""

from collections.abc import Sequence

from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment, as_experiment, on_shared_states
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import numbered
from blackwell_exact.reports.figures import plain

Named = Sequence[tuple[str, Experiment]]


def with_names(experiments: Sequence[Rows], names: Sequence[str] | None) -> Named:
    members = list(map(as_experiment, experiments))
    if names is None:
        names = "PQ"[: len(members)] if len(members) <= 2 else numbered("experiment", len(members))
    if not members or len(names) != len(members):
        raise InputError("give one or more experiments, and as many names")
    return list(zip(map(str, names), on_shared_states(members)))


def state_labels(named: Named, needed: int | None = None, what: str = "") -> list[str]:
    first = named[0][1]
    if needed and len(first) != needed:
        raise InputError(f"{what} need {needed} states, not {len(first)}; restrict the experiments")
    return [plain(name, 24) for name in first.states or numbered("state", len(first))]

"""Blackwell's order on a whole set of experiments, with few pairs put to a solver.

Garblings compose, so only the edges of the Hasse diagram need one. And a decision problem found
for one pair is tried on every experiment, which settles each pair that it ranks.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.rules.order import RELATIONS, Garbling, RelationName, Separation
from blackwell_exact.kernel.rules.partial_order import (
    EXPERIMENTS,
    Below,
    Contest,
    Edge,
    Knowledge,
    SetOrder,
    WholeOrder,
)
from blackwell_exact.model.experiment import Experiment, on_shared_states
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import positions, read_names
from blackwell_exact.order.dominance import compare
from blackwell_exact.order.routes import settle_dominance
from blackwell_exact.results import Result


class PartialOrder(Result[Below]):
    """`.classes` of equivalent experiments, and the `.edges` of their Hasse diagram, by name."""

    fact: SetOrder

    def __init__(
        self,
        fact: SetOrder,
        experiments: Sequence[Experiment],
        solved: int,
        title: str = "Blackwell's order",
        explainer: Callable[..., Any] = compare,
    ) -> None:
        super().__init__(fact)
        self.names, self.experiments = fact.names, dict(zip(fact.names, experiments))
        self.solved = solved  # ordered pairs put to a solver
        self.title, self._explainer = title[0].upper() + title[1:], explainer
        self._below = list(map(frozenset, self.value))

    def relation(self, first: str, second: str) -> RelationName:
        i, j = positions([first, second], self.names, "experiment")
        return RELATIONS[j in self._below[i], i in self._below[j]]

    def explain(self, first: str, second: str) -> Any:
        """One pair, with witnesses of its own."""
        positions([first, second], self.names, "experiment")
        pair = self.experiments[first], self.experiments[second]
        return self._explainer(*pair, names=(first, second))

    @cached_property
    def _classes(self) -> dict[int, list[int]]:
        """The members of each class under its first one. No class comes before one above it."""
        members: dict[frozenset[int], list[int]] = {}
        for index in sorted(range(len(self.names)), key=lambda i: -len(self._below[i])):
            members.setdefault(self._below[index], []).append(index)
        return {group[0]: group for group in members.values()}

    @cached_property
    def classes(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(self.names[i] for i in group) for group in self._classes.values())

    @cached_property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """(upper, lower) with nothing strictly between. A class goes by its first name."""
        edges = []
        for upper in self._classes:
            unreached = set(self._below[upper]) - {upper}
            for lower in self._classes:
                if lower in unreached:
                    edges.append((self.names[upper], self.names[lower]))
                    unreached -= self._below[lower]
        return tuple(edges)

    def summary(self) -> str:
        label = {group[0]: printable(" = ".join(group)) for group in self.classes}
        under: dict[str, list[str]] = {name: [] for name in label}
        for upper, lower in self.edges:
            under[upper].append(printable(lower))
        covered, count = {lower for _, lower in self.edges}, len(self.names)
        lines = [
            f"{self.title} on {count} experiments, the more informative first "
            "(> is directly above, = is equivalent):"
        ]
        for name, beneath in under.items():
            nothing = "is above no other" if name in covered else "is comparable with no other"
            lines.append(f"  {label[name]} {'> ' + ', '.join(beneath) if beneath else nothing}")
        lines.append(
            f"Pairs that no chain of > joins are incomparable. {self.solved} of the "
            f"{count * (count - 1)} ordered pairs needed a solver."
        )
        return "\n".join(lines)


def named_experiments(
    experiments: Mapping[Any, Rows] | Iterable[Rows], share_states: bool = True
) -> tuple[tuple[str, ...], list[Experiment]]:
    if not isinstance(experiments, Mapping):
        experiments = {f"E{at}": each for at, each in enumerate(cells(experiments), 1)}
    limits.at_most(EXPERIMENTS, len(experiments), "experiments in one order")
    names = read_names(experiments, len(experiments), "experiment")
    if not names:
        raise InputError("an order needs at least one experiment")
    labels = [f"experiment {name!r}" for name in names]
    if share_states:
        return names, on_shared_states(experiments.values(), labels)
    return names, [on_shared_states([x], [y])[0] for x, y in zip(experiments.values(), labels)]


def blackwell_order(
    experiments: Mapping[Any, Rows] | Iterable[Rows], solver: Any = None
) -> PartialOrder:
    names, members = named_experiments(experiments)
    known, edges, contests = Knowledge(members), [], []
    for upper, lower in neighbours_first(members):
        if known.settles(upper, lower):
            continue
        fact = settle_dominance(members[upper], members[lower], solver)
        if isinstance(fact, Separation):
            contests.append(Contest(fact.loss, fact.prior))
            known.add_contest(contests[-1])
        else:
            edges.append(Edge(upper, lower, fact.garbling if isinstance(fact, Garbling) else None))
            known.add_edge(upper, lower)
    whole = WholeOrder(names, tuple(members), known.order(), tuple(edges), tuple(contests))
    return PartialOrder(whole, members, len(edges) + len(contests))


def neighbours_first(members: Sequence[Experiment]) -> Iterator[tuple[int, int]]:
    """All ordered pairs, so arranged that a pair comes after those that could imply it."""
    ranked = sorted(range(len(members)), key=lambda index: -_sharpness(members[index]))
    for gap in range(1, len(ranked)):
        for upper, lower in zip(ranked, ranked[gap:]):
            yield upper, lower
            yield lower, upper


def _sharpness(experiment: Experiment) -> float:
    """The mean squared length of the posterior, up to a factor. Any garbling lowers it."""
    rows = zip(experiment.numerators, experiment.denominators)
    columns = zip(*[[entry / one for entry in row] for row, one in rows])
    return sum(sum(p * p for p in column) / sum(column) for column in columns if any(column))

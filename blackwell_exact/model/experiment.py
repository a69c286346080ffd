"""Experiments: exact stochastic matrices, with states as rows and signals as columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, Self

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.numbers import Symbolic, are_whole, ratio, show
from blackwell_exact.model.display import Table
from blackwell_exact.model.matrix import Rows, UserMatrix, rectangle
from blackwell_exact.model.numbers import Number, whole

Names = tuple[str, ...] | None


class Experiment(UserMatrix):
    """Row s is the law of the signal in state s. A garbling is an experiment on signals."""

    states: Names = None
    signals: Names = None

    def __init__(
        self, rows: Rows, states: Iterable[Any] | None = None, signals: Iterable[Any] | None = None
    ) -> None:
        super().__init__(rows)
        self._take_names(rows, states, signals)
        for index, row in enumerate(self.numerators):
            self._refuse_negative(index)
            if sum(row) != self.denominators[index]:
                total = show(ratio(sum(row), self.denominators[index]))
                raise InputError(f"{self._row(index)} sums to {total}, not 1; {self._remedy()}")

    @classmethod
    def from_counts(
        cls, rows: Rows, states: Iterable[Any] | None = None, signals: Iterable[Any] | None = None
    ) -> Self:
        """Divide each row of counts, or of other exact weights, by its sum."""
        weights = UserMatrix(rows)
        experiment = cls.from_integers(weights.numerators, weights.denominators)
        experiment._take_names(rows, states, signals)
        totals = list(map(sum, weights.numerators))
        for index, total in enumerate(totals):
            experiment._refuse_negative(index)
            if total == 0:
                raise InputError(f"{experiment._row(index)} has no counts; leave that state out")
        if not are_whole(totals):
            laws = [
                [ratio(n, total) for n in row] for row, total in zip(weights.numerators, totals)
            ]
            return cls(laws, experiment.states, experiment.signals)
        experiment.denominators = tuple(totals)
        return experiment

    @classmethod
    def from_floats(
        cls,
        rows: Rows,
        digits: Number = 12,
        states: Iterable[Any] | None = None,
        signals: Iterable[Any] | None = None,
    ) -> Self:
        """Round to `digits` decimals, and move each row's rounding error to its largest entry.

        Verdicts are then about the rounded experiment.
        """
        scale = 10 ** min(whole(digits, "digits", least=1), 1100)
        counts = [_rounded_law(row, scale, index) for index, row in enumerate(rectangle(rows))]
        experiment = cls.from_counts(counts)
        experiment._take_names(rows, states, signals)
        return experiment

    def named(self, states: Names, signals: Names) -> Self:
        """The same matrix under names that are known to fit it."""
        experiment = self.from_integers(self.numerators, self.denominators)
        experiment.states, experiment.signals = states, signals
        return experiment

    def take_states(self, indices: Sequence[int]) -> Self:
        taken = self.from_integers(
            [self.numerators[s] for s in indices], [self.denominators[s] for s in indices]
        )
        return taken.named(self.states and tuple(self.states[s] for s in indices), self.signals)

    def table(self) -> Table:
        return Table(self, self.states, self.signals)

    def _take_names(self, source: Rows, states: Any, signals: Any) -> None:
        if states is not None or signals is not None or type(source) is not list:
            own_states, own_signals = names_in(source)
            self.states = read_names(own_states if states is None else states, len(self), "state")
            signals = own_signals if signals is None else signals
            self.signals = read_names(signals, self.shape[1], "signal")

    def _row(self, index: int) -> str:
        return f"row {index + 1}" + (f" (state {self.states[index]!r})" if self.states else "")

    def _refuse_negative(self, index: int) -> None:
        row = self.numerators[index]
        if min(row) < 0 if are_whole(row) else any(entry < 0 for entry in row):
            column = next(column for column, entry in enumerate(row) if entry < 0)
            raise InputError(
                f"{self._row(index)}, column {column + 1}: {show(self[index, column])} is "
                "negative; a probability or a count is at least 0"
            )

    def _remedy(self) -> str:
        if all(sum(column) == 1 for column in zip(*self)):
            return "the columns do sum to 1, so transpose the matrix: rows are states"
        if set(self.denominators) == {1}:
            return "if these are counts, use from_counts"
        return (
            "write exact entries such as 1/3, divide by the sum with from_counts, "
            "or round with Experiment.from_floats"
        )


def _rounded_law(row: Sequence[Any], scale: int, index: int) -> list[int]:
    try:
        law = [Fraction(float(entry)) for entry in row]
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"row {index + 1} holds something that is not a finite number") from None
    if min(law) < 0:
        raise InputError(f"row {index + 1} has the negative entry {float(min(law))}")
    counts = [round(entry * scale) for entry in law]
    largest = counts.index(max(counts))
    counts[largest] += scale - sum(counts)
    if (
        abs(sum(law, Fraction(-1))) > Fraction(len(law), min(2 * scale, 10**6))
        or counts[largest] < 0
    ):
        raise InputError(
            f"row {index + 1} sums to {float(sum(law))}, which rounding at these digits cannot "
            "mend; normalise it, or keep more digits"
        )
    return counts


def names_in(source: Any) -> tuple[Any, Any]:
    """The row and column names that a table carries. A default pandas index names nothing."""
    if hasattr(source, "columns"):
        rows, columns = (
            None if type(axis).__name__ == "RangeIndex" else axis
            for axis in (source.index, source.columns)
        )
        return rows, columns
    return getattr(source, "states", None), getattr(source, "signals", None)


def read_names(names: Iterable[Any] | None, count: int, what: str) -> Names:
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"{what} names must be a list, such as ['sick', 'well']")
    given = list(names)
    if any(issubclass(kind, Symbolic) for kind in set(map(type, given))):
        raise InputError(f"a {what}'s name cannot depend on a real parameter")
    texts = tuple(map(str, given))
    if len(texts) != count:
        raise InputError(f"there are {count} {what}s but {len(texts)} {what} names")
    if len(set(texts)) != count:
        raise InputError(f"the {what} name {Counter(texts).most_common(1)[0][0]!r} appears twice")
    return texts


def as_experiment(value: Rows) -> Experiment:
    return value if isinstance(value, Experiment) else Experiment(value)


def positions(wanted: Sequence[str], names: Sequence[str], what: str = "state") -> list[int]:
    """Where each wanted name stands among `names`."""
    place = {name: index for index, name in enumerate(names)}
    for name in wanted:
        if name not in place:
            listed = ", ".join(map(repr, names[:12]))
            hint = suggestion(name, names) or "; use the same names on both sides"
            raise InputError(f"the {what} {name!r} is not among {listed}{hint}")
    return [place[name] for name in wanted]


def on_shared_states(given: Iterable[Rows], names: Sequence[str] | None = None) -> list[Experiment]:
    """The experiments in the order of the first that names its states, and with those names."""

    def each(step: Callable[[Any], Experiment], items: Iterable[Any]) -> Iterator[Experiment]:
        for at, item in enumerate(items):
            try:
                yield step(item)
            except InputError as error:
                raise InputError(f"{names[at]}: {error}" if names else str(error)) from None

    members = list(each(as_experiment, given))
    leader = next((member for member in members if member.states), members[0])
    return list(each(lambda E: aligned(leader, E)[1].named(leader.states, E.signals), members))


def aligned(first: Rows, second: Rows) -> tuple[Experiment, Experiment]:
    """Two experiments on the same states, the second in the first's order if both name them."""
    P, Q = as_experiment(first), as_experiment(second)
    if len(P.numerators) != len(Q.numerators):
        raise InputError(
            f"the experiments have different states: {len(P)} rows in the first and {len(Q)} in "
            "the second; give both one row for each state"
        )
    if P.states and Q.states and P.states != Q.states:
        return P, Q.take_states(positions(P.states, Q.states))
    return P, Q

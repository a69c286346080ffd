"""Experiments: exact stochastic matrices, with states as rows and signals as columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from operator import countOf
from typing import Any, Self

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import are_whole, as_text, ratio, show
from blackwell_exact.model.display import Table
from blackwell_exact.model.matrix import Rows, UserMatrix, rectangle
from blackwell_exact.model.names import (
    Law,
    Names,
    matched,
    names_in,
    numbered,
    read_names,
    taken,
)
from blackwell_exact.model.numbers import Number, whole

_TOTALS = frozenset({"All", "Total", "total", "TOTAL", "Sum"})


class NamedMatrix(UserMatrix):
    """A matrix of any exact numbers, such as a loss or a table of features.

    Parameters
    ----------
    rows
        A list of rows.
    states, signals
        Names for the rows, and for the columns.
    """

    states: Names = None
    signals: Names = None
    labels: Names = None  # what a reader may call signals that have no names. Never matched.
    # The last few products by which it was made: each left factor's numerators, and the right one.
    garbled: tuple[tuple[Any, Matrix], ...] = ()

    def __init__(
        self, rows: Rows, states: Iterable[Any] | None = None, signals: Iterable[Any] | None = None
    ) -> None:
        super().__init__(rows)
        self._take_names(rows, states, signals)
        if isinstance(rows, NamedMatrix):
            self.garbled = rows.garbled

    def __getitem__(self, index: int | tuple[int, int]) -> Any:
        """An entry, or a row that knows the names of its signals."""
        found = super().__getitem__(index)
        return Law.of(found, self.signals) if type(found) is tuple else found

    def named(self, states: Names, signals: Names) -> Self:
        """The same matrix under names that are known to fit it."""
        matrix = copy(self)
        matrix.states, matrix.signals = states, signals
        return matrix

    def take_states(self, indices: Sequence[int]) -> Self:
        matrix = self.named(taken(self.states, indices), self.signals)
        matrix.numerators = tuple([self.numerators[s] for s in indices])
        matrix.denominators = tuple([self.denominators[s] for s in indices])
        return matrix

    def with_rows(
        self, names: Names, what: str = "state", any_order: Callable[[], bool] | None = None
    ) -> Self:
        """The rows in the order of these names, of which there is one for each."""
        order = matched(names, self.states, what, any_order or self._rows_agree)
        return self if order is None else self.take_states(order)

    def with_columns(self, names: Names, what: str = "signal") -> Self:
        order = matched(names, self.signals, what)
        if order is None:
            return self
        matrix = self.named(self.states, names)
        matrix.numerators = tuple([tuple([row[x] for x in order]) for row in self.numerators])
        return matrix

    def is_symmetric(self) -> bool:
        """Does reordering the rows only reorder the columns? A swap and a turn give every order."""
        columns = [tuple(map(as_text, column)) for column in zip(*self)]
        swapped = [(*x[1:2], x[0], *x[2:]) for x in columns]
        return sorted(columns) == sorted(swapped) == sorted([(*x[1:], x[0]) for x in columns])

    def table(self) -> Table:
        return Table(self, self.states, self.shown_signals)

    @property
    def shown_signals(self) -> Names:
        return self.signals or self.labels

    def __matmul__(self, other: Rows) -> Any:
        """Named signals meet the other's rows of the same names, and the product keeps names."""
        if type(other) is Matrix:  # the kernel's own, which is in order already
            return Matrix.__matmul__(self, other)
        right = NamedMatrix(other)
        if self.shape[1] == len(right):
            right = right.with_rows(self.signals, "signal")
        image = NamedMatrix(super().__matmul__(right), self.states, right.signals)
        image.garbled = (*self.garbled[-3:], (self.numerators, UserMatrix(right)))
        return image

    def _rows_agree(self) -> bool:
        return not self.states and len({tuple(map(as_text, row)) for row in self}) == 1

    def _take_names(self, source: Rows, states: Any, signals: Any) -> None:
        is_plain = type(source) is list and countOf(map(type, source), list) == len(source)
        if states is not None or signals is not None or not is_plain:
            self._read_names(source, states, signals)

    def _read_names(self, source: Rows, states: Any, signals: Any) -> None:
        own_states, own_signals = names_in(source)
        self.states = read_names(own_states if states is None else states, len(self), "state")
        signals = own_signals if signals is None else signals
        self.signals = read_names(signals, self.shape[1], "signal")


class Experiment(NamedMatrix):
    """A stochastic matrix, whose row s is the law of the signal in state s.

    The entries are exact and at least 0, and each row sums to exactly 1. A garbling is an
    experiment too, whose states are another's signals. Where two things both name their states or
    signals, these are matched by name, and otherwise by position.

    Parameters
    ----------
    rows
        A list of rows, or text such as `"1 0; 1/2 1/2"`.
    states, signals
        Names for the rows, and for the columns.

    Notes
    -----
    `rows` may also be a numpy array, a sympy matrix or a pandas frame, whose names are kept. An
    entry is a whole number, a Fraction, or text such as `"1/3"` or `"25%"`. A float means the short
    decimal or small fraction that it stands for, and any other is refused: see `from_floats`.
    `tolist()`, `to_numpy()`, `to_sympy()` and `to_latex()` convert back.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> test = bx.Experiment("9/10 1/10; 1/5 4/5", ["sick", "well"], ["pos", "neg"])
    >>> print(test)
           pos   neg
    sick  9/10  1/10
    well   1/5   4/5
    >>> test[1, 0]
    Fraction(1, 5)
    """

    rounding = Fraction(0)  # the most that rounding on input has moved a row, in total variation

    def __init__(
        self, rows: Rows, states: Iterable[Any] | None = None, signals: Iterable[Any] | None = None
    ) -> None:
        super().__init__(rows, states, signals)
        if isinstance(rows, Experiment):
            self.rounding = rows.rounding
        if self.is_plainly_stochastic():
            return
        for index, row in enumerate(self.numerators):
            self._refuse_negative(index)
            if sum(row) != self.denominators[index]:
                total = show(ratio(sum(row), self.denominators[index]))
                raise InputError(f"{self._row(index)} sums to {total}, not 1; {self._remedy()}")

    @classmethod
    def from_counts(
        cls, rows: Rows, states: Iterable[Any] | None = None, signals: Iterable[Any] | None = None
    ) -> Self:
        """The experiment whose rows are these counts, each divided by its row's sum.

        Any exact weights of at least 0 serve as counts.

        Examples
        --------
        >>> import blackwell_exact as bx
        >>> bx.Experiment.from_counts([[85, 15], [10, 190]])
        Experiment('17/20 3/20; 1/20 19/20')
        """
        weights = UserMatrix(rows)
        totals = list(map(sum, weights.numerators))
        experiment = cls.from_integers(weights.numerators, totals)
        experiment._take_names(rows, states, signals)
        if experiment.is_plainly_stochastic() and all(totals):
            return experiment
        experiment.denominators = weights.denominators  # so that an error shows the user's entry
        for index, total in enumerate(totals):
            experiment._refuse_negative(index)
            if total == 0:
                raise InputError(f"{experiment._row(index)} has no counts; leave that state out")
        laws = [[ratio(n, total) for n in row] for row, total in zip(weights.numerators, totals)]
        return cls(laws, experiment.states, experiment.signals)

    @classmethod
    def from_floats(
        cls,
        rows: Rows,
        digits: Number = 12,
        states: Iterable[Any] | None = None,
        signals: Iterable[Any] | None = None,
    ) -> Self:
        """The experiment whose entries are these floats, rounded to `digits` decimals.

        Each row's rounding error moves to its largest entry. Verdicts are then about the rounded
        experiment.

        Examples
        --------
        >>> import blackwell_exact as bx
        >>> bx.Experiment.from_floats([[0.123456, 0.876544]], digits=2)
        Experiment('3/25 22/25')
        """
        scale = 10 ** min(whole(digits, "digits", least=1), 1100)
        counts = [_rounded_law(row, scale, index) for index, row in enumerate(rectangle(rows))]
        experiment = cls.from_counts(counts)
        experiment._take_names(rows, states, signals)
        experiment.rounding = Fraction(experiment.shape[1], 2 * scale)
        return experiment

    def _read_names(self, source: Rows, states: Any, signals: Any) -> None:
        super()._read_names(source, states, signals)
        if hasattr(source, "columns"):
            _refuse_margin(self.states if states is None else None, "state")
            _refuse_margin(self.signals if signals is None else None, "signal")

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
            "or in Python round with Experiment.from_floats"
        )


def _refuse_margin(names: Names, what: str) -> None:
    """A crosstab's margins would pass for one more state and signal."""
    if totals := _TOTALS.intersection(names or ()):
        raise InputError(
            f"the frame's {what} {min(totals)!r} is named like a total; drop it, or keep it by "
            f"listing all the names in {what}s="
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


def as_experiment(value: Rows) -> Experiment:
    return value if isinstance(value, Experiment) else Experiment(value)


def signal_names(experiment: NamedMatrix) -> tuple[str, ...]:
    """What a witness calls the signals: 'signal 1', ... if nothing says more."""
    return experiment.shown_signals or numbered("signal", experiment.shape[1])


def state_names(first: NamedMatrix, *others: NamedMatrix) -> tuple[str, ...]:
    """What a witness calls the states that these share."""
    named = (each.states for each in (first, *others) if each.states)
    return next(named, None) or numbered("state", len(first))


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
    if P.shape[0] != Q.shape[0]:
        raise InputError(
            f"the experiments have different states: {len(P)} rows in the first and {len(Q)} in "
            "the second; give both one row for each state"
        )
    if P.states is Q.states:
        return P, Q
    return P, Q.with_rows(P.states, any_order=(Q if P.states else P).is_symmetric)

"""A network is a bottom, a head, a label and a loss."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import printable, show
from blackwell_exact.kernel.rules.networks import MOST_ENTRIES, Head, StitchingProblem
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.matrix import Rows, UserMatrix, cells
from blackwell_exact.model.variables import (
    RandomVariable,
    Value,
    Variable,
    as_variable,
    has_word,
    joint,
    names_of,
    show_value,
    value_order,
)
from blackwell_exact.stitching.heads import HeadRule, Layout, Lookup, constant, flattened
from blackwell_exact.stitching.maps import MapClass, identity


class Network:
    """A head that reads a bottom and acts, and a loss that compares its action with the label.

    `network` makes one, and explains the arguments.

    Attributes
    ----------
    bottom, label : RandomVariable
        What the head reads, and what it should tell.
    labels, actions : list
        What the rows and the columns of `loss` stand for.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> A = bx.network(bx.points(-1, 1, 1), head=bx.z > 0, label=bx.points(0, 0, 1))
    >>> A.own_loss
    Fraction(1, 3)
    """

    def __init__(
        self,
        bottom: Variable,
        head: HeadRule,
        label: Variable,
        loss: Rows = None,
        actions: Sequence[Value] | None = None,
    ) -> None:
        if not isinstance(head, HeadRule):
            raise InputError(
                "a head is a comparison such as z[0] > 0, or argmax(...) or lookup(...), "
                "written with z for its input"
            )
        self.bottom, self.head, self.label = representation(bottom), head, as_variable(label)
        self.layout = Layout.of(self.bottom, "the bottom")
        self._head, outputs = head.compiled(self.layout)
        self.labels = sorted(set(self.label.values), key=value_order)
        self.actions = outputs
        self._written = head.actions if isinstance(head, Lookup) else outputs
        if actions is not None:
            if not self._has_one_order:
                raise InputError("the table names its own actions; change them there")
            self.actions = self._written = _renamed(outputs, actions)
        self.is_zero_one = loss is None
        self.loss = self._zero_one_loss() if loss is None else self._given_loss(loss)
        self._rows = {label: row for row, label in enumerate(self.labels)}
        if self.needs_table_inputs:
            self.require_in_table(flattened(z for (z,) in joint(self.bottom)), "the bottom")

    def _zero_one_loss(self) -> Matrix:
        unnamed = [label for label in self.labels if label not in self.actions]
        if unnamed and any(action not in self.labels for action in self.actions):
            raise InputError(
                f"the head gives {_listed(self.actions)} but the labels are "
                f"{_listed(self.labels)}; rename its outputs with actions=[...], or give loss="
            )
        self.actions = self.actions + unnamed  # a Bayes rule may name any label
        limits.at_most(MOST_ENTRIES, len(self.labels) * len(self.actions), "entries in the loss")
        rows = [[int(action != label) for action in self.actions] for label in self.labels]
        return Matrix.from_integers(rows, [1] * len(rows))

    def _given_loss(self, loss: Rows) -> Matrix:
        if callable(loss):
            return UserMatrix([[loss(y, action) for action in self.actions] for y in self.labels])
        matrix = NamedMatrix(loss)
        height, width = matrix.shape
        labels, actions = _indexed(self.labels, height), _indexed(self.actions, width)
        if (len(labels), len(actions)) != matrix.shape:
            raise InputError(
                f"the loss is {height} x {width}, but it needs a row for each label "
                f"({_listed(self.labels)}) and a column for each action ({_listed(self.actions)})"
            )
        if actions is not self.actions:
            numbers = tuple([int(self.actions[action]) for action in self._head.actions])
            self._head = Head(self._head.rule, self._head.rows, numbers)
        self.labels, self.actions = labels, actions
        matrix = matrix.with_rows(names_of(self.label, labels, [1] * height), "label")
        names = tuple(map(show_value, actions))
        is_unnamed = set(names).isdisjoint(matrix.signals or ())
        if is_unnamed and actions == list(range(width)):
            return matrix
        if not (self._has_one_order or set(names) <= set(matrix.signals or ())):
            raise InputError(
                f"the actions {_listed(actions)} could stand in another order in the loss; name "
                "its columns, as in loss=Matrix(rows, signals=[...])"
            )
        return matrix.with_columns(names, "action")

    @property
    def _has_one_order(self) -> bool:
        """Do the actions stand as a reader would list them: numbers rising, words as written?"""
        listed = list(dict.fromkeys(self._written))
        meant = listed if any(map(has_word, listed)) else sorted(listed, key=value_order)
        return self.actions == meant

    @property
    def needs_table_inputs(self) -> bool:
        return isinstance(self.head, Lookup) and self.head.otherwise is None

    def require_in_table(self, values: Matrix, origin: str) -> None:
        for value in set(values) - set(self._head.rows):
            raise InputError(
                f"{origin} gives {show_value(self.layout.nested(value))}, which the head's table "
                "lacks; add it, or give lookup(..., otherwise=action)"
            )

    def problem(self, inputs: RandomVariable, source: Layout, maps: MapClass) -> StitchingProblem:
        # The whole statement, point by point, of stitching the inputs into this network.
        law = joint(inputs, self.bottom, self.label)
        seen, bottom, labels = zip(*law)
        on_points = maps.on(flattened(seen), source, flattened(bottom), self.layout)
        rows = tuple([self._rows[label] for label in labels])
        return StitchingProblem(tuple(law.values()), rows, self.loss, self._head, on_points)

    @cached_property
    def own_loss(self) -> Fraction:
        """The expected loss of the head on the network's own bottom."""
        problem = self.problem(self.bottom, self.layout, identity)
        return problem.loss_of(problem.maps.bottom)

    @property
    def loss_name(self) -> str:
        return "error" if self.is_zero_one else "loss"

    def __repr__(self) -> str:
        return printable(
            f"a network with head {self.head} and {self.loss_name} {show(self.own_loss)}"
        )


def network(
    bottom: Variable,
    head: HeadRule,
    label: Variable,
    loss: Rows = None,
    actions: Sequence[Value] | None = None,
) -> Network:
    """A network: a bottom, a head that reads it, a label to predict, and a loss.

    Its own loss is the mean of loss(label, head(bottom)).

    Parameters
    ----------
    bottom
        A random variable with rational values. A tuple lists positions, and a tuple inside it lists
        that position's channels.
    head
        A comparison such as `z[0] > 0`, or `threshold`, `argmax` or `lookup`. In it, `z` stands for
        the head's input.
    label
        A random variable.
    loss
        A row for each label, in rising order, and a column for each action. It is 0-1 by default.
        Name its columns where the actions repeat or are numbers out of order, and where a table
        gives words out of alphabetical order.
    actions
        Other names for the head's outputs 0, 1, ..., for labels such as -1 and 1.

    Notes
    -----
    In Python, `loss` may also be a function of the label and the action.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.network(bottom=bx.points(-1, 1, 1), head=bx.z > 0, label=bx.points(0, 0, 1))
    a network with head z > 0 and error 1/3
    """
    return Network(bottom, head, label, loss, actions)


def representation(value: Any) -> RandomVariable:
    """A variable from a variable or a tuple of them. A network stands for its bottom."""
    return value.bottom if isinstance(value, Network) else as_variable(value)


def _renamed(outputs: list[Value], actions: Any) -> list[Value]:
    names = list(map(constant, cells(actions)))
    if len(names) != len(outputs):
        raise InputError(f"the head has {len(outputs)} outputs, but actions= names {len(names)}")
    return names


def _indexed(values: list[Value], count: int) -> list[Value]:
    """0, 1, ..., if the values are only some of those numbers; else the values."""
    numbers = list(range(count))
    return numbers if len(values) < count and set(values) <= set(numbers) else values


def _listed(values: list[Value]) -> str:
    return printable(", ".join(map(show_value, values[:12]))) + ", ..." * (len(values) > 12)

"""A representation's positions and channels, and the heads that are written in them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count
from operator import add
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, common_denominator
from blackwell_exact.kernel.rules.networks import Head
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.variables import (
    RandomVariable,
    Value,
    as_operand,
    show_value,
    value_order,
)

Shape = Any  # None for one number, else a tuple of shapes

Form = dict[int, Fraction | int]  # the coefficient of each entry of z
_CONSTANT = -1


def leaves(value: Any) -> list[Any]:
    """What nested tuples hold, in order."""
    if not isinstance(value, tuple):
        return [value]
    return [leaf for part in value for leaf in leaves(part)]


def flattened(values: Iterable[Value]) -> Matrix:
    """One row for each value."""
    return Matrix.from_integers(*zip(*[common_denominator(leaves(value)) for value in values]))


@dataclass(frozen=True)
class Layout:
    """A tuple lists positions; a tuple inside it, that position's channels."""

    shape: Shape
    name: str

    @classmethod
    def of(cls, variable: RandomVariable, name: str) -> Layout:
        first, *others = [_shape(value, name) for value in variable.values]
        for shape, value in zip(others, variable.values[1:]):
            if shape != first:
                raise InputError(
                    f"the values of {name} differ in shape: {show_value(variable.values[0])} and "
                    f"{show_value(value)}; give each the same positions and channels"
                )
        return cls(first, name)

    @cached_property
    def size(self) -> int:
        return len(leaves(self.shape))

    @property
    def positions(self) -> int:
        return 1 if self.shape is None else len(self.shape)

    @property
    def channels(self) -> int:
        if self.shape is not None and len({len(leaves(part)) for part in self.shape}) > 1:
            raise InputError(
                f"the positions of {self.name} differ in their number of channels, so no map can "
                "be shared between them"
            )
        return self.size // self.positions

    def nested(self, entries: Sequence[Any]) -> Any:
        """The entries, arranged as one value."""
        places = count()

        def fill(shape: Shape) -> Any:
            return entries[next(places)] if shape is None else tuple(map(fill, shape))

        return fill(self.shape)

    def entry_names(self) -> list[str]:
        """z, or z[0], z[1], ..., as a head would write them."""

        def names(shape: Shape, prefix: str) -> list[str]:
            if shape is None:
                return [prefix]
            return [name for i, part in enumerate(shape) for name in names(part, f"{prefix}[{i}]")]

        return names(self.shape, "z")


def _shape(value: Value, name: str) -> Shape:
    if type(value) is Fraction:
        return None
    if isinstance(value, tuple) and value:
        return tuple([_shape(part, name) for part in value])
    raise InputError(
        f"{name} takes the value {show_value(value)}, but stitching needs rational numbers or "
        "tuples of them; a parameter may enter the probabilities and the loss only"
    )


def _comparison(symbol: str) -> Callable[[Expression, Any], Threshold]:
    def compare(left: Expression, right: Any) -> Threshold:

        return Threshold(left, symbol, as_expression(right))

    return compare


@dataclass(frozen=True, repr=False)
class Expression:
    """Supports indexing, + and -, * and / by numbers, `weights @ z`, and < <= > >= for a head."""

    operation: str
    operands: tuple[Any, ...] = ()

    __array_ufunc__ = None  # so that numpy leaves `array @ z` to us
    __iter__ = None  # indexing alone would make Python treat it as an endless sequence
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))

    def __getitem__(self, index: int) -> Expression:
        if not hasattr(index, "__index__"):
            raise InputError(f"index z with one whole number at a time, as in z[0][1], not {index}")
        return Expression("index", (self, int(index)))

    def __add__(self, other: Any) -> Expression:
        added = as_expression(other)
        both_tuples = self.operation == added.operation == "tuple"
        if both_tuples and len(self.operands) == len(added.operands):
            return Expression("tuple", tuple(map(add, self.operands, added.operands)))
        earlier = self.operands if self.operation == "sum" else (self,)
        return Expression("sum", (*earlier, added))

    def __radd__(self, other: Any) -> Expression:
        return as_expression(other) + self

    def __sub__(self, other: Any) -> Expression:
        return self + -as_expression(other)

    def __rsub__(self, other: Any) -> Expression:
        return as_expression(other) + -self

    def __mul__(self, factor: Number) -> Expression:
        number = _rational(factor)
        if self.operation == "number":
            return Expression("number", (number * self.operands[0],))
        if self.operation == "scaled":
            return Expression("scaled", (self.operands[0], number * self.operands[1]))
        return Expression("scaled", (self, number))

    __rmul__ = __mul__

    def __neg__(self) -> Expression:
        return self * -1

    def __truediv__(self, divisor: Number) -> Expression:
        if not (number := _rational(divisor)):
            raise InputError(f"{self} is divided by zero")
        return self * (1 / number)

    def __rmatmul__(self, weights: Rows) -> Expression:
        rows = list(weights) if isinstance(weights, Matrix) else cells(weights)
        if rows and hasattr(rows[0], "__len__") and not isinstance(rows[0], str):
            return Expression("tuple", tuple([self.__rmatmul__(row) for row in rows]))
        return Expression("dot", (self, tuple(map(_rational, rows))))

    def __bool__(self) -> bool:
        raise InputError(f"{self} is neither true nor false")

    def matrix(self, layout: Layout) -> Matrix:
        """A row for each number that the expression gives: weights on flattened z, then a bias."""
        forms = leaves(self._forms(layout.nested([{i: 1} for i in range(layout.size)])))
        places = (*range(layout.size), _CONSTANT)
        rows = [common_denominator([form.get(place, 0) for place in places]) for form in forms]
        return Matrix.from_integers(*zip(*rows))

    def _forms(self, given: Any) -> Any:
        """A form, or nested tuples of forms, when z has the given ones."""
        operation, operands = self.operation, self.operands
        if operation == "z":
            return given
        if operation == "number":
            return {_CONSTANT: operands[0]}
        if operation == "tuple":
            return tuple([part._forms(given) for part in operands])
        if operation == "sum":
            return self._combined([(1, part._forms(given)) for part in operands])
        inner, detail = operands[0]._forms(given), operands[1]
        if operation == "scaled":
            return self._combined([(detail, inner)])
        parts = leaves(inner) if operation == "dot" or isinstance(inner, dict) else inner
        if operation == "dot" and len(detail) == len(parts):
            return self._combined(list(zip(detail, parts)))
        if operation == "index" and -len(parts) <= detail < len(parts):
            return parts[detail]
        raise InputError(f"{self} does not fit: {operands[0]} has {len(parts)} part(s)")

    def _combined(self, weighted: list[tuple[Fraction | int, Any]]) -> Any:
        """A weighted sum, part by part. A single number stands beside every part."""
        lengths = {len(part) for _, part in weighted if isinstance(part, tuple)}
        if len(lengths) > 1:
            raise InputError(f"{self} adds tuples of different lengths")
        if lengths:
            return tuple(
                self._combined([(w, p[i] if isinstance(p, tuple) else p) for w, p in weighted])
                for i in range(lengths.pop())
            )
        total: Form = {}
        for weight, form in weighted:
            for place, coefficient in form.items():
                total[place] = total.get(place, 0) + weight * coefficient
        return total

    def __repr__(self) -> str:
        """In the syntax of claim files."""
        operation, operands = self.operation, self.operands
        if operation in ("z", "number"):
            return as_text(operands[0]) if operands else "z"
        if operation == "tuple":
            return f"({', '.join(map(str, operands))}{',' * (len(operands) == 1)})"
        if operation == "sum":
            return " + ".join(map(str, operands)).replace("+ -", "- ")
        inner, detail = operands
        text = f"({inner})" if inner.operation in ("sum", "scaled", "dot") else str(inner)
        if operation == "index":
            return f"{text}[{detail}]"
        if operation == "dot":
            return f"[{', '.join(map(as_text, detail))}] @ {text}"
        return {1: text, -1: f"-{text}"}.get(detail, f"{as_text(detail)}*{text}")


z = Expression("z")


def as_expression(value: Any) -> Expression:
    """An expression from an expression, a number, or a tuple or list of these."""
    if isinstance(value, Expression):
        return value
    if isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0:
        if not len(value):
            raise InputError("an empty tuple has no place in a head or a map")
        return Expression("tuple", tuple(map(as_expression, cells(value))))
    return Expression("number", (_rational(value),))


def scores(weights: Rows, bias: Sequence[Number] | Number = None) -> Expression:
    """The scores `weights @ z + bias` of the flattened z, one for each row of the weights.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.stitching import argmax, scores
    >>> A = bx.network(bx.points(0, 1), argmax(scores([[-1], [1]], [1, 0])), bx.points(0, 1))
    >>> print(A.own_loss)
    0
    """
    product = z.__rmatmul__(weights)
    return product if bias is None else product + bias


def _rational(value: Number) -> Fraction:
    if isinstance(value, Expression):
        raise InputError("heads and maps are affine in z: multiply and divide it by numbers only")
    number = exact(value)
    if type(number) is not Fraction:
        raise InputError("a parameter may enter the probabilities and the loss, but not a head")
    return number


class HeadRule(ABC):
    """A head as written, before the layout of its input is known. It prints in claim syntax."""

    @abstractmethod
    def compiled(self, layout: Layout) -> tuple[Head, list[Value]]:
        """The head for the checker, and what each of its action numbers stands for."""

    def __bool__(self) -> bool:
        raise InputError(f"{self} is a head, and neither true nor false")


@dataclass(frozen=True, repr=False)
class Threshold(HeadRule):
    """1 where the comparison holds, else 0."""

    left: Expression
    symbol: str
    right: Expression

    def compiled(self, layout: Layout) -> tuple[Head, list[Value]]:
        margin = self.left - self.right if ">" in self.symbol else self.right - self.left
        score = margin.matrix(layout)
        if len(score) != 1:
            raise InputError(
                f"the head {self} compares {len(score)} numbers at once; "
                f"pick one, as in {layout.entry_names()[0]} > 0"
            )
        # The first of two equal scores acts, so the order settles the tie.
        rows = [(0,) * (layout.size + 1), score.numerators[0]]
        step = -1 if "=" in self.symbol else 1
        return Head("argmax", Matrix.from_integers(rows[::step], (1, 1)), (0, 1)[::step]), [0, 1]

    def __repr__(self) -> str:
        return f"{self.left} {self.symbol} {self.right}"


@dataclass(frozen=True, repr=False)
class Argmax(HeadRule):
    scores: Expression
    ties: str

    def compiled(self, layout: Layout) -> tuple[Head, list[Value]]:
        rows, step = self.scores.matrix(layout), 1 if self.ties == "first" else -1
        if len(rows) < 2:
            raise InputError(f"{self} has only one score; for two classes write a head like z > 0")
        ordered = Matrix.from_integers(rows.numerators[::step], rows.denominators[::step])
        return Head("argmax", ordered, tuple(range(len(rows)))[::step]), list(range(len(rows)))

    def __repr__(self) -> str:
        ties = ', ties="last"' * (self.ties == "last")
        return f"argmax({', '.join(map(str, self.scores.operands))}{ties})"


@dataclass(frozen=True, repr=False)
class Lookup(HeadRule):
    entries: tuple[tuple[Value, Value], ...]
    otherwise: Value | None

    @property
    def actions(self) -> list[Value]:
        """Of each entry, and then of every other input.

        Without `otherwise`, no map may leave the table, so any of its actions can stand in.
        """
        given = [action for _, action in self.entries]
        return [*given, given[0] if self.otherwise is None else self.otherwise]

    def compiled(self, layout: Layout) -> tuple[Head, list[Value]]:
        keys, given = [key for key, _ in self.entries], self.actions
        for key in keys:
            if len(leaves(key)) != layout.size or any(isinstance(x, str) for x in leaves(key)):
                raise InputError(
                    f"the table lists {show_value(key)}, but the head's input is "
                    f"{layout.size} number(s)"
                )
        rows = flattened(keys)
        if len(set(rows)) < len(rows):
            raise InputError("the table lists an input twice")
        actions = sorted(set(given), key=value_order)
        numbers = {action: number for number, action in enumerate(actions)}
        return Head("table", rows, tuple([numbers[action] for action in given])), actions

    def __repr__(self) -> str:
        def text(value: Value) -> str:
            return show_value(value, lambda x: repr(x) if isinstance(x, str) else as_text(x))

        rest = "" if self.otherwise is None else f", otherwise={text(self.otherwise)}"
        return f"lookup([{', '.join(map(text, self.entries))}]{rest})"


def threshold(weights: Rows, bias: Number = None) -> Threshold:
    """The head that gives 1 where `weights @ z + bias > 0`, and else 0. It flattens z.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.stitching.threshold([1, -1], "1/2")
    [1, -1] @ z + 1/2 > 0
    """
    return Threshold(scores(weights, bias), ">", as_expression(0))


def argmax(*scores: Expression | Number, ties: str = "first") -> Argmax:
    """The head that gives the position, from 0, of the highest score.

    Each score is affine in z, and a tuple stands for several scores. A tie goes to the first of the
    best scores, or with `ties="last"` to the last.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> head = bx.stitching.argmax(-bx.z, "1/2", bx.z)
    >>> print(bx.network(bx.points(-1, 0, 1), head, label=bx.points(0, 1, 2)).own_loss)
    0
    """
    if ties not in ("first", "last"):
        raise InputError('ties go to the "first" or the "last" of the best scores')
    return Argmax(as_expression(scores), ties)


def lookup(
    table: Mapping[Value, Value] | Sequence[tuple[Value, Value]], otherwise: Value | None = None
) -> Lookup:
    """The head given by a table: a list of (input, action) pairs, or a mapping.

    `otherwise` is the action at every other input. Without it, the bottom and every map of a class
    must stay inside the table.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.stitching.lookup({-1: 0, 1: 1}, otherwise=0)
    lookup([(-1, 0), (1, 1)], otherwise=0)
    """
    pairs = list(table.items()) if isinstance(table, Mapping) else cells(table)
    if not pairs or any(not isinstance(pair, tuple | list) or len(pair) != 2 for pair in pairs):
        raise InputError("a table is a list of (input, action) pairs, such as [(-1, 0), (1, 1)]")
    rest = None if otherwise is None else constant(otherwise)
    return Lookup(tuple(map(constant, pairs)), rest)


def constant(value: Value) -> Value:
    """A number, a word or a tuple of these, read as the values of a random variable are."""
    variable = as_operand(value)
    if variable.sources:
        raise InputError("expected a fixed value, not a random variable")
    return variable.values[0]

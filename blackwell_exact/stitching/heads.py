"""Heads: thresholds and argmaxes of affine scores, and finite tables. Ties are part of each."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blackwell_exact.certificates.facts.stitching.network import Head
from blackwell_exact.errors import InputError
from blackwell_exact.model.matrix import Matrix, Rows, cells
from blackwell_exact.model.numbers import Number, as_text
from blackwell_exact.model.variables import Value, as_variable, show_value, value_order
from blackwell_exact.stitching.expressions import Expression, as_expression, scores
from blackwell_exact.stitching.layouts import Layout, flattened, leaves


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

    def compiled(self, layout: Layout) -> tuple[Head, list[Value]]:
        keys, given = map(list, zip(*self.entries))
        for key in keys:
            if len(leaves(key)) != layout.size or any(isinstance(x, str) for x in leaves(key)):
                raise InputError(
                    f"the table lists {show_value(key)}, but the head's input is "
                    f"{layout.size} number(s)"
                )
        rows = flattened(keys)
        if len(set(rows)) < len(rows):
            raise InputError("the table lists an input twice")
        # Without `otherwise`, no map may leave the table, so any of its actions can stand in.
        given.append(given[0] if self.otherwise is None else self.otherwise)
        actions = sorted(set(given), key=value_order)
        numbers = {action: number for number, action in enumerate(actions)}
        return Head("table", rows, tuple([numbers[action] for action in given])), actions

    def __repr__(self) -> str:
        def text(value: Value) -> str:
            return show_value(value, lambda x: repr(x) if isinstance(x, str) else as_text(x))

        rest = "" if self.otherwise is None else f", otherwise={text(self.otherwise)}"
        return f"lookup([{', '.join(map(text, self.entries))}]{rest})"


def threshold(weights: Rows, bias: Number = None) -> Threshold:
    """The head weights @ z + bias > 0, on flattened z."""
    return Threshold(scores(weights, bias), ">", as_expression(0))


def argmax(*scores: Any, ties: str = "first") -> Argmax:
    """The head that gives the number, from 0, of the highest score. A tuple is several scores."""
    if ties not in ("first", "last"):
        raise InputError(f'ties go to the "first" or the "last" of the best scores, not {ties!r}')
    return Argmax(as_expression(scores), ties)


def lookup(table: Any, otherwise: Value | None = None) -> Lookup:
    """The head given by (input, action) pairs, or a dict. `otherwise` serves every other input."""
    pairs = list(table.items()) if isinstance(table, Mapping) else cells(table)
    if not pairs or any(not isinstance(pair, tuple | list) or len(pair) != 2 for pair in pairs):
        raise InputError("a table is a list of (input, action) pairs, such as [(-1, 0), (1, 1)]")
    rest = None if otherwise is None else constant(otherwise)
    return Lookup(tuple(map(constant, pairs)), rest)


def constant(value: Value) -> Value:
    """A number, a word or a tuple of these, read as the values of a random variable are."""
    variable = as_variable(value)
    if variable.sources:
        raise InputError("expected a fixed value, not a random variable")
    return variable.values[0]

"""A class of garblings as users write it: a kind, a support, and linear constraints in text."""

import ast
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

from blackwell_exact.errors import InputError, require_known
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.garbling_classes import (
    GARBLING_ENTRIES,
    Constraint,
    GarblingClass,
)
from blackwell_exact.language.syntax import text_of
from blackwell_exact.model.experiment import Experiment, NamedMatrix
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import matched, positions
from blackwell_exact.model.numbers import Number, exact

CONSTRAINT_CHARACTERS = 10_000
CONSTRAINT_TERMS = 2_000_000
KINDS = {
    "any": (False, False),
    "deterministic": (True, False),
    "doubly_stochastic": (False, True),
    "permutation": (True, True),
}
_SIGNS = {ast.LtE: "<=", ast.Eq: "==", ast.GtE: ">="}
_GRAMMAR = "use numbers, K[x, y], sum(K[x, :]), sum(K[:, y]), + - * / and one of <= == >="

Constraints = str | Iterable[str | tuple[Rows, str, Number]]
Form = dict[tuple[int, int] | None, Fraction]  # a coefficient for each entry; None is the constant


def read_class(
    P: Experiment, Q: Experiment, kind: Any, support: Rows, constraints: Any
) -> GarblingClass:
    if not isinstance(kind, str):
        raise InputError('the kind of garbling is named in quotes, such as "deterministic"')
    name = kind.replace(" ", "_").replace("-", "_")
    require_known(name, KINDS, "kind of garbling")
    limits.at_most(GARBLING_ENTRIES, P.shape[1] * Q.shape[1], "entries in the garbling")
    read, terms = [], 0
    for number, each in enumerate(
        [constraints] if isinstance(constraints, str) else cells(constraints), 1
    ):
        try:
            found = list(_read_constraint(each, P, Q))
        except InputError as error:
            raise InputError(f"constraint {number}: {error}") from None
        read += found
        terms += sum(len(constraint.terms) + 1 for constraint in found)
        limits.at_most(CONSTRAINT_TERMS, terms, "terms in the constraints")
    mask = None if support is None else _read_support(support, P, Q)
    return GarblingClass(*KINDS[name], mask, tuple(read))


def _shaped_like_garbling(rows: Rows, P: Experiment, Q: Experiment, what: str) -> Matrix:
    matrix, shape = NamedMatrix(rows), (P.shape[1], Q.shape[1])
    if matrix.shape != shape:
        raise InputError(
            f"{what} has the shape {matrix.shape}, not {shape}; it needs a row for each signal of "
            "the first experiment and a column for each signal of the second"
        )
    return matrix.with_rows(P.signals, "signal").with_columns(Q.signals)


def _read_support(rows: Rows, P: Experiment, Q: Experiment) -> tuple[tuple[int, ...], ...]:
    mask = _shaped_like_garbling(rows, P, Q, "the support")
    for number, (row, one) in enumerate(zip(mask.numerators, mask.denominators), 1):
        if not all(entry in (0, one) for entry in row) or not any(row):
            raise InputError(
                f"row {number} of the support must hold 0s and 1s, with at least one 1"
            )
    return tuple(tuple([y for y, entry in enumerate(row) if entry]) for row in mask.numerators)


def _read_constraint(given: Any, P: Experiment, Q: Experiment) -> Iterator[Constraint]:
    if isinstance(given, str):
        yield from _Parser(given, P, Q).constraints()
    elif isinstance(given, list | tuple) and len(given) == 3 and str(given[1]) in _SIGNS.values():
        weights = _shaped_like_garbling(given[0], P, Q, "its matrix")
        form: Form = {(x, y): c for x, row in enumerate(weights) for y, c in enumerate(row) if c}
        yield _constraint(form | {None: -exact(given[2])}, given[1])
    else:
        raise InputError("write text such as 'K[0, 1] <= 1/2', or (matrix, '<=', bound)")


def _constraint(form: Form, sign: str) -> Constraint:
    """form <= 0, form == 0 or form >= 0."""
    flip = -1 if sign == ">=" else 1
    terms = [(*cell, flip * c) for cell, c in form.items() if cell is not None and c]
    return Constraint(tuple(terms), sign == "==", -flip * form.get(None, Fraction(0)))


def _combined(parts: Iterable[tuple[Fraction | int, Form]]) -> Form:
    total: Form = defaultdict(Fraction)
    for factor, form in parts:
        for cell, c in form.items():
            total[cell] += factor * c
    return total


class _Parser:
    """Interprets the syntax tree of a constraint. Nothing in it is run."""

    def __init__(self, text: str, P: Experiment, Q: Experiment) -> None:
        limits.at_most(CONSTRAINT_CHARACTERS, len(text), "characters in a constraint")
        self.text, self.experiments = " ".join(text.strip().splitlines()), (P, Q)

    def constraints(self) -> Iterator[Constraint]:
        try:
            tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"cannot read {self.text[:60]!r}; {_GRAMMAR}") from None
        if not isinstance(tree, ast.Compare) or not {*map(type, tree.ops)} <= _SIGNS.keys():
            raise self._refusal(tree)
        sides = [self._form(side, 0) for side in (tree.left, *tree.comparators)]
        for (left, right), sign in zip(pairwise(sides), tree.ops):
            yield _constraint(_combined([(1, left), (-1, right)]), _SIGNS[type(sign)])

    def _form(self, node: ast.expr, depth: int) -> Form:
        limits.at_most(limits.NESTING, depth, "levels of nesting")
        addends = []  # a long sum nests to the left, and needs no recursion
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            addends.append((1 if isinstance(node.op, ast.Add) else -1, node.right))
            node = node.left
        addends.append((1, node))
        read = self._form if len(addends) > 1 else self._term
        return _combined((sign, read(each, depth + 1)) for sign, each in reversed(addends))

    def _term(self, node: ast.expr, depth: int) -> Form:
        match node:
            case ast.Constant(value=int() | float()):
                return {None: exact(text_of(self.text, node))}
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                sign = -1 if isinstance(node.op, ast.USub) else 1
                return _combined([(sign, self._form(node.operand, depth))])
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._product(node, depth)
            case ast.Subscript() if len(entries := self._entries(node)) == 1:
                return entries
            case ast.Call(ast.Name("sum"), [ast.Subscript() as inner], []):
                return self._entries(inner)
        raise self._refusal(node)

    def _product(self, node: ast.BinOp, depth: int) -> Form:
        form, factor = self._form(node.left, depth), self._form(node.right, depth)
        dividing = isinstance(node.op, ast.Div)
        if form.keys() == {None} and not dividing:
            form, factor = factor, form
        if factor.keys() != {None} or (dividing and not factor[None]):
            raise InputError(f"{text_of(self.text, node)!r} is not linear in K, or divides by zero")
        operation = operator.truediv if dividing else operator.mul
        return {cell: operation(c, factor[None]) for cell, c in form.items()}

    def _entries(self, node: ast.Subscript) -> Form:
        match node:
            case ast.Subscript(ast.Name("K"), ast.Tuple([row, column])):
                xs, ys = map(self._signals, (row, column), self.experiments)
                return {(x, y): Fraction(1) for x in xs for y in ys}
        raise self._refusal(node)

    def _signals(self, node: ast.expr, experiment: Experiment) -> Iterable[int]:
        count = experiment.shape[1]
        match node:
            case ast.Slice(None, None, None):
                return range(count)
            case ast.Constant(str() as name) if experiment.signals:
                return positions([name], experiment.signals, "signal")
            case ast.Constant(int() as index) if index < count:
                matched(experiment.signals, None, "signal")
                return [int(index)]
        raise InputError(
            f"there is no signal {text_of(self.text, node)}; give a position from 0 to {count - 1}"
            + ", or a quoted name" * bool(experiment.signals)
        )

    def _refusal(self, node: ast.expr) -> InputError:
        return InputError(f"cannot use {text_of(self.text, node)[:60]!r}; {_GRAMMAR}")
